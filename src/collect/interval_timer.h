/* Decides when intervals end. Pure arithmetic on moments that the caller supplies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct timing {
	uint64_t interval_ns;
	uint64_t first_interval_ns; /* If not 0, the first interval is this short, so that the screen fills quickly. */
	uint64_t start_after_ns;
	uint64_t duration_ns; /* 0 for no limit. */
	uint64_t intervals; /* 0 for no limit. */
};

struct interval_timer {
	struct timing timing;
	uint64_t begin_ns, due_ns; /* The beginning and the end of the present interval. */
	uint64_t limit_ns; /* The end of the run; UINT64_MAX without a duration. */
	uint64_t completed; /* How many intervals have ended. */
};

void interval_timer_start(struct interval_timer *schedule, uint64_t now_ns);
/* Ends the present interval. False if it was the last. */
bool interval_timer_advance(struct interval_timer *schedule, uint64_t now_ns);
/* Lets the present interval run on for one more interval's length. */
void interval_timer_postpone(struct interval_timer *schedule, uint64_t now_ns);
/* Ends the present interval as soon as it is long enough to give steady figures. */
void interval_timer_hasten(struct interval_timer *schedule);
void interval_timer_set_interval(struct interval_timer *schedule, uint64_t interval_ns);
