/*
 * Recovers the user-mode call chain of a sample: by DWARF unwinding if the sample has a copy of the stack, and
 * otherwise from the chain that the kernel followed through frame pointers.
 */
#pragma once

#include "src/symbols/maps.h"

enum stack_completeness {
	STACK_UNVERIFIED, /* Frame pointers alone cannot tell whether the chain is complete. */
	STACK_COMPLETE,
	STACK_BROKEN,
};

/* Stands in place of an address where one or more callers are missing. */
#define SKIPPED_CALLERS UINT64_MAX

struct callchain {
	size_t depth;
	/* From the innermost out. A caller's address lies inside its call instruction. */
	uint64_t addresses[MAX_STACK_DEPTH];
	enum stack_completeness completeness;
	bool is_truncated; /* The frame pointers went on beyond the most frames that the kernel follows. */
};

void unwind(struct maps *maps, const struct sample *sample, struct callchain *callchain);
