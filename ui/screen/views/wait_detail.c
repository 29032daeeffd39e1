/* One wait in full: its stack, and each culprit of its chain with the stack that it had at that moment. */
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/view_common/wait_page.h"
#include "ui/table/waits/wait_text.h"

struct wait_detail_state {
	struct wait_page page;
	uint64_t key; /* Of the row. */
	unsigned step; /* 0 for the waiting threads themselves, 1 for their culprit, and so on. */
	const struct culprit *culprit; /* The one at `step`; NULL at step 0, and if the row is gone. */
	bool is_gone; /* The list lacks the row, and the lines are the last that it had. */
	char name[WAIT_TEXT_SIZE]; /* Of the threads or the culprit. */
	struct vector lines;
};

static struct wait_detail_state *state_of(const struct view *view)
{
	return (struct wait_detail_state *)view;
}

static void open_step(struct screen *screen, struct wait_query query, uint64_t key, unsigned step)
{
	struct wait_detail_state *state = state_of(view_stack_push(&screen->views, &wait_detail_view));

	state->page.query = (struct wait_query){ .folds = query.folds, .hides_idle = query.hides_idle };
	state->key = key;
	state->step = step;
}

void wait_detail_open(const struct wait_page *from, unsigned step)
{
	if (from->selected)
		open_step(from->view.screen, from->query, from->selected->key, step);
}

static void close_view(struct view *view)
{
	wait_page_close(view);
	vector_free_items(&state_of(view)->lines);
}

static void describe(const struct view *view, struct heading *heading)
{
	const struct wait_detail_state *state = state_of(view);

	wait_page_describe(view, heading);
	if (*state->name)
		view_add_step(heading, state->name, 0);
	if (state->is_gone)
		stpcpy(heading->subject, "this wait is not there at the shown time; these are its last figures");
}

static const struct culprit *next_culprit(const struct culprit *culprit)
{
	return culprit && culprit->doing && culprit->doing->culprit.role ? &culprit->doing->culprit : NULL;
}

static void add_stack(struct vector *lines, const struct wait *wait, const char *refusal)
{
	vector_push(lines, alloc_string(""));
	if (wait && wait->stack)
		wait_text_stack(wait->stack, lines);
	else if (wait && wait->is_hidden && refusal)
		canvas_wrap(refusal, COLS - 2, 0, lines);
	else if (wait && wait->kind <= WAIT_THROTTLED)
		canvas_wrap("Only a blocked thread's stack can be read; p shows where it runs.", COLS - 2, 0, lines);
	else
		canvas_wrap("Its stack was not read.", COLS - 2, 0, lines);
}

/* The sentences up to this step, its stack, and then the sentences of the rest of the chain. */
static void build_lines(struct wait_detail_state *state, const struct wait_row *row)
{
	struct vector sentences = { 0 };

	vector_free_items(&state->lines);
	wait_text_tell(row, &sentences);
	VECTOR_EACH (const char, sentence, &sentences) {
		canvas_wrap(sentence, COLS - 2, 0, &state->lines);
		if (sentence_index != state->step)
			continue;
		add_stack(&state->lines, state->culprit ? state->culprit->doing : row->wait,
		          state->page.list.sums->refusal);
		vector_push(&state->lines, alloc_string(""));
	}
	vector_free_items(&sentences);
	*state->name = '\0';
	if (state->culprit)
		wait_text_culprit(state->name, state->culprit);
	else
		wait_text_threads(state->name, row);
}

/* The culprit's row in the shown snapshot; NULL if it is outside the target. */
static const struct row *find_task(const struct snapshot *snapshot, const struct culprit *culprit)
{
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		if (process->task.kind != ROW_PROCESS || process->task.pid != culprit->pid ||
		    row_ended_earlier(process))
			continue;
		VECTOR_EACH (const struct row, thread, &process->process->rows)
			if (culprit->tid && thread->task.tid == culprit->tid && thread->task.life == ROW_LIVE)
				return thread;
		return process;
	}
	return NULL;
}

static void prepare(struct view *view)
{
	struct wait_detail_state *state = state_of(view);
	const struct wait_list *list = &state->page.list;
	const struct wait_row *row = NULL;

	wait_page_build(&state->page, "");
	for (size_t i = 0; i < list->rows.count; i++)
		row = list->rows.items[i].key == state->key ? &list->rows.items[i] : row;
	state->culprit = row && state->step ? row->culprit : NULL;
	for (unsigned i = 1; i < state->step; i++)
		state->culprit = next_culprit(state->culprit);
	state->is_gone = !row || (state->step && !state->culprit);
	if (!state->is_gone) {
		wait_page_select(&state->page, row);
		build_lines(state, row);
	}
	const struct row *task =
		state->culprit ? find_task(timeline_shown(&view->screen->timeline), state->culprit) : NULL;

	state->page.outsider = state->culprit && !task ? state->culprit->pid : 0;
	if (task)
		view->screen->selected_task = task->task;
	size_t last_top = cursor_last_top(state->lines.count, view->screen->body.height);

	view->cursor.top = view->cursor.top < last_top ? view->cursor.top : last_top;
}

static void draw(struct view *view)
{
	const struct wait_detail_state *state = state_of(view);
	const struct screen *screen = view->screen;

	for (size_t i = view->cursor.top; i < state->lines.count && (int)(i - view->cursor.top) < screen->body.height;
	     i++) {
		const char *line = state->lines.items[i];

		canvas_put_cut(&screen->canvas, screen->body.top + (int)(i - view->cursor.top), 1, COLS,
		               *line == '>' ? A_BOLD : A_NORMAL, line);
	}
}

static void move_text(struct view *view, enum motion motion)
{
	int height = view->screen->body.height;

	view->cursor.top =
		cursor_step(view->cursor.top, cursor_last_top(state_of(view)->lines.count, height) + 1, height, motion);
}

static void open_culprit(struct view *view, int key)
{
	const struct wait_detail_state *state = state_of(view);
	const struct culprit *first = state->page.selected ? state->page.selected->culprit : NULL;

	if (wait_page_require_culprit(view, state->step ? next_culprit(state->culprit) : first))
		open_step(view->screen, state->page.query, state->key, state->step + 1);
}

static void open_waits(struct view *view, int key)
{
	if (wait_page_require_task(view))
		waits_open(view, key);
}

static const struct action actions[] = {
	{ "culprit", "c Enter", NEEDS_NOTHING, "go to the next culprit of the chain", .run = open_culprit },
	{ "its waits", "w", NEEDS_NOTHING, "all the waits of this thread", .run = open_waits },
	{ .run = NULL },
};

static const struct key_group keys = { "In one wait", "waits", .actions = actions };

const struct view_type wait_detail_view = {
	.name = "wait",
	.size = sizeof(struct wait_detail_state),
	.keys = { &keys, &wait_keys },
	.key_bar = "c, f, w, p, t, Esc, [ ], m",
	.close = close_view,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = move_text,
	.export = wait_page_export,
};
