/*
 * Adds up a thread's time off the CPU from its PERF_RECORD_SWITCH records, which need no privilege. A record says
 * whether the thread was preempted or has blocked. None tells when a blocked thread is woken, so it counts as blocked
 * until it runs again. Pure arithmetic, on perf's clock.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct off_cpu_totals {
	uint64_t wait_ns, blocked_ns;
	uint64_t arrivals; /* How often the thread has got a CPU. */
	uint64_t doubtful_ns; /* For the user of the clock: the part of `blocked_ns` that may have been waiting. */
};

/* One stretch for which a thread was blocked. Zeroed means none. */
struct blocked_span {
	uint64_t running_since_ns; /* When the thread had last got a CPU before it; 0 if that is not known. */
	uint64_t begin_ns;
	uint64_t end_ns; /* 0 while the thread is still blocked. */
	struct off_cpu_totals before; /* Without this span. */
};

/* Starts as zeros. */
struct off_cpu_clock {
	struct off_cpu_totals totals;
	uint64_t running_since_ns, preempted_since_ns, blocked_since_ns; /* The last two are 0 while that is not so. */
};

/* Takes a switch record. Returns the stretch of being blocked that it begins or ends. */
struct blocked_span off_cpu_clock_switch(struct off_cpu_clock *clock, const struct perf_event_header *record,
                                         uint64_t time_ns);
/* Converts the times of a span that has begun to the clock of clock_now(). */
struct blocked_span off_cpu_clock_convert(struct blocked_span span);
