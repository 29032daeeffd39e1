#include "src/profile/sampling/cpu_time.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

enum {
	MIN_TICKS = 5, /* That are worth an estimate. */
	MIN_TICKS_TO_SPLIT = 20, /* Between user and kernel mode. */
	MAX_STAT_BYTES = 1 << 20,
	/* The columns of a CPU's line in /proc/stat. */
	COLUMN_IDLE = 3,
	COLUMN_IO_WAIT,
	COLUMN_STOLEN = 7,
};

/* Adds to `sum` the growth from `from` to `to`. */
static void add_growth(struct cpu_time *sum, struct cpu_time from, struct cpu_time to)
{
	sum->ns += delta_u64(from.ns, to.ns);
	sum->ticks.user += delta_u64(from.ticks.user, to.ticks.user);
	sum->ticks.kernel += delta_u64(from.ticks.kernel, to.ticks.kernel);
}

static uint64_t read_own_ns(const struct cpu_time_meter *cpu_time)
{
	struct task_acct usage = { 0 };

	if (cpu_time->tid)
		task_acct_read_more(cpu_time->pid, cpu_time->tid, SCHEDSTAT_FIGURES, &usage);
	else
		task_acct_read_process_cpu(cpu_time->pid, &usage.amounts[FIGURE_CPU_NS]);
	return usage.amounts[FIGURE_CPU_NS];
}

/* Leaves both as they are if the task has gone. */
static void read_ticks(const struct cpu_time_meter *cpu_time, struct mode_ticks *own, struct cpu_time *children)
{
	uint64_t fields[STAT_KERNEL_TIME + 3] = { 0 };
	char text[1024];

	if (cpu_time->tid) {
		task_acct_read_modes(cpu_time->pid, cpu_time->tid, own);
	} else if (procfs_read(text, sizeof text, "%d/stat", cpu_time->pid) &&
	           procfs_parse_stat(text, fields, COUNT_OF(fields))) {
		*own = (struct mode_ticks){ fields[STAT_USER_TIME], fields[STAT_KERNEL_TIME] };
		children->ticks = (struct mode_ticks){ fields[STAT_KERNEL_TIME + 1], fields[STAT_KERNEL_TIME + 2] };
		children->ns = (children->ticks.user + children->ticks.kernel) * PROC_TICK_NS;
	}
}

struct cpu_time_meter cpu_time_open(pid_t pid, pid_t tid, bool is_newborn)
{
	struct cpu_time_meter cpu_time = { .pid = pid, .tid = tid };

	if (!is_newborn)
		cpu_time_read(&cpu_time, &(struct cpu_time_totals){ 0 });
	return cpu_time;
}

bool cpu_time_read(struct cpu_time_meter *cpu_time, struct cpu_time_totals *totals)
{
	struct cpu_time now = { read_own_ns(cpu_time), cpu_time->last.ticks };
	struct cpu_time children = cpu_time->children;

	if (now.ns <= cpu_time->last.ns)
		return false;
	read_ticks(cpu_time, &now.ticks, &children);
	add_growth(&totals->own, cpu_time->last, now);
	if (cpu_time->has_children) {
		add_growth(&totals->children, cpu_time->children, children);
		cpu_time->counted_children_ns += delta_u64(cpu_time->children.ns, children.ns);
	}
	cpu_time->last = now;
	cpu_time->children = children;
	return true;
}

void cpu_time_close(const struct cpu_time_meter *cpu_time, struct cpu_time_totals *totals)
{
	add_growth(&totals->ended, (struct cpu_time){ 0 }, cpu_time->last);
	add_growth(&totals->ended, (struct cpu_time){ 0 }, cpu_time->children);
}

uint64_t cpu_time_so_far_ns(struct cpu_time_meter *cpu_time, struct cpu_time_totals *totals)
{
	if (!cpu_time->has_children)
		return read_own_ns(cpu_time);
	cpu_time_read(cpu_time, totals);
	return cpu_time->last.ns + cpu_time->counted_children_ns;
}

struct cpu_time cpu_time_total(const struct cpu_time_totals *totals)
{
	struct cpu_time total = totals->own;

	add_growth(&total, totals->ended, totals->children);
	return total;
}

uint64_t cpu_time_of_cpus_ns(const struct id_list *cpus)
{
	char *text = procfs_read_whole(MAX_STAT_BYTES, "stat");
	uint64_t ticks = 0;

	for (char *at = text; at && (at = strstr(at, "\ncpu"));) {
		bool is_listed = id_list_contains(cpus, (pid_t)strtol(at + strlen("\ncpu"), &at, 10));

		for (int column = 0; is_listed && column < COLUMN_STOLEN; column++) {
			uint64_t value = strtoull(at, &at, 10);

			ticks += column == COLUMN_IDLE || column == COLUMN_IO_WAIT ? 0 : value;
		}
	}
	free(text);
	return ticks * PROC_TICK_NS;
}

static struct count estimate(double part, uint64_t whole, uint64_t least)
{
	if (whole < least)
		return count_unknown(VALUE_NOT_COUNTED, 0);
	return (struct count){ .number = part / (double)whole, .state = VALUE_ESTIMATED, .may_be_high = true };
}

void cpu_time_set_coverage(struct cpu_time used, double covered_ns, const struct sampling *sampling,
                           struct sampling_status *status)
{
	enum event_scope scope = sampling->event.scope;

	status->missed = estimate(fmax((double)used.ns - fmax(covered_ns, 0), 0), used.ns, MIN_TICKS * PROC_TICK_NS);
	if (scope == SCOPE_BOTH || sampling->off_cpu)
		status->unsampleable = count_exact(0, 0);
	else if (sampling_measures_time(sampling))
		status->unsampleable = estimate((double)(scope == SCOPE_USER ? used.ticks.kernel : used.ticks.user),
		                                used.ticks.user + used.ticks.kernel, MIN_TICKS_TO_SPLIT);
	else /* The time in the other mode says nothing of how many such events it had. */
		status->unsampleable = count_unknown(VALUE_NOT_COUNTED, 0);
}
