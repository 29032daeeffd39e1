/* What a recording keeps of a run beside the figures, so that a replay can show them as the run did. */
#pragma once

#include "src/base/string_pool.h"
#include "src/model/event.h"
#include "src/model/run_header.h"

enum run_view {
	RUN_TASKS,
	RUN_PROFILE,
	RUN_CALLS,
	RUN_SYSCALLS,
	RUN_WAITS,
	RUN_WHY,
	RUN_VIEW_COUNT,
};

/* The names of the views, as users type them. */
extern const char *const run_view_names[RUN_VIEW_COUNT];

struct recorded_settings {
	struct run_header origin;
	enum target_kind target_kind;
	enum run_view view; /* The view that the run began with. */
	bool on_screen;
	uint64_t interval_ns;
	char limits[256]; /* One line on which events could not be counted, or only in part; or empty. */

	/* The options by which the task table and the profile were shown. */
	char sort[EVENT_NAME_SIZE + 8];
	bool threads, hide_idle, reversed;
	char tasks_by[16]; /* Empty unless the tasks were grouped. */
	char by[16], function[NAME_SIZE];
	bool recent, by_total, credits_inlined, by_own;
};

/* A metric as a recording keeps it. */
struct metric_definition {
	char name[EVENT_NAME_SIZE], title[EVENT_TITLE_SIZE], help[256], formula[512];
	uint64_t event_ids[EVENT_LIMIT]; /* The events of its operands, in the order of their first use. */
};
