#include "src/profile/sampling/sampled_process.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

/* Adds to `sum` the growth from `from` to `to`. */
static void add_growth(struct cpu_time *sum, struct cpu_time from, struct cpu_time to)
{
	sum->ns += delta_u64(from.ns, to.ns);
	sum->ticks.user += delta_u64(from.ticks.user, to.ticks.user);
	sum->ticks.kernel += delta_u64(from.ticks.kernel, to.ticks.kernel);
}

static uint64_t read_own_ns(const struct sampled_process *process)
{
	struct task_acct acct = { 0 };

	if (process->tid)
		task_acct_read_more(process->pid, process->tid, SCHEDSTAT_FIGURES, &acct);
	else
		task_acct_read_process_cpu(process->pid, &acct.amounts[FIGURE_CPU_NS]);
	return acct.amounts[FIGURE_CPU_NS];
}

/* Leaves `own` and `children` as they are if the task has gone. */
static void read_ticks(const struct sampled_process *process, struct mode_ticks *own, struct cpu_time *children)
{
	uint64_t fields[STAT_CHILDREN_KERNEL_TIME + 1] = { 0 };
	char text[1024];

	if (process->tid) {
		task_acct_read_modes(process->pid, process->tid, own);
	} else if (procfs_read(text, sizeof text, "%d/stat", process->pid) &&
	           procfs_parse_stat(text, fields, COUNT_OF(fields))) {
		*own = (struct mode_ticks){ fields[STAT_USER_TIME], fields[STAT_KERNEL_TIME] };
		children->ticks =
			(struct mode_ticks){ fields[STAT_CHILDREN_USER_TIME], fields[STAT_CHILDREN_KERNEL_TIME] };
		children->ns = (children->ticks.user + children->ticks.kernel) * PROC_TICK_NS;
	}
}

bool sampled_process_read_time(struct sampled_processes *processes, struct sampled_process *process)
{
	struct cpu_time own = { read_own_ns(process), process->own_time.ticks };
	struct cpu_time children = process->children_time;

	if (own.ns <= process->own_time.ns)
		return false;
	read_ticks(process, &own.ticks, &children);
	add_growth(&processes->own_time, process->own_time, own);
	if (process->has_children) {
		add_growth(&processes->children_time, process->children_time, children);
		process->counted_children_ns += delta_u64(process->children_time.ns, children.ns);
	}
	process->own_time = own;
	process->children_time = children;
	return true;
}

uint64_t sampled_process_cpu_ns(struct sampled_processes *processes, struct sampled_process *process)
{
	if (!process->has_children)
		return read_own_ns(process);
	sampled_process_read_time(processes, process);
	return process->own_time.ns + process->counted_children_ns;
}

struct cpu_time sampled_process_total_time(const struct sampled_processes *processes)
{
	struct cpu_time total = processes->own_time;

	add_growth(&total, processes->removed_time, processes->children_time);
	return total;
}

static pid_t id_of(const struct sampled_process *process)
{
	return process->tid ? process->tid : process->pid;
}

struct sampled_process *sampled_process_find(const struct sampled_processes *processes, pid_t pid, pid_t tid)
{
	return id_map_find(&processes->by_id, processes->by_thread ? tid : pid);
}

bool sampled_process_has_pid(const struct sampled_processes *processes, pid_t pid)
{
	if (!processes->by_thread)
		return id_map_find(&processes->by_id, pid);
	VECTOR_EACH (const struct sampled_process, process, &processes->all)
		if (process->pid == pid)
			return true;
	return false;
}

bool sampled_process_add(struct sampled_processes *processes, struct sample_source *source, bool is_newborn)
{
	struct sampled_process *process = sampled_process_find(processes, source->pid, source->place.tid);
	bool is_new = !process;

	if (is_new) {
		process = alloc_zeroed(1, sizeof *process);
		process->pid = source->pid;
		process->tid = processes->by_thread ? source->place.tid : 0;
		if (!is_newborn) /* The time that it has used so far goes into no total. */
			sampled_process_read_time(&(struct sampled_processes){ 0 }, process);
		process->since_ns = source->at_exec ? UINT64_MAX : 0;
		process->reviewed_cpu_ns = process->own_time.ns;
		vector_push(&processes->all, process);
		id_map_put(&processes->by_id, id_of(process), process);
	}
	vector_push(&process->sources, source);
	source->process = process;
	return is_new;
}

void sampled_process_remove(struct sampled_processes *processes, struct sample_source *source)
{
	struct sampled_process *process = source->process;

	if (!process)
		return;
	source->process = NULL;
	vector_remove(&process->sources, source);
	if (process->sources.count == 0 || source->place.tid == id_of(process))
		sampled_process_read_time(processes, process);
	if (process->sources.count > 0)
		return;
	add_growth(&processes->removed_time, (struct cpu_time){ 0 }, process->own_time);
	add_growth(&processes->removed_time, (struct cpu_time){ 0 }, process->children_time);
	id_map_remove(&processes->by_id, id_of(process), process);
	vector_remove(&processes->all, process);
	vector_free(&process->sources);
	free(process);
}

double sampled_process_unscaled_ns(const struct sampled_process *process)
{
	return process->has_children ? 0 : process->duty_cycle.missed.cpu_ns;
}
