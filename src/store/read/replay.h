/*
 * The source that plays a recording back, for the screen or for a report. It has no thread: it reads the file as its
 * updates are taken, and its descriptor is a timer that fires when the next one is due. Main thread only.
 */
#pragma once

#include "src/store/read/recording.h"

struct replay_setup {
	struct recording *recording; /* Must outlive the source. */
	bool for_screen; /* Seek to `first` and pause. If false, as for a report, run from `first` to `last` and end. */
	enum run_view view; /* What a report shows. */
	bool has_all_views; /* The report is a page, which gets the updates of the other views too. */
	bool is_for_saving; /* It is no report but a new recording, which gets all updates. */
	bool wants_only_last_profile; /* The report needs no profile that a later one adds to. */
	uint64_t first, last; /* Interval numbers. A `last` of 0 is the end of the recording. */
	bool is_range; /* A report's totals count from `first`, and not as they did in the run. A folder's always do. */
};

struct source *replay_open(const struct replay_setup *setup, struct error *err);
