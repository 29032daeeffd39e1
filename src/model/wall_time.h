/*
 * Divides a task's wall time in one interval among running and waits. The times on a CPU and waiting for one are the
 * kernel's own, from the task's row. The rest is blocked time, which the snapshot's waits divide. Pure arithmetic.
 */
#pragma once

#include "src/model/snapshot.h"

enum {
	MAX_WALL_PARTS = MAX_THREAD_WAITS + 5
};

/* The object of the part of a thread's time in which the hypervisor ran something else. */
#define STEAL_OBJECT "stolen by the hypervisor"

/* It borrows from the snapshot. */
struct wall_part {
	struct wait *wait;
	const char *object; /* The wait's object, the cgroup that was throttled, or STEAL_OBJECT; or NULL. */
	double ns;
	uint32_t readings;
	bool is_estimate;
};

/* The parts add up to `wall_ns`. There are none if the thread's CPU time is not known. */
struct wall_time {
	double wall_ns;
	size_t count;
	struct wall_part parts[MAX_WALL_PARTS];
};

/* The kind that takes most of a row's time. */
struct main_wait {
	bool is_known, is_estimate;
	bool is_idle; /* The row's threads do next to nothing but wait for work. */
	enum wait_kind kind;
};

void wall_time_of_thread(const struct snapshot *snapshot, const struct row *process, const struct row *thread,
                         struct wall_time *time);
/* How many readings, or timed waits, the shares of a thread's blocked time rest on. */
unsigned wall_time_readings(const struct thread_waits *waits);
/*
 * For a thread, a process or a group. In a process or a group, waits for work count only if little else goes on, as
 * they would outweigh all the rest in any server. `process` is the row itself unless that is a thread.
 */
struct main_wait wall_time_main_wait(const struct snapshot *snapshot, const struct row *process, const struct row *row);
