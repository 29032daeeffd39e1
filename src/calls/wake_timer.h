/*
 * Finds how long a blocked thread has waited for a CPU after it was woken. Switch records do not show the wake-up, so
 * they count that wait as blocked. The scheduler's own total of the thread's waiting, in /proc, does include it. So
 * that total is read while the thread is blocked inside a call, and again when its next hit is handled. Pure
 * arithmetic.
 */
#pragma once

#include "src/perf/probes/probe_records.h"

/* The scheduler's totals for a thread. Both grow when the thread gets a CPU. */
struct scheduler_reading {
	uint64_t wait_ns, arrivals;
	uint64_t time_ns; /* A moment after they were read; 0 if they could not be. */
};

/* Starts as zeros, and again whenever the thread gets new probes. */
struct wake_timer {
	struct scheduler_reading first; /* The reading that the next one is compared with; or zeros. */
	bool has_woken; /* The span during which `first` was read has ended, and `before` is the clock up to that end.
	                 */
	struct off_cpu_totals before;
	/* The time that has been moved from blocked to waiting so far, and the time that may have had to be moved too.
	 */
	uint64_t moved_ns, doubtful_ns;
};

/* Whether the timer has its first reading, so that the next hit needs a second. */
bool wake_timer_is_running(const struct wake_timer *timer);
/* Gives the first reading. The last span that the timer was given must not have ended. */
void wake_timer_start(struct wake_timer *timer, struct scheduler_reading reading);
void wake_timer_take_span(struct wake_timer *timer, const struct blocked_span *span);
/* Gives the second reading, which was taken some time after the hit. The hit must not have been corrected. */
void wake_timer_stop(struct wake_timer *timer, const struct probe_hit *hit, struct scheduler_reading reading);
/* Corrects a hit's totals by all that the timer has found so far. */
void wake_timer_correct(const struct wake_timer *timer, struct off_cpu_totals *totals);
