/*
 * The segments of a flight recorder's folder, for its reader. Their names say where their intervals belong, so a
 * segment is opened only when it is needed, and a folder of any size opens at once. A recorder may be adding segments,
 * and dropping them, meanwhile.
 */
#pragma once

#include "src/store/folder.h"
#include "src/store/read/recording.h"

struct segment {
	struct segment_name name;
	size_t position; /* In the list. */
	uint64_t intervals_before; /* In the list's earlier segments. */
	struct recording *file; /* Owned; NULL while it is closed. */
	unsigned holds;
	bool is_dropped;
};

/* Zeroed at first. */
struct segment_list {
	struct recording *folder;
	struct vector segments; /* Owned, oldest first. The last one is always held. */
	struct segment *idle; /* The one that is open although nobody holds it; or NULL. */
	size_t first; /* The position of the oldest that is not known to be dropped. */
	double first_run_time; /* When the run of the oldest began. */
};

/* These two fill in the folder's `run`, `extent` and `outcome`. A failure is left in its database. */
void segment_list_open(struct segment_list *list, struct recording *folder);
void segment_list_refresh(struct segment_list *list);
void segment_list_close(struct segment_list *list);

/* The position of the segment that has this interval. */
size_t segment_list_position(const struct segment_list *list, uint64_t interval);
uint64_t segment_list_last_interval(const struct segment_list *list, size_t position);
/* The position of the segment that has this moment, or of one shortly before it. */
size_t segment_list_position_at(const struct segment_list *list, double time);

/* Opens the first segment from this position on that has not been dropped. NULL if there is none, and on failure. */
struct segment *segment_list_hold_from(struct segment_list *list, size_t position);
/* The same for the segment that has the profile with this id. */
struct segment *segment_list_hold_with_id(struct segment_list *list, unsigned sampling_id);
/* These accept NULL, and pass a failure of the segment on to the folder. */
void segment_list_release(struct segment_list *list, struct segment *segment);
bool segment_list_is_sound(struct segment_list *list, struct segment *segment);
