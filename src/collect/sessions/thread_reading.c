#include "src/collect/sessions/thread_reading.h"

unsigned thread_reading_wanted_figures(const struct event_list *events, const struct session_reading *counted)
{
	unsigned wanted = SCHEDSTAT_FIGURES;

	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].figure != FIGURE_NONE && (!counted || counted->counts[i].state == VALUE_NONE))
			wanted |= FIGURE_BIT(events->events[i].figure);
	return wanted;
}

static void read_runnable_state(struct thread_reading *reading, const struct task *task)
{
	uint64_t switches = 0;

	if (!task_acct_has(&reading->acct, FIGURE_TIMESLICES) ||
	    !task_acct_read_switches(task->pid, task->tid, &switches, &reading->runnable.sleeps))
		return;
	task_acct_set(&reading->acct, FIGURE_SWITCHES, switches);
	reading->runnable.is_known = true;
	/* A thread on a CPU has got one once more than it has left one. */
	reading->runnable.is_on_cpu = reading->acct.amounts[FIGURE_TIMESLICES] > switches;
}

/*
 * A sleeping thread has left a CPU as often as it has got one, which saves reading its status file for the context
 * switches. The two numbers are compared now and then, since some kernels miss timeslices.
 */
static void read_other_figures(struct thread_reading *reading, struct thread_reader *reader, const struct task *task,
                               unsigned wanted)
{
	const unsigned char readings_between_checks = 15;
	const uint64_t *amounts = reading->acct.amounts;
	bool may_infer = (wanted & FIGURE_BIT(FIGURE_SWITCHES)) && reading->status.state == 'S' &&
	                 task_acct_has(&reading->acct, FIGURE_TIMESLICES);
	bool infers = may_infer && reader->inferences_left > 0;

	if (infers) {
		reader->inferences_left--;
		task_acct_set(&reading->acct, FIGURE_SWITCHES, amounts[FIGURE_TIMESLICES]);
	}
	task_acct_read_more(task->pid, task->tid, wanted, &reading->acct);
	if (may_infer && !infers && amounts[FIGURE_SWITCHES] == amounts[FIGURE_TIMESLICES])
		reader->inferences_left = readings_between_checks;
}

void thread_reading_read_proc(struct thread_reading *reading, struct thread_reader *reader, const struct task *task,
                              unsigned wanted_figures, const struct task_acct *previous)
{
	struct task_acct *acct = &reading->acct;

	reading->tick_ns = task_acct_lag_ns();
	reading->is_present = task_acct_read_thread(task, &reader->files, &reading->status, acct);
	if (!reading->is_present) {
		*acct = (struct task_acct){ 0 };
		return;
	}
	task_acct_read_more(task->pid, task->tid, SCHEDSTAT_FIGURES, acct);
	if (reading->status.state == 'R')
		read_runnable_state(reading, task);
	read_other_figures(reading, reader, task, wanted_figures);
	/* If the thread woke between two files last time, the inferred switches were ahead by that timeslice. */
	if (task_acct_has(acct, FIGURE_SWITCHES) &&
	    acct->amounts[FIGURE_SWITCHES] + 1 == previous->amounts[FIGURE_SWITCHES])
		acct->amounts[FIGURE_SWITCHES]++;
	/* Between two files, another thread's exec can have taken over the id of a main thread that is exiting. */
	if (reading->status.exiting && task->tid == task->pid)
		task_acct_read_status(task->pid, task->tid, &reading->status, acct);
}
