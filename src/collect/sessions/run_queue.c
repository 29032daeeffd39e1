#include "src/collect/sessions/run_queue.h"

#include <time.h>

#include "src/base/u64.h"
#include "src/collect/sessions/thread_figures.h"
#include "src/os/procfs.h"

enum {
	FEW_THREADS = 32
};

static const uint64_t period_for_a_look_ns = 5 * NS_PER_MS;
static const uint64_t longest_patience_ns = 5 * NS_PER_MS;
static const uint64_t retry_ns = 500 * NS_PER_US;

static void pause_for(uint64_t ns)
{
	struct timespec time = clock_to_timespec(ns);

	nanosleep(&time, NULL);
}

/* Whether the machine has runnable threads that we do not know of, and enough for one of them to be waiting. */
static bool has_unknown_runnable(unsigned known)
{
	unsigned others = procfs_count_runnable() - 1;

	return others >= 2 && others > known;
}

static bool may_hide_waiters(const struct process_table *roster)
{
	unsigned known = 0;
	size_t threads = 0;

	VECTOR_EACH (const struct process, process, &roster->processes) {
		for (size_t i = 0; process->sheet.task.state == 'R' && i < process->threads.count; i++)
			known += ((const struct thread *)process->threads.items[i])->sheet.task.state == 'R';
		threads += process->threads.count;
	}
	/* The threads of a cgroup that has used up its quota wait without being counted as runnable. */
	if (threads <= FEW_THREADS || roster->watch.target->kind == TARGET_CGROUP)
		return true;
	if (!has_unknown_runnable(known))
		return false;
	pause_for(retry_ns); /* Most of them are about to sleep. */
	return has_unknown_runnable(known);
}

void run_queue_find_woken(struct process_table *roster, size_t *turn)
{
	const struct context *watch = &roster->watch;
	size_t last = *turn + (size_t)(watch->interval_ns / period_for_a_look_ns);
	size_t idle = 0;

	if (!may_hide_waiters(roster))
		return;
	VECTOR_EACH (struct process, process, &roster->processes) {
		for (size_t i = 0; i < process->threads.count && idle < last; i++) {
			struct thread *thread = process->threads.items[i];
			struct thread_status status;

			if (thread_is_watched(thread) && !thread->busy && idle++ >= *turn &&
			    !thread_may_have_run(thread, false))
				thread->busy =
					task_acct_read_task(&thread->sheet.task, &status, NULL) && status.state == 'R';
		}
	}
	*turn = idle < last ? 0 : last;
}

static bool resolve(struct thread *thread)
{
	struct thread_status status;
	struct task_acct usage = { 0 };

	if (!task_acct_read_thread(&thread->sheet.task, &thread->files, &status, &usage))
		return true;
	task_acct_read_more(thread->sheet.task.pid, thread->sheet.task.tid, SCHEDSTAT_FIGURES, &usage);
	return thread_figures_resolve_wait(thread, &usage, status.state);
}

void run_queue_resolve(struct process_table *roster)
{
	uint64_t deadline_ns = clock_now() + min_u64(longest_patience_ns, roster->watch.interval_ns / 20);
	struct vector queued = { 0 };

	VECTOR_EACH (struct process, process, &roster->processes) {
		for (size_t i = 0; process->has_wait_in_doubt && i < process->threads.count; i++) {
			struct thread *thread = process->threads.items[i];

			if (thread->busy && thread_is_watched(thread) && thread->sheet.wait_doubt.interval_ns > 0)
				vector_push(&queued, thread);
		}
	}
	/* Sleeping also frees the CPU that they may be waiting for. */
	for (uint64_t pause_ns = retry_ns; queued.count > 0 && clock_now() < deadline_ns; pause_ns *= 2) {
		size_t kept = 0;

		pause_for(min_u64(pause_ns, delta_u64(clock_now(), deadline_ns)));
		VECTOR_EACH (struct thread, thread, &queued)
			if (!resolve(thread))
				queued.items[kept++] = thread;
		queued.count = kept;
	}
	vector_free(&queued);
}
