#include "ui/screen/state.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const struct history *state_history(const struct screen *screen)
{
	return screen->is_frozen ? &screen->frozen : &screen->live;
}

const struct snapshot *state_snapshot(const struct screen *screen)
{
	bool drilled_in = screen->view == VIEW_THREADS || screen->view == VIEW_DETAIL;

	return drilled_in ? screen->last_sighting : history_at(state_history(screen), 0);
}

struct cursor *state_cursor(struct screen *screen)
{
	return &screen->cursors[screen->view];
}

const struct line *state_line(const struct screen *screen)
{
	size_t line = screen->view == VIEW_DETAIL ? 0 : screen->cursors[screen->view].line;

	return screen->view <= VIEW_DETAIL && line < screen->table.count ? &screen->table.lines[line] : NULL;
}

const struct column *state_column(const struct screen *screen)
{
	bool has_one = screen->view <= VIEW_DETAIL && screen->column < screen->layout.count;

	return has_one ? &screen->layout.items[screen->column].column : NULL;
}

unsigned state_column_places(const struct screen *screen)
{
	return screen->view == VIEW_THREADS || screen->setup.settings.listing == LIST_THREADS ? IN_THREADS
	                                                                                      : IN_PROCESSES;
}

size_t state_tabs(const struct screen *screen, enum view_id tabs[VIEW_COUNT])
{
	size_t count = 0;

	tabs[count++] = screen->task_view;
	if (screen->setup.command)
		tabs[count++] = VIEW_OUTPUT;
	tabs[count++] = VIEW_HELP;
	return count;
}

void state_show(struct screen *screen, enum view_id view)
{
	screen->view = view;
	if (view <= VIEW_DETAIL)
		screen->task_view = view;
	state_track_opened(screen);
}

void state_track_opened(struct screen *screen)
{
	struct snapshot *newest = history_at(state_history(screen), 0);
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

bool state_send(struct screen *screen, const struct command *command)
{
	if (screen->has_ended) {
		state_say(screen, "measuring is over; quit with q and start pfmtop again");
		return false;
	}
	screen->setup.source->send(screen->setup.source, command);
	return true;
}

bool state_switch_events(struct screen *screen, struct event_list *events)
{
	struct event_list *unused = event_list_retain(events);
	bool sent = state_send(screen, &(struct command){ .kind = COMMAND_SWITCH_EVENTS, .events = events });

	if (sent) {
		unused = screen->events;
		screen->events = event_list_retain(events);
	}
	event_list_release(unused);
	return sent;
}

static bool has_notice(const struct screen *screen, const char *wanted)
{
	VECTOR_EACH (const char, notice, &screen->notices)
		if (strcmp(notice, wanted) == 0)
			return true;
	return false;
}

void state_take_notices(struct screen *screen)
{
	for (char *notice; (notice = vector_shift(&screen->setup.resolver->notices));) {
		if (has_notice(screen, notice))
			free(notice);
		else
			vector_push(&screen->notices, notice);
	}
}
