#include "src/collect/waiting.h"

#include <stdlib.h>

#include "src/base/alloc.h"

#ifdef HAVE_BPF
#include "src/collect/bpf/wait_hooks.h"

static const struct sched_source_ops *const sched_events = &wait_hooks;
#else
static const struct sched_source_ops *const sched_events = NULL;
#endif

/* Keeps the ids of the profiles' requests apart from those of the front end's. */
static const unsigned first_profile_id = 1U << 30;

static bool is_asked_for(const struct waiting *waiting, const struct wait_request *request, const struct thread *thread)
{
	return request->id && process_table_is_in_focus(waiting->table, thread, &request->focus);
}

static void add_if_in_focus(struct waiting *waiting, const struct thread *thread, uint64_t process)
{
	if (is_asked_for(waiting, &waiting->request, thread) || is_asked_for(waiting, &waiting->for_profile, thread))
		wait_poller_add_close(waiting->poller, &thread->row.task, process);
}

static void on_start(struct thread_observer *observer, const struct thread *thread, bool is_newborn)
{
	add_if_in_focus((struct waiting *)observer, thread, 0);
}

/* The poller learns of a thread's end from the snapshot, which still gets the thread's last waits. */
static void on_end(struct thread_observer *observer, const struct thread *thread, bool exited)
{
}

static bool has_thread_events(const struct thread_observer *observer)
{
	return false;
}

void waiting_init(struct waiting *waiting, struct process_table *table)
{
	*waiting = (struct waiting){ { on_start, on_end, NULL, has_thread_events }, .table = table };
	vector_push(&table->observers, &waiting->observer);
}

static void add_focus(struct waiting *waiting)
{
	VECTOR_EACH (const struct process, process, &waiting->table->processes)
		VECTOR_EACH (const struct thread, thread, &process->threads)
			if (row_builder_is_live(&thread->row) && !thread->is_exiting)
				add_if_in_focus(waiting, thread, process->row.task.serial);
}

/* Newborn threads that turn out to be in neither focus are let go again. */
static void set_policy(struct waiting *waiting)
{
	const struct context *context = waiting->table->context;
	const struct wait_request *requests[] = { &waiting->request, &waiting->for_profile };
	struct sched_policy policy = { .budget = overhead_budget_allowance(&context->budget, COST_WAITS, false) };

	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		const struct task *focus = &requests[i]->focus;

		if (!requests[i]->id)
			continue;
		policy.follows_threads |=
			focus->serial ? focus->kind != ROW_THREAD : target_has_whole_processes(context->target);
		policy.follows_processes |=
			focus->serial ? focus->kind == ROW_GROUP : target_has_whole_processes(context->target);
	}
	wait_poller_set_policy(waiting->poller, &policy);
}

static bool open_poller(struct waiting *waiting, struct error *err)
{
	if (!waiting->table->engine)
		return error_usage(err, "waits belong to threads and not to CPUs; leave out -C");
	return waiting->poller || (waiting->poller = wait_poller_open(sched_events, waiting->table->context->may_fetch,
	                                                              waiting->watches_stalls, err));
}

/* The snapshots name the front end's request if there is one, but the threads of both requests are read. */
static void apply_requests(struct waiting *waiting)
{
	const struct wait_request *request = waiting->request.id ? &waiting->request : &waiting->for_profile;

	set_policy(waiting);
	wait_poller_await_exec(waiting->poller, waiting->table->context->awaiting_exec);
	wait_poller_set_request(waiting->poller, request);
	if (request->id)
		add_focus(waiting);
}

bool waiting_begin(struct waiting *waiting, const struct wait_request *request, struct error *err)
{
	if (!open_poller(waiting, err))
		return false;
	waiting->request = *request;
	apply_requests(waiting);
	return true;
}

static bool covers(const struct wait_request *request, const struct wait_request *other)
{
	const struct task *focus = &request->focus;

	return !other->id ||
	       (request->id &&
	        (!focus->serial || focus->serial == other->focus.serial ||
	         (focus->kind == ROW_PROCESS && other->focus.kind == ROW_THREAD && focus->pid == other->focus.pid)));
}

bool waiting_serve_profile(struct waiting *waiting, const struct sampling *sampling, struct error *err)
{
	struct wait_request before = waiting->for_profile;

	if (sampling && !open_poller(waiting, err))
		return false;
	waiting->for_profile = sampling ? (struct wait_request){ first_profile_id + sampling->id, sampling->focus }
	                                : (struct wait_request){ 0 };
	/* Applying a request begins the readings anew, which the front end's request is spared if it has them all. */
	if (!covers(&waiting->request, &before) || !covers(&waiting->request, &waiting->for_profile))
		apply_requests(waiting);
	return true;
}

void waiting_note_exec(struct waiting *waiting)
{
	if (waiting->poller)
		wait_poller_await_exec(waiting->poller, false);
}

void waiting_end(struct waiting *waiting)
{
	wait_poller_close(waiting->poller);
	waiting->poller = NULL;
	waiting->request.id = waiting->for_profile.id = 0;
}

bool waiting_await_timing(struct waiting *waiting)
{
	return waiting->request.id && wait_poller_await_timing(waiting->poller);
}

void waiting_suspend(struct waiting *waiting, bool is_suspended)
{
	if (waiting->poller)
		wait_poller_suspend(waiting->poller, is_suspended);
}

bool waiting_try_timing(struct error *err)
{
	const uint8_t extras[SCHED_CALL_LIMIT] = { 0 };
	struct sched_source *source = NULL;

	if (!sched_events)
		return error_set(err,
		                 "this pfmtop was built without BPF; install clang and libbpf-dev 1.0 or later, "
		                 "and configure and build it again, or copy a portable pfmtop that was made with them");
	if ((source = sched_events->open(extras, err)))
		sched_events->close(source);
	return source;
}

static int by_process(const void *first, const void *second)
{
	return ORDER(((const struct thread_cost *)first)->process, ((const struct thread_cost *)second)->process);
}

static void add_costs_to_budget(struct overhead_budget *budget, const struct snapshot *snapshot,
                                struct timing_costs *costs)
{
	double cost_ns = 0;

	ARRAY_SORT(&costs->threads, by_process);
	for (size_t i = 0; i < costs->threads.count; i++) {
		const struct thread_cost *thread = &costs->threads.items[i];

		cost_ns += thread->ns;
		if (i + 1 < costs->threads.count && thread[1].process == thread->process)
			continue;
		const struct row *process = row_find(&snapshot->processes, thread->process);

		overhead_budget_add_cost(
			budget, COST_WAITS, cost_ns,
			overhead_budget_slowdown(cost_ns, process ? process->figures[SLOT_CPU].interval.number : 0,
		                                 snapshot->end_ns - snapshot->begin_ns));
		cost_ns = 0;
	}
}

void waiting_end_interval(struct waiting *waiting, struct snapshot *snapshot, const struct interval_totals *totals)
{
	struct timing_costs costs = { 0 };

	if (!waiting->poller)
		return;
	set_policy(waiting);
	wait_poller_end_interval(waiting->poller, snapshot, totals->cpu_ns, &costs);
	add_costs_to_budget(&waiting->table->context->budget, snapshot, &costs);
	free(costs.threads.items);
	/* A process joins a group when it changes its name, its user, its cgroup or its parent. */
	if ((waiting->request.id && waiting->request.focus.kind == ROW_GROUP) ||
	    (waiting->for_profile.id && waiting->for_profile.focus.kind == ROW_GROUP))
		add_focus(waiting);
}
