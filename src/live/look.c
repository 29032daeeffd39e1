#include "src/live/look.h"

#include <string.h>

unsigned look_wanted_usage(const struct event_list *events, const struct session_reading *held)
{
	unsigned wanted = USAGE_SCHEDULER_BITS;

	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].usage != USAGE_NONE && (!held || held->counts[i].state == VALUE_NONE))
			wanted |= USAGE_BIT(events->events[i].usage);
	return wanted;
}

static void read_runnable(const struct task *task, struct look *look)
{
	uint64_t switches = 0;

	usage_read_more(task->pid, task->tid, USAGE_SCHEDULER_BITS, &look->usage);
	if (!usage_has(&look->usage, USAGE_TIMESLICES) ||
	    !usage_read_switches(task->pid, task->tid, &switches, &look->runnable.sleeps))
		return;
	usage_set(&look->usage, USAGE_SWITCHES, switches);
	look->runnable.is_known = true;
	/* It has got a CPU once more than it has left one. */
	look->runnable.is_on_cpu = look->usage.amounts[USAGE_TIMESLICES] > switches;
}

/*
 * A sleeping thread has left a CPU as often as it has got one, which saves reading its status file. That is checked now
 * and then, since some kernels miss timeslices.
 */
static void read_usage(struct thread *thread, unsigned wanted, struct look *look)
{
	const unsigned char readings_between_checks = 15;
	const struct task *task = &thread->sheet.task;
	uint64_t *amounts = look->usage.amounts;

	usage_read_more(task->pid, task->tid, USAGE_SCHEDULER_BITS, &look->usage);
	bool may_infer = (wanted & USAGE_BIT(USAGE_SWITCHES)) && look->status.state == 'S' &&
	                 usage_has(&look->usage, USAGE_TIMESLICES);
	bool infers = may_infer && thread->inferences_left > 0;

	if (infers) {
		thread->inferences_left--;
		usage_set(&look->usage, USAGE_SWITCHES, amounts[USAGE_TIMESLICES]);
	}
	usage_read_more(task->pid, task->tid, wanted, &look->usage);
	if (may_infer && !infers && amounts[USAGE_SWITCHES] == amounts[USAGE_TIMESLICES])
		thread->inferences_left = readings_between_checks;
	/* One that woke between two files was ahead by that timeslice. */
	if (amounts[USAGE_SWITCHES] + 1 == thread->usage.amounts[USAGE_SWITCHES] &&
	    usage_has(&look->usage, USAGE_SWITCHES))
		amounts[USAGE_SWITCHES]++;
}

void look_take(struct thread *thread, const struct watch *watch, bool all_usage, struct look *look)
{
	struct task *task = &thread->sheet.task;
	uint64_t now_ns = clock_now();

	*look = (struct look){ .wall_ns = clock_span(clock_max(thread->read_ns, watch->interval_begin_ns), now_ns) };
	thread->read_ns = now_ns;
	if (thread->session) {
		look->timeslices = session_unread_timeslices(thread->session);
		session_read(thread->session, watch->events, &look->session);
	}
	look->present = usage_read_thread(task, &thread->files, &look->status, &look->usage);
	if (look->present && look->status.state == 'R')
		read_runnable(task, look);
	if (look->present)
		read_usage(thread, look_wanted_usage(watch->events, all_usage ? NULL : &look->session), look);
	else
		look->usage = (struct usage){ 0 };
	/* Between two files, another thread's exec can have taken over the id of a main thread that is exiting. */
	if (look->present && look->status.exiting && task->tid == task->pid)
		usage_read_status(task->pid, task->tid, &look->status, &look->usage);
}

void look_remember(struct thread *thread, const struct look *look)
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

void look_start_from(struct thread *thread, const struct look *look)
{
	look_remember(thread, look);
	thread->cpu_ns = look->usage.amounts[USAGE_CPU_NS];
	thread->wait_advance_ns = 0;
	thread->sheet.wait_doubt = (struct wait_doubt){ 0 };
	thread->busy = look->status.state == 'R' || !look->present || look->status.exiting;
}
