#include "src/calls/prober.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/calls/probe_placement.h"
#include "src/calls/probe_rounds.h"

/* After this long, the user is told of a function that has not been found yet. */
static const uint64_t still_looking_ns = NS_PER_SECOND;

static void free_prober(struct prober *prober)
{
	uprobe_detach_closer(&prober->context.closer);
	worker_close_pool(&prober->context.workers);
	probe_overhead_free(&prober->overhead);
	call_stats_free(&prober->stats);
	vector_free(&prober->trees);
	event_list_release(prober->request.events);
	free(prober);
}

struct prober *prober_open(const struct call_request *request, const struct prober_setup *setup, struct error *err)
{
	struct prober *prober = alloc_zeroed(1, sizeof *prober);

	event_list_retain(request->events);
	prober->request = *request;
	prober->setup = *setup;
	prober->begin_ns = clock_now();
	prober->next_poll_ns =
		request->wants_only_totals && !slowed_code_needs_samples(request, request->method) ? NEVER : 0;
	prober->overhead = (struct probe_overhead){ &prober->context, .request = &prober->request };
	prober->opener = (struct probe_opener){ &prober->request,     &prober->context, &prober->overhead,
		                                setup->locked_memory, setup->epoll_fd,  .epoll_tag = setup->epoll_tag };
	prober->stats = (struct call_stats_builder){ &prober->request, setup->poster,
		                                     clock_unix_seconds() - (double)clock_now() / NS_PER_SECOND,
		                                     .coverage = 1, .copies = stack_copy_open_account() };
	prober->notices.updates = setup->updates;
	prober->functions = (struct function_status){ &prober->stats, .notices = &prober->notices };
	prober->windows = (struct probe_windows){ &prober->opener,  &prober->stats,
		                                  &prober->notices, setup->measures_some_threads,
		                                  setup->budget,    .pool_ns = PROBE_BUDGET_LIMIT_NS };
	if (!probe_opener_try(&prober->opener, err)) {
		free_prober(prober);
		return NULL;
	}
	uprobe_start_closing(&prober->context.closer);
	return prober;
}

const struct call_request *prober_request(const struct prober *prober)
{
	return &prober->request;
}

const struct error *prober_failure(const struct prober *prober)
{
	return *prober->failure.message ? &prober->failure : NULL;
}

bool prober_may_refuse_command(const struct prober *prober)
{
	return prober->unjudged_command;
}

pid_t prober_refused_command(const struct prober *prober)
{
	return prober->refused_command;
}

static void start_slices(struct prober *prober, struct probed_process *process)
{
	struct function_calls *summary = &prober->stats.functions[0].summary;
	struct error why;

	if (probe_placement_open_window(prober, process, process->placement.phase == PLACEMENT_LOADING, &why))
		summary->pid = process->pid;
	else if (summary->pid)
		call_notices_unprobed_threads(&prober->notices, &why);
	else
		summary->refusal = why;
	process->placement.phase = PLACEMENT_CURRENT;
	probe_placement_finish_initial(prober, process);
}

static void start_process(struct prober *prober, struct probed_process *process)
{
	if (prober->request.slice_period)
		start_slices(prober, process);
	else if (process->placement.phase != PLACEMENT_LOADING)
		probe_placement_check(prober, process);
	else if (!prober->setup.follows_exactly && !prober->setup.holds_command)
		probe_placement_invalidate(prober, process);
}

void prober_begin(struct prober *prober)
{
	prober->has_begun = true;
	ID_MAP_EACH (struct probed_process, process, &prober->processes)
		start_process(prober, process);
	if (prober->request.slice_period && !prober_failure(prober))
		probe_rounds_post_stats(prober, true);
}

static struct probed_process *add_process(struct prober *prober, pid_t pid, bool at_exec)
{
	struct probed_process *process = alloc_zeroed(1, sizeof *process);

	process->pid = pid;
	process->stats = &prober->stats;
	process->placement = (struct placement_state){ .phase = at_exec ? PLACEMENT_LOADING : PLACEMENT_STALE,
		                                       .next_check_ns = NEVER,
		                                       .is_initial = !prober->has_begun,
		                                       .is_late = prober->has_begun && !prober->setup.follows_exactly };
	bool is_held_command = at_exec && (prober->setup.holds_command || prober->setup.follows_exactly);

	prober->unjudged_command = is_held_command && !prober->request.slice_period ? pid : 0;
	prober->initial_left += process->placement.is_initial;
	id_map_put(&prober->processes, pid, process);
	return process;
}

static bool has_inherited_probes(const struct prober *prober, pid_t tid)
{
	VECTOR_EACH (const struct probed_tree, tree, &prober->trees)
		if (probed_tree_has_thread(tree, tid))
			return true;
	return false;
}

void prober_add_thread(struct prober *prober, const struct task *task, bool is_busy, bool at_exec)
{
	probe_placement_drain_trees(prober, 0);
	struct probed_process *known = id_map_find(&prober->processes, task->pid);
	struct probed_process *process = known ? known : add_process(prober, task->pid, at_exec);
	struct probed_thread *thread = alloc_zeroed(1, sizeof *thread);

	*thread = (struct probed_thread){ task, process, .trail.account = prober->stats.copies,
		                          .is_busy = is_busy && !prober->has_begun,
		                          .was_probed = has_inherited_probes(prober, task->tid) };
	vector_push(&process->threads, thread);
	id_map_put(&prober->threads, task->tid, thread);
	prober->windows.thread_count++;
	prober->windows.busy_count += thread->is_busy;
	prober->stats.threads += !thread->was_probed;
	if (!prober->has_begun || process->tree)
		return;
	if (!known) {
		process->placement.began_unprobed =
			process->placement.is_late && !thread->was_probed && !prober->request.slice_period;
		start_process(prober, process);
		return;
	}
	if (!prober->setup.follows_exactly && process->sites.count)
		probe_placement_warn_late(prober, false);
	if (process->placement.phase == PLACEMENT_CURRENT && (process->sites.count || prober->request.slice_period))
		probe_windows_add_thread(&prober->windows, thread);
}

/* A process is removed with its last thread. */
static void remove_thread(struct prober *prober, struct probed_thread *thread, bool has_exited)
{
	struct probed_process *process = thread->process;

	/* A thread's last slice is not abandoned, only unfinished. */
	probe_windows_close_thread(&prober->windows, thread, has_exited && !prober->request.slice_period);
	probe_windows_end_thread(&prober->windows, thread);
	id_map_remove(&prober->threads, thread->task->tid, thread);
	probed_process_remove_thread(thread);
	prober->windows.thread_count--;
	if (process->threads.count)
		return;
	prober->unjudged_command = 0;
	probe_placement_finish_initial(prober, process);
	if (process->placement.began_unprobed) /* It may have ended before its last program could be searched. */
		probe_placement_warn_late(prober, false);
	probe_windows_end_process(&prober->windows, process);
	id_map_remove(&prober->processes, process->pid, process);
	probed_process_free(process);
	free(process);
}

void prober_remove_thread(struct prober *prober, const struct task *task, bool has_exited)
{
	struct probed_thread *thread = id_map_find(&prober->threads, task->tid);

	probe_placement_drain_trees(prober, 0);
	if (thread && thread->task == task)
		remove_thread(prober, thread, has_exited);
}

void prober_on_missed_task(struct prober *prober, bool is_process)
{
	/* Inherited probes have measured the task, and have reported any exec of it. */
	if (!prober->trees.count && !prober->setup.follows_exactly && !prober->request.slice_period)
		probe_placement_warn_late(prober, is_process);
}

void prober_on_launcher_stop(struct prober *prober, pid_t pid, bool enters_exec)
{
	struct probed_process *process = id_map_find(&prober->processes, pid);

	if (!process)
		return;
	process->placement.began_unprobed = false;
	process->placement.is_traced = true;
	process->placement.is_in_exec = enters_exec;
}

void prober_on_fork(struct prober *prober)
{
	prober->unjudged_command = 0;
}

void prober_on_exec(struct prober *prober, pid_t pid)
{
	struct probed_process *process = id_map_find(&prober->processes, pid);

	probe_placement_drain_trees(prober, pid);
	if (!process)
		return;
	probe_placement_clear(prober, process);
	process->placement.phase = PLACEMENT_LOADING;
	process->placement.is_late = process->placement.is_all_in_executable = false;
	process->placement.search_id = 0;
	process->placement.next_check_ns = NEVER;
}

void prober_on_libraries_loaded(struct prober *prober, pid_t pid, bool is_launcher)
{
	struct probed_process *process = id_map_find(&prober->processes, pid);

	if (!process)
		return;
	process->placement.phase = PLACEMENT_STALE;
	process->placement.is_held = true;
	process->placement.is_launcher = is_launcher;
	probe_placement_check(prober, process);
}

void prober_on_detach(struct prober *prober, pid_t pid, bool is_early)
{
	struct probed_process *process = id_map_find(&prober->processes, pid);

	prober->unjudged_command = 0;
	if (process)
		process->placement.is_traced = process->placement.is_in_exec = false;
	if (is_early)
		probe_placement_warn_late(prober, true);
	if (is_early && process)
		probe_placement_invalidate(prober, process);
}

bool prober_has_found_all_in(const struct prober *prober, pid_t pid)
{
	const struct probed_process *process = id_map_find(&prober->processes, pid);

	return process && process->placement.is_all_in_executable;
}

bool prober_is_loading(const struct prober *prober, pid_t pid)
{
	const struct probed_process *process = id_map_find(&prober->processes, pid);

	return process && process->placement.phase == PLACEMENT_LOADING;
}

bool prober_is_searching(const struct prober *prober, pid_t pid)
{
	const struct probed_process *process = id_map_find(&prober->processes, pid);

	return process && process->placement.search_id && process->placement.phase == PLACEMENT_STALE;
}

void prober_take_search_result(struct prober *prober, struct analyser_job *job)
{
	if (probe_placement_take_result(prober, (struct site_search *)job))
		probe_rounds_post_stats(prober, true);
}

void prober_serve_profile(struct prober *prober, const struct sampling *sampling)
{
	prober->stats.profiled_function = 0;
	prober->stats.spans.ended.count = 0;
	/* The calls that are in the rings now ended before the profile began. */
	probe_rounds_run(prober);
	for (size_t i = 0; sampling && i < prober->request.function_count; i++)
		if (strcmp(prober->request.functions[i], sampling->during) == 0)
			prober->stats.profiled_function = 1U << i;
	prober->stats.profiled_slower_than_ns = sampling ? sampling->slower_than_ns : 0;
}

void prober_flush_profile(struct prober *prober)
{
	if (prober->stats.profiled_function)
		probe_rounds_run(prober);
}

struct probe_cost prober_end_interval(struct prober *prober, uint64_t end_ns, double budget)
{
	prober->stats.interval_end_ns = end_ns;
	struct probe_cost cost = probe_rounds_update_stats(prober);

	prober->windows.budget = budget;
	for (size_t i = 0; clock_now() > prober->begin_ns + still_looking_ns && i < prober->request.function_count;
	     i++) {
		const struct error *refusal = function_status_refusal(&prober->functions, i);

		if (refusal)
			call_notices_post_once(&prober->notices, CALL_NOTICE_STILL_LOOKING + i,
			                       "still looking for %s in what starts or is loaded: %s",
			                       prober->request.functions[i], refusal->message);
	}
	probe_rounds_post_stats(prober, true);
	prober->stats.interval_end_ns = 0;
	return cost;
}

void prober_suspend(struct prober *prober)
{
	prober->windows.is_suspended = true;
	/*
	 * A thread's CPU time in a gap cannot show that it made no call: that time is first read after the probes have
	 * been closed, and last read before they are opened again.
	 */
	prober->windows.has_had_gaps |= prober->stats.threads_probed > 0;
	while (prober->trees.count)
		probe_placement_end_tree(prober, prober->trees.items[0]);
	ID_MAP_EACH (struct probed_process, process, &prober->processes) {
		probe_rounds_review(prober, process);
		if (process->window.last_review_ns && (process->sites.count || prober->request.slice_period))
			probe_windows_begin_gap(&prober->windows, process);
	}
	uprobe_finish_closing(&prober->context.closer);
}

void prober_resume(struct prober *prober)
{
	prober->windows.is_suspended = false;
	ID_MAP_EACH (struct probed_process, process, &prober->processes)
		process->window.earliest_opening_ns = process->window.uprobes_linger = 0;
	probe_rounds_run(prober);
}

/* Gives the reason for functions that the end of the run has kept from being found in this process. */
static void explain_unsearched(struct prober *prober, const struct probed_process *process)
{
	struct error why;

	if (process->placement.search_id)
		error_set(&why, "the run ended while its symbols were being read; measure for longer");
	else if (worker_is_blocked_on(&prober->context.workers, process->pid))
		error_set(&why, "process %d kept its memory map locked; check the file systems that it has mapped",
		          process->pid);
	else
		return;
	function_status_refuse(&prober->functions, &why, false);
}

void prober_close(struct prober *prober)
{
	if (!prober)
		return;
	prober->windows.is_suspended = true; /* So that no window opens any more. */
	probe_rounds_update_stats(prober);
	VECTOR_EACH (struct probed_tree, tree, &prober->trees)
		probed_tree_close(tree, false);
	ID_MAP_EACH (struct probed_process, process, &prober->processes) {
		explain_unsearched(prober, process);
		for (size_t i = process->threads.count; i-- > 0;)
			remove_thread(prober, process->threads.items[i], false);
	}
	probe_windows_sum_up(&prober->windows, &(struct vector){ 0 });
	probe_rounds_post_stats(prober, false);
	free_prober(prober);
}
