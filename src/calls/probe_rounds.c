#include "src/calls/probe_rounds.h"

#include <sys/epoll.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/calls/probe_placement.h"
#include "src/calls/stack_poll.h"

static const uint64_t round_period_ns = 100 * NS_PER_MS;
static const uint64_t min_review_pause_ns = NS_PER_MS;

void probe_rounds_post_stats(struct prober *prober, bool is_running)
{
	function_status_commit(&prober->functions);
	call_stats_send_calls(&prober->stats);
	struct call_stats *stats = call_stats_build(&prober->stats, is_running);

	for (size_t i = 0; i < PROBE_METHOD_COUNT; i++)
		stats->floors[i] = prober->overhead.methods[i].floor;
	call_notices_check_stats(&prober->notices, stats);
	call_stats_post(&prober->stats, stats);
}

/* Slices need no sites, so they begin at once. */
static void warn_evicted(struct prober *prober, const struct task *task)
{
	call_notices_post_once(&prober->notices, CALL_NOTICE_EVICTED,
	                       "other programs hold the CPU's counters, so %s (%d) is no longer measured; name fewer "
	                       "hardware events with -e",
	                       task->name, task->tid);
}

static void drain_thread(struct prober *prober, struct probed_thread *thread)
{
	probed_process_drain_thread(thread);
	if (!thread->probes || !probe_group_is_outdated(thread->probes))
		return;
	probe_placement_clear(prober, thread->process);
	probe_placement_invalidate(prober, thread->process);
}

void probe_rounds_review(struct prober *prober, struct probed_process *process)
{
	VECTOR_EACH (struct probed_thread, thread, &process->threads)
		drain_thread(prober, thread);
	if (probe_windows_review(&prober->windows, process) == WINDOW_MAY_OPEN &&
	    process->placement.phase == PLACEMENT_CURRENT && !process->tree)
		probe_placement_reopen_window(prober, process);
}

static void review_trees(struct prober *prober)
{
	probe_placement_drain_trees(prober, 0);
	for (size_t i = prober->trees.count; i-- > 0;) {
		struct probed_tree *tree = prober->trees.items[i];

		if (probe_windows_review(&prober->windows, &tree->process) == WINDOW_MUST_CLOSE ||
		    tree->process.threads.count == 0 || probed_tree_is_too_large(tree))
			probe_placement_end_tree(prober, tree);
	}
}

/* Reviews all processes, or those that are due. */
static void review_processes(struct prober *prober, bool reviews_all)
{
	prober->next_review_ns = NEVER;
	ID_MAP_EACH (struct probed_process, process, &prober->processes) {
		const uint64_t *next_ns = &process->window.next_review_ns;

		if (reviews_all || (*next_ns && clock_now() >= *next_ns))
			probe_rounds_review(prober, process);
		if (*next_ns)
			prober->next_review_ns = min_u64(prober->next_review_ns, *next_ns);
	}
}

void probe_rounds_handle_ring(struct prober *prober, pid_t tid, uint32_t epoll_events)
{
	struct probed_thread *thread = id_map_find(&prober->threads, tid);

	if (!tid)
		review_trees(prober);
	if (!thread || !thread->probes)
		return;
	struct probed_process *process = thread->process;
	struct probe_window *window = &process->window;

	if (!(epoll_events & (EPOLLHUP | EPOLLERR))) {
		drain_thread(prober, thread);
		/* Hits are coming fast, so the budget or --limit may be reached before the next round. */
		window->next_review_ns = min_u64(window->next_review_ns, window->last_review_ns + min_review_pause_ns);
		prober->next_review_ns = min_u64(prober->next_review_ns, window->next_review_ns);
		return;
	}
	probe_windows_close_thread(&prober->windows, thread, !prober->request.slice_period);
	if (!(epoll_events & EPOLLHUP)) {
		warn_evicted(prober, thread->task);
	} else if (tid == process->pid && !prober->request.slice_period &&
	           process->placement.phase != PLACEMENT_LOADING) {
		/* Whichever thread calls exec, the main thread's probes hang up. */
		probe_placement_invalidate(prober, process);
	}
}

/* Tells the analyser of the calls for its profile. Every ring must have been drained since `drained_ns`. */
static void report_spans(struct prober *prober, uint64_t drained_ns)
{
	struct call_spans *spans = &prober->stats.spans;

	if (!prober->stats.profiled_function)
		return;
	VECTOR_EACH (const struct probed_tree, tree, &prober->trees)
		probed_process_list_open_calls(&tree->process, spans);
	ID_MAP_EACH (const struct probed_process, process, &prober->processes)
		probed_process_list_open_calls(process, spans);
	spans->until_ns = drained_ns;
	analyser_feed_calls(prober->setup.analyser, spans);
	*spans = (struct call_spans){ 0 };
}

void probe_rounds_run(struct prober *prober)
{
	uint64_t begin_ns = clock_now();

	review_trees(prober);
	review_processes(prober, true);
	report_spans(prober, begin_ns);
	/* Posting the statistics has the copies of stacks in their calls unwound and freed. */
	if (function_status_has_provisional_hit(&prober->functions) ||
	    (stack_copy_is_crowded(prober->stats.copies) && !prober->setup.poster->jobs))
		probe_rounds_post_stats(prober, true);
	call_stats_send_calls(&prober->stats);
	prober->next_round_ns = clock_now() + round_period_ns;
}

uint64_t probe_rounds_run_timers(struct prober *prober)
{
	if (clock_now() >= prober->next_round_ns)
		probe_rounds_run(prober);
	if (clock_now() >= prober->next_review_ns)
		review_processes(prober, false);
	if (clock_now() >= prober->next_check_ns) {
		prober->next_check_ns = NEVER;
		ID_MAP_EACH (struct probed_process, process, &prober->processes) {
			if (clock_now() >= process->placement.next_check_ns)
				probe_placement_check(prober, process);
			prober->next_check_ns = min_u64(prober->next_check_ns, process->placement.next_check_ns);
		}
	}
	if (clock_now() >= prober->next_poll_ns)
		prober->next_poll_ns = stack_poll_run(prober);
	uprobe_start_closing(&prober->context.closer);
	return min_u64(min_u64(prober->next_round_ns, prober->next_review_ns),
	               min_u64(prober->next_check_ns, prober->next_poll_ns));
}

struct probe_cost probe_rounds_update_stats(struct prober *prober)
{
	struct vector processes = { 0 };

	probe_rounds_run(prober);
	VECTOR_EACH (struct probed_tree, tree, &prober->trees)
		vector_push(&processes, &tree->process);
	ID_MAP_EACH (struct probed_process, process, &prober->processes)
		vector_push(&processes, process);
	VECTOR_EACH (struct probed_process, process, &processes) {
		probed_process_note_ages(process);
		VECTOR_EACH (const struct probed_thread, thread, &process->threads) {
			probed_process_note_name(thread);
			/* Older kernels do not report an eviction through epoll. */
			if (thread->probes && !thread->meter.was_running && thread->task->state == 'R' &&
			    probe_group_is_evicted(thread->probes))
				warn_evicted(prober, thread->task);
		}
	}
	struct probe_cost cost = probe_windows_sum_up(&prober->windows, &processes);

	vector_free(&processes);
	return cost;
}
