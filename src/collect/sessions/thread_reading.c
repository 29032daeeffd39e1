#include "src/collect/sessions/thread_reading.h"

#include <string.h>

#include "src/base/u64.h"

unsigned thread_reading_wanted_usage(const struct event_list *events, const struct session_reading *held)
{
	unsigned wanted = SCHEDSTAT_FIGURES;

	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].figure != FIGURE_NONE && (!held || held->counts[i].state == VALUE_NONE))
			wanted |= FIGURE_BIT(events->events[i].figure);
	return wanted;
}

static void read_runnable(const struct task *task, struct thread_reading *look)
{
	uint64_t switches = 0;

	task_acct_read_more(task->pid, task->tid, SCHEDSTAT_FIGURES, &look->usage);
	if (!task_acct_has(&look->usage, FIGURE_TIMESLICES) ||
	    !task_acct_read_switches(task->pid, task->tid, &switches, &look->runnable.sleeps))
		return;
	task_acct_set(&look->usage, FIGURE_SWITCHES, switches);
	look->runnable.is_known = true;
	/* It has got a CPU once more than it has left one. */
	look->runnable.is_on_cpu = look->usage.amounts[FIGURE_TIMESLICES] > switches;
}

/*
 * A sleeping thread has left a CPU as often as it has got one, which saves reading its status file. That is checked now
 * and then, since some kernels miss timeslices.
 */
static void read_usage(struct thread *thread, unsigned wanted, struct thread_reading *look)
{
	const unsigned char readings_between_checks = 15;
	const struct task *task = &thread->sheet.task;
	uint64_t *amounts = look->usage.amounts;

	task_acct_read_more(task->pid, task->tid, SCHEDSTAT_FIGURES, &look->usage);
	bool may_infer = (wanted & FIGURE_BIT(FIGURE_SWITCHES)) && look->status.state == 'S' &&
	                 task_acct_has(&look->usage, FIGURE_TIMESLICES);
	bool infers = may_infer && thread->inferences_left > 0;

	if (infers) {
		thread->inferences_left--;
		task_acct_set(&look->usage, FIGURE_SWITCHES, amounts[FIGURE_TIMESLICES]);
	}
	task_acct_read_more(task->pid, task->tid, wanted, &look->usage);
	if (may_infer && !infers && amounts[FIGURE_SWITCHES] == amounts[FIGURE_TIMESLICES])
		thread->inferences_left = readings_between_checks;
	/* One that woke between two files was ahead by that timeslice. */
	if (amounts[FIGURE_SWITCHES] + 1 == thread->usage.amounts[FIGURE_SWITCHES] &&
	    task_acct_has(&look->usage, FIGURE_SWITCHES))
		amounts[FIGURE_SWITCHES]++;
}

void thread_reading_take(struct thread *thread, const struct context *watch, bool all_usage,
                         struct thread_reading *look)
{
	struct task *task = &thread->sheet.task;
	uint64_t now_ns = clock_now();

	*look = (struct thread_reading){ .wall_ns = delta_u64(max_u64(thread->read_ns, watch->interval_begin_ns),
		                                              now_ns) };
	thread->read_ns = now_ns;
	if (thread->session) {
		look->timeslices = session_unread_timeslices(thread->session);
		session_read(thread->session, watch->events, &look->session);
	}
	look->present = task_acct_read_thread(task, &thread->files, &look->status, &look->usage);
	if (look->present && look->status.state == 'R')
		read_runnable(task, look);
	if (look->present)
		read_usage(thread, thread_reading_wanted_usage(watch->events, all_usage ? NULL : &look->session), look);
	else
		look->usage = (struct task_acct){ 0 };
	/* Between two files, another thread's exec can have taken over the id of a main thread that is exiting. */
	if (look->present && look->status.exiting && task->tid == task->pid)
		task_acct_read_status(task->pid, task->tid, &look->status, &look->usage);
}

void thread_reading_remember(struct thread *thread, const struct thread_reading *look)
{
	struct task *task = &thread->sheet.task;

	thread->usage = look->usage;
	thread->runnable = look->runnable;
	if (look->present) {
		memcpy(task->name, look->status.name, sizeof task->name);
		task->state = look->status.state;
		task->processor = look->status.processor;
	}
}

void thread_reading_start_from(struct thread *thread, const struct thread_reading *look)
{
	thread_reading_remember(thread, look);
	thread->cpu_ns = look->usage.amounts[FIGURE_CPU_NS];
	thread->wait_advance_ns = 0;
	thread->sheet.wait_doubt = (struct wait_doubt){ 0 };
	thread->busy = look->status.state == 'R' || !look->present || look->status.exiting;
}
