/* From a sample to the calls that led to it in user mode. */
#pragma once

#include "src/symbols/maps.h"

enum stack_completeness {
	STACK_UNVERIFIED, /* Frame pointers alone cannot tell. */
	STACK_COMPLETE,
	STACK_BROKEN,
};

/* In place of an address: one or more callers are missing here. */
#define SKIPPED_CALLERS UINT64_MAX

struct callchain {
	size_t depth;
	uint64_t addresses[MAX_STACK_DEPTH]; /* From the innermost out. A caller's lies inside its call. */
	enum stack_completeness completeness;
	bool is_truncated; /* The frame pointers went on beyond what the kernel follows. */
};

void unwind(struct maps *maps, const struct sample *sample, struct callchain *callchain);
