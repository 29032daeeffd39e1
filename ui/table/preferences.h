/* The settings that the config file holds, and that the key W saves, besides the events and the metrics. */
#pragma once

#include "ui/table/task_list.h"

struct preferences {
	uint64_t interval_ns;
	char sort[COLUMN_TITLE_SIZE]; /* A column's name; empty for the default order. */
	enum count_mode mode;
	bool reversed, threads, hide_idle, command_lines;
};
