/*
 * The interactive front end. It runs on the main thread, and owns curses and the terminal until it returns.
 * screen_state.h has what its views share, view.h what a view is, and keymap.h what the keys do.
 */
#pragma once

#include "events/plan/plan.h"
#include "src/model/run_header.h"
#include "src/model/source.h"
#include "ui/table/profile/profile_query.h"
#include "ui/table/task_list.h"

struct finding_origin;

struct screen_setup {
	struct source *source;
	const struct run_header *origin;
	struct resolver *resolver;
	const struct vector *sets;
	const struct target *target;
	struct plan *plan; /* What the source counts at first. The screen takes it over. */
	bool selects_events; /* Only the plan's events get columns, whatever others a recording has. */
	struct task_settings settings;
	struct preferences preferences; /* A setting that is also in `settings` is taken from there. */
	const char *config_path; /* Where `save` is to write; or NULL. */
	bool (*save)(const char *path, const struct choice *choice, const struct preferences *preferences,
	             struct error *err);
	struct recorder *recorder; /* If not NULL, `record_plan` tells it of each new plan. */
	void (*record_plan)(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
	                    size_t first_new);
	const char *first_view; /* A view's name, such as "profile", "calls", "events" or "sets"; NULL for the tasks. */
	struct sampling sampling; /* What the source samples from the start; with an id of 0, the keys' settings. */
	struct profile_query query;
	const struct call_request *call_request; /* The calls that the source measures from the start; or NULL. */
	struct wait_request wait_request; /* The waits that the source reads from the start, if its id is not 0. */
	bool shows_idle_waits;
	bool with_arguments; /* Exported pages keep the arguments of commands and calls. */
	const struct finding_origin *finding_origin; /* Or NULL. */
	const char *words; /* What to search for, if the first view is the events or the sets. */
	struct catalog_scope scope;
	int signal_fd;
	int output_fd; /* The `fd` of the command's output relay, which the screen closes; or -1. */
	pid_t command; /* The command that pfmtop has started; or 0. */
};

/*
 * Runs the screen until the user quits, and restores the terminal. `*stop_signal` is the signal that ended it, or 0. If
 * the run is being recorded, it waits for the source's outcome before it returns.
 */
bool screen_run(const struct screen_setup *setup, int *stop_signal, struct outcome *outcome, struct error *err);
