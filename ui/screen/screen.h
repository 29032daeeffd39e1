/* The interactive front end. It owns curses and the terminal for as long as it runs. */
#pragma once

#include "events/resolver.h"
#include "src/model/source.h"
#include "ui/table/table.h"

struct screen_setup {
	struct source *source;
	struct resolver *resolver;
	const struct target *target;
	struct event_list *events;
	struct table_settings settings;
	uint64_t interval_ns;
	int signal_fd;
	int output_fd; /* A relay's end, which the screen closes; or -1. */
	pid_t command; /* Or 0. */
};

/* Returns when the user quits, with the terminal restored. `*stop_signal` is the signal that ended it, or 0. */
bool screen_run(const struct screen_setup *setup, int *stop_signal, struct error *err);
