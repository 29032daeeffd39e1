/* What the config can set, and W saves, besides the events and metrics. */
#pragma once

#include "ui/table/task_list.h"

struct preferences {
	uint64_t interval_ns;
	char sort[COLUMN_TITLE_SIZE]; /* Empty for the usual order. */
	enum count_mode mode;
	bool reversed, threads, hide_idle, command_lines;
};
