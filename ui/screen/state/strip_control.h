/*
 * The strip of all the time that the screen can go to, with its findings, and the moves along it. A replay's source has
 * the strip. That of a live run is made here, from the history.
 */
#pragma once

#include "ui/screen/state/timeline.h"
#include "ui/table/findings/finding_log.h"

/* Set the first member, and zero the rest. */
struct strip_control {
	struct timeline *timeline;
	struct strip live_strip;
	struct finding_log *log; /* NULL until a live run has had an interval. */
	uint64_t added_ns; /* The end of the last interval that `live_strip` has. */
};

/* The strip, divided into cells of equal length. Valid until the next update. */
struct strip_cells {
	const struct strip *strip; /* NULL if there is none. */
	double begin_time, end_time;
	int count;
};

void strip_control_free(struct strip_control *control);
/* Call after the timeline has taken the update. `header` is the header's verdict, which saves making another. */
void strip_control_take_update(struct strip_control *control, const struct update *update,
                               const struct verdict *header);
/* Brings a live run's strip up to date. The present does not show it, and so does not pay for it. */
void strip_control_update(struct strip_control *control);

/* Its `count` is 1, for the caller to raise. */
struct strip_cells strip_control_cells(const struct strip_control *control);
/* The cell of an interval that ends at this time. */
int strip_control_cell_at(const struct strip_cells *cells, double time);
double strip_control_cell_begin(const struct strip_cells *cells, int cell);
/* False for a finding of a time that has been dropped. */
bool strip_control_can_reach(const struct strip_cells *cells, const struct logged_finding *finding);
/* The finding that lasts at the shown time and was worst nearest to it, or else the nearest; NULL if there is none. */
const struct logged_finding *strip_control_nearest(const struct strip_control *control);

/* Goes to the cell's worst finding, or else to its busiest interval. */
void strip_control_go_to_cell(struct strip_control *control, const struct strip_cells *cells, int cell);
/* Both go forward for a `direction` of 1, and back for -1. The first skips the cells of a gap. */
void strip_control_move(struct strip_control *control, const struct strip_cells *cells, int direction);
void strip_control_go_to_next_finding(struct strip_control *control, int direction);
void strip_control_go_to_finding(struct strip_control *control, const struct logged_finding *finding);
