/* The interactive front end. It owns curses and the terminal for as long as it runs. */
#pragma once

#include "events/plan/plan.h"
#include "src/model/run_header.h"
#include "src/model/source.h"
#include "ui/table/preferences.h"
#include "ui/table/profile/profile_query.h"

enum first_view {
	FIRST_TABLE,
	FIRST_EVENTS,
	FIRST_SETS,
	FIRST_PROFILE,
	FIRST_CALLS,
};

struct screen_setup {
	struct source *source;
	const struct run_header *origin;
	struct resolver *resolver;
	const struct vector *sets;
	const struct target *target;
	struct plan *plan; /* The source's. The screen takes it over, and keeps here the one last asked for. */
	bool selects_events; /* Only the plan's have columns, whatever a replay brings. */
	struct task_settings settings;
	struct preferences preferences; /* Where `settings` has the same thing, that is the one in force. */
	const char *config_path; /* Or NULL. */
	bool (*save)(const char *path, const struct choice *choice, const struct preferences *preferences,
	             struct error *err);
	struct recorder *recorder; /* Or NULL. It is told of each new plan. */
	void (*record_plan)(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
	                    size_t first_new);
	enum first_view first_view;
	struct sampling sampling; /* What the source samples, if it starts with the profile. */
	struct profile_query query;
	const struct call_request *call_request; /* What the source measures, if it starts with the calls; or NULL. */
	const char *words; /* To search for there. */
	struct catalog_scope scope;
	int signal_fd;
	int output_fd; /* A relay's end, which the screen closes; or -1. */
	pid_t command; /* Or 0. */
};

/* Returns when the user quits, with the terminal restored. `*stop_signal` is the signal that ended it, or 0. While it
 * records, it also waits for the outcome. */
bool screen_run(const struct screen_setup *setup, int *stop_signal, struct outcome *outcome, struct error *err);
