/* Figures derived from a row's counts. They are computed when read, so a process's comes from its summed counts. */
#pragma once

#include "src/model/snapshot.h"

enum {
	METRIC_LIMIT = 1
};

struct metric {
	const char *name, *title, *description;
	unsigned dividend, divisor; /* Event ids. */
};

/* Fills in the metrics that the events allow, and returns how many. */
size_t metric_list(const struct event_list *events, struct metric metrics[METRIC_LIMIT]);
/* Not known if `events`, which the row belongs to, lacks one of the metric's. */
struct count metric_value(const struct metric *metric, const struct event_list *events, const struct row *row,
                          enum period period);
