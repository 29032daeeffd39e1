/* Decodes a call's arguments and its result from its registers and its stack, by the function's signature. */
#pragma once

#include "src/model/call_detail.h"
#include "src/perf/perf_record.h"
#include "src/symbols/parameters/signature.h"

enum {
	MAX_STRING_BYTES = 256 /* A longer string is cut, and ends in "...". */
};

/* Memory that the process cannot have changed, and so is the same now as during the call. */
struct constant_memory {
	/* Reads up to `size` bytes, and returns how many. 0 if the address is not known to be in such memory. */
	size_t (*read)(struct constant_memory *memory, uint64_t address, char *bytes, size_t size);
};

/*
 * Adds the arguments to a detail. `entry` is a sample at the function's entry, or NULL if that was lost. If it was
 * taken just before the call instead, `unpushed_bytes` is what that adds to the stack.
 */
void call_values_add_arguments(struct call_detail *detail, const struct signature *signature,
                               const struct sample *entry, unsigned unpushed_bytes, struct constant_memory *memory);
/* Adds the result, if the function has one. `registers` are those at its return. */
void call_values_add_result(struct call_detail *detail, const struct signature *signature,
                            const struct registers *registers, struct constant_memory *memory);
