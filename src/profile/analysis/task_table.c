#include "src/profile/analysis/task_table.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/task_acct.h"

/* A task is kept for this long after its exit record, since it still runs in the kernel. */
static const uint64_t after_exit_ns = NS_PER_SECOND;
static const uint64_t check_period_ns = 10 * NS_PER_SECOND;
static const uint64_t max_idle_ns = 300 * NS_PER_SECOND;

void task_table_open_entry(struct process_entry *process, struct dso_cache *dso_cache, pid_t pid, pid_t tid,
                           double seen_at)
{
	*process = (struct process_entry){ 0 };
	maps_open(&process->maps, dso_cache, pid, tid);
	runtime_process_open(&process->runtimes, &process->maps, seen_at);
}

void task_table_close_entry(struct process_entry *process)
{
	runtime_process_close(&process->runtimes);
	maps_close(&process->maps);
	key_map_free(&process->jit.by_address);
	key_map_free(&process->jit.open_by_key);
	free(process->jit.open.items);
	free(process->pending.items);
}

static void end_process(struct task_table *tasks, struct process_entry *process)
{
	tasks->on_end(tasks, process);
	task_table_close_entry(process);
}

static void drop_process(struct task_table *tasks, struct process_entry *process)
{
	id_map_remove(&tasks->processes_by_id, process->maps.pid, process);
	end_process(tasks, process);
	free(process);
}

static void drop_thread(struct task_table *tasks, struct thread_entry *thread)
{
	id_map_remove(&tasks->threads_by_id, thread->tid, thread);
	free(thread);
}

void task_table_free(struct task_table *tasks)
{
	VECTOR_EACH (struct process_entry, process, &tasks->processes)
		drop_process(tasks, process);
	VECTOR_EACH (struct thread_entry, thread, &tasks->threads)
		drop_thread(tasks, thread);
	vector_free(&tasks->processes);
	vector_free(&tasks->threads);
}

static double unix_time_of(const struct perf_record *record)
{
	return clock_unix_seconds() - (double)delta_u64(record->time_ns, clock_now()) / NS_PER_SECOND;
}

/* Starts a process afresh, with no mappings, in place of any earlier one with the same pid. */
static struct process_entry *begin_process(struct task_table *tasks, const struct perf_record *record)
{
	struct process_entry *process = id_map_find(&tasks->processes_by_id, record->pid);

	if (process) {
		end_process(tasks, process);
	} else {
		process = alloc_zeroed(1, sizeof *process);
		vector_push(&tasks->processes, process);
		id_map_put(&tasks->processes_by_id, record->pid, process);
	}
	task_table_open_entry(process, tasks->dso_cache, record->pid, record->tid, unix_time_of(record));
	process->used_ns = record->time_ns;
	return process;
}

struct process_entry *task_table_process(struct task_table *tasks, const struct perf_record *record)
{
	struct process_entry *process = id_map_find(&tasks->processes_by_id, record->pid);

	if (!process) {
		process = begin_process(tasks, record);
		process->maps.is_stale = true;
	}
	process->used_ns = record->time_ns;
	if (record->kind == RECORD_SAMPLE)
		process->sampled_ns = record->time_ns;
	process->maps.tid = record->tid;
	return process;
}

static struct thread_entry *begin_thread(struct task_table *tasks, pid_t pid, pid_t tid, const char *name)
{
	struct thread_entry *thread = id_map_find(&tasks->threads_by_id, tid);
	struct thread_entry fresh = { .pid = pid, .tid = tid };

	text_copy_clean(fresh.name, sizeof fresh.name, name);
	if (!thread) {
		thread = alloc_zeroed(1, sizeof *thread);
		vector_push(&tasks->threads, thread);
		id_map_put(&tasks->threads_by_id, tid, thread);
	}
	*thread = fresh;
	return thread;
}

struct thread_entry *task_table_thread(struct task_table *tasks, pid_t pid, pid_t tid)
{
	struct thread_entry *thread = id_map_find(&tasks->threads_by_id, tid);
	struct thread_status status;

	if (thread && thread->pid == pid)
		return thread;
	/* The kernel gives tid 0 for a task outside our PID namespace, and -1 for one that has been reaped. */
	if (tid == 0)
		return begin_thread(tasks, pid, tid, "(idle, or outside this namespace)");
	bool lives = task_acct_read_status(pid, tid, &status, NULL);

	thread = begin_thread(tasks, pid, tid, lives ? status.name : "(exited)");
	thread->start_ns = lives ? task_acct_start_ns(status.start_ticks) : clock_now();
	thread->exited_ns = lives || tid < 0 ? 0 : clock_now();
	return thread;
}

static void rename_thread(struct task_table *tasks, const struct perf_record *record)
{
	struct thread_entry *thread = id_map_find(&tasks->threads_by_id, record->tid);

	if (thread && thread->pid == record->pid && !thread->exited_ns)
		text_copy_clean(thread->name, sizeof thread->name, record->text);
	else
		begin_thread(tasks, record->pid, record->tid, record->text)->start_ns = record->time_ns;
}

static void apply_fork(struct task_table *tasks, const struct perf_record *record)
{
	struct process_entry *parent = id_map_find(&tasks->processes_by_id, record->parent.pid);
	const char *name = task_table_thread(tasks, record->parent.pid, record->parent.tid)->name;

	begin_thread(tasks, record->pid, record->tid, name)->start_ns = record->time_ns;
	/* A new thread may map code before it has a sideband. */
	if (parent && record->pid == record->parent.pid)
		parent->maps.is_stale = true;
	if (record->pid != record->tid || record->pid == record->parent.pid)
		return;
	struct process_entry *child = begin_process(tasks, record);

	if (parent)
		maps_inherit(&child->maps, &parent->maps);
	else
		child->maps.is_stale = true;
}

static void apply_exit(struct task_table *tasks, const struct perf_record *record)
{
	struct thread_entry *thread = id_map_find(&tasks->threads_by_id, record->tid);
	struct process_entry *process = id_map_find(&tasks->processes_by_id, record->tid);

	if (thread)
		thread->exited_ns = record->time_ns;
	if (process)
		process->exited_ns = record->time_ns;
}

static void mark_maps_stale(struct task_table *tasks, pid_t pid)
{
	VECTOR_EACH (struct process_entry, process, &tasks->processes)
		process->maps.is_stale |= !pid || process->maps.pid == pid;
}

void task_table_apply(struct task_table *tasks, const struct perf_record *record)
{
	double seen_at = unix_time_of(record);

	if (record->kind == RECORD_MAPS_STALE)
		mark_maps_stale(tasks, record->pid);
	if (record->pid <= 0 || record->tid <= 0)
		return;
	if (record->kind == RECORD_EXEC)
		begin_process(tasks, record);
	if (record->kind == RECORD_EXEC || record->kind == RECORD_COMM)
		rename_thread(tasks, record);
	else if (record->kind == RECORD_MMAP)
		maps_add(&task_table_process(tasks, record)->maps, &record->mmap, record->text, seen_at);
	else if (record->kind == RECORD_MAPS)
		maps_add_text(&begin_process(tasks, record)->maps, record->text, seen_at);
	else if (record->kind == RECORD_MAPS_UPDATE)
		maps_add_text(&task_table_process(tasks, record)->maps, record->text, seen_at);
	else if (record->kind == RECORD_FORK)
		apply_fork(tasks, record);
	else if (record->kind == RECORD_EXIT)
		apply_exit(tasks, record);
}

void task_table_sweep(struct task_table *tasks, uint64_t now_ns)
{
	size_t kept = 0;

	if (now_ns < tasks->swept_ns + after_exit_ns)
		return;
	bool checks_threads = now_ns / check_period_ns != tasks->swept_ns / check_period_ns;

	tasks->swept_ns = now_ns;
	VECTOR_EACH (struct process_entry, process, &tasks->processes) {
		/* Only the main thread may have exited, so a process stays for as long as it has samples. */
		if (delta_u64(max_u64(process->used_ns, process->exited_ns), now_ns) >
		    (process->exited_ns ? after_exit_ns : max_idle_ns))
			drop_process(tasks, process);
		else
			tasks->processes.items[kept++] = process;
	}
	tasks->processes.count = kept;
	kept = 0;
	VECTOR_EACH (struct thread_entry, thread, &tasks->threads) {
		/* The thread's exit record may have been lost. Signal 0 only tests for existence. */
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
