/*
 * Finds the callers that a sample's copy of the stack does not reach, by reading the thread's stack afterwards. The
 * copy lacks them if the thread was on an alternate signal stack, if its stack is too deep, or if a frame spans a page
 * that the thread has never touched, where the kernel stops copying. Reading such a page maps it, so that later copies
 * go on.
 *
 * The thread has run since the sample, so these callers are an inference, and LATE_CALLERS marks them as one. They are
 * used only if they lead to the thread's start by true calls, fit the frame at which the sample ends, and have been the
 * same at each recent reading. The thread is never stopped. It belongs to the thread that has the maps. Zeroed means
 * empty.
 */
#pragma once

#include "src/symbols/unwind/unwind.h"

struct late_callers {
	/* What has been read for each frame at which samples end, by a hash of its thread and its place. */
	struct key_map positions;
	ARRAY(struct late_chain) chains;

	/* The last reading of a stack, which serves all samples of that thread that are older. */
	struct {
		pid_t tid;
		uint64_t start, read_ns;
		size_t bytes;
		unsigned char *memory;
	} stack;
	uint64_t allowed_from_ns; /* Limits the rate of readings. */
	uint64_t used_ns; /* When callers were last found; or 0. */
};

void late_callers_free(struct late_callers *late);
/* Completes a call chain that has a `cut`, and returns whether it could. `time_ns` is the time of its sample. */
bool late_callers_add(struct late_callers *late, struct maps *maps, pid_t tid, uint64_t time_ns,
                      struct callchain *callchain);
