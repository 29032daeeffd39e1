#include "ui/table/task_columns.h"

#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/model/wall_time.h"
#include "ui/table/top_consumers.h"

enum {
	FULL_TOTAL_WIDTH = 14,
	DEEPEST_INDENT = 12,
};

static const struct task_line *line_of(const void *row)
{
	return row;
}

static const struct task *task_of(const void *row)
{
	return &line_of(row)->row->task;
}

static const struct process_info *process_of(const void *row)
{
	return line_of(row)->process->process;
}

static bool is_under_process(const void *row)
{
	return line_of(row)->row != line_of(row)->process;
}

static bool is_for_programs(const struct table_column *column)
{
	return column->options.audience & AUDIENCE_PROGRAMS;
}

static bool is_total(const struct table_column *column)
{
	return column->options.mode == MODE_TOTAL;
}

static enum period period_of(const struct table_column *column)
{
	return is_total(column) ? PERIOD_TOTAL : PERIOD_INTERVAL;
}

static struct cell read_type(const struct table_column *column, const void *row)
{
	unsigned variant = column->options.variant;
	const char *kind = variant & CPUS_ANY      ? "cpu"
	                   : variant & GROUPS_ANY  ? "group"
	                   : is_under_process(row) ? "thread"
	                                           : "process";

	return variant & SUM_PRINTED ? cell_text("total") : cell_format("%s%s", kind, is_total(column) ? "_total" : "");
}

COLUMN_READER(read_time, cell_if(!is_total(column), cell_number(line_of(row)->snapshot->time)));
COLUMN_READER(read_interval, cell_if(!is_total(column), cell_number(snapshot_seconds(line_of(row)->snapshot))));
COLUMN_READER(read_pid, cell_or_null(task_of(row)->pid, cell_number(task_of(row)->pid)));
COLUMN_READER(read_tid,
              cell_if(is_under_process(row), cell_or_null(task_of(row)->tid, cell_number(task_of(row)->tid))));
COLUMN_READER(read_no_tid, cell_if(!is_under_process(row), cell_text(NULL)));
COLUMN_READER(read_cpu_number, cell_or_null(task_of(row)->kind == ROW_CPU, cell_number(task_of(row)->processor)));
COLUMN_READER(read_last_cpu, cell_or_null(task_of(row)->kind == ROW_THREAD, cell_number(task_of(row)->processor)));

static struct cell read_cpu_state(const struct table_column *column, const void *row)
{
	const struct task *task = task_of(row);

	return cell_text(task->kind != ROW_CPU ? task->name : task->offline ? "offline" : "online");
}

COLUMN_READER(read_online, cell_flag(!task_of(row)->offline));

/* A task can give itself an empty name, which programs get as it is. */
static struct cell text_of_task(const struct table_column *column, const void *row, const char *text)
{
	return cell_or_null(*text || (task_of(row)->state && column->options.audience != AUDIENCE_TEXT),
	                    cell_text(text));
}

bool task_columns_is_folded(const struct row *row)
{
	if (!row->process)
		return false;
	if (row->task.kind == ROW_EXITED_EARLIER)
		return !group_is_nameless(&row->task, row->process);
	if (row->task.kind == ROW_PROCESS)
		return row->process->members.gone > 0;
	return row->task.kind == ROW_GROUP && group_kind(row->task.serial) == GROUP_OF_GONE;
}

/* Those that ended in the interval; but all that have, if totals are shown or the group itself has ended earlier. */
static unsigned count_gone(const struct row *row, bool of_totals)
{
	const struct member_counts *members = &row->process->members;

	return of_totals || row_ended_earlier(row) ? members->gone : members->just_ended;
}

struct cell task_columns_label(const struct row *row, const char *name, enum count_mode mode)
{
	int depth = row->process ? row->process->depth : 0;

	if (task_columns_is_folded(row))
		return cell_format("%s, %u gone", name, count_gone(row, mode == MODE_TOTAL));
	return cell_format("%*s%s", 2 * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "", name);
}

static struct cell read_name(const struct table_column *column, const void *row)
{
	const struct task *task = task_of(row);

	if (column->options.audience == AUDIENCE_TEXT && process_of(row)->depth)
		return task_columns_label(line_of(row)->row, task->name, column->options.mode);
	/* Programs get the whole path of a cgroup. */
	if (is_for_programs(column) && task->kind == ROW_GROUP && process_of(row)->cgroup)
		return cell_text(process_of(row)->cgroup);
	return text_of_task(column, row, task->name);
}

void task_columns_widen_name(struct table_columns *columns, const struct task_line *line)
{
	struct table_column *column = &columns->items[table_columns_find(columns, "name")];
	char text[CELL_TEXT_SIZE];

	cell_to_text(read_name(column, line), text, sizeof text);
	column->width = text_width(text) > column->width ? text_width(text) : column->width;
}

unsigned task_columns_of_grouping(enum group_by by)
{
	return by == GROUP_BY_CGROUP ? GROUPS_OF_CGROUPS
	       : by == GROUP_BY_TREE ? GROUPS_OF_TREE
	       : by == GROUP_BY_USER ? GROUPS_OF_USERS
	                             : 0;
}

static bool title_name(struct table_column *column)
{
	unsigned variant = column->options.variant;

	if (variant & (GROUPS_OF_USERS | GROUPS_OF_CGROUPS))
		strcpy(column->title, variant & GROUPS_OF_USERS ? "USER" : "CGROUP");
	column->help = variant & GROUPS_OF_USERS     ? "the effective user of the group's processes"
	               : variant & GROUPS_OF_CGROUPS ? "the cgroup of the group's processes"
	               : variant & GROUPS_OF_TREE    ? "the process at the top of the branch"
	               : variant & GROUPS_ANY        ? "the name of the group's processes"
	                                             : column->help;
	return true;
}

COLUMN_READER(read_by, cell_text(group_by_names[group_kind(task_of(row)->serial) % GROUP_CHOICES]));
COLUMN_READER(read_depth, cell_number(process_of(row)->depth));
COLUMN_READER(read_gone, cell_number(count_gone(line_of(row)->row, is_total(column))));
COLUMN_READER(read_wall,
              cell_number((double)(line_of(row)->snapshot->end_ns - line_of(row)->snapshot->totals_begin_ns)));
COLUMN_READER(read_ppid, cell_or_null(task_of(row)->pid &&process_of(row)->ppid != PPID_UNKNOWN,
                                      cell_number(process_of(row)->ppid)));
COLUMN_READER(read_command_line, cell_text(is_under_process(row) ? NULL : process_of(row)->command_line));
COLUMN_READER(read_cgroup, cell_text(process_of(row)->cgroup));

/* The screen tells the living from the gone in this one cell, which still sorts by their sum. */
static struct cell read_processes(const struct table_column *column, const void *row)
{
	unsigned live = process_of(row)->members.live;
	unsigned gone = count_gone(line_of(row)->row, is_total(column));
	struct cell cell = cell_number(live + gone);

	if (!live && !gone)
		return cell_or_null(is_for_programs(column), cell);
	if (gone && column->options.audience == AUDIENCE_SCREEN) {
		cell.owned_text = live ? alloc_format("%u+%u gone", live, gone) : alloc_format("%u gone", gone);
		cell.text = cell.owned_text;
	}
	return cell;
}

static struct cell read_quota(const struct table_column *column, const void *row)
{
	double quota = cgroup_limits_find(&line_of(row)->snapshot->cgroups, process_of(row)->cgroup).quota;

	return cell_if(
		!is_total(column) || column->options.audience == AUDIENCE_SCREEN,
		cell_or_null(process_of(row)->cgroup && !isinf(quota),
	                     isnan(quota) ? cell_count(count_unknown(VALUE_NOT_COUNTED, 0)) : cell_number(quota)));
}

static struct cell read_throttled(const struct table_column *column, const void *row)
{
	struct cgroup_limit limit = cgroup_limits_find(&line_of(row)->snapshot->cgroups, process_of(row)->cgroup);
	struct count percent = { 100 * limit.throttled_share, 1,
		                 .state = limit.is_estimate ? VALUE_ESTIMATED : VALUE_EXACT,
		                 .may_be_high = limit.is_estimate };
	struct cell cell = cell_count(isnan(limit.throttled_share) ? count_unknown(VALUE_NOT_COUNTED, 0) : percent);

	cell.is_high = percent.number >= TOP_CONSUMERS_THROTTLED_PERCENT;
	return cell_if(!is_total(column), cell);
}

static bool keep_in_intervals(struct table_column *column)
{
	return !is_total(column);
}

COLUMN_READER(read_user, text_of_task(column, row, process_of(row)->user));
static struct cell read_main_wait(const struct table_column *column, const void *row)
{
	const struct task_line *line = row;
	struct main_wait wait = wall_time_main_wait(line->snapshot, line->process, line->row);

	if (wait.is_known)
		return cell_format("%s%s", wait.is_estimate ? "~" : "", wait_kind_names[wait.kind]);
	bool can_wait = line->row->task.life == ROW_LIVE && (line->row->task.kind == ROW_THREAD || line->row->process);

	return (struct cell){ .kind = can_wait ? CELL_UNKNOWN : CELL_NULL };
}

COLUMN_READER(read_state, cell_or_null(task_of(row)->state, cell_format("%c", task_of(row)->state)));
COLUMN_READER(read_exited, cell_flag(task_of(row)->state == STATE_EXITED || !task_of(row)->state));
COLUMN_READER(read_threads, cell_if(task_of(row)->kind != ROW_GROUP || !is_total(column) || !is_for_programs(column),
                                    cell_or_null(task_of(row)->kind == ROW_PROCESS || task_of(row)->kind == ROW_GROUP ||
                                                         (is_for_programs(column) && is_under_process(row)),
                                                 cell_number(process_of(row)->threads))));
COLUMN_READER(read_resident, cell_or_null(task_of(row)->kind == ROW_PROCESS && task_of(row)->life == ROW_LIVE,
                                          cell_number((double)process_of(row)->resident_bytes)));

/* The part of a `struct time_split` at the column's offset: as a percentage of the interval, or as a total. */
static struct cell read_time_share(const struct table_column *column, const void *row)
{
	const struct task_line *line = row;
	struct time_split split = snapshot_time_split(line->snapshot, line->row, period_of(column));

	if (column->spec->offset == offsetof(struct time_split, blocked) && line->row->task.kind == ROW_PROCESS &&
	    !is_total(column))
		split.blocked = snapshot_blocked_time(line->snapshot, line->row, PERIOD_INTERVAL);
	struct count ns = *(const struct count *)((const char *)&split + column->spec->offset);

	return cell_count(is_total(column) ? ns
	                                   : count_scale(ns, 100 / (snapshot_seconds(line->snapshot) * NS_PER_SECOND)));
}

COLUMN_READER(read_blocked, cell_if(is_under_process(row) || !is_for_programs(column) || !is_total(column),
                                    read_time_share(column, row)));

static struct cell read_metric(const struct table_column *column, const void *row)
{
	const struct task_line *line = row;
	struct cell cell =
		cell_count(metric_value(column->metric, line->snapshot, line->process, line->row, period_of(column)));
	enum share share = metric_share(column->metric);

	cell.is_high = share != SHARE_NONE && share_types[share].threshold > 0 &&
	               cell.count.number >= share_types[share].threshold;
	return cell;
}

struct breakdown task_columns_breakdown(const struct table_column *column, const struct task_line *line)
{
	return breakdown_of_row(column->options.metrics, line->snapshot, line->process, line->row, period_of(column));
}

COLUMN_READER(read_retiring, cell_count(task_columns_breakdown(column, row).percents[SHARE_RETIRING]));

static bool keep_with_breakdown(struct table_column *column)
{
	return breakdown_applies(column->options.metrics, column->options.events);
}

/* On a narrow screen, top-down's level 2 gives way to the bar. */
static bool rank_metric(struct table_column *column)
{
	if (metric_share(column->metric) != SHARE_NONE && metric_share(column->metric) >= SHARE_FIRST_OF_LEVEL_2)
		column->drop_order = 2;
	return true;
}

static struct cell rate_of(const struct table_column *column, const struct task_line *line, struct count gain)
{
	struct cell cell = cell_count(count_scale(gain, 1 / snapshot_seconds(line->snapshot)));

	cell.is_high = cell.count.number >= top_consumers_threshold(column->event->figure);
	return cell;
}

static struct cell read_event(const struct table_column *column, const void *row)
{
	const struct task_line *line = row;
	struct count count = snapshot_event_count(line->snapshot, line->row, column->event->id, period_of(column));

	if (column->options.mode != MODE_RATE || figure_is_level(column->event->figure))
		return cell_count(count);
	return rate_of(column, line, count);
}

static struct cell read_growth(const struct table_column *column, const void *row)
{
	const struct task_line *line = row;
	struct cell cell = rate_of(column, line, snapshot_event_gain(line->snapshot, line->row, column->event->id));

	cell.is_change = column->options.audience == AUDIENCE_SCREEN;
	cell.is_high &= line->row->task.since_ns <= line->snapshot->begin_ns; /* A new process grows from nothing. */
	return cell;
}

static struct cell read_coverage(const struct table_column *column, const void *row)
{
	struct count count = read_event(column, row).count;

	return cell_if(count.state == VALUE_ESTIMATED, cell_number(count_coverage(count)));
}

/* A text report has its totals to the last digit, so that they can be compared with other tools'. */
static bool print_totals_in_full(struct table_column *column)
{
	if (column->options.audience == AUDIENCE_TEXT && is_total(column) && column->unit != UNIT_RATIO) {
		column->unit = column->unit == UNIT_TIME ? UNIT_MILLISECONDS : UNIT_INTEGER;
		column->width = FULL_TOTAL_WIDTH;
	}
	return true;
}

/* Whether the events cover both memory and I/O besides the CPU, which is more than 80 columns hold. */
static bool is_overview(const struct table_column *column)
{
	return column->options.events && event_list_figures(column->options.events, FIGURE_KIND_LEVEL) &&
	       event_list_figures(column->options.events, FIGURE_KIND_WITH_CHILDREN);
}

/* On a narrow screen, an overview of processes keeps their memory and I/O, and one of threads keeps their counters. */
static void rank_in_overview(struct table_column *column)
{
	enum figure_id figure = column->event->figure;
	bool is_io = figure_types[figure].kind == FIGURE_KIND_WITH_CHILDREN;

	if (column->options.variant & TASKS_THREADS)
		column->drop_order = is_io ? 6 : column->drop_order;
	else if (is_io)
		column->drop_order = figure == FIGURE_READ_BYTES ? 2 : 0;
	else if (!column->drop_order)
		column->drop_order = column->options.mode != MODE_RATE ? 1 : column->event->uses_core_counter ? 2 : 5;
}

/* Beside rates, their history is worth more than further counters. */
static bool rank_history(struct table_column *column)
{
	if (is_overview(column) && column->options.mode == MODE_RATE && !(column->options.variant & TASKS_THREADS))
		column->drop_order = 1;
	return true;
}

static bool keep_count(struct table_column *column)
{
	if (column->event->role == EVENT_OF_SET && is_overview(column))
		rank_in_overview(column);
	return !figure_is_level(column->event->figure) && print_totals_in_full(column);
}

/* A level's column has its size whatever the mode, or its peak among totals. */
static bool keep_level(struct table_column *column)
{
	if (column->options.mode == MODE_RATE)
		column->title[strlen(column->title) - strlen("/s")] = '\0';
	else if (is_total(column))
		text_append(column->title, sizeof column->title, "-PEAK");
	return figure_is_level(column->event->figure) && print_totals_in_full(column);
}

static bool keep_growth(struct table_column *column)
{
	column->name = figure_types[column->event->figure].growth_name;
	column->help = "growth per second";
	return column->name && column->options.mode == MODE_RATE;
}

/* The rss figure shows the same. */
static bool keep_without_rss(struct table_column *column)
{
	return column->options.with_hidden ||
	       !(event_list_figures(column->options.events, FIGURE_KIND_LEVEL) & FIGURE_BIT(FIGURE_RSS));
}

enum {
	PRINTED = TASKS_PRINTED_INTERVALS | TASKS_PRINTED_TOTALS,
	LISTED = TASKS_PROCESSES | TASKS_THREADS,
	GROUP_ROWS = GROUPS_LISTED | GROUPS_PRINTED,
	WITH_LEVELS = TASKS_PROCESSES | TASKS_DETAIL | PRINTED | GROUPS_ANY | SUM_PRINTED,
};

#define TIME_SHARE(part)                                                                                               \
	.offset = offsetof(struct time_split, part), .unit = UNIT_PERCENT, .decimals = 3, .adapt = print_totals_in_full

static const struct column_spec specs[] = {
	{ "type", .read = read_type },
	{ "time", .read = read_time, .decimals = 3 },
	{ "interval", .read = read_interval, .decimals = 6 },
	{ "by", .read = read_by, .variants = GROUPS_PRINTED },
	{ "pid", "PID", read_pid, .help = "process id", .ascending = true,
	  .variants = TASKS_PROCESSES | PRINTED | GROUPS_OF_TREE, .unless = GROUPS_DETAIL, .width = 5,
	  .text_width = 7 },
	{ "tid", "TID", read_tid, .help = "thread id", .ascending = true,
	  .variants = TASKS_THREADS | TASKS_PRINTED_THREADS, .width = 5, .text_width = 7 },
	{ "cpu", "NO", read_cpu_number, .help = "the CPU's number", .ascending = true,
	  .variants = CPUS_LISTED | CPUS_PRINTED, .width = 5, .text_width = 4 },
	{ NULL, "STATE", read_cpu_state, .unit = UNIT_TEXT, .help = "online or offline", .ascending = true,
	  .variants = CPUS_LISTED | CPUS_PRINTED, .width = 8 },
	{ "name", "NAME", read_name, .unit = UNIT_TEXT, .help = "the task's name", .ascending = true,
	  .variants = LISTED | PRINTED | GROUP_ROWS, .adapt = title_name, .width = 15 },
	{ "processes", "PROCS", read_processes, .help = "the group's processes, and those that have ended",
	  .variants = GROUP_ROWS, .width = 5 },
	{ "gone", "GONE", read_gone, .variants = GROUPS_PRINTED, .audiences = AUDIENCE_TEXT | AUDIENCE_PROGRAMS,
	  .width = 5, .drop_order = 4 },
	{ "user", "USER", read_user, .unit = UNIT_TEXT, .help = "effective user", .ascending = true,
	  .variants = TASKS_PROCESSES | TASKS_PRINTED_PROCESSES, .width = 8, .drop_order = 2 },
	{ "state", "S", read_state, .unit = UNIT_TEXT,
	  .help = "R runnable, S sleeping, D waiting for I/O, I idle, T or t stopped, X exited", .ascending = true,
	  .variants = LISTED | TASKS_PRINTED_INTERVALS, .width = 1, .drop_order = 3 },
	{ "threads", "THR", read_threads, .help = "living threads",
	  .variants = TASKS_PROCESSES | TASKS_PRINTED_PROCESSES | GROUP_ROWS, .width = 4, .drop_order = 4 },
	{ "resident", "RES", read_resident, .unit = UNIT_BYTES, .help = "resident memory when the process last ran",
	  .variants = TASKS_PROCESSES, .adapt = keep_without_rss, .width = 5, .drop_order = 7 },
	{ "processor", "ON", read_last_cpu, .help = "the CPU on which the thread last ran", .ascending = true,
	  .variants = TASKS_THREADS, .width = 3, .drop_order = 7 },
	{ "wall_ns", .read = read_wall, .variants = SUM_PRINTED },
	{ "cpu_pct", "CPU%", read_time_share, TIME_SHARE(running), .total_name = "cpu_ns", .total_title = "CPU",
	  .help = "time running on a CPU; 100% is one CPU", .width = 5, .text_width = 6 },
	{ "wait_pct", "WAIT%", read_time_share, TIME_SHARE(waiting), .total_name = "wait_ns", .total_title = "WAIT",
	  .help = "time runnable but waiting for a CPU", .variants = TASKS_ANY | GROUPS_ANY | SUM_PRINTED, .width = 5,
	  .text_width = 6 },
	{ "quota", "QUOTA", read_quota, .unit = UNIT_RATIO, .decimals = 6,
	  .help = "the CPUs that the cgroup may use, by its own limit or an ancestor's", .variants = GROUPS_OF_CGROUPS,
	  .unless = GROUPS_DETAIL, .adapt = keep_in_intervals },
	{ "throttled_pct", "THROTTLED%", read_throttled, .unit = UNIT_PERCENT, .decimals = 3, .is_figure = true,
	  .help = "wall time in which the quota kept the cgroup from running", .variants = GROUPS_OF_CGROUPS,
	  .adapt = keep_in_intervals },
	{ "blocked_pct", "BLOCK%", read_blocked, TIME_SHARE(blocked), .total_name = "blocked_ns",
	  .total_title = "BLOCKED", .help = "time sleeping, waiting for I/O or a lock, or stopped",
	  .variants = TASKS_THREADS | TASKS_DETAIL | TASKS_PRINTED_THREADS, .text_width = 7, .drop_order = 8 },
	{ NULL, "RUN/WAIT/BLOCK", read_time_share, TIME_SHARE(running),
	  .help = "wall time: running, waiting for a CPU, blocked", .variants = TASKS_THREADS, .drop_order = 1,
	  .drawing = DRAW_TIME_BAR },
	{ "estimated", .lists_estimates = true, .is_qualifier = true },
	{ "tid", .read = read_no_tid, .variants = TASKS_PRINTED_TOTALS },
	{ "exited", .read = read_exited, .variants = TASKS_PRINTED_TOTALS, .csv_before = "cpu_pct" },
	{ "online", .read = read_online, .variants = CPUS_PRINTED, .csv_before = "cpu_pct" },
	{ NULL, "RET/BAD/FE/BE", read_retiring,
	  .help = "pipeline slots: retiring, bad speculation, front end, back end", .audiences = AUDIENCE_SCREEN,
	  .variants = LISTED | CPUS_LISTED | GROUPS_LISTED, .adapt = keep_with_breakdown, .max_width = 25,
	  .drawing = DRAW_BREAKDOWN },
	{ NULL, "", read_metric, .unit = UNIT_RATIO, .repeat = REPEAT_PER_METRIC, .adapt = rank_metric, .width = 5,
	  .text_width = 8 },
	{ NULL, "", read_event, .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT, .variants = WITH_LEVELS,
	  .adapt = keep_level, .width = 5 },
	{ NULL, "", read_growth, .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT, .variants = WITH_LEVELS,
	  .adapt = keep_growth, .width = 6 },
	{ "counts", "", read_event, .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT, .adapt = keep_count, .width = 6 },
	/* In text these come last, where they move no other column. */
	{ NULL, "BLOCK%", read_blocked, TIME_SHARE(blocked), .variants = TASKS_PRINTED_PROCESSES,
	  .unless = TASKS_PRINTED_THREADS, .audiences = AUDIENCE_TEXT, .text_width = 7, .drop_order = 8 },
	{ "ppid", "PPID", read_ppid, .ascending = true, .variants = TASKS_PRINTED_PROCESSES,
	  .audiences = AUDIENCE_TEXT | AUDIENCE_PROGRAMS, .text_width = 7, .drop_order = 8 },
	{ "cgroup", "CGROUP", read_cgroup, .unit = UNIT_TEXT, .ascending = true, .variants = TASKS_PRINTED_PROCESSES,
	  .audiences = AUDIENCE_TEXT | AUDIENCE_PROGRAMS, .drop_order = 9, .marks_cuts = true },
	{ "ppid", .read = read_ppid, .variants = GROUPS_OF_TREE },
	{ "depth", .read = read_depth, .variants = GROUPS_OF_TREE },
	{ "coverage", .read = read_coverage, .decimals = DECIMALS_ALL, .repeat = REPEAT_PER_EVENT,
	  .csv_before = "estimated", .is_qualifier = true },
	/* A metric is not rounded, since its formula may have any scale. */
	{ "metrics", .read = read_metric, .decimals = DECIMALS_ALL, .repeat = REPEAT_PER_METRIC },
	{ "scope", .read = table_read_scope, .repeat = REPEAT_PER_EVENT, .audiences = AUDIENCE_CSV,
	  .is_qualifier = true },
	{ NULL, "MOSTLY IN", read_main_wait, .unit = UNIT_TEXT,
	  .help = "where most of the time goes: running; cpu or throttled (waiting for a CPU, or for its quota); lock, "
	          "disk, fault, network, pipe, child, stopped, other; or waiting for work in condition, poll or sleep",
	  .ascending = true, .audiences = AUDIENCE_SCREEN, .variants = LISTED | GROUPS_LISTED,
	  .adapt = keep_in_intervals, .width = 10, .drop_order = 1 },
	{ NULL, "HISTORY", read_time_share, .offset = offsetof(struct time_split, running), .unit = UNIT_PERCENT,
	  .help = "CPU use in the latest intervals, the newest on the right",
	  .variants = LISTED | CPUS_LISTED | GROUPS_LISTED, .adapt = rank_history, .width = 8, .drop_order = 5,
	  .max_width = 20, .drawing = DRAW_HISTORY },
	{ NULL, "COMMAND", read_command_line, .has_arguments = true, .unit = UNIT_TEXT,
	  .help = "the process's command line", .ascending = true, .audiences = AUDIENCE_SCREEN,
	  .variants = TASKS_PROCESSES, .width = 24, .is_optional = true, .drop_order = 9, .stretch = 1 },
};

const struct table task_columns = { specs, .count = COUNT_OF(specs) };
