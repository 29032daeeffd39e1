#include "ui/table/task_list.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "ui/table/task_diff.h"

enum {
	MOST_PICKED = 256 /* Sorting all lines is faster than picking more than these. */
};

/* A line with what it is sorted by. */
struct sort_entry {
	struct task_line line;
	struct cell key;
	double cpu_total;
	int tier;
};

struct sort_order {
	const struct task_settings *settings;
	const struct snapshot *snapshot;
	struct table_column column;
	bool is_by_cpu_use;
};

static bool is_task(const struct row *row)
{
	return row->task.kind == ROW_PROCESS || row->task.kind == ROW_THREAD;
}

/* Whatever the sort column, the sum of the CPUs comes first, and rows such as "(unattributed)" come last. */
static int tier_of(const struct row *row)
{
	if (row->task.kind == ROW_GROUP)
		return row->process->members.live || row->process->members.gone ? 1 : 2;
	return row->task.kind == ROW_ALL_CPUS                                             ? 0
	       : is_task(row) || row->task.kind == ROW_CPU || task_columns_is_folded(row) ? 1
	                                                                                  : 2;
}

/* Ties go to the task that has used more CPU time, and then to the older one, so that lines keep their places. */
static int compare_entries(const void *first, const void *second, void *context)
{
	const struct sort_entry *a = first;
	const struct sort_entry *b = second;
	const struct sort_order *order = context;
	int result = a->tier - b->tier;

	if (!result)
		result = cell_compare(&a->key, &b->key, order->column.spec->ascending != order->settings->reversed);
	if (!result)
		result = ORDER(b->cpu_total, a->cpu_total);
	return result ? result : ORDER(a->line.row->task.serial, b->line.row->task.serial);
}

static bool matches(const struct row *row, const char *filter)
{
	char id[16];

	if (!*filter)
		return true;
	snprintf(id, sizeof id, "%d", row->task.tid ? row->task.tid : row->task.pid);
	if (strcasestr(row->task.name, filter) || (is_task(row) && strncmp(id, filter, strlen(filter)) == 0))
		return true;
	const struct process_info *process = row->process;

	if (row->task.kind == ROW_GROUP) {
		VECTOR_EACH (const struct row, member, &process->rows)
			if (matches(member, filter))
				return true;
		return process->cgroup && strcasestr(process->cgroup, filter);
	}
	return process && (strcasestr(process->user, filter) ||
	                   (process->command_line && strcasestr(process->command_line, filter)));
}

static bool is_worth_showing(const struct task_line *line, const struct task_settings *settings)
{
	const struct row *row = line->row;

	if (row->task.life == ROW_LIVE && !settings->hide_idle && is_task(row))
		return true;
	bool keep_exited = settings->only_process && line->process->task.life != ROW_LIVE;
	enum period period = settings->mode == MODE_TOTAL ? PERIOD_TOTAL : PERIOD_INTERVAL;
	struct count cpu = snapshot_count(row, SLOT_CPU, period);
	bool long_gone = row->task.life == ROW_LINGERING && line->snapshot->end_ns > row->task.until_ns + ROW_LINGER_NS;

	if (settings->for_report && (row_ended_earlier(row) || row->task.kind == ROW_ALL_CPUS))
		return false;
	/* A process whose threads are being shown keeps its rows, however long ago it exited. */
	if (period != PERIOD_TOTAL &&
	    ((row->task.kind == ROW_EXITED_EARLIER && !settings->groups.opened) || (long_gone && !keep_exited)))
		return false;
	return !settings->hide_idle || cpu.state != VALUE_EXACT || cpu.number > 0 || row->task.state == 'R';
}

static bool is_shown(const struct task_line *line, const struct task_settings *settings)
{
	if (is_worth_showing(line, settings))
		return true;
	struct task_line then = { settings->baseline,
		                  settings->baseline ? snapshot_find(settings->baseline, task_list_key(line)) : NULL,
		                  line->process };

	return then.row && !row_ended_earlier(then.row) && is_worth_showing(&then, settings);
}

static bool is_thread_shown(struct task_line line, const struct task_settings *settings)
{
	return is_shown(&line, settings) &&
	       (matches(line.row, settings->filter) ||
	        (settings->nesting == NESTING_TREE && matches(line.process, settings->filter)));
}

static bool is_process_shown(struct task_line line, const struct task_settings *settings)
{
	const struct row *process = line.process;

	if (settings->only_process)
		return process->task.serial == settings->only_process;
	if (task_groups_is_sum(process) || !is_shown(&line, settings) ||
	    (settings->groups.filters_by_uid && process->task.kind != ROW_GROUP &&
	     process->process->uid != settings->groups.uid))
		return false;
	if (settings->nesting == NESTING_THREADS || matches(process, settings->filter))
		return true;
	if (settings->nesting == NESTING_TREE)
		VECTOR_EACH (const struct row, thread, &process->process->rows)
			if (is_thread_shown((struct task_line){ line.snapshot, thread, process }, settings))
				return true;
	return false;
}

bool task_list_includes(struct task_line line, const struct task_settings *settings)
{
	return is_process_shown((struct task_line){ line.snapshot, line.process, line.process }, settings) &&
	       (line.row == line.process || is_thread_shown(line, settings));
}

static struct cell key_of(const struct task_line *line, const struct sort_order *order)
{
	const struct snapshot *baseline = order->settings->baseline;

	if (order->is_by_cpu_use)
		return cell_count(snapshot_count(line->row, SLOT_CPU,
		                                 order->settings->mode == MODE_TOTAL ? PERIOD_TOTAL : PERIOD_INTERVAL));
	if (!baseline || !table_column_is_figure(&order->column))
		return table_read(&order->column, line);
	struct count change =
		task_diff_of(&order->column, line, (struct snapshot_pair){ order->snapshot, baseline }).difference;

	change.number = fabs(change.number);
	return cell_count(change);
}

static struct sort_entry entry_of(const struct task_line *line, const struct sort_order *order)
{
	return (struct sort_entry){ *line, key_of(line, order), line->row->figures[SLOT_CPU].total.number,
		                    tier_of(line->row) };
}

/* In the usual order, most idle tasks can be ruled out without reading a cell. False if that cannot be told so. */
static bool is_plainly_after(const struct row *row, const struct sort_entry *entry, const struct sort_order *order)
{
	const struct figure *cpu = &row->figures[SLOT_CPU];

	return order->is_by_cpu_use && !order->settings->reversed && order->settings->mode != MODE_TOTAL &&
	       is_task(row) && entry->tier <= 1 && entry->key.count.state == VALUE_EXACT && cpu->interval.number == 0 &&
	       (entry->key.count.number > 0 || cpu->total.number < entry->cpu_total ||
	        (cpu->total.number == entry->cpu_total && row->task.serial > entry->line.row->task.serial));
}

/* Puts only the lines that are needed in order, at the top. False if all must be sorted after all. */
static bool pick_first(struct task_list *list, struct sort_order *order)
{
	struct task_line *lines = list->lines.items;
	size_t needed = list->needed;
	bool lacks_followed = false;

	if (!needed || needed > MOST_PICKED || needed >= list->lines.count / 2)
		return false;
	struct sort_entry *best = alloc_zeroed(needed, sizeof *best);

	for (size_t i = 0; i < list->lines.count; i++) {
		if (i >= needed && is_plainly_after(lines[i].row, &best[needed - 1], order)) {
			lacks_followed |= lines[i].row->task.serial == list->followed;
			continue;
		}
		struct sort_entry entry = entry_of(&lines[i], order);
		size_t place = i < needed ? i : needed - 1;
		bool is_better = i < needed || compare_entries(&entry, &best[place], order) < 0;

		if (i >= needed) {
			struct sort_entry *loser = is_better ? &best[place] : &entry;

			lines[i] = loser->line;
			lacks_followed |= lines[i].row->task.serial == list->followed;
			cell_free(&loser->key);
		}
		if (!is_better)
			continue;
		for (; place > 0 && compare_entries(&entry, &best[place - 1], order) < 0; place--)
			best[place] = best[place - 1];
		best[place] = entry;
	}
	for (size_t i = 0; i < needed; i++) {
		lines[i] = best[i].line;
		/* The lines below the followed one are in sight too. */
		lacks_followed |= i >= needed / 2 && lines[i].row->task.serial == list->followed;
		cell_free(&best[i].key);
	}
	free(best);
	return !lacks_followed;
}

static void sort_from(struct task_list *list, size_t first, struct sort_order *order)
{
	size_t count = list->lines.count - first;

	if (count < 2 || (first == 0 && pick_first(list, order)))
		return;
	struct sort_entry *entries = alloc_zeroed(count, sizeof *entries);

	for (size_t i = 0; i < count; i++)
		entries[i] = entry_of(&list->lines.items[first + i], order);
	qsort_r(entries, count, sizeof *entries, compare_entries, order);
	for (size_t i = 0; i < count; i++) {
		list->lines.items[first + i] = entries[i].line;
		cell_free(&entries[i].key);
	}
	free(entries);
}

void task_list_all_columns(struct table_columns *columns, const struct event_list *events,
                           const struct task_settings *settings)
{
	unsigned variant = settings->of_cpus ? CPUS_ANY : TASKS_ANY;

	if (settings->groups.by)
		variant |= GROUPS_LISTED | GROUPS_PRINTED | task_columns_of_grouping(settings->groups.by);
	table_columns_make(columns, &task_columns,
	                   (struct table_options){ AUDIENCE_SCREEN, variant, MODE_RATE, events, settings->metrics,
	                                           .with_hidden = true });
}

const char *task_list_default_sort(const struct task_settings *settings)
{
	return settings->of_cpus ? "cpu" : "cpu_pct";
}

/* Adds the threads of `process`, or with NULL the processes. With `except`, only the live tasks that it lacks. */
static void add_rows(struct task_list *list, const struct snapshot *snapshot, const struct row *process,
                     const struct task_settings *settings, const struct snapshot *except)
{
	bool takes_every_live_thread = process && !except && !settings->hide_idle && !*settings->filter;

	VECTOR_EACH (const struct row, row, process ? &process->process->rows : &snapshot->processes) {
		struct task_line line = { snapshot, row, process ? process : row };

		if ((takes_every_live_thread && row->task.kind == ROW_THREAD && row->task.life == ROW_LIVE) ||
		    ((!except || (!row_ended_earlier(row) && !snapshot_find(except, task_list_key(&line)))) &&
		     (process ? is_thread_shown : is_process_shown)(line, settings)))
			ARRAY_PUSH(&list->lines, line);
	}
}

static void add_threads(struct task_list *list, const struct task_line *process, const struct task_settings *settings)
{
	const struct snapshot *baseline = settings->baseline;
	const struct row *then = baseline ? row_find(&baseline->processes, process->row->task.serial) : NULL;

	add_rows(list, process->snapshot, process->row, settings, NULL);
	if (then)
		add_rows(list, baseline, then, settings, process->snapshot);
}

/* The positions of a line's first child and of its next sibling, counted from 1. */
struct branch_links {
	size_t child, sibling;
};

static void add_branches(struct task_list *list, const struct task_line *lines, const struct branch_links *links,
                         size_t first)
{
	for (size_t at = first; at; at = links[at].sibling) {
		ARRAY_PUSH(&list->lines, lines[at - 1]);
		add_branches(list, lines, links, links[at].child);
	}
}

/* Adds each group after its parent, and siblings in the order that they have. */
static void add_tree(struct task_list *list, const struct task_list *groups)
{
	const struct task_line *lines = groups->lines.items;
	struct branch_links *links = alloc_zeroed(groups->lines.count + 1, sizeof *links);
	struct key_map positions = { 0 };

	for (size_t i = 0; i < groups->lines.count; i++)
		key_map_add(&positions, lines[i].row->task.serial, i + 1);
	for (size_t at = groups->lines.count; at > 0; at--) {
		uint32_t parent = key_map_find(&positions, lines[at - 1].row->process->parent_group);

		links[at].sibling = links[parent].child;
		links[parent].child = at;
	}
	add_branches(list, lines, links, links[0].child);
	key_map_free(&positions);
	free(links);
}

void task_list_build(struct task_list *list, const struct snapshot *snapshot, const struct task_settings *settings)
{
	bool is_tree = settings->groups.by == GROUP_BY_TREE && !settings->groups.opened;
	struct task_list processes = { .needed = is_tree || (settings->nesting != NESTING_PROCESSES && list->followed)
		                                         ? 0
		                                         : list->needed,
		                       .followed = list->followed };
	struct table_columns columns;

	task_list_all_columns(&columns, snapshot->events, settings);
	int sorted_by = table_columns_find(&columns, settings->sort);
	const struct table_column *column =
		&columns.items[sorted_by >= 0 ? sorted_by : table_columns_find(&columns, "cpu_pct")];
	struct sort_order order = { settings, snapshot, table_column_in_mode(column, settings->mode),
		                    .is_by_cpu_use = !settings->baseline && strcmp(column->name, "cpu_pct") == 0 };

	add_rows(&processes, snapshot, NULL, settings, NULL);
	if (settings->baseline)
		add_rows(&processes, settings->baseline, NULL, settings, snapshot);
	sort_from(&processes, 0, &order);
	list->lines.count = 0;
	if (is_tree)
		add_tree(list, &processes);
	for (size_t i = 0; !is_tree && i < processes.lines.count; i++) {
		if (settings->nesting != NESTING_THREADS)
			ARRAY_PUSH(&list->lines, processes.lines.items[i]);
		size_t first = list->lines.count;

		if (settings->nesting != NESTING_PROCESSES)
			add_threads(list, &processes.lines.items[i], settings);
		/* A process far below the lines that are needed keeps its threads in any order. */
		if (settings->nesting == NESTING_TREE && (!processes.needed || first <= processes.needed))
			sort_from(list, first, &order);
	}
	if (settings->nesting == NESTING_THREADS)
		sort_from(list, 0, &order);
	task_list_free(&processes);
}

void task_list_free(struct task_list *list)
{
	free(list->lines.items);
	*list = (struct task_list){ 0 };
}

struct row_key task_list_key(const struct task_line *line)
{
	return (struct row_key){ line->process->task.serial, line->row->task.serial };
}
