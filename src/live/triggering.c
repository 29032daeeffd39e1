#include "src/live/triggering.h"

#include "src/live/startup.h"

/* A command that is started for its calls is measured in full. A key that is pressed on a running one is not that. */
static double allowance_of(const struct watch *watch, const struct trigger *trigger)
{
	return budget_allowance(&watch->budget, COST_PROBES,
	                        watch->target->kind == TARGET_COMMAND && !trigger->is_from_key);
}

bool triggering_begin(struct roster *roster, const struct trigger *trigger, struct prober_setup setup,
                      struct error *err)
{
	struct watch *watch = &roster->watch;
	bool has_focus = false;

	triggering_end(watch);
	setup.lockable = &watch->lockable;
	setup.epoll_fd = watch->epoll_fd;
	setup.is_traced = watch->target->follow_exact;
	setup.awaits_programs = watch->target->kind == TARGET_COMMAND && !trigger->focus.serial && !trigger->period;
	setup.is_of_command = watch->target->kind == TARGET_COMMAND;
	setup.is_partial =
		watch->target->kind == TARGET_THREADS || (trigger->focus.serial && trigger->focus.kind == ROW_THREAD);
	setup.allowance = allowance_of(watch, trigger);
	if (trigger->holds_start && watch->awaiting_exec && roster->processes.count)
		watch->startup = startup_begin(((const struct process *)roster->processes.items[0])->sheet.task.pid);
	setup.is_held_at_start = watch->startup != NULL;
	watch->prober = prober_open(trigger, &setup, err);
	if (!watch->prober) {
		triggering_end(watch);
		return error_prefix(err, "cannot measure %s", trigger_noun(trigger));
	}
	VECTOR_EACH (const struct process, process, &roster->processes) {
		VECTOR_EACH (const struct thread, thread, &process->threads) {
			if (!thread_is_watched(thread) || thread->counted_to_exit)
				continue;
			thread_join_prober(thread, watch);
			has_focus |= thread_is_in_focus(thread, watch, &trigger->focus);
		}
	}
	prober_begin(watch->prober);
	if (trigger->focus.serial && !has_focus)
		error_set(err, "%s has exited; select a task that lives", trigger->focus.name);
	else if (prober_failure(watch->prober))
		*err = *prober_failure(watch->prober);
	else
		return true;
	triggering_end(watch);
	return false;
}

void triggering_end(struct watch *watch)
{
	startup_end(watch->startup, watch->prober);
	watch->startup = NULL;
	prober_close(watch->prober);
	watch->prober = NULL;
}

void triggering_end_interval(struct roster *roster)
{
	struct watch *watch = &roster->watch;

	if (!watch->prober)
		return;
	struct probe_cost cost = prober_end_interval(watch->prober, allowance_of(watch, prober_trigger(watch->prober)));

	budget_add_cost(&watch->budget, COST_PROBES, cost.cpu_ns, cost.worst_share);
}

void triggering_suspend(struct watch *watch)
{
	startup_end(watch->startup, watch->prober);
	watch->startup = NULL;
	if (watch->prober)
		prober_suspend(watch->prober);
}

void triggering_resume(struct watch *watch)
{
	if (watch->prober)
		prober_resume(watch->prober);
}

bool triggering_follow(struct watch *watch, struct analyser *analyser, struct error *err)
{
	for (struct job *job; (job = mailbox_take(analyser_answers(analyser))); job->discard(job))
		if (watch->prober)
			prober_take_answer(watch->prober, job);
	if (!watch->prober || !prober_failure(watch->prober))
		return true;
	*err = *prober_failure(watch->prober);
	triggering_end(watch);
	return false;
}
