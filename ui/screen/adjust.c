#include "ui/screen/adjust.h"

#include <string.h>

/* In the columns' own order: that on screen changes with the sort column, which always gets a place. */
void adjust_sort(struct screen *screen, int key)
{
	struct task_settings *settings = &screen->setup.settings;
	struct columns columns;

	if (!state_snapshot(screen))
		return;
	state_make_columns(screen, state_snapshot(screen), &columns);
	int position = columns_find(&columns, settings->sort);
	int step = key == '>' ? 1 : -1;

	position = position >= 0 ? position : columns_find(&columns, "cpu_pct");
	for (position += step; position >= 0 && position < (int)columns.count; position += step) {
		if (columns.items[position].type->drawing == DRAW_VALUE) {
			snprintf(settings->sort, sizeof settings->sort, "%s", column_name(&columns.items[position]));
			memcpy(state_cursor(screen)->column, settings->sort, sizeof settings->sort);
			settings->reversed = false;
			return;
		}
	}
}

void adjust_order(struct screen *screen, int key)
{
	screen->setup.settings.reversed = !screen->setup.settings.reversed;
}

void adjust_threads(struct screen *screen, int key)
{
	enum task_nesting *listing = &screen->setup.settings.nesting;

	if (*listing == NESTING_THREADS)
		state_say(screen, "the target is a list of threads; use -p to see whole processes");
	else
		*listing = *listing == NESTING_TREE ? NESTING_PROCESSES : NESTING_TREE;
	/* A thread that is about to be hidden hands the selection to its process. */
	if (*listing == NESTING_PROCESSES)
		state_cursor(screen)->key.row = state_cursor(screen)->key.process;
}

void adjust_idle(struct screen *screen, int key)
{
	screen->setup.settings.hide_idle = !screen->setup.settings.hide_idle;
}

void adjust_command_lines(struct screen *screen, int key)
{
	screen->setup.preferences.command_lines = !screen->setup.preferences.command_lines;
	state_cursor(screen)->text_offset = 0;
}

void adjust_mode(struct screen *screen, int key)
{
	screen->setup.settings.mode = (screen->setup.settings.mode + 1) % MODE_COUNT;
	screen->shows_final_totals = false;
}

void adjust_lens(struct screen *screen, int key)
{
	struct profile_query *query = &screen->profiler.query;

	query->recent ^= key == 'm';
	query->credits_inlined ^= key == 'I';
	if (key == '<' || key == '>')
		query->by_total = key == '>';
	if (key == 'b') {
		query->by = (query->by + 1) % (profiler_sampling(&screen->profiler)->with_data ? BY_COUNT : BY_DATA);
		query->only_module = 0;
	}
	if (key != 'm' && screen->view == VIEW_PROFILE)
		state_cursor(screen)->pinned = false;
}

void adjust_foreign(struct screen *screen, int key)
{
	event_browser_set_scope(&screen->browser,
	                        (struct catalog_scope){ .with_foreign = !screen->browser.scope.with_foreign });
	state_cursor(screen)->line = 0;
}
