/* The source that reads a recording. It has no thread: it reads as its updates are taken. */
#pragma once

#include "src/store/read/recording.h"

struct replay_setup {
	struct recording *recording; /* Must outlive the source. */
	/* Then it goes to the first interval and pauses there. Otherwise it runs through at once, and ends. */
	bool for_screen;
	enum run_view view; /* That a report is of. */
	uint64_t first, last; /* Intervals; the latter only for a report, and 0 for all. */
	bool is_range; /* A report's totals count from `first`, and not as the run had them. */
};

struct source *replay_open(const struct replay_setup *setup, struct error *err);
