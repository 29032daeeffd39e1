#include "ui/screen/view.h"

#include <string.h>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "ui/screen/screen_state.h"

void view_add_step(struct heading *heading, const char *name, pid_t id)
{
	text_append(heading->path, HEADING_SIZE, id ? HEADING_STEP "%s (%d)" : HEADING_STEP "%s", name, id);
}

void view_add_task_step(struct heading *heading, const struct task *task)
{
	if (task->serial)
		view_add_step(heading, task->name,
		              task->kind == ROW_PROCESS || task->kind == ROW_GROUP ? task->pid : task->tid);
}

void view_tell_if_over(const struct view *view, struct heading *heading, const char *measurement, uint64_t end_ns)
{
	const struct snapshot *shown = timeline_shown(&view->screen->timeline);
	char end[NUMBER_SIZE];

	if (!shown || !timeline_is_past(&view->screen->timeline) || end_ns > shown->begin_ns)
		return;
	number_format_near(end, shown->time - (double)(shown->end_ns - end_ns) / NS_PER_SECOND, shown->time);
	snprintf(heading->subject, HEADING_SIZE, "%s was not running then: it had ended at %s", measurement, end);
}

static void set_filter(struct view *view, const char *text)
{
	if (*text && strcmp(view->filter, text) != 0)
		view->cursor.is_pinned = false; /* So that the best match is selected. */
	snprintf(view->filter, sizeof view->filter, "%s", text);
}

void view_ask_filter(struct view *view, int key)
{
	struct prompt *prompt = &view->screen->prompt;

	prompt_open(prompt, set_filter, "%s:", keymap_find(view, key)->name);
	prompt->kind = PROMPT_FILTER;
	stpcpy(prompt->text, view->filter);
}
