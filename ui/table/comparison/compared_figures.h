/*
 * The figures that a comparison has a row for: the wall time, the CPU time, and a plan's events and metrics. Also the
 * comparison of one figure, which both the runs of commands and two recordings lead to.
 */
#pragma once

#include "events/plan/metric.h"
#include "src/base/statistics.h"
#include "src/model/run_totals.h"
#include "ui/table/cell.h"

enum {
	COMPARED_WALL,
	COMPARED_CPU,
	COMPARED_LIMIT = 2 + EVENT_LIMIT + METRIC_LIMIT,
};

/* The probability that any figure of a comparison of equals is called different. */
#define COMPARISON_RISK 0.05

struct compared_figure {
	const char *name;
	enum unit unit;
	const struct event *event; /* This and `metric` are NULL for the wall time and the CPU time. */
	const struct metric *metric;
};

/* Valid as long as its events and metrics. */
struct compared_figures {
	const struct event_list *events;
	size_t count;
	struct compared_figure items[COMPARED_LIMIT];
};

struct figure_comparison {
	const struct compared_figure *figure;
	unsigned command; /* Which command is set against the first, from 2; 0 for recordings. */
	struct count old, new;
	double old_stddev, new_stddev; /* Of a single run; NAN for recordings. */
	struct change change; /* Its interval is NAN if the noise is not known, and its share if a side is not. */
};

void compared_figures_list(struct compared_figures *figures, const struct event_list *events,
                           const struct vector *metrics);
/* The position of a figure as a user types it: by name or title, in any letter case, or as "wall" or "cpu"; or -1. */
int compared_figures_find(const struct compared_figures *figures, const char *typed);
struct count compared_figures_value(const struct compared_figures *figures, size_t position,
                                    const struct run_totals *totals);
/* The name for people, which has :u if only user mode could be counted. */
struct cell compared_figures_title(const struct compared_figure *figure);

/*
 * The part of COMPARISON_RISK that goes to one of `tested` figures. The wall time, if it is among them, has half of it
 * however many events are counted.
 */
double compared_figures_risk(size_t position, size_t tested, bool has_wall);
