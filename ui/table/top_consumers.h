/*
 * The processes that the header names because they read, write or grow fastest. They may use so little CPU time that
 * the table lists them out of sight.
 */
#pragma once

#include "src/model/history.h"

/* The percentage of time from which a cgroup's throttling is worth a look. */
enum {
	TOP_CONSUMERS_THROTTLED_PERCENT = 1
};

/* The rate per second from which a process's figure is worth a look; INFINITY if it never is. */
double top_consumers_threshold(enum figure_id figure);

struct standout {
	const struct row *process; /* NULL if there is none. */
	struct count rate; /* In the shown interval. */
};

/* The process with the highest rate of a figure, of those that have been above its threshold for some seconds. */
struct standout top_consumers_find(const struct history *history, const struct snapshot *shown, enum figure_id figure);
