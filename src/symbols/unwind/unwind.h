/* From a sample to the calls that led to it in user mode. */
#pragma once

#include "src/symbols/maps.h"

enum wholeness {
	STACK_UNJUDGED, /* Frame pointers alone cannot tell. */
	STACK_WHOLE,
	STACK_CUT,
};

/* In place of an address: one or more callers are missing here. */
#define SKIPPED_CALLERS UINT64_MAX

struct callchain {
	size_t depth;
	uint64_t addresses[MAX_STACK_DEPTH]; /* From the innermost out. A caller's lies inside its call. */
	enum wholeness wholeness;
	bool is_truncated; /* The frame pointers went on beyond what the kernel follows. */
};

void unwind(struct maps *space, const struct sample *sample, struct callchain *walk);
