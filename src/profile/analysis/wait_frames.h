/*
 * Turns a part of a thread's wall time into a stack of a profile: the frames of the wait, and inside them one frame
 * that says what was waited for, such as "[lock ledger_lock]". It belongs to the thread that builds the profile.
 */
#pragma once

#include "src/model/wall_time.h"
#include "src/profile/analysis/symbolizer.h"

/* Set the symbolizer; the rest starts as zeros. */
struct wait_frames {
	struct symbolizer *symbolizer;
	struct key_map named_frames; /* The frames that were made from names, by a hash of their fields. */
	struct key_map stacks; /* By a hash of a thread's symbol and a wait. */
};

void wait_frames_free(struct wait_frames *frames);

/*
 * Adds the part's time to its stack, under a thread's symbol. Running stands for time on a CPU that has no samples.
 * With the thread's `process`, the frames are looked up by their addresses, and are then the very ones that samples
 * have. Without it, and if the process no longer has that code, they are made from the wait's names.
 */
void wait_frames_add(struct wait_frames *frames, struct process_entry *process, uint32_t thread,
                     const struct wall_part *part);
/* Keeps the reason for which some waits have no stacks, for the profile's readers. Accepts NULL. */
void wait_frames_note_refusal(struct wait_frames *frames, const char *refusal);
