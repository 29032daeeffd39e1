/* Looks for a long unbroken run of a thread, from what it did in each interval. Zeroed means empty. */
#pragma once

#include "src/model/snapshot.h"
#include "ui/table/waits/run_samples.h"

/* What a thread did in one interval. */
struct thread_load {
	double wall_ns, cpu_ns, wait_ns;
	double switches; /* NAN if they are not known. */
	bool are_wakeups; /* `switches` has only the times that it blocked, and no preemptions. */
};

struct bursts {
	unsigned loads; /* How many intervals the next two were chosen from. */
	struct thread_load quietest, busiest;
	/* Of the intervals that were about as busy as the busiest, and of the next, in which late samples come. */
	struct run_samples samples;
	unsigned last_interval; /* The last such interval; or 0. */
};

/* Intervals are counted from 1. `waits` are the thread's in the interval, or NULL. */
void bursts_add_load(struct bursts *bursts, unsigned interval, struct thread_load load,
                     const struct thread_waits *waits);
void bursts_add_sample(struct bursts *bursts, unsigned interval, const struct run_sample *sample);

/* The CPU time of the longest burst; 0 if wake-ups explain what the thread has used. */
double bursts_longest_ns(const struct bursts *bursts);
/* The same if as many of its switches as is plausible were preemptions. It differs only if wake-ups are not known. */
double bursts_possible_ns(const struct bursts *bursts);
