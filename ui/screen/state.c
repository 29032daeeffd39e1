#include "ui/screen/state.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"

bool state_is_replay(const struct screen *screen)
{
	return screen->setup.source->extent != NULL;
}

bool state_shows_past(const struct screen *screen)
{
	return screen->is_rewound && !state_is_replay(screen);
}

struct snapshot *state_present(const struct screen *screen)
{
	return screen->held ? screen->held : history_at(&screen->history, 0);
}

const struct snapshot *state_snapshot(const struct screen *screen)
{
	bool drilled_in = screen->view == VIEW_THREADS || screen->view == VIEW_DETAIL;

	return drilled_in ? screen->last_sighting : state_present(screen);
}

struct cursor *state_cursor(struct screen *screen)
{
	return &screen->cursors[screen->view];
}

const struct task_line *state_line(const struct screen *screen)
{
	size_t line = screen->view == VIEW_DETAIL ? 0 : screen->cursors[screen->view].line;

	return screen->view <= VIEW_DETAIL && line < screen->table.count ? &screen->table.lines[line] : NULL;
}

const struct column *state_column(const struct screen *screen)
{
	bool has_one = screen->view <= VIEW_DETAIL && screen->column < screen->layout.count;

	return has_one ? &screen->layout.items[screen->column].column : NULL;
}

const struct row *state_opened(const struct screen *screen, bool row)
{
	struct row_key key = { screen->opened.process, row ? screen->opened.row : screen->opened.process };
	bool applies = screen->view == VIEW_DETAIL || (screen->view == VIEW_THREADS && !row);

	return applies ? snapshot_find(screen->last_sighting, key) : NULL;
}

struct task_settings state_table_settings(const struct screen *screen)
{
	struct task_settings settings = screen->setup.settings;

	memcpy(settings.filter, screen->cursors[screen->view].filter, sizeof settings.filter);
	settings.baseline = screen->view <= VIEW_THREADS ? screen->baseline.snapshot : NULL;
	if (screen->view == VIEW_THREADS) {
		settings.nesting = NESTING_THREADS;
		settings.only_process = screen->opened.process;
	}
	return settings;
}

const struct event_list *state_events(const struct screen *screen, const struct snapshot *snapshot)
{
	return screen->setup.selects_events ? screen->setup.plan->events : snapshot->events;
}

enum view_id state_root_view(const struct screen *screen)
{
	return screen->setup.settings.of_cpus ? VIEW_CPUS : VIEW_TASKS;
}

void state_make_columns(const struct screen *screen, const struct snapshot *snapshot, struct columns *columns)
{
	const struct task_settings *settings = &screen->setup.settings;
	unsigned places =
		screen->view == VIEW_THREADS || settings->nesting == NESTING_THREADS ? IN_THREADS : IN_PROCESSES;

	if (screen->view == VIEW_DETAIL)
		places = settings->of_cpus ? IN_CPU_DETAIL : IN_DETAIL;
	columns_make(columns, state_events(screen, snapshot), settings->metrics,
	             screen->view == VIEW_CPUS ? IN_CPUS : places);
}

bool state_is_of_profile(enum view_id view)
{
	return view >= VIEW_PROFILE && view <= VIEW_CODE;
}

enum view_id state_tab(const struct screen *screen)
{
	return screen->view > VIEW_EVENTS ? VIEW_EVENTS : screen->view == VIEW_SETS ? screen->task_view : screen->view;
}

size_t state_tabs(const struct screen *screen, enum view_id tabs[VIEW_COUNT])
{
	size_t count = 0;

	tabs[count++] = screen->task_view;
	tabs[count++] = screen->profile_view;
	tabs[count++] = VIEW_CALLS;
	if (screen->setup.command)
		tabs[count++] = VIEW_OUTPUT;
	if (!state_is_replay(screen))
		tabs[count++] = VIEW_EVENTS;
	tabs[count++] = VIEW_HELP;
	return count;
}

void state_show(struct screen *screen, enum view_id view)
{
	screen->view = view;
	if (view <= VIEW_DETAIL)
		screen->task_view = view;
	if (state_is_of_profile(view))
		screen->profile_view = view;
	if (view <= VIEW_CALLS)
		screen->home_view = view;
	screen->picks_sampled &= view >= VIEW_EVENTS;
	state_track_opened(screen);
}

void state_show_profile(struct screen *screen, struct profile *profile)
{
	if (profiler_show(&screen->profiler, profile))
		return;
	screen->cursors[VIEW_PROFILE].pinned = false;
	screen->profile_view = VIEW_PROFILE;
	if (state_is_of_profile(screen->home_view))
		screen->home_view = VIEW_PROFILE;
	if (state_is_of_profile(screen->view))
		screen->view = VIEW_PROFILE;
}

void state_show_calls(struct screen *screen, struct call_stats *stats)
{
	struct caller *caller = &screen->caller;

	calls_retain_stats(stats);
	calls_release_stats(caller->shown);
	caller->shown = stats;
	caller->has_moved_on = true;
	if (caller->function >= (stats ? &stats->request : &caller->asked)->function_count)
		caller->function = 0;
}

void state_track_opened(struct screen *screen)
{
	struct snapshot *newest = state_present(screen);
	struct row_key key = screen->opened;

	if (screen->task_view != VIEW_DETAIL)
		key.row = key.process;
	if (!newest || !snapshot_find(newest, key))
		return;
	snapshot_retain(newest);
	snapshot_release(screen->last_sighting);
	screen->last_sighting = newest;
}

void state_say(struct screen *screen, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(screen->message, sizeof screen->message, format, arguments);
	va_end(arguments);
}

void state_refuse_in_past(struct screen *screen)
{
	state_say(screen, "this is the past, and that key acts on the present; %sSpace returns there",
	          screen->view > VIEW_HELP ? "Esc and then " : "");
}

bool state_send(struct screen *screen, const struct command *command)
{
	if (screen->has_ended) {
		state_say(screen, "measuring is over; quit with q and start pfmtop again");
		return false;
	}
	screen->setup.source->send(screen->setup.source, command);
	return true;
}

const char *state_take_notices(struct screen *screen, struct vector *notices)
{
	size_t known = screen->notices.count;

	for (char *notice; (notice = vector_shift(notices));) {
		if (text_is_listed(&screen->notices, notice))
			free(notice);
		else
			vector_push(&screen->notices, notice);
	}
	return screen->notices.count > known ? screen->notices.items[known] : NULL;
}
