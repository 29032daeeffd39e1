#include "src/collect/probing.h"

#include <signal.h>

#include "src/collect/command/exec_stepper.h"

static void on_start(struct thread_observer *observer, const struct thread *thread, bool is_newborn)
{
	const struct probing *probing = (const struct probing *)observer;

	if (probing->prober &&
	    process_table_is_in_focus(probing->table, thread, &prober_request(probing->prober)->focus))
		prober_add_thread(probing->prober, &thread->row.task, thread_has_run_lately(thread),
		                  probing->table->context->awaiting_exec);
}

static void on_end(struct thread_observer *observer, const struct thread *thread, bool exited)
{
	const struct probing *probing = (const struct probing *)observer;

	if (probing->prober)
		prober_remove_thread(probing->prober, &thread->row.task, exited);
}

static void on_missed_task(struct thread_observer *observer, bool is_process)
{
	const struct probing *probing = (const struct probing *)observer;

	if (probing->prober)
		prober_on_missed_task(probing->prober, is_process);
}

static bool has_thread_events(const struct thread_observer *observer)
{
	return ((const struct probing *)observer)->prober != NULL;
}

void probing_init(struct probing *probing, struct process_table *table)
{
	*probing = (struct probing){ { on_start, on_end, on_missed_task, has_thread_events }, .table = table };
	vector_push(&table->observers, &probing->observer);
}

/* A command that is started for its calls is measured in full. One that a key is pressed on later is not. */
static double allowance_for(const struct context *context, const struct call_request *request)
{
	return overhead_budget_allowance(&context->budget, COST_PROBES,
	                                 context->target->kind == TARGET_COMMAND && !request->is_interactive);
}

static bool add_threads(struct probing *probing, const struct task *focus, struct error *err)
{
	struct vector threads = { 0 };

	process_table_list_threads(probing->table, focus, &threads);
	bool has_threads = threads.count > 0;

	VECTOR_EACH (const struct thread, thread, &threads)
		on_start(&probing->observer, thread, false);
	vector_free(&threads);
	prober_begin(probing->prober);
	if (focus->serial && !has_threads)
		return error_set(err, "%s has exited; select a task that lives", focus->name);
	if (prober_failure(probing->prober))
		*err = *prober_failure(probing->prober);
	return !prober_failure(probing->prober);
}

bool probing_begin(struct probing *probing, const struct call_request *request, struct prober_setup setup,
                   struct error *err)
{
	struct context *context = probing->table->context;
	const struct vector *processes = &probing->table->processes;
	const struct task *focus = &request->focus;

	probing_end(probing);
	if (request->holds_command && context->awaiting_exec && processes->count)
		probing->stepper = exec_stepper_begin(((const struct process *)processes->items[0])->row.task.pid);
	probing->poster.updates = setup.updates;
	probing->poster.analyser = setup.analyser;
	setup.poster = &probing->poster;
	setup.locked_memory = &context->locked_memory;
	setup.epoll_fd = context->epoll_fd;
	setup.follows_exactly = context->target->follow_exact;
	setup.is_command = context->target->kind == TARGET_COMMAND;
	setup.awaits_programs = setup.is_command && !focus->serial && !request->slice_period;
	setup.measures_some_threads =
		context->target->kind == TARGET_THREADS || (focus->serial && focus->kind == ROW_THREAD);
	setup.budget = allowance_for(context, request);
	setup.holds_command = probing->stepper != NULL;
	probing->prober = prober_open(request, &setup, err);
	bool works = probing->prober ? add_threads(probing, focus, err)
	                             : error_prefix(err, "cannot measure %s", call_request_noun(request));

	if (!works)
		probing_end(probing);
	return works;
}

static void end_stepper(struct probing *probing)
{
	exec_stepper_end(probing->stepper, probing->prober);
	probing->stepper = NULL;
}

void probing_end(struct probing *probing)
{
	end_stepper(probing);
	prober_close(probing->prober);
	probing->prober = NULL;
}

void probing_serve_profile(struct probing *probing, const struct sampling *sampling)
{
	if (probing->prober)
		prober_serve_profile(probing->prober, sampling);
}

void probing_flush_profile(struct probing *probing)
{
	if (probing->prober)
		prober_flush_profile(probing->prober);
}

void probing_end_interval(struct probing *probing, uint64_t end_ns)
{
	struct context *context = probing->table->context;

	if (!probing->prober)
		return;
	struct probe_cost cost =
		prober_end_interval(probing->prober, end_ns, allowance_for(context, prober_request(probing->prober)));

	overhead_budget_add_cost(&context->budget, COST_PROBES, cost.cpu_ns, cost.worst_share);
}

void probing_suspend(struct probing *probing)
{
	end_stepper(probing);
	if (probing->prober)
		prober_suspend(probing->prober);
}

bool probing_take_search_results(struct probing *probing, struct analyser *analyser, struct error *err)
{
	for (struct analyser_job *job; (job = mailbox_take(analyser_finished_jobs(analyser))); job->discard(job))
		if (!call_poster_take_job(&probing->poster, job) && probing->prober)
			prober_take_search_result(probing->prober, job);
	if (!probing->prober || !prober_failure(probing->prober))
		return true;
	*err = *prober_failure(probing->prober);
	/* ptrace still holds the command, before its first constructor. */
	if (prober_refused_command(probing->prober)) {
		kill(prober_refused_command(probing->prober), SIGKILL);
		probing->command_refusal = *err;
	}
	probing_end(probing);
	return false;
}

void probing_release_command(struct probing *probing)
{
	if (probing->stepper && !exec_stepper_review(probing->stepper, probing->prober))
		end_stepper(probing);
}
