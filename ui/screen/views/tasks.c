/* The tables of counts: of processes or their groups, of CPUs, of one group's processes, and of one process's threads.
 */
#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/report/page/page.h"
#include "ui/screen/view_common/task_view.h"
#include "ui/screen/widgets/task_rows.h"

struct tasks_state {
	struct task_view process; /* The tables of threads and of a group's processes were opened on a row. */
	struct task_rows table;
};

static struct tasks_state *state_of(const struct view *view)
{
	return (struct tasks_state *)view;
}

void tasks_show_column(struct screen *screen, const char *name)
{
	struct view *view = view_stack_show_tab(&screen->views, NULL);

	if (view->type != &detail_view)
		snprintf(state_of(view)->table.chosen_column, COLUMN_TITLE_SIZE, "%s", name);
}

static void close_view(struct view *view)
{
	task_list_free(&state_of(view)->table.list);
	snapshot_release(state_of(view)->process.snapshot);
}

/* Whether the rows are groups, and not single processes among which some exited ones are folded. */
static bool lists_groups(const struct group_query *query)
{
	return query->by && query->by < GROUP_CHOICES && !query->opened;
}

static void describe(const struct view *view, struct heading *heading)
{
	const struct display_options *display = &view->screen->display;
	const struct task_view *process = &state_of(view)->process;

	if (process->snapshot) {
		const struct process_info *info = task_view_line(process).process->process;

		task_view_describe_row(process, heading);
		heading->threads = info->threads;
		heading->threads_counted = info->threads_counted;
		heading->threads_spared = 0;
	}
	if (view->type == &tasks_view && display->table.groups.by)
		text_append(heading->path, HEADING_SIZE, "  by %s", group_by_names[display->table.groups.by]);
	if (view->type == &tasks_view && display->table.groups.filters_by_uid)
		text_append(heading->path, HEADING_SIZE, "  user: %s", display->user_name);
	if (*view->filter)
		text_append(heading->path, HEADING_SIZE, "  filter: %s", view->filter);
	if (display->table.hide_idle)
		text_append(heading->path, HEADING_SIZE, "  idle hidden");
	if (*heading->baseline_time)
		snprintf(heading->baseline, HEADING_SIZE, "CHANGE against the baseline of %s; V drops it",
		         heading->baseline_time);
	heading->has_peaks = true;
}

static void make_columns(const struct view *view, struct table_columns *columns)
{
	const struct task_rows *table = &state_of(view)->table;
	unsigned variant = table->settings.of_cpus                      ? CPUS_LISTED
	                   : table->settings.nesting == NESTING_THREADS ? TASKS_THREADS
	                                                                : TASKS_PROCESSES;

	if (lists_groups(&table->settings.groups))
		variant = GROUPS_LISTED | task_columns_of_grouping(table->settings.groups.by);
	columns->count = 0;
	if (table->snapshot)
		table_columns_make(
			columns, &task_columns,
			(struct table_options){ AUDIENCE_SCREEN, variant, table->settings.mode,
		                                plan_editor_shown_events(&view->screen->editor, table->snapshot),
		                                .metrics = table->settings.metrics });
}

/* Sets the table's snapshot, its settings and the line above its rows. */
static void choose_rows(const struct view *view, struct task_rows *table)
{
	struct screen *screen = view->screen;
	const struct task_view *opened = &state_of(view)->process;
	struct task_settings *settings = &table->settings;

	*settings = screen->display.table;
	memcpy(settings->filter, view->filter, FILTER_SIZE);
	if (opened->snapshot)
		settings->groups = opened->groups;
	else if (settings->groups.by)
		settings->nesting = NESTING_PROCESSES;
	else if (settings->nesting == NESTING_PROCESSES && !settings->of_cpus)
		settings->groups.by = GROUP_OF_GONE;
	if (view->type == &threads_view) {
		settings->nesting = NESTING_THREADS;
		settings->only_process = opened->key.process;
	}
	settings->baseline = group_cache_get(&screen->groups, screen->baseline.snapshot, &settings->groups);
	table->snapshot = opened->snapshot ? opened->snapshot
	                                   : group_cache_get(&screen->groups, timeline_shown(&screen->timeline),
	                                                     &settings->groups);
	const struct row *sum = table->snapshot ? task_groups_sum(table->snapshot) : NULL;

	table->summary = opened->snapshot ? task_view_line(opened) : (struct task_line){ table->snapshot, sum, sum };
	table->charts = task_view_charts(opened);
	table->charts.groups = settings->groups;
}

static void prepare(struct view *view)
{
	const struct screen *screen = view->screen;
	struct task_rows *table = &state_of(view)->table;
	struct cursor before = view->cursor;
	struct table_columns columns;

	table->area = screen->body;
	choose_rows(view, table);
	table->shows_command_lines =
		screen->display.preferences.command_lines && view->type != &threads_view && view->type != &cpus_view &&
		(!lists_groups(&table->settings.groups) || table->settings.groups.by == GROUP_BY_TREE);
	make_columns(view, &columns);
	task_rows_build(table, &screen->canvas, &columns, &view->cursor);
	/* While a replay seeks, the key may name a task of the interval that is on its way. */
	if (screen->timeline.sought && before.has_key)
		view->cursor.key = before.key;
	view->selected.settings = table->settings;
	task_view_select(view, table->list.lines.count ? &table->list.lines.items[view->cursor.line] : NULL,
	                 task_rows_column(table));
}

static const char *why_empty(const struct view *view)
{
	const struct task_rows *table = &state_of(view)->table;

	if (!table->snapshot)
		return view->screen->link.has_ended ? "Nothing was measured." : "Measuring...";
	if (*view->filter || table->settings.groups.filters_by_uid)
		return "Nothing matches the filter; Esc clears it.";
	if (table->settings.hide_idle)
		return "Nothing ran; i shows idle rows too.";
	return timeline_is_past(&view->screen->timeline) ? "No such task was running then."
	                                                 : "No such task is running; waiting for one.";
}

static void draw(struct view *view)
{
	const struct screen *screen = view->screen;
	const struct task_rows *table = &state_of(view)->table;
	char explanation[1024] = "";

	task_rows_draw(table, &view->cursor, why_empty(view));
	if (view->selected.line)
		task_rows_explain(table, view->selected.line, &screen->timeline.inspection, explanation,
		                  sizeof explanation);
	/* A long command line covers no rows unless the user has asked for it. */
	if (*table->chosen_column)
		canvas_explain(&screen->canvas, explanation);
	else
		canvas_put_cut(&screen->canvas, LINES - 2, 1, COLS, A_NORMAL, explanation);
}

static void move_selection(struct view *view, enum motion motion)
{
	task_rows_move(&state_of(view)->table, &view->cursor, motion);
}

static bool click(struct view *view, int y, int x)
{
	return task_rows_click(&state_of(view)->table, &view->cursor, y, x, &view->screen->display.table);
}

static bool show_all_users(struct view *view)
{
	bool was_filtered = view->screen->display.table.groups.filters_by_uid;

	view->screen->display.table.groups.filters_by_uid = false;
	return was_filtered;
}

static void open_group(struct screen *screen, const struct task_line *line, const struct task_settings *settings)
{
	struct group_query query = settings->groups;
	bool is_of_baseline = line->snapshot == settings->baseline;

	query.opened = line->row->task.serial;
	const struct snapshot *members =
		group_cache_get(&screen->groups,
	                        is_of_baseline ? screen->baseline.snapshot : timeline_shown(&screen->timeline), &query);
	const struct row *sum = task_groups_sum(members);

	if (sum)
		task_view_open(screen, &members_view, &(struct task_line){ members, sum, sum }, &query);
}

static void open_selected(struct view *view, int key)
{
	const struct task_line *line = view->selected.line;

	if (!line)
		return;
	view->cursor.is_pinned = true;
	if (key != 'D' && line->row->task.kind == ROW_GROUP)
		open_group(view->screen, line, &view->selected.settings);
	else
		task_view_open(view->screen,
		               key != 'D' && line->row->task.kind == ROW_PROCESS ? &threads_view : &detail_view, line,
		               &view->selected.settings.groups);
}

static void next_grouping(struct view *view, int key)
{
	struct screen *screen = view->screen;
	const struct snapshot *shown = timeline_shown(&screen->timeline);
	enum group_by *by = &screen->display.table.groups.by;

	if (screen->display.table.nesting == NESTING_THREADS) {
		messages_say(&screen->messages, "the target is a list of threads; use -p to sum whole processes");
		return;
	}
	*by = (*by + 1) % GROUP_CHOICES;
	if (*by == GROUP_BY_TREE && shown && !task_groups_knows_parents(shown)) {
		messages_say(&screen->messages,
		             "no tree: this recording is in format 1, which keeps no process's parent");
		*by = GROUP_NONE;
	}
	view->cursor = (struct cursor){ 0 };
	state_of(view)->table.widget.first_scrolled = 0;
}

/* Goes by the columns' own order. Their order on the screen depends on the sort column, which always gets a place. */
static void sort_by_neighbour(struct view *view, int key)
{
	struct task_settings *settings = &view->screen->display.table;
	int step = key == '>' ? 1 : -1;
	struct table_columns columns;

	make_columns(view, &columns);
	int position = table_columns_find(&columns, settings->sort);

	position = position >= 0 ? position : table_columns_find(&columns, "cpu_pct");
	for (position += step; position >= 0 && position < (int)columns.count; position += step) {
		if (columns.items[position].spec->drawing == DRAW_VALUE) {
			snprintf(settings->sort, sizeof settings->sort, "%s", columns.items[position].name);
			memcpy(state_of(view)->table.chosen_column, settings->sort, sizeof settings->sort);
			settings->reversed = false;
			return;
		}
	}
}

static void reverse_order(struct view *view, int key)
{
	view->screen->display.table.reversed ^= true;
}

static void toggle_idle(struct view *view, int key)
{
	view->screen->display.table.hide_idle ^= true;
}

static void toggle_threads(struct view *view, int key)
{
	enum task_nesting *nesting = &view->screen->display.table.nesting;

	if (lists_groups(&view->selected.settings.groups))
		messages_say(&view->screen->messages, "a group has processes; open it with Enter, and press H there");
	else if (*nesting == NESTING_THREADS)
		messages_say(&view->screen->messages, "the target is a list of threads; use -p to see whole processes");
	else
		*nesting = *nesting == NESTING_TREE ? NESTING_PROCESSES : NESTING_TREE;
	/* A thread that is about to be hidden hands the selection to its process. */
	if (*nesting == NESTING_PROCESSES && view->selected.line)
		view->cursor.key = view->selected.line->process->task.serial;
}

static void set_user(struct view *view, const char *text)
{
	struct display_options *display = &view->screen->display;
	struct error err;

	if (*text && !parse_user(text, &display->table.groups.uid, &err)) {
		messages_say(&view->screen->messages, "%s", err.message);
		return;
	}
	display->table.groups.filters_by_uid = *text != '\0';
	text_copy_clean(display->user_name, sizeof display->user_name, text);
}

static void ask_user(struct view *view, int key)
{
	prompt_open(&view->screen->prompt, set_user, "show only this user (empty for all):");
}

static void toggle_command_lines(struct view *view, int key)
{
	view->screen->display.preferences.command_lines ^= true;
	view->cursor.text_offset = 0;
}

static bool is_top_table(const struct view *view)
{
	return view->type == &tasks_view;
}

static const struct action table_actions[] = {
	{ "open", "Enter", NEEDS_NOTHING, "open a group, a process, or a thread's detail", .run = open_selected },
	{ "charts", "D", NEEDS_NOTHING, "chart each figure of the row", .run = open_selected },
	{ "filter", "/", NEEDS_NOTHING, "filter by id, name, user or command line", .run = view_ask_filter },
	{ "sort", "< >", NEEDS_NOTHING, "sort by the previous or next column", .run = sort_by_neighbour },
	{ "reverse", "R", NEEDS_NOTHING, "reverse the order", .run = reverse_order },
	{ "idle", "i", NEEDS_NOTHING, "hide or show the rows that did not run", .run = toggle_idle },
	{ .run = NULL },
};

static const struct action process_actions[] = {
	{ "threads", "H", NEEDS_NOTHING, "show threads under their processes", .run = toggle_threads },
	{ "by", "b", NEEDS_NOTHING, "sum by name, user, cgroup or tree, or not at all", .run = next_grouping,
	  .applies = is_top_table },
	{ "user", "u", NEEDS_NOTHING, "show one user's processes", .run = ask_user, .applies = is_top_table },
	{ "commands", "c", NEEDS_NOTHING, "show command lines or names", .run = toggle_command_lines },
	{ .run = NULL },
};

static const struct key_group table_keys = { "In the tables of processes, threads and CPUs", "tasks",
	                                     .actions = table_actions };
static const struct key_group process_keys = { "In the table of processes", "tasks", .actions = process_actions };

static bool has_cpus(const struct screen *screen)
{
	return screen->setup->settings.of_cpus;
}

static bool has_tasks(const struct screen *screen)
{
	return !has_cpus(screen);
}

static void export_view(const struct view *view, struct page *page)
{
	const struct task_rows *table = &state_of(view)->table;

	page->view = RUN_TASKS;
	page->tasks->snapshot = table->snapshot;
	page->tasks->settings = table->settings;
	page->tasks->settings.baseline = NULL;
}

#define TABLE_OPERATIONS                                                                                               \
	.size = sizeof(struct tasks_state), .shows_measurements = true, .close = close_view, .describe = describe,     \
	.prepare = prepare, .draw = draw, .move = move_selection, .click = click, .export = export_view

const struct view_type tasks_view = {
	.name = "tasks",
	.tab = "Tasks",
	.keys = { &table_keys, &process_keys, &task_keys },
	.key_bar = "Enter, y, w, p, b, /, < >, [ ], e, s, =, m, D, H, Space, ^, v, F9",
	.is_available = has_tasks,
	.back = show_all_users,
	TABLE_OPERATIONS,
};

const struct view_type cpus_view = {
	.name = "cpus",
	.tab = "CPUs",
	.keys = { &table_keys, &task_keys },
	.key_bar = "Enter, p, /, < >, [ ], e, s, =, m, Space, ^, v, F9",
	.is_available = has_cpus,
	TABLE_OPERATIONS,
};

const struct view_type members_view = {
	.name = "group",
	.keys = { &table_keys, &process_keys, &task_keys },
	.key_bar = "Enter, w, p, Esc, /, < >, [ ], e, s, =, m, D, H, Space, ^, v, F9",
	.sync = task_view_sync,
	TABLE_OPERATIONS,
};

const struct view_type threads_view = {
	.name = "threads",
	.keys = { &table_keys, &task_keys },
	.key_bar = "Enter, w, p, Esc, /, < >, [ ], e, s, =, m, Space, ^, v, F9",
	.sync = task_view_sync,
	TABLE_OPERATIONS,
};
