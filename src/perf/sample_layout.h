/*
 * Chooses what each sample holds (a copy of the user stack, a call chain, or only the instruction pointer) and how
 * large the ring buffer is, so that the two fit each other and the memory at hand.
 */
#pragma once

#include "src/base/error.h"
#include "src/model/sampling.h"

struct sample_layout {
	size_t buffer_bytes; /* The ring's data area: a power of two pages. */
	size_t sample_bytes; /* The largest sample, with a record of losses before it. */
	uint32_t stack_bytes; /* How much of the user stack is copied for DWARF unwinding; or 0. */
	uint16_t depth; /* The most frames in the call chain that the kernel follows; or 0. */
	bool has_user_chain;
	uint64_t entries; /* The samples in a batch; 0 if the ring wakes its reader by bytes. */
};

/*
 * Chooses the most complete kind of stacks that the request allows and that fits a ring of at most `max_bytes`, or of
 * the size that the request gives. Fails if the requested entries or kind of stack do not fit.
 */
bool sample_layout_fit(const struct sampling *sampling, size_t max_bytes, struct sample_layout *layout,
                       struct error *err);
uint64_t sample_layout_sample_type(const struct sampling *sampling, const struct sample_layout *layout);
/* The size beyond which a larger ring gains little. */
size_t sample_layout_ideal_bytes(const struct sampling *sampling);
/* Whether samples should carry a copy of the user stack, where the ring has room for that. */
bool sample_layout_wants_user_stack(const struct sampling *sampling);
