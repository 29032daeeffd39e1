#include "src/collect/probing.h"

#include "src/collect/exec_stepper.h"

/* A command that is started for its calls is measured in full. A key that is pressed on a running one is not that. */
static double allowance_of(const struct context *watch, const struct call_request *request)
{
	return budget_allowance(&watch->budget, COST_PROBES,
	                        watch->target->kind == TARGET_COMMAND && !request->is_interactive);
}

bool probing_begin(struct process_table *roster, const struct call_request *request, struct prober_setup setup,
                   struct error *err)
{
	struct context *watch = &roster->watch;
	bool has_focus = false;

	probing_end(watch);
	setup.locked_memory = &watch->lockable;
	setup.epoll_fd = watch->epoll_fd;
	setup.follows_exactly = watch->target->follow_exact;
	setup.awaits_programs =
		watch->target->kind == TARGET_COMMAND && !request->focus.serial && !request->slice_period;
	setup.is_command = watch->target->kind == TARGET_COMMAND;
	setup.measures_some_threads =
		watch->target->kind == TARGET_THREADS || (request->focus.serial && request->focus.kind == ROW_THREAD);
	setup.budget = allowance_of(watch, request);
	if (request->holds_command && watch->awaiting_exec && roster->processes.count)
		watch->startup =
			exec_stepper_begin(((const struct process *)roster->processes.items[0])->sheet.task.pid);
	setup.holds_command = watch->startup != NULL;
	watch->prober = prober_open(request, &setup, err);
	if (!watch->prober) {
		probing_end(watch);
		return error_prefix(err, "cannot measure %s", call_request_noun(request));
	}
	VECTOR_EACH (const struct process, process, &roster->processes) {
		VECTOR_EACH (const struct thread, thread, &process->threads) {
			if (!thread_is_watched(thread) || thread->counted_to_exit)
				continue;
			thread_join_prober(thread, watch);
			has_focus |= thread_is_in_focus(thread, watch, &request->focus);
		}
	}
	prober_begin(watch->prober);
	if (request->focus.serial && !has_focus)
		error_set(err, "%s has exited; select a task that lives", request->focus.name);
	else if (prober_failure(watch->prober))
		*err = *prober_failure(watch->prober);
	else
		return true;
	probing_end(watch);
	return false;
}

void probing_end(struct context *watch)
{
	exec_stepper_end(watch->startup, watch->prober);
	watch->startup = NULL;
	prober_close(watch->prober);
	watch->prober = NULL;
}

void probing_end_interval(struct process_table *roster)
{
	struct context *watch = &roster->watch;

	if (!watch->prober)
		return;
	struct probe_cost cost = prober_end_interval(watch->prober, allowance_of(watch, prober_request(watch->prober)));

	budget_add_cost(&watch->budget, COST_PROBES, cost.cpu_ns, cost.worst_share);
}

void probing_suspend(struct context *watch)
{
	exec_stepper_end(watch->startup, watch->prober);
	watch->startup = NULL;
	if (watch->prober)
		prober_suspend(watch->prober);
}

void probing_resume(struct context *watch)
{
	if (watch->prober)
		prober_resume(watch->prober);
}

bool probing_follow(struct context *watch, struct analyser *analyser, struct error *err)
{
	for (struct analyser_job *job; (job = mailbox_take(analyser_finished_jobs(analyser))); job->discard(job))
		if (watch->prober)
			prober_take_search_result(watch->prober, job);
	if (!watch->prober || !prober_failure(watch->prober))
		return true;
	*err = *prober_failure(watch->prober);
	probing_end(watch);
	return false;
}
