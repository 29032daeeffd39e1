#include "src/calls/prober.h"

#include <stdlib.h>
#include <sys/epoll.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/calls/probe_placement.h"

static const uint64_t round_period_ns = 100 * NS_PER_MS;
static const uint64_t shortest_review_pause_ns = NS_PER_MS;
static const uint64_t patience_ns = NS_PER_SECOND;

struct prober *prober_open(const struct call_request *request, const struct prober_setup *setup, struct error *err)
{
	struct prober *prober = alloc_zeroed(1, sizeof *prober);
	struct probe_opener *arming = &prober->arming;

	prober->request = *request;
	prober->setup = *setup;
	prober->begin_ns = clock_now();
	prober->book.request = arming->request = &prober->request;
	prober->book.updates = setup->updates;
	prober->book.unix_offset = clock_unix_seconds() - (double)clock_now() / NS_PER_SECOND;
	prober->herald = (struct call_notices){ &prober->book, arming, .coverage = 1 };
	prober->windows = (struct probe_windows){ arming,
		                                  &prober->herald,
		                                  { &prober->request, .floors = arming->floors },
		                                  setup->measures_some_threads,
		                                  setup->budget,
		                                  .pool_ns = PROBE_BUDGET_LIMIT_NS };
	arming->lockable = setup->locked_memory;
	arming->epoll_fd = setup->epoll_fd;
	arming->wake = setup->epoll_tag;
	bool works = probe_opener_try(arming, err);

	probe_opener_tidy(arming, !works);
	if (works) {
		event_list_retain(request->events);
		return prober;
	}
	free(prober);
	return NULL;
}

const struct call_request *prober_request(const struct prober *prober)
{
	return &prober->request;
}

const struct error *prober_failure(const struct prober *prober)
{
	return *prober->failure.message ? &prober->failure : NULL;
}

static void arm_slices(struct prober *prober, struct probed_process *host, bool at_exec)
{
	struct function_calls *summary = &prober->book.chapters[0].summary;
	struct error why;

	if (probe_placement_open_window(prober, host, at_exec, &why))
		summary->pid = host->pid;
	else if (summary->pid)
		call_notices_say(&prober->herald, TOLD_OF_THREADS, "some threads are not measured: %s", why.message);
	else
		summary->refusal = why;
	probe_placement_pass_initial(prober, host);
}

static void start_host(struct prober *prober, struct probed_process *host)
{
	if (prober->request.slice_period)
		arm_slices(prober, host, host->state == PROBED_PROCESS_LOADING);
	else if (host->state != PROBED_PROCESS_LOADING)
		probe_placement_check(prober, host);
	else if (!prober->setup.follows_exactly && !prober->setup.holds_command)
		probe_placement_doubt(prober, host);
	if (prober->request.slice_period)
		host->state = PROBED_PROCESS_KNOWN;
}

void prober_begin(struct prober *prober)
{
	prober->has_begun = true;
	VECTOR_EACH (struct probed_process, host, &prober->hosts)
		start_host(prober, host);
	if (prober->request.slice_period && !prober_failure(prober))
		call_notices_publish(&prober->herald, true);
}

static struct probed_process *add_host(struct prober *prober, pid_t pid, bool at_exec)
{
	struct probed_process *host = alloc_zeroed(1, sizeof *host);

	*host = (struct probed_process){ pid,
		                         &prober->book,
		                         .state = at_exec ? PROBED_PROCESS_LOADING : PROBED_PROCESS_UNKNOWN,
		                         .check_ns = NEVER,
		                         .is_initial = !prober->has_begun,
		                         .is_late = prober->has_begun && !prober->setup.follows_exactly };
	prober->initial_left += host->is_initial;
	vector_push(&prober->hosts, host);
	id_map_put(&prober->hosts_by_id, pid, host);
	return host;
}

static bool has_inherited(const struct prober *prober, pid_t tid)
{
	VECTOR_EACH (const struct probed_tree, lineage, &prober->lineages)
		if (probed_tree_has_thread(lineage, tid))
			return true;
	return false;
}

void prober_add_thread(struct prober *prober, const struct task *task, bool is_busy, bool at_exec)
{
	probe_placement_drain_lineages(prober, 0);
	struct probed_process *host = id_map_find(&prober->hosts_by_id, task->pid);
	struct probed_thread *strand = alloc_zeroed(1, sizeof *strand);

	*strand = (struct probed_thread){ task, host ? host : add_host(prober, task->pid, at_exec),
		                          .is_busy = is_busy && !prober->has_begun,
		                          .was_probed = has_inherited(prober, task->tid) };
	vector_push(&strand->host->strands, strand);
	id_map_put(&prober->strands_by_id, task->tid, strand);
	prober->windows.strand_count++;
	prober->windows.busy_count += strand->is_busy;
	prober->herald.threads += !strand->was_probed;
	if (host && prober->has_begun && !prober->setup.follows_exactly && host->sites.count && !host->lineage)
		probe_placement_tell_of_late_threads(prober);
	if (prober->has_begun && !host) {
		strand->host->was_born_unseen =
			strand->host->is_late && !strand->was_probed && !prober->request.slice_period;
		start_host(prober, strand->host);
	} else if (host && host->state == PROBED_PROCESS_KNOWN && (host->sites.count || prober->request.slice_period) &&
	           !host->lineage) {
		probe_windows_add_thread(&prober->windows, strand);
	}
}

static void remove_strand(struct prober *prober, struct probed_thread *strand, bool has_exited)
{
	struct probed_process *host = strand->host;

	/* The last slice of a thread is only unfinished. */
	probe_windows_disarm(&prober->windows, strand, has_exited && !prober->request.slice_period);
	probe_windows_forget_thread(&prober->windows, strand);
	probed_process_close_tracks(strand);
	id_map_remove(&prober->strands_by_id, strand->task->tid, strand);
	vector_remove(&host->strands, strand);
	prober->windows.strand_count--;
	free(strand);
	if (host->strands.count)
		return;
	probe_placement_pass_initial(prober, host);
	if (host->was_born_unseen) /* It may have ended before its last program could be searched. */
		probe_placement_tell_of_late_threads(prober);
	probe_windows_forget_process(&prober->windows, host);
	id_map_remove(&prober->hosts_by_id, host->pid, host);
	vector_remove(&prober->hosts, host);
	probed_process_free(host);
	free(host);
}

void prober_remove_thread(struct prober *prober, const struct task *task, bool has_exited)
{
	struct probed_thread *strand = id_map_find(&prober->strands_by_id, task->tid);

	probe_placement_drain_lineages(prober, 0);
	if (strand && strand->task == task)
		remove_strand(prober, strand, has_exited);
}

void prober_on_missed_task(struct prober *prober, bool is_process)
{
	/* Inherited probes have seen it, and tell of any exec. */
	if (prober->lineages.count || prober->setup.follows_exactly || prober->request.slice_period)
		return;
	(is_process ? probe_placement_tell_of_late_programs : probe_placement_tell_of_late_threads)(prober);
}

void prober_on_fork(struct prober *prober, pid_t pid)
{
	struct probed_process *host = id_map_find(&prober->hosts_by_id, pid);

	if (!host)
		return;
	host->was_born_unseen = false;
	host->is_traced = true;
}

void prober_on_exec(struct prober *prober, pid_t pid)
{
	struct probed_process *host = id_map_find(&prober->hosts_by_id, pid);

	probe_placement_drain_lineages(prober, pid);
	if (!host)
		return;
	probe_placement_forget(prober, host);
	host->state = PROBED_PROCESS_LOADING;
	host->is_late = host->has_all = false;
	host->question = 0;
	host->check_ns = NEVER;
}

void prober_on_libraries_loaded(struct prober *prober, pid_t pid, bool is_launcher)
{
	struct probed_process *host = id_map_find(&prober->hosts_by_id, pid);

	if (!host)
		return;
	host->state = PROBED_PROCESS_UNKNOWN;
	host->is_held = true;
	host->is_launcher = is_launcher;
	probe_placement_check(prober, host);
}

void prober_on_detach(struct prober *prober, pid_t pid, bool is_early)
{
	struct probed_process *host = id_map_find(&prober->hosts_by_id, pid);

	if (host)
		host->is_traced = false;
	if (is_early)
		probe_placement_tell_of_late_programs(prober);
	if (is_early && host)
		probe_placement_doubt(prober, host);
}

bool prober_has_found_all_in(const struct prober *prober, pid_t pid)
{
	const struct probed_process *host = id_map_find(&prober->hosts_by_id, pid);

	return host && host->has_all;
}

bool prober_is_searching(const struct prober *prober, pid_t pid)
{
	const struct probed_process *host = id_map_find(&prober->hosts_by_id, pid);

	return host && host->question && host->state == PROBED_PROCESS_UNKNOWN;
}

static void tell_of_eviction(struct prober *prober, const struct task *task)
{
	call_notices_say(
		&prober->herald, TOLD_OF_EVICTION,
		"other programs hold the CPU's counters, so %s (%d) is no longer measured; name fewer hardware "
		"events with -e",
		task->name, task->tid);
}

static void drain(struct prober *prober, struct probed_thread *strand)
{
	probed_process_drain(strand, &prober->arming.spare);
	if (!strand->probes || !probe_group_is_outdated(strand->probes))
		return;
	probe_placement_forget(prober, strand->host);
	probe_placement_doubt(prober, strand->host);
}

static void review(struct prober *prober, struct probed_process *host)
{
	VECTOR_EACH (struct probed_thread, strand, &host->strands)
		drain(prober, strand);
	if (probe_windows_review(&prober->windows, host) == WINDOW_MAY_OPEN && host->state == PROBED_PROCESS_KNOWN &&
	    !host->lineage)
		probe_placement_reopen_window(prober, host);
	if (host->window.review_ns)
		prober->review_ns = min_u64(prober->review_ns, host->window.review_ns);
}

static void review_lineages(struct prober *prober)
{
	for (size_t i = prober->lineages.count; i-- > 0;) {
		struct probed_tree *lineage = prober->lineages.items[i];

		probe_placement_drain_lineage(prober, lineage, 0);
		if (probe_windows_review(&prober->windows, &lineage->host) == WINDOW_MUST_CLOSE ||
		    lineage->host.strands.count == 0 || probed_tree_is_too_large(lineage))
			probe_placement_end_lineage(prober, lineage);
	}
}

void prober_handle_ring(struct prober *prober, pid_t tid, uint32_t epoll_events)
{
	struct probed_thread *strand = id_map_find(&prober->strands_by_id, tid);

	if (!tid)
		review_lineages(prober);
	if (!strand || !strand->probes)
		return;
	struct probe_window *window = &strand->host->window;

	if (!(epoll_events & (EPOLLHUP | EPOLLERR))) {
		drain(prober, strand);
		/* Hits are coming fast, so the budget or the limit may be reached before the next round. */
		window->review_ns = min_u64(window->review_ns, window->reviewed_ns + shortest_review_pause_ns);
		prober->review_ns = min_u64(prober->review_ns, window->review_ns);
		return;
	}
	probe_windows_disarm(&prober->windows, strand, !prober->request.slice_period);
	if (!(epoll_events & EPOLLHUP)) {
		tell_of_eviction(prober, strand->task);
	} else if (tid == strand->host->pid && !prober->request.slice_period &&
	           strand->host->state != PROBED_PROCESS_LOADING) {
		/* Whichever thread calls exec, the main one's probes end. */
		probe_placement_doubt(prober, strand->host);
	}
}

static void make_round(struct prober *prober)
{
	review_lineages(prober);
	prober->review_ns = NEVER;
	VECTOR_EACH (struct probed_process, host, &prober->hosts)
		review(prober, host);
	call_notices_confirm_places(&prober->herald);
	call_stats_send_calls(&prober->book);
	prober->round_ns = clock_now() + round_period_ns;
}

uint64_t prober_run_timers(struct prober *prober)
{
	if (clock_now() >= prober->round_ns)
		make_round(prober);
	if (clock_now() >= prober->review_ns) {
		prober->review_ns = NEVER;
		VECTOR_EACH (struct probed_process, host, &prober->hosts) {
			if (host->window.review_ns && clock_now() >= host->window.review_ns)
				review(prober, host);
			else if (host->window.review_ns)
				prober->review_ns = min_u64(prober->review_ns, host->window.review_ns);
		}
	}
	if (clock_now() >= prober->check_ns) {
		prober->check_ns = NEVER;
		VECTOR_EACH (struct probed_process, host, &prober->hosts) {
			if (clock_now() >= host->check_ns)
				probe_placement_check(prober, host);
			prober->check_ns = min_u64(prober->check_ns, host->check_ns);
		}
	}
	probe_opener_tidy(&prober->arming, false);
	return min_u64(min_u64(prober->round_ns, prober->review_ns), prober->check_ns);
}

/* Returns what the probes have cost since the last time. */
static struct probe_cost bring_up_to_date(struct prober *prober)
{
	struct vector hosts = { 0 };

	make_round(prober);
	VECTOR_EACH (struct probed_tree, lineage, &prober->lineages)
		vector_push(&hosts, &lineage->host);
	VECTOR_EACH (struct probed_process, host, &prober->hosts)
		vector_push(&hosts, host);
	VECTOR_EACH (struct probed_process, host, &hosts) {
		probed_process_note_ages(host);
		VECTOR_EACH (const struct probed_thread, strand, &host->strands) {
			probed_process_name_tracks(strand);
			/* Older kernels do not tell of it. */
			if (strand->probes && !strand->meter.was_running && strand->task->state == 'R' &&
			    probe_group_is_evicted(strand->probes))
				tell_of_eviction(prober, strand->task);
		}
	}
	struct probe_cost cost = probe_windows_sum_up(&prober->windows, &hosts);

	vector_free(&hosts);
	return cost;
}

struct probe_cost prober_end_interval(struct prober *prober, double allowance)
{
	struct probe_cost cost = bring_up_to_date(prober);

	prober->windows.allowance = allowance;
	for (size_t i = 0; clock_now() > prober->begin_ns + patience_ns && i < prober->request.function_count; i++)
		if (*prober->book.chapters[i].summary.refusal.message && !prober->book.chapters[i].summary.pid)
			call_notices_say(&prober->herald, TOLD_OF_WAITING + (unsigned)i,
			                 "still looking for %s in what starts or is loaded: %s",
			                 prober->request.functions[i],
			                 prober->book.chapters[i].summary.refusal.message);
	call_notices_publish(&prober->herald, true);
	return cost;
}

void prober_suspend(struct prober *prober)
{
	prober->windows.is_suspended = true;
	while (prober->lineages.count)
		probe_placement_end_lineage(prober, prober->lineages.items[0]);
	VECTOR_EACH (struct probed_process, host, &prober->hosts) {
		review(prober, host);
		if (host->window.reviewed_ns && (host->sites.count || prober->request.slice_period))
			probe_windows_pause(&prober->windows, host);
	}
	probe_opener_finish_closing(&prober->arming);
}

void prober_resume(struct prober *prober)
{
	prober->windows.is_suspended = false;
	VECTOR_EACH (struct probed_process, host, &prober->hosts)
		host->window.earliest_opening_ns = host->window.uprobes_linger = 0;
	make_round(prober);
}

void prober_close(struct prober *prober)
{
	if (!prober)
		return;
	prober->windows.is_suspended = true; /* So that no window opens any more. */
	bring_up_to_date(prober);
	VECTOR_EACH (struct probed_tree, lineage, &prober->lineages)
		probed_tree_close(lineage, false);
	vector_free(&prober->lineages);
	while (prober->hosts.count) {
		const struct probed_process *host = prober->hosts.items[prober->hosts.count - 1];

		if (host->question)
			call_notices_note_haste(&prober->herald);
		remove_strand(prober, host->strands.items[host->strands.count - 1], false);
	}
	probe_windows_sum_up(&prober->windows, &prober->hosts);
	call_notices_publish(&prober->herald, false);
	probe_opener_tidy(&prober->arming, true);
	prices_free(&prober->windows.prices);
	call_stats_free(&prober->book);
	vector_free(&prober->hosts);
	event_list_release(prober->request.events);
	free(prober);
}
