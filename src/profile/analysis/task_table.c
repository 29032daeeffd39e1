#include "src/profile/analysis/task_table.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/task_acct.h"

/* A task still runs in the kernel after the record of its exit. */
static const uint64_t after_exit_ns = NS_PER_SECOND;
static const uint64_t check_period_ns = 10 * NS_PER_SECOND;
static const uint64_t longest_rest_ns = 300 * NS_PER_SECOND;

static void end_process(struct task_table *tasks, struct known_process *process)
{
	tasks->on_end(tasks, process);
	maps_close(&process->space);
	perf_map_free(&process->perf_map);
	key_map_free(&process->unnamed);
	free(process->unchecked.items);
}

static void drop_process(struct task_table *tasks, struct known_process *process)
{
	id_map_remove(&tasks->processes_by_id, process->space.pid, process);
	end_process(tasks, process);
	free(process);
}

static void drop_thread(struct task_table *tasks, struct known_thread *thread)
{
	id_map_remove(&tasks->threads_by_id, thread->tid, thread);
	free(thread);
}

void task_table_free(struct task_table *tasks)
{
	VECTOR_EACH (struct known_process, process, &tasks->processes)
		drop_process(tasks, process);
	VECTOR_EACH (struct known_thread, thread, &tasks->threads)
		drop_thread(tasks, thread);
	vector_free(&tasks->processes);
	vector_free(&tasks->threads);
}

static double unix_time_of(const struct perf_record *trace)
{
	return clock_unix_seconds() - (double)delta_u64(trace->time_ns, clock_now()) / NS_PER_SECOND;
}

/* With no mappings, in place of any earlier owner of the id. */
static struct known_process *begin_process(struct task_table *tasks, const struct perf_record *trace)
{
	struct known_process *process = id_map_find(&tasks->processes_by_id, trace->pid);

	if (process) {
		end_process(tasks, process);
	} else {
		process = alloc_zeroed(1, sizeof *process);
		vector_push(&tasks->processes, process);
		id_map_put(&tasks->processes_by_id, trace->pid, process);
	}
	*process = (struct known_process){ .used_ns = trace->time_ns };
	maps_open(&process->space, tasks->library, trace->pid, trace->tid);
	perf_map_locate(&process->perf_map, trace->pid, trace->tid, unix_time_of(trace));
	return process;
}

struct known_process *task_table_process(struct task_table *tasks, const struct perf_record *trace)
{
	struct known_process *process = id_map_find(&tasks->processes_by_id, trace->pid);

	if (!process) {
		process = begin_process(tasks, trace);
		process->space.is_stale = true;
	}
	process->used_ns = trace->time_ns;
	process->space.tid = trace->tid;
	return process;
}

static struct known_thread *begin_thread(struct task_table *tasks, pid_t pid, pid_t tid, const char *name)
{
	struct known_thread *thread = id_map_find(&tasks->threads_by_id, tid);
	struct known_thread fresh = { .pid = pid, .tid = tid };

	text_copy_clean(fresh.name, sizeof fresh.name, name);
	if (!thread) {
		thread = alloc_zeroed(1, sizeof *thread);
		vector_push(&tasks->threads, thread);
		id_map_put(&tasks->threads_by_id, tid, thread);
	}
	*thread = fresh;
	return thread;
}

struct known_thread *task_table_thread(struct task_table *tasks, pid_t pid, pid_t tid)
{
	struct known_thread *thread = id_map_find(&tasks->threads_by_id, tid);
	struct thread_status status;

	if (thread && thread->pid == pid)
		return thread;
	/* The kernel gives 0 for tasks that have no id here, and -1 for those that have been reaped. */
	if (tid == 0)
		return begin_thread(tasks, pid, tid, "(idle, or outside this namespace)");
	bool lives = task_acct_read_status(pid, tid, &status, NULL);

	thread = begin_thread(tasks, pid, tid, lives ? status.name : "(exited)");
	thread->born_ns = lives ? task_acct_start_ns(status.start_ticks) : clock_now();
	thread->exited_ns = lives || tid < 0 ? 0 : clock_now();
	return thread;
}

static void rename_thread(struct task_table *tasks, const struct perf_record *trace)
{
	struct known_thread *thread = id_map_find(&tasks->threads_by_id, trace->tid);

	if (thread && thread->pid == trace->pid && !thread->exited_ns)
		text_copy_clean(thread->name, sizeof thread->name, trace->text);
	else
		begin_thread(tasks, trace->pid, trace->tid, trace->text)->born_ns = trace->time_ns;
}

static void follow_birth(struct task_table *tasks, const struct perf_record *trace)
{
	struct known_process *parent = id_map_find(&tasks->processes_by_id, trace->parent.pid);
	const char *name = task_table_thread(tasks, trace->parent.pid, trace->parent.tid)->name;

	begin_thread(tasks, trace->pid, trace->tid, name)->born_ns = trace->time_ns;
	/* The new thread may map code before it has a sideband. */
	if (parent && trace->pid == trace->parent.pid)
		parent->space.is_stale = true;
	if (trace->pid != trace->tid || trace->pid == trace->parent.pid)
		return;
	struct known_process *child = begin_process(tasks, trace);

	if (parent)
		maps_inherit(&child->space, &parent->space);
	else
		child->space.is_stale = true;
}

static void follow_exit(struct task_table *tasks, const struct perf_record *trace)
{
	struct known_thread *thread = id_map_find(&tasks->threads_by_id, trace->tid);
	struct known_process *process = id_map_find(&tasks->processes_by_id, trace->tid);

	if (thread)
		thread->exited_ns = trace->time_ns;
	if (process)
		process->exited_ns = trace->time_ns;
}

static void follow_loss(struct task_table *tasks, pid_t pid)
{
	VECTOR_EACH (struct known_process, process, &tasks->processes)
		process->space.is_stale |= !pid || process->space.pid == pid;
}

void task_table_follow(struct task_table *tasks, const struct perf_record *trace)
{
	double seen_at = unix_time_of(trace);

	if (trace->kind == RECORD_MAPS_STALE)
		follow_loss(tasks, trace->pid);
	if (trace->pid <= 0 || trace->tid <= 0)
		return;
	if (trace->kind == RECORD_EXEC)
		begin_process(tasks, trace);
	if (trace->kind == RECORD_EXEC || trace->kind == RECORD_COMM)
		rename_thread(tasks, trace);
	else if (trace->kind == RECORD_MMAP)
		maps_add(&task_table_process(tasks, trace)->space, &trace->mmap, trace->text, seen_at);
	else if (trace->kind == RECORD_MAPS)
		maps_add_text(&begin_process(tasks, trace)->space, trace->text, seen_at);
	else if (trace->kind == RECORD_MAPS_UPDATE)
		maps_add_text(&task_table_process(tasks, trace)->space, trace->text, seen_at);
	else if (trace->kind == RECORD_FORK)
		follow_birth(tasks, trace);
	else if (trace->kind == RECORD_EXIT)
		follow_exit(tasks, trace);
}

void task_table_sweep(struct task_table *tasks, uint64_t now_ns)
{
	size_t kept = 0;

	if (now_ns < tasks->swept_ns + after_exit_ns)
		return;
	bool checks_threads = now_ns / check_period_ns != tasks->swept_ns / check_period_ns;

	tasks->swept_ns = now_ns;
	VECTOR_EACH (struct known_process, process, &tasks->processes) {
		/* The main thread may have exited alone. */
		if (delta_u64(max_u64(process->used_ns, process->exited_ns), now_ns) >
		    (process->exited_ns ? after_exit_ns : longest_rest_ns))
			drop_process(tasks, process);
		else
			tasks->processes.items[kept++] = process;
	}
	tasks->processes.count = kept;
	kept = 0;
	VECTOR_EACH (struct known_thread, thread, &tasks->threads) {
		/* The record of its exit may have been lost. Signal 0 sends nothing. */
		if (checks_threads && !thread->exited_ns && thread->tid > 0 && kill(thread->tid, 0) < 0 &&
		    errno == ESRCH)
			thread->exited_ns = clock_now();
		if (thread->exited_ns && delta_u64(thread->exited_ns, now_ns) > after_exit_ns)
			drop_thread(tasks, thread);
		else
			tasks->threads.items[kept++] = thread;
	}
	tasks->threads.count = kept;
}
