#include "ui/screen/summit.h"

#include "ui/screen/rewind.h"

static void visit_next(struct screen *screen)
{
	struct tour *tour = &screen->tour;
	struct cursor *cursor = state_cursor(screen);
	char title[COLUMN_TITLE_SIZE];
	char value[NUMBER_SIZE];

	column_title(&tour->peaks.column, MODE_RATE, title);
	if (tour->peaks.found.count == 0) {
		state_say(screen, "%s was never above 0 here; select another column with the arrow keys", title);
		return;
	}
	size_t rank = tour->visited++ % tour->peaks.found.count;
	const struct peak *peak = &tour->peaks.found.items[rank];

	rewind_to_interval(screen, peak->end_ns, peak->number);
	if (screen->setup.settings.mode == MODE_TOTAL)
		screen->setup.settings.mode = MODE_RATE;
	cursor->key = peak->key;
	cursor->pinned = true;
	number_format(value, peak->value, column_unit(&tour->peaks.column, MODE_RATE));
	state_say(screen, "peak %zu: %s %s; ^ goes to the next highest", rank + 1, value, title);
}

static void send_scan(struct screen *screen, bool is_on)
{
	screen->tour.is_scanning = is_on;
	screen->setup.source->send(screen->setup.source,
	                           &(struct command){ .kind = is_on ? COMMAND_SCAN : COMMAND_END_SCAN });
}

static void begin(struct screen *screen, const struct column *column)
{
	struct peaks *peaks = &screen->tour.peaks;
	struct task_settings settings = state_table_settings(screen);

	peaks_begin(peaks, column, &settings, screen->view == VIEW_DETAIL ? screen->opened.row : 0);
	if (state_is_replay(screen)) {
		state_say(screen, "searching the recording...");
		send_scan(screen, true);
		return;
	}
	VECTOR_EACH (const struct snapshot, snapshot, &screen->history.snapshots)
		peaks_add_snapshot(peaks, snapshot);
	peaks_sort(peaks);
	visit_next(screen);
}

void summit_go(struct screen *screen, int key)
{
	const struct column *column = state_column(screen);

	if (screen->tour.is_scanning)
		state_say(screen, "searching the recording...");
	else if (screen->tour.visited)
		visit_next(screen);
	else if (!column || !column_is_figure(column))
		state_say(screen, "only a figure has peaks; select its column in a table, with the arrow keys");
	else
		begin(screen, column);
}

void summit_forget(struct screen *screen)
{
	if (screen->tour.is_scanning)
		send_scan(screen, false);
	peaks_free(&screen->tour.peaks);
	screen->tour.visited = 0;
}

void summit_take_update(struct screen *screen, const struct update *update)
{
	if (update->snapshot) {
		peaks_add_snapshot(&screen->tour.peaks, update->snapshot);
		return;
	}
	screen->tour.is_scanning = false;
	peaks_sort(&screen->tour.peaks);
	visit_next(screen);
}
