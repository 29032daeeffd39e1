/*
 * Chooses what each sample holds (a copy of the user stack, a call chain, or only the instruction pointer) and how
 * large the ring buffer is, so that the two fit each other and the memory at hand.
 */
#pragma once

#include "src/base/error.h"
#include "src/model/sampling.h"

enum {
	USUAL_STACK_BYTES = 16 << 10 /* The copy of the stack, unless the ring is especially small or large. */
};

struct sample_layout {
	size_t buffer_bytes; /* The ring's data area: a power of two pages. */
	/*
	 * If not 0, samples come too fast for any ring of stack copies. They then go to a ring of this size without
	 * their copies, and the ring of `buffer_bytes` has only the copies; see stack_copies.h.
	 */
	size_t bare_buffer_bytes;
	size_t wakeup_bytes; /* So many unread bytes wake the reader, if `entries` is 0. */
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
/* The locked memory that the layout's rings take. */
size_t sample_layout_locked_bytes(const struct sample_layout *layout);
/* The size of a ring that keeps up with the samples. */
size_t sample_layout_ideal_bytes(const struct sampling *sampling);
/*
 * Where memory is plentiful: the least `max_bytes` that gives the most complete stacks, and the most that is of any
 * use. Both are the ideal size unless the samples have copies of the stack.
 */
size_t sample_layout_roomy_bytes(const struct sampling *sampling);
size_t sample_layout_largest_bytes(const struct sampling *sampling);
/* Whether samples may come so fast that they get a `bare_buffer_bytes`, where there is room for two rings. */
bool sample_layout_keeps_copies_apart(const struct sampling *sampling);
/* Whether samples should carry a copy of the user stack, where the ring has room for that. */
bool sample_layout_wants_user_stack(const struct sampling *sampling);
