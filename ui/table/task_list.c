#include "ui/table/task_list.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/table/task_diff.h"

/* A line with what it is sorted by. */
struct sort_entry {
	struct task_line line;
	struct cell key;
	double cpu_total;
};

struct sort_order {
	const struct task_settings *settings;
	const struct snapshot *snapshot;
	struct table_column column;
};

static bool is_task(const struct row *row)
{
	return row->task.kind == ROW_PROCESS || row->task.kind == ROW_THREAD;
}

/* Whatever the sort column, the sum of the CPUs comes first, and rows such as "(unattributed)" come last. */
static int tier_of(const struct row *row)
{
	return row->task.kind == ROW_ALL_CPUS ? 0 : is_task(row) || row->task.kind == ROW_CPU ? 1 : 2;
}

/* Ties go to the task that has used more CPU time, and then to the older one, so that lines keep their places. */
static int compare_entries(const void *first, const void *second, void *context)
{
	const struct sort_entry *a = first;
	const struct sort_entry *b = second;
	const struct sort_order *order = context;
	int result = tier_of(a->line.row) - tier_of(b->line.row);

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

	return process && (strcasestr(process->user, filter) ||
	                   (process->command_line && strcasestr(process->command_line, filter)));
}

static bool is_worth_showing(const struct task_line *line, const struct task_settings *settings)
{
	const struct row *row = line->row;
	bool keep_exited = settings->only_process && line->process->task.life != ROW_LIVE;
	enum period period = settings->mode == MODE_TOTAL ? PERIOD_TOTAL : PERIOD_INTERVAL;
	struct count cpu = snapshot_count(row, SLOT_CPU, period);
	bool long_gone = row->task.life == ROW_LINGERING && line->snapshot->end_ns > row->task.until_ns + ROW_LINGER_NS;

	if (settings->for_report && (row_ended_earlier(row) || row->task.kind == ROW_ALL_CPUS))
		return false;
	/* A process whose threads are being shown keeps its rows, however long ago it exited. */
	if (period != PERIOD_TOTAL && (row->task.kind == ROW_EXITED_EARLIER || (long_gone && !keep_exited)))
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
	if ((settings->filters_by_uid && process->process->uid != settings->uid) || !is_shown(&line, settings))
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

	if (!baseline || !table_column_is_figure(&order->column))
		return table_read(&order->column, line);
	struct count change =
		task_diff_of(&order->column, line, (struct snapshot_pair){ order->snapshot, baseline }).difference;

	change.number = fabs(change.number);
	return cell_count(change);
}

static void sort_from(struct task_list *list, size_t first, struct sort_order *order)
{
	size_t count = list->lines.count - first;

	if (count < 2)
		return;
	struct sort_entry *entries = alloc_zeroed(count, sizeof *entries);

	for (size_t i = 0; i < count; i++) {
		const struct task_line *line = &list->lines.items[first + i];

		entries[i] = (struct sort_entry){ *line, key_of(line, order),
			                          snapshot_count(line->row, SLOT_CPU, PERIOD_TOTAL).number };
	}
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
	table_columns_make(columns, &task_columns,
	                   (struct table_options){ AUDIENCE_SCREEN, settings->of_cpus ? CPUS_ANY : TASKS_ANY, MODE_RATE,
	                                           events, settings->metrics, .with_hidden = true });
}

const char *task_list_default_sort(const struct task_settings *settings)
{
	return settings->of_cpus ? "cpu" : "cpu_pct";
}

/* Adds the threads of `process`, or with NULL the processes. With `except`, only the live tasks that it lacks. */
static void add_rows(struct task_list *list, const struct snapshot *snapshot, const struct row *process,
                     const struct task_settings *settings, const struct snapshot *except)
{
	VECTOR_EACH (const struct row, row, process ? &process->process->rows : &snapshot->processes) {
		struct task_line line = { snapshot, row, process ? process : row };

		if ((!except || (!row_ended_earlier(row) && !snapshot_find(except, task_list_key(&line)))) &&
		    (process ? is_thread_shown : is_process_shown)(line, settings))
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

void task_list_build(struct task_list *list, const struct snapshot *snapshot, const struct task_settings *settings)
{
	struct task_list processes = { 0 };
	struct table_columns columns;

	task_list_all_columns(&columns, snapshot->events, settings);
	int sorted_by = table_columns_find(&columns, settings->sort);
	const struct table_column *column =
		&columns.items[sorted_by >= 0 ? sorted_by : table_columns_find(&columns, "cpu_pct")];
	struct sort_order order = { settings, snapshot, table_column_in_mode(column, settings->mode) };

	add_rows(&processes, snapshot, NULL, settings, NULL);
	if (settings->baseline)
		add_rows(&processes, settings->baseline, NULL, settings, snapshot);
	sort_from(&processes, 0, &order);
	list->lines.count = 0;
	for (size_t i = 0; i < processes.lines.count; i++) {
		if (settings->nesting != NESTING_THREADS)
			ARRAY_PUSH(&list->lines, processes.lines.items[i]);
		size_t first = list->lines.count;

		if (settings->nesting != NESTING_PROCESSES)
			add_threads(list, &processes.lines.items[i], settings);
		if (settings->nesting == NESTING_TREE)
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
