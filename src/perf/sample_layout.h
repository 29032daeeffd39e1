/* What a sample holds and how large its buffer is, fitted to each other. */
#pragma once

#include "src/base/error.h"
#include "src/model/sampling.h"

struct sample_layout {
	size_t buffer_bytes; /* A power of two pages. */
	size_t sample_bytes; /* At most, with a record of losses before it. */
	uint32_t stack_bytes; /* Copied for unwinding; or 0. */
	uint16_t depth; /* Of the chain that the kernel follows; or 0. */
	bool has_user_chain;
	uint64_t entries; /* How many samples fill the buffer; 0 if that goes by bytes. */
};

/*
 * The best stacks that the request allows in a buffer of at most `max_bytes`, unless the request gives the size.
 * Fails if its entries or its kind of stack do not fit.
 */
bool sample_layout_fit(const struct sampling *sampling, size_t max_bytes, struct sample_layout *layout,
                       struct error *err);
uint64_t sample_layout_sample_type(const struct sampling *sampling, const struct sample_layout *layout);
/* The size beyond which a larger buffer gains little. */
size_t sample_layout_ideal_bytes(const struct sampling *sampling);
/* Whether samples are meant to carry a copy of the stack, where there is room. */
bool sample_layout_wants_user_stack(const struct sampling *sampling);
