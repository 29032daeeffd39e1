/* Goes to the interval in which a column of the task table was highest, and from there to the next highest. */
#pragma once

#include "ui/screen/state/timeline.h"
#include "ui/table/peaks.h"

struct peak_search {
	struct timeline *timeline;
	struct peaks peaks;
	size_t visited; /* How many peaks have been shown. */
	bool is_scanning; /* The source is sending all the snapshots of its recording. */
};

/*
 * Searches the rows that `settings` list, or only the row with the serial `only_row`. This function and the next two
 * return the peak to which they have moved the timeline, or NULL. In a replay the result comes later, from
 * peak_search_take_update().
 */
const struct peak *peak_search_begin(struct peak_search *search, const struct table_column *column,
                                     const struct task_settings *settings, uint64_t only_row);
const struct peak *peak_search_next(struct peak_search *search);
const struct peak *peak_search_take_update(struct peak_search *search, const struct update *update);
/* Forgets the peaks, and stops a scan that is under way. */
void peak_search_end(struct peak_search *search);
