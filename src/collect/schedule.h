/* When intervals end. Pure arithmetic on moments that the caller supplies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct timing {
	uint64_t interval_ns;
	uint64_t first_interval_ns; /* If not 0, a shorter one to begin with. */
	uint64_t start_after_ns;
	uint64_t duration_ns; /* 0 for no limit. */
	uint64_t intervals; /* 0 for no limit. */
};

struct schedule {
	struct timing timing;
	uint64_t begin_ns; /* Of the present interval. */
	uint64_t due_ns;
	uint64_t limit_ns; /* UINT64_MAX without a duration. */
	uint64_t completed;
};

void schedule_start(struct schedule *schedule, uint64_t now_ns);
/* Ends the present interval. False if it was the last. */
bool schedule_advance(struct schedule *schedule, uint64_t now_ns);
/* Lets the present interval run for another length. */
void schedule_postpone(struct schedule *schedule, uint64_t now_ns);
/* Ends the present interval as soon as it is long enough to give steady figures. */
void schedule_hasten(struct schedule *schedule);
void schedule_set_interval(struct schedule *schedule, uint64_t interval_ns);
