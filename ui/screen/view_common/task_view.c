#include "ui/screen/view_common/task_view.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/view_common/call_start.h"

void task_view_open(struct screen *screen, const struct view_type *type, const struct task_line *line,
                    const struct group_query *groups)
{
	struct task_view *opened = (struct task_view *)view_stack_push(&screen->views, type);

	opened->key = task_list_key(line);
	if (line->row->task.kind == ROW_GROUP)
		opened->groups = *groups;
	opened->snapshot = snapshot_retain((struct snapshot *)line->snapshot);
}

bool task_view_sync(struct view *view)
{
	struct task_view *opened = (struct task_view *)view;
	struct snapshot *shown =
		group_cache_get(&view->screen->groups, timeline_shown(&view->screen->timeline), &opened->groups);

	if (shown && shown != opened->snapshot && snapshot_find(shown, opened->key)) {
		snapshot_release(opened->snapshot);
		opened->snapshot = snapshot_retain(shown);
	}
	return true;
}

struct chart_source task_view_charts(const struct task_view *opened)
{
	struct screen *screen = opened->view.screen;
	const struct snapshot *shown = timeline_shown(&screen->timeline);

	return (struct chart_source){ &screen->timeline.history, shown ? shown : opened->snapshot, &screen->groups,
		                      opened->groups };
}

struct task_line task_view_line(const struct task_view *opened)
{
	return (struct task_line){ opened->snapshot, snapshot_find(opened->snapshot, opened->key),
		                   row_find(&opened->snapshot->processes, opened->key.process) };
}

void task_view_describe_row(const struct task_view *opened, struct heading *heading)
{
	const struct timeline *timeline = &opened->view.screen->timeline;
	struct task_line line = task_view_line(opened);
	const struct task *task = &line.row->task;
	bool is_shown = timeline_shown(timeline) && opened->snapshot->end_ns == timeline_shown(timeline)->end_ns;
	char clock[NUMBER_SIZE];

	if (line.process != line.row)
		view_add_task_step(heading, &line.process->task);
	view_add_task_step(heading, task);
	number_format_clock(clock, opened->snapshot->time);
	if (!is_shown && (timeline->held || timeline_is_past(timeline)))
		text_append(heading->subject, HEADING_SIZE, "%s was not there then; these are its figures at %s",
		            task->name, clock);
	else if (task->state == STATE_EXITED && (task->kind != ROW_GROUP || row_ended_earlier(line.row)) &&
	         !timeline->link->has_ended)
		text_append(heading->subject, HEADING_SIZE, "%s has exited; these figures are final", task->name);
	else if (!is_shown && !timeline->link->has_ended)
		text_append(heading->subject, HEADING_SIZE, "%s is no longer watched; these are its last figures",
		            task->name);
}

/* What a request for samples is to name. A group in which processes come and go fast is known only by their name. */
static struct task focus_of_group(const struct row *group)
{
	const struct member_counts *members = &group->process->members;
	enum group_by by = group_kind(group->task.serial);
	struct task focus = group->task;

	if (by == GROUP_OF_ALL || (!members->live && !members->gone))
		return (struct task){ 0 };
	if ((by == GROUP_BY_NAME && (members->just_ended || !members->live)) || (by == GROUP_BY_TREE && !focus.pid))
		focus.serial = group_serial(GROUP_OF_GONE, focus.serial);
	return focus;
}

void task_view_select(struct view *view, const struct task_line *line, const struct table_column *column)
{
	enum row_kind kind = line ? line->row->task.kind : ROW_ALL_CPUS;
	struct task *task = &view->screen->selected_task;

	view->selected.line = line;
	view->selected.column = column;
	if (kind == ROW_PROCESS || kind == ROW_THREAD || kind == ROW_CPU)
		*task = line->row->task;
	else if (kind == ROW_GROUP)
		*task = focus_of_group(line->row);
	else
		*task = line && line->process->task.kind == ROW_PROCESS ? line->process->task : (struct task){ 0 };
}

/* NULL for the default. A figure that is no perf event cannot be sampled, but memory grows by page faults. */
static const char *event_to_sample(const struct event *event)
{
	if (event->figure == FIGURE_RSS)
		return "page-faults";
	return event->is_clock || figure_types[event->figure].name ? NULL : event->name;
}

static void open_profile(struct view *view, const char *sampled)
{
	struct screen *screen = view->screen;

	view->cursor.is_pinned = true;
	if (sampling_control_select(&screen->sampling, &screen->selected_task, sampled))
		view_stack_reopen_tab(&screen->views, &profile_view);
}

static void profile_bottleneck(struct view *view, int key)
{
	const struct table_column *column = view->selected.column;
	struct breakdown breakdown = { 0 };

	if (column && view->selected.line)
		breakdown = task_columns_breakdown(column, view->selected.line);
	if (breakdown_is_known(&breakdown))
		open_profile(view, share_types[breakdown_bottleneck(&breakdown)].name);
	else if (plan_editor_require_topdown(&view->screen->editor))
		messages_say(&view->screen->messages,
		             "no top-down shares are known here; select a row that is running");
}

void task_view_profile(struct view *view, int key)
{
	const struct table_column *column = view->selected.column;

	if (column && column->spec->drawing == DRAW_BREAKDOWN &&
	    source_link_can(&view->screen->link, SOURCE_CAN_SAMPLE))
		profile_bottleneck(view, key);
	else
		open_profile(view, task_view_profiled_event(view));
}

const char *task_view_profiled_event(const struct view *view)
{
	const struct table_column *column = view->selected.column;

	if (!column || !source_link_can(&view->screen->link, SOURCE_CAN_SAMPLE))
		return NULL;
	if (column->metric && metric_share(column->metric) != SHARE_NONE)
		return share_types[metric_share(column->metric)].name;
	if (column->spec->drawing == DRAW_BREAKDOWN)
		return "bottleneck";
	return column->event ? event_to_sample(column->event) : NULL;
}

static void open_sets(struct view *view, int key)
{
	view_stack_push(&view->screen->views, &sets_view);
}

static void add_metric(struct view *view, const char *text)
{
	struct screen *screen = view->screen;
	char definition[PROMPT_SIZE + 16] = "";
	char column[COLUMN_TITLE_SIZE];
	size_t fault = 0;

	if (!*text)
		return;
	/* A formula without a name gets the first of f1, f2... that is free. */
	for (int n = 1; text[strcspn(text, "={")] != '=' &&
	                (!*definition || spec_find(&screen->editor.plan->choice.own.metrics, definition));
	     n++)
		snprintf(definition, sizeof definition, "f%d", n);
	text_append(definition, sizeof definition, "%s%s", *definition ? "=" : "", text);
	if (plan_editor_add_metric(&screen->editor, definition, column, &fault)) {
		tasks_show_column(screen, column);
		return;
	}
	prompt_open(&screen->prompt, add_metric, "NAME=FORMULA:");
	snprintf(screen->prompt.text, PROMPT_SIZE, "%.*s", PROMPT_SIZE - 1, definition);
	screen->prompt.fault = fault;
}

static void ask_metric(struct view *view, int key)
{
	prompt_open(&view->screen->prompt, add_metric, "NAME=FORMULA:");
	messages_say(&view->screen->messages,
	             "such as rate=page-faults / interval, with + - * / ( ) min max and any events");
}

static void drop_column(struct view *view, int key)
{
	struct screen *screen = view->screen;
	const struct table_column *column = view->selected.column;

	if (!column || (!column->event && !column->metric))
		messages_say(&screen->messages,
		             "only an event or a metric can be dropped; select one with the arrow keys first");
	else if (column->event && !source_link_can(&screen->link, SOURCE_CAN_COUNT))
		messages_say(&screen->messages,
		             "the columns follow the recording; choose among its events with pfmtop replay FILE -e");
	else if (!column->event || keymap_require(view, NEEDS_COUNTING))
		plan_editor_drop(&screen->editor, column);
}

static void next_mode(struct view *view, int key)
{
	struct display_options *display = &view->screen->display;

	display->table.mode = (display->table.mode + 1) % MODE_COUNT;
	display->shows_final_totals = false;
}

static void zero_totals(struct view *view, int key)
{
	if (source_link_send(&view->screen->link, &(struct command){ .kind = COMMAND_ZERO_TOTALS }))
		messages_say(&view->screen->messages, "the totals start again from zero");
}

/* Takes a number, or a name with or without SIG. Returns 0 if there is no such signal. */
static int parse_signal(const char *text)
{
	const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
	char *end = NULL;
	long number = strtol(text, &end, 10);

	if (end > text && !*end)
		return number > 0 && number <= SIGRTMAX ? (int)number : 0;
	for (int signal = 1; signal < SIGRTMIN; signal++)
		if (sigabbrev_np(signal) && strcasecmp(sigabbrev_np(signal), name) == 0)
			return signal;
	return 0;
}

static void confirm_signal(struct view *view, const char *text)
{
	if (strcasecmp(text, "y") == 0)
		source_link_send(&view->screen->link, &view->screen->unconfirmed);
	else
		messages_say(&view->screen->messages, "no signal was sent");
}

static void choose_signal(struct view *view, const char *text)
{
	struct screen *screen = view->screen;
	const struct task *task = &screen->unconfirmed.task;
	int signal = *text ? parse_signal(text) : SIGTERM;
	char name[NUMBER_SIZE];

	if (!signal) {
		messages_say(&screen->messages,
		             "there is no signal '%s'; give a name such as TERM or STOP, or a number", text);
		return;
	}
	if (sigabbrev_np(signal))
		snprintf(name, sizeof name, "SIG%s", sigabbrev_np(signal));
	else
		snprintf(name, sizeof name, "signal %d", signal);
	screen->unconfirmed.signal = signal;
	prompt_open(&screen->prompt, confirm_signal, "send %s to process %s (%d)? y/N", name, task->name, task->pid);
	screen->prompt.kind = PROMPT_ONE_KEY;
}

static void ask_signal(struct view *view, int key)
{
	const struct task *process = view->selected.line ? &view->selected.line->process->task : NULL;

	if (!process || process->kind != ROW_PROCESS || process->state == STATE_EXITED) {
		messages_say(&view->screen->messages, "no living process is selected; choose one with the arrow keys");
		return;
	}
	/* The process is noted now, because the table goes on changing while the user types. */
	view->screen->unconfirmed = (struct command){ COMMAND_SIGNAL, .task = *process };
	prompt_open(&view->screen->prompt, choose_signal, "signal for process %s (%d) (Enter for TERM):", process->name,
	            process->pid);
}

static const struct action actions[] = {
	{ "waits", "w", NEEDS_NOTHING, "what the selection waits for, and because of whom", .run = waits_open },
	{ "profile", "p", NEEDS_NOTHING, "profile the selection, on the column's event", .run = task_view_profile,
	  .object = task_view_profiled_event },
	{ "bottleneck", "B", NEEDS_SAMPLING, "profile on the event of the top-down bottleneck",
	  .run = profile_bottleneck },
	{ "function", "t", NEEDS_PROBES, "name functions, and measure each of their calls",
	  .run = call_start_ask_functions },
	{ "system calls", "S", NEEDS_NOTHING, "count the selection's system calls by name", .run = syscalls_open },
	{ "add event", "e", NEEDS_COUNTING, "add an event: type to search the catalog; Enter", .run = events_open },
	{ "set", "s", NEEDS_COUNTING, "switch to another set of events and metrics", .run = open_sets },
	{ "formula", "=", NEEDS_NOTHING, "add a formula", .run = ask_metric },
	{ "drop", "x", NEEDS_NOTHING, "drop the selected event or metric", .run = drop_column },
	{ "mode", "m", NEEDS_NOTHING, "rates per second, counts per interval, or totals", .run = next_mode },
	{ "zero", "z", NEEDS_COUNTING, "zero the totals", .run = zero_totals },
	{ "signal", "F9", NEEDS_SIGNALS, "send the process a signal, after confirmation", .run = ask_signal },
	{ .run = NULL },
};

const struct key_group task_keys = { "In the tables and in a row's detail", "tasks", .actions = actions };
