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
	bool has_key;
	double key, cpu_total;
};

struct sort_order {
	const struct task_settings *settings;
	const struct snapshot *snapshot;
	struct column column;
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

static int compare_numbers(double a, double b)
{
	return (a > b) - (a < b);
}

static int compare_keys(const struct column_type *type, const struct sort_entry *a, const struct sort_entry *b)
{
	char texts[2][CELL_SIZE];

	if (!type->text)
		return compare_numbers(a->key, b->key);
	type->text(&a->line, texts[0], CELL_SIZE);
	type->text(&b->line, texts[1], CELL_SIZE);
	return strcasecmp(texts[0], texts[1]);
}

/* Within its tier the unknown goes last, whichever way the order runs. */
static int compare_entries(const void *first, const void *second, void *context)
{
	const struct sort_entry *a = first;
	const struct sort_entry *b = second;
	const struct sort_order *order = context;
	int result = tier_of(a->line.row) - tier_of(b->line.row);

	if (!result)
		result = b->has_key - a->has_key;
	if (!result)
		result = compare_keys(order->column.type, a, b) *
		         (order->column.type->ascending != order->settings->reversed ? 1 : -1);
	if (!result)
		result = compare_numbers(b->cpu_total, a->cpu_total);
	return result ? result : compare_numbers((double)a->line.row->task.serial, (double)b->line.row->task.serial);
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

static void push(struct task_list *list, struct task_line line)
{
	if (list->count == list->capacity) {
		list->capacity = 2 * list->capacity + 64;
		list->lines = alloc_resize(list->lines, list->capacity, sizeof line);
	}
	list->lines[list->count++] = line;
}

static struct count key_of(const struct task_line *line, const struct sort_order *order)
{
	const struct task_settings *settings = order->settings;

	if (!order->column.type->value)
		return count_exact(0, 0);
	if (!settings->baseline || !column_is_figure(&order->column))
		return column_value(&order->column, line, settings->mode);
	struct count key = task_diff_of(&order->column, line,
	                                (struct snapshot_pair){ order->snapshot, settings->baseline }, settings->mode)
	                           .difference;

	key.number = fabs(key.number);
	return key;
}

static void sort_from(struct task_list *list, size_t first, struct sort_order *order)
{
	size_t count = list->count - first;

	if (count < 2)
		return;
	struct sort_entry *entries = alloc_zeroed(count, sizeof *entries);

	for (size_t i = 0; i < count; i++) {
		const struct task_line *line = &list->lines[first + i];
		struct count key = key_of(line, order);

		entries[i] = (struct sort_entry){ *line, count_is_known(key), key.number,
			                          snapshot_count(line->row, SLOT_CPU, PERIOD_TOTAL).number };
	}
	qsort_r(entries, count, sizeof *entries, compare_entries, order);
	for (size_t i = 0; i < count; i++)
		list->lines[first + i] = entries[i].line;
	free(entries);
}

void task_list_all_columns(struct columns *columns, const struct event_list *events,
                           const struct task_settings *settings)
{
	columns_make(columns, events, settings->metrics, settings->of_cpus ? ANY_OF_CPUS : ANY_OF_TASKS);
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
			push(list, line);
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
	struct columns columns;

	task_list_all_columns(&columns, snapshot->events, settings);
	int sorted_by = columns_find(&columns, settings->sort);
	struct sort_order order = { settings, snapshot,
		                    columns.items[sorted_by >= 0 ? sorted_by : columns_find(&columns, "cpu_pct")] };

	add_rows(&processes, snapshot, NULL, settings, NULL);
	if (settings->baseline)
		add_rows(&processes, settings->baseline, NULL, settings, snapshot);
	sort_from(&processes, 0, &order);
	list->count = 0;
	for (size_t i = 0; i < processes.count; i++) {
		if (settings->nesting != NESTING_THREADS)
			push(list, processes.lines[i]);
		size_t first = list->count;

		if (settings->nesting != NESTING_PROCESSES)
			add_threads(list, &processes.lines[i], settings);
		if (settings->nesting == NESTING_TREE)
			sort_from(list, first, &order);
	}
	if (settings->nesting == NESTING_THREADS)
		sort_from(list, 0, &order);
	task_list_free(&processes);
}

void task_list_set_one(struct task_list *list, struct task_line line)
{
	list->count = 0;
	push(list, line);
}

void task_list_free(struct task_list *list)
{
	free(list->lines);
	*list = (struct task_list){ 0 };
}

struct row_key task_list_key(const struct task_line *line)
{
	return (struct row_key){ line->process->task.serial, line->row->task.serial };
}
