#include "src/live/triggering.h"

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
	watch->prober = prober_open(trigger, &setup, err);
	if (!watch->prober)
		return error_prefix(err, "cannot measure %s", trigger_noun(trigger));
	VECTOR_EACH (const struct process, process, &roster->processes) {
		VECTOR_EACH (const struct thread, thread, &process->threads) {
			if (!thread_is_watched(thread) || thread->counted_to_exit)
				continue;
			thread_join_prober(thread, watch);
			has_focus |= thread_role_in(thread, watch, &trigger->focus) == THREAD_SAMPLED;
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
	prober_close(watch->prober);
	watch->prober = NULL;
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
