#include "src/collect/sessions/run_queue.h"

#include <time.h>

#include "src/collect/sessions/thread_session.h"
#include "src/os/procfs.h"

enum {
	FEW_THREADS = 32
};

static const uint64_t interval_per_check_ns = 5 * NS_PER_MS;
static const uint64_t longest_patience_ns = 5 * NS_PER_MS;
static const uint64_t retry_ns = 500 * NS_PER_US;

static void sleep_for(uint64_t ns)
{
	struct timespec time = clock_to_timespec(ns);

	nanosleep(&time, NULL);
}

/* Whether the machine has more runnable threads than the `known` ones, and enough for one of them to be waiting. */
static bool has_unknown_runnable(unsigned known)
{
	unsigned others = procfs_count_runnable() - 1;

	return others >= 2 && others > known;
}

static bool may_have_woken_threads(const struct process_table *table)
{
	unsigned known = 0;
	size_t threads = 0;

	VECTOR_EACH (const struct process, process, &table->processes) {
		for (size_t i = 0; process->row.task.state == 'R' && i < process->threads.count; i++)
			known += ((const struct thread *)process->threads.items[i])->row.task.state == 'R';
		threads += process->threads.count;
	}
	/* The threads of a cgroup that has used up its quota wait without being counted as runnable. */
	if (threads <= FEW_THREADS || table->context->target->kind == TARGET_CGROUP)
		return true;
	if (!has_unknown_runnable(known))
		return false;
	sleep_for(retry_ns); /* Most of them are about to sleep. */
	return has_unknown_runnable(known);
}

void run_queue_find_woken(const struct process_table *table, size_t *position)
{
	size_t end = *position + (size_t)(table->context->interval_ns / interval_per_check_ns);
	size_t idle = 0;

	if (!may_have_woken_threads(table))
		return;
	VECTOR_EACH (const struct process, process, &table->processes) {
		for (size_t i = 0; i < process->threads.count && idle < end; i++) {
			struct counted_thread *thread = process->threads.items[i];
			struct thread_status status;

			if (counted_thread_is_live(thread) && !thread->base.is_busy && idle++ >= *position &&
			    !thread_session_may_have_run(thread, false))
				thread->base.is_busy = task_acct_read_task(&thread->base.row.task, &status, NULL) &&
				                       status.state == 'R';
		}
	}
	*position = idle < end ? 0 : end;
}

/* False while the thread is still waiting. */
static bool resolve(struct counted_thread *thread)
{
	const struct task *task = &thread->base.row.task;
	struct thread_reading reading = { .is_present = true };

	if (!task_acct_read_thread(task, &thread->reader.files, &reading.status, &reading.acct))
		return true;
	task_acct_read_more(task->pid, task->tid, SCHEDSTAT_FIGURES, &reading.acct);
	reading.time_ns = clock_now();
	return thread_figures_resolve_wait(&thread->base, &thread->last, &reading);
}

void run_queue_resolve(const struct process_table *table)
{
	uint64_t deadline_ns = clock_now() + min_u64(longest_patience_ns, table->context->interval_ns / 20);
	struct vector waiting = { 0 };

	VECTOR_EACH (const struct counted_process, process, &table->processes) {
		for (size_t i = 0; process->has_wait_in_doubt && i < process->base.threads.count; i++) {
			struct thread *thread = process->base.threads.items[i];

			if (thread->is_busy && row_builder_is_live(&thread->row) &&
			    thread->row.wait_doubt.interval_ns > 0)
				vector_push(&waiting, thread);
		}
	}
	/* Sleeping also frees the CPU that they may be waiting for. */
	for (uint64_t pause_ns = retry_ns; waiting.count > 0 && clock_now() < deadline_ns; pause_ns *= 2) {
		size_t kept = 0;

		sleep_for(min_u64(pause_ns, delta_u64(clock_now(), deadline_ns)));
		VECTOR_EACH (struct counted_thread, thread, &waiting)
			if (!resolve(thread))
				waiting.items[kept++] = thread;
		waiting.count = kept;
	}
	vector_free(&waiting);
}
