/*
 * Weighs a profile in wall time. At the end of each interval, the snapshot tells how long each thread has run and how
 * long it has waited in what. The waits go into the profile as they are, and the thread's samples divide its time on a
 * CPU, so each thread adds up to its wall time. It belongs to the analyser thread.
 */
#pragma once

#include "src/profile/analysis/wait_frames.h"

/* What a profile leaves out of the snapshots, besides the tasks outside its focus. */
struct wall_bounds {
	uint64_t start_ns; /* A profile seldom begins where an interval does. */
	bool is_of_command; /* The target is a command that pfmtop had kept blocked until then. */
	pid_t own_pid; /* pfmtop's process, unless the user has asked for that; or 0. */
};

/* Set `tasks` and the symbolizer of `frames`; the rest starts as zeros. */
struct wall_weights {
	struct task_table *tasks;
	struct wait_frames frames;
	struct id_map threads; /* Each `struct wall_thread`, by its tid. */
	struct key_map held_positions; /* By a tid and a stack: the place among that thread's held samples, from 1. */
	struct snapshot *snapshot; /* Retained: the interval that waits for its last samples; or NULL. */
	struct wall_bounds bounds;
};

void wall_weights_free(struct wall_weights *wall);

/* Holds a sample back until its interval has ended. `ns` is the time that it stands for. */
void wall_weights_hold_sample(struct wall_weights *wall, const struct thread_entry *entry, uint32_t stack, double ns);
/* Takes over a reference to the next snapshot.  */
void wall_weights_add_interval(struct wall_weights *wall, struct snapshot *snapshot, struct wall_bounds bounds);
/* Adds the last interval and its samples to the profile. Call it once they have all come, before publishing. */
void wall_weights_settle(struct wall_weights *wall, bool is_final);
