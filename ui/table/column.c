#include "ui/table/column.h"

#include <stdio.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/text.h"

static enum period period_of(enum count_mode mode)
{
	return mode == MODE_TOTAL ? PERIOD_TOTAL : PERIOD_INTERVAL;
}

static struct count fact(bool applies, double number)
{
	return applies ? count_exact(number, 0) : (struct count){ 0 };
}

static struct count pid_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return fact(line->row->task.pid, line->row->task.pid);
}

static struct count tid_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return fact(line->row->task.tid, line->row->task.tid);
}

static struct count threads_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return fact(line->row->task.kind == ROW_PROCESS, line->process->process->threads);
}

static struct count resident_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	const struct task *task = &line->row->task;

	return fact(task->kind == ROW_PROCESS && task->life == ROW_LIVE,
	            (double)line->process->process->resident_bytes);
}

static struct count processor_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return fact(line->row->task.kind == ROW_THREAD, line->row->task.processor);
}

static struct count cpu_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return fact(line->row->task.kind == ROW_CPU, line->row->task.processor);
}

static struct time_split split_of(const struct task_line *line, enum count_mode mode)
{
	return snapshot_time_split(line->snapshot, line->row, period_of(mode));
}

static struct count share_of_time(struct count ns, const struct task_line *line, enum count_mode mode)
{
	return mode == MODE_TOTAL ? ns : count_scale(ns, 100 / (snapshot_seconds(line->snapshot) * NS_PER_SECOND));
}

static struct count running_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return share_of_time(split_of(line, mode).running, line, mode);
}

static struct count waiting_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return share_of_time(split_of(line, mode).waiting, line, mode);
}

static struct count blocked_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return share_of_time(split_of(line, mode).blocked, line, mode);
}

static struct count metric_column_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return metric_value(column->metric, line->snapshot, line->process, line->row, period_of(mode));
}

static struct count event_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	struct count count = snapshot_event_count(line->snapshot, line->row, column->event->id, period_of(mode));

	return mode == MODE_RATE ? count_scale(count, 1 / snapshot_seconds(line->snapshot)) : count;
}

static void name_text(const struct task_line *line, char *text, size_t size)
{
	snprintf(text, size, "%s", line->row->task.name);
}

static void user_text(const struct task_line *line, char *text, size_t size)
{
	snprintf(text, size, "%s", line->process->process->user);
}

static void state_text(const struct task_line *line, char *text, size_t size)
{
	snprintf(text, size, "%c", line->row->task.state);
}

static void online_text(const struct task_line *line, char *text, size_t size)
{
	const struct task *task = &line->row->task;

	snprintf(text, size, "%s", task->kind != ROW_CPU ? task->name : task->offline ? "offline" : "online");
}

enum {
	IN_TABLES = IN_PROCESSES | IN_THREADS | IN_TEXT,
	IN_ALL_TEXT = IN_TEXT | IN_TEXT_TOTALS,
	WITH_FIGURES = IN_TABLES | IN_TEXT_TOTALS | IN_DETAIL | ANY_OF_CPUS,
};

const struct column_type column_types[] = {
	{ "pid", "PID", .help = "process id", .places = IN_PROCESSES | IN_ALL_TEXT, .width = 7, .ascending = true,
	  .value = pid_value },
	{ "tid", "TID", .help = "thread id", .places = IN_THREADS | IN_TEXT_THREADS, .width = 7, .ascending = true,
	  .value = tid_value },
	{ "cpu", "NO", .help = "the CPU's number", .places = IN_CPUS | IN_CPU_TEXT, .width = 4, .ascending = true,
	  .value = cpu_value },
	{ NULL, "STATE", .help = "online or offline", .places = IN_CPUS | IN_CPU_TEXT, .width = 8, .ascending = true,
	  .text = online_text },
	{ "name", "NAME", .help = "the task's name", .places = IN_TABLES | IN_TEXT_TOTALS, .width = 15,
	  .ascending = true, .text = name_text },
	{ "user", "USER", .help = "effective user", .places = IN_PROCESSES | IN_TEXT_PROCESSES, .width = 8, .spare = 2,
	  .ascending = true, .text = user_text },
	{ "state", "S", .help = "R runnable, S sleeping, D waiting for I/O, I idle, T or t stopped, X exited",
	  .places = IN_TABLES, .width = 1, .spare = 3, .ascending = true, .text = state_text },
	{ "threads", "THR", .help = "living threads", .places = IN_PROCESSES | IN_TEXT_PROCESSES, .width = 4,
	  .spare = 4, .value = threads_value },
	{ "resident", "RES", .help = "resident memory when the process last ran", .places = IN_PROCESSES, .width = 5,
	  .spare = 7, .unit = UNIT_BYTES, .value = resident_value },
	{ "processor", "ON", .help = "the CPU on which the thread last ran", .places = IN_THREADS, .width = 3,
	  .spare = 7, .ascending = true, .value = processor_value },
	{ "cpu_pct", "CPU%", "cpu_ns", "CPU", "time running on a CPU; 100% is one CPU", WITH_FIGURES, 5,
	  .unit = UNIT_PERCENT, .value = running_value },
	{ "wait_pct", "WAIT%", "wait_ns", "WAIT", "time runnable but waiting for a CPU",
	  IN_TABLES | IN_TEXT_TOTALS | IN_DETAIL, 5, .unit = UNIT_PERCENT, .value = waiting_value },
	{ "blocked_pct", "BLOCK%", "blocked_ns", "BLOCKED", "time sleeping, waiting for I/O or a lock, or stopped",
	  IN_THREADS | IN_TEXT_THREADS | IN_DETAIL, 6, .spare = 8, .unit = UNIT_PERCENT, .value = blocked_value },
	{ NULL, "RUN/WAIT/SLEEP", .help = "wall time: running, waiting for a CPU, blocked", .places = IN_THREADS,
	  .width = 14, .spare = 1, .drawing = DRAW_TIME_BAR, .value = running_value },
	{ .help = "a metric", .places = WITH_FIGURES, .width = 5, .unit = UNIT_RATIO, .value = metric_column_value },
	{ .help = "an event", .places = WITH_FIGURES, .width = 6, .unit = UNIT_COUNT, .value = event_value },
	{ NULL, "HISTORY", .help = "CPU use in the latest intervals, the newest on the right",
	  .places = IN_PROCESSES | IN_THREADS | IN_CPUS, .width = 8, .spare = 5, .drawing = DRAW_HISTORY,
	  .value = running_value },
	{ 0 },
};

/* Whether a metric stands for the event well enough on a narrow screen. */
static bool gives_way(const struct event *event, const struct vector *metrics)
{
	VECTOR_EACH (const struct metric, metric, metrics)
		if (event->role == EVENT_OF_SET && event->uses_core_counter && metric->event_ids[0] == event->id)
			return true;
	return event->role == EVENT_FOR_METRIC;
}

static void add_events(struct columns *columns, const struct column_type *type, const struct event_list *events,
                       const struct vector *metrics, bool all)
{
	enum {
		SPARE_BESIDE_ITS_METRIC = 6
	};

	for (const struct event *event = events->events; event < events->events + event_list_originals(events); event++)
		/* task-clock is on show already, as CPU%. */
		if (all || event->role == EVENT_ASKED_FOR || event->figure != FIGURE_CPU_NS)
			columns->items[columns->count++] =
				(struct column){ type, event,
				                 .spare = gives_way(event, metrics) ? SPARE_BESIDE_ITS_METRIC : 0 };
}

void columns_make(struct columns *columns, const struct event_list *events, const struct vector *metrics,
                  unsigned places)
{
	bool all = places == ANY_OF_TASKS || places == ANY_OF_CPUS;

	columns->count = 0;
	for (const struct column_type *type = column_types; type->help; type++) {
		if (!(type->places & places))
			continue;
		if (type->value == metric_column_value) {
			VECTOR_EACH (const struct metric, metric, metrics)
				if (all || metric_applies(metric, events))
					columns->items[columns->count++] =
						(struct column){ .type = type, .metric = metric };
		} else if (type->value == event_value) {
			add_events(columns, type, events, metrics, all);
		} else {
			columns->items[columns->count++] = (struct column){ .type = type, .spare = type->spare };
		}
	}
}

static bool has_suffix(const char *text, size_t length, const char *suffix)
{
	return length > strlen(suffix) && strncasecmp(text + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static bool means(const char *typed, const char *name)
{
	static const char *const suffixes[] = { "/s", "%", "_pct", NULL };
	const char *texts[] = { typed + (*typed == '%'), name };
	size_t lengths[2];

	if (!name)
		return false;
	for (size_t i = 0; i < 2; i++) {
		lengths[i] = strlen(texts[i]);
		for (const char *const *suffix = suffixes; *suffix; suffix++)
			lengths[i] -= has_suffix(texts[i], lengths[i], *suffix) ? strlen(*suffix) : 0;
	}
	return lengths[0] == lengths[1] && strncasecmp(texts[0], texts[1], lengths[0]) == 0;
}

static int find_loosely(const struct columns *columns, const char *name)
{
	char title[COLUMN_TITLE_SIZE];

	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];

		column_title(column, MODE_RATE, title);
		if (means(name, column_name(column)) || means(name, title) ||
		    (column->event && *name && means(name, column->event->title)))
			return (int)i;
	}
	return -1;
}

int columns_find(const struct columns *columns, const char *name)
{
	char in_user_mode[COLUMN_TITLE_SIZE];

	for (size_t i = 0; i < columns->count; i++)
		if (strcmp(name, column_name(&columns->items[i])) == 0)
			return (int)i;
	int found = find_loosely(columns, name);

	snprintf(in_user_mode, sizeof in_user_mode, "%s:u", name);
	return found >= 0 ? found : find_loosely(columns, in_user_mode);
}

const char *column_name(const struct column *column)
{
	if (column->event)
		return column->event->name;
	if (column->metric)
		return column->metric->name;
	return column->type->name ? column->type->name : column->type->title;
}

const char *column_help(const struct column *column)
{
	if (column->event)
		return column->event->description;
	return column->metric ? column->metric->description : column->type->help;
}

void column_title(const struct column *column, enum count_mode mode, char title[COLUMN_TITLE_SIZE])
{
	const struct column_type *type = column->type;
	const struct event *event = column->event;

	if (!event) {
		const char *plain = column->metric ? column->metric->title : type->title;

		snprintf(title, COLUMN_TITLE_SIZE, "%s",
		         mode == MODE_TOTAL && type->total_title ? type->total_title : plain);
		return;
	}
	const char *plain = *event->title ? event->title : event->name;
	bool needs_scope = event->scope != SCOPE_BOTH && (*event->title || event->scope != event->asked_scope);
	const char *scope = event->scope == SCOPE_USER ? ":u" : ":k";

	snprintf(title, COLUMN_TITLE_SIZE, "%s%s%s", plain, needs_scope && !strcasestr(plain, scope) ? scope : "",
	         mode == MODE_RATE ? "/s" : "");
}

enum unit column_unit(const struct column *column, enum count_mode mode)
{
	bool is_time = column->event ? strcmp(column->event->unit, "ns") == 0
	                             : mode == MODE_TOTAL && column->type->total_title;

	if (column->event && column->event->scale > 0)
		return UNIT_RATIO;
	return is_time ? UNIT_TIME : column->type->unit;
}

int column_width(const struct column *column, enum count_mode mode)
{
	char title[COLUMN_TITLE_SIZE];
	int width = column_unit(column, mode) == UNIT_TIME ? 7 : column->type->width;

	column_title(column, mode, title);
	return text_width(title) > width ? text_width(title) : width;
}

bool column_is_figure(const struct column *column)
{
	return column->event || column->metric || column->type->total_title;
}

struct count column_value(const struct column *column, const struct task_line *line, enum count_mode mode)
{
	return column->type->value(column, line, mode);
}

void column_cell(const struct column *column, const struct task_line *line, enum count_mode mode, char cell[CELL_SIZE])
{
	if (column->type->text) {
		column->type->text(line, cell, CELL_SIZE);
		return;
	}
	struct count value = column_value(column, line, mode);

	/* A fact that does not apply, such as a process's thread id, is no unknown figure. */
	if (value.state == VALUE_NONE && !column_is_figure(column))
		*cell = '\0';
	else
		number_format_count(cell, value, column_unit(column, mode));
}
