/*
 * Which interval the screen shows: the newest, or one that the user has frozen or gone back to. Recent intervals come
 * from the history in memory. A source that can seek is asked for the others.
 */
#pragma once

#include "ui/screen/state/gap_notice.h"
#include "ui/screen/state/source_link.h"

struct timeline {
	struct source_link *link;
	struct history history;
	struct snapshot *held; /* Retained, and shown instead of the newest snapshot; or NULL. */
	bool is_rewound; /* `held` was not the newest snapshot when the user went there. */
	unsigned moves; /* Rises whenever the user goes to an interval, freezes the screen or resumes. */
	uint64_t sought; /* The number of the interval that the source is seeking; or 0. */
	struct time_move move;
	double speed; /* The speed at which a recording plays. */
	struct inspection inspection; /* What the selected thread was doing at the shown time, if that is known. */
	bool hushes_sampling; /* Notices about sampling are only listed in the help, and not announced. */
};

void timeline_init(struct timeline *timeline, struct source_link *link);
void timeline_free(struct timeline *timeline);
void timeline_take_update(struct timeline *timeline, const struct update *update);

/* These return NULL before the first snapshot. */
struct snapshot *timeline_shown(const struct timeline *timeline);
struct snapshot *timeline_newest(const struct timeline *timeline);
/* Whether the shown interval lies in the past, as it does after rewinding and throughout a recording. */
bool timeline_is_past(const struct timeline *timeline);

/* Shows the newest interval from now on. */
void timeline_resume(struct timeline *timeline);
/* Freezes or resumes a live run, and pauses or plays a recording. */
void timeline_toggle_pause(struct timeline *timeline);
void timeline_change_speed(struct timeline *timeline, double factor);

/* Moves by this many intervals, backwards if it is negative. */
void timeline_step(struct timeline *timeline, long steps);
void timeline_go_to_end(struct timeline *timeline);
/* `text` is a moment as the user typed it, such as 14:02:11 or -1m. */
void timeline_go_to_time(struct timeline *timeline, const char *text);
/*
 * Goes to the first interval that ends at this time or later. With `must_go_back`, it goes back by at least one
 * interval.
 */
void timeline_go_to_moment(struct timeline *timeline, double time, bool must_go_back);
/* The time that the source is seeking, if that is known; or else the end of the shown interval. */
double timeline_destination(const struct timeline *timeline);
/* Goes to the interval whose snapshot has this `end_ns` and `number`. */
void timeline_go_to_interval(struct timeline *timeline, uint64_t end_ns, uint64_t number);
