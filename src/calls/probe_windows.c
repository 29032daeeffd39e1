#include "src/calls/probe_windows.h"

#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/calls/overhead_meter.h"

enum {
	MIN_SHARING_THREADS = 3,
	MIN_HIT_LIMIT = 16, /* A breakpoint is always allowed this many hits. */
	/* A gap lasts this many times as long as opening took, which bounds pfmtop's own cost. */
	PAUSE_PER_OPENING = 25,
};

/* The credit for the shortest window. Uprobes still cost while they are being closed, so their windows are longer. */
static const double min_window_ns = 10e6, min_uprobe_window_ns = 100e6;
static const double min_review_pause_ns = 2e6, max_review_pause_ns = 100e6;
/* What threads that are past --limit may go on paying before other threads lose their probes for it. */
static const double tolerated_past_limit_ns = 10e6;
/* A cost is never taken as a share of less CPU time than this. */
static const double min_judged_ns = 10e6;
/* Without a budget, the user is warned of a cost above both of these. */
static const double noteworthy_cost_ns = 25e6, noteworthy_share = 0.1;

static const struct call_request *request_of(const struct probe_windows *windows)
{
	return windows->opener->request;
}

static double credit_left_ns(const struct probe_windows *windows, const struct probed_process *process)
{
	return probe_budget_left(&process->window.budget, windows->pool_ns);
}

/*
 * How many hits the kernel is to allow each breakpoint of a thread, in case the collector does not get to close it in
 * time; 0 for no limit. Any thread may be the one that needs the credit, so together they get more than there is.
 */
static uint64_t hit_limit(const struct probe_windows *windows, const struct probed_process *process)
{
	double call_ns = probe_overhead_of_hits(windows->opener->overhead, PROBE_BREAKPOINT, 2);
	double sharing_threads = fmax((double)process->window.hit_threads, sqrt((double)process->threads.count));

	if (windows->budget == 0 || request_of(windows)->slice_period || call_ns == 0)
		return 0;
	return (uint64_t)fmax(credit_left_ns(windows, process) / sharing_threads / call_ns, MIN_HIT_LIMIT);
}

/* A bit for each function of which a thread has had --limit calls. */
static unsigned finished_functions(const struct probe_windows *windows, const struct probed_thread *thread)
{
	uint64_t limit = request_of(windows)->limit;
	unsigned finished = 0;

	for (size_t i = 0; limit && i < FUNCTION_LIMIT; i++)
		if (thread->stats[i] && thread->stats[i]->total.counts.measured >= limit)
			finished |= 1U << i;
	return finished;
}

/* Disables the probes that a thread no longer needs because of --limit. Returns whether that is all of them. */
static bool drop_finished_sites(const struct probe_windows *windows, const struct probed_thread *thread)
{
	const struct site_set *sites = &thread->process->sites;
	unsigned finished = finished_functions(windows, thread);
	bool is_finished = finished != 0;

	for (size_t site = 0; finished && site < sites->count; site++) {
		bool is_needed = site_search_users(sites->roles[site]) & ~finished;

		if (!is_needed && thread->probes)
			probe_group_disable_site(thread->probes, site);
		is_finished &= !is_needed;
	}
	return is_finished;
}

static bool open_thread(struct probe_windows *windows, struct probed_thread *thread, bool at_exec, struct error *why)
{
	size_t sharing_threads =
		thread->is_busy ? min_u64(windows->thread_count, 2 * windows->busy_count) : windows->thread_count;

	if (thread->probes || thread->is_retired || drop_finished_sites(windows, thread))
		return true;
	overhead_meter_count_gap(thread, true);
	struct probe_options options = { max_u64(sharing_threads, MIN_SHARING_THREADS),
		                         hit_limit(windows, thread->process),
		                         thread->process->window.budget.window_ns > 0, at_exec };

	if (!probe_opener_open(windows->opener, thread, &options, why))
		return false;
	if (!thread->probes)
		return true;
	if (probe_group_lacks_hardware(thread->probes))
		call_notices_no_hardware(windows->notices,
		                         thread->process->sites.count * request_of(windows)->core_type_count);
	if (request_of(windows)->slice_period)
		probed_process_begin_first_slice(thread);
	thread->may_be_in_turn = thread->is_busy || thread->hits;
	drop_finished_sites(windows, thread);
	windows->last_method = thread->method;
	windows->stats->threads_probed += !thread->was_probed;
	thread->was_probed = true;
	return true;
}

static struct call_counts count_calls(const struct probed_process *process)
{
	struct call_total sum = { 0 };

	VECTOR_EACH (const struct probed_thread, thread, &process->threads)
		for (size_t i = 0; i < FUNCTION_LIMIT; i++)
			if (thread->stats[i])
				calls_add_total(&sum, &thread->stats[i]->total);
	return sum.counts;
}

static void report_gap(struct probe_windows *windows, const struct probed_process *process)
{
	windows->has_had_gaps = true;
	call_notices_post_once(
		windows->notices, CALL_NOTICE_WINDOWS,
		"probes would slow process %d by over %.2g%%, so its %s are measured in short windows, which long "
		"ones may not fit; raise --budget, or give --budget off",
		process->pid, 100 * windows->budget, call_request_noun(request_of(windows)));
}

static void end_window(struct probe_windows *windows, struct probed_process *process)
{
	struct probe_window *window = &process->window;
	struct call_counts counts = count_calls(process);

	probe_budget_end_window(&window->budget, process->method == PROBE_UPROBE ? min_uprobe_window_ns : min_window_ns,
	                        delta_u64(window->measured_before, counts.measured), counts.open);
	probe_windows_begin_gap(windows, process);
	report_gap(windows, process);
}

bool probe_windows_open(struct probe_windows *windows, struct probed_process *process, bool at_exec, struct error *why)
{
	struct probe_window *window = &process->window;
	uint64_t begin_ns = clock_now();
	bool has_failed = false;
	bool has_any = false;

	if (!window->last_review_ns) {
		overhead_meter_begin(process, windows->measures_some_threads);
		window->last_review_ns = begin_ns;
		if (windows->budget > 0 && windows->pool_ns <= 0) { /* Other processes have used up the pool. */
			process->method = windows->last_method;
			end_window(windows, process);
		}
	}
	if (window->is_in_gap && !probe_budget_allows_window(&window->budget, windows->pool_ns))
		return true;
	window->is_in_gap = false;
	window->measured_before = count_calls(process).measured;
	/* Busy threads come first, in case the locked memory does not suffice for all. */
	for (int busy = 1; busy >= 0; busy--) {
		VECTOR_EACH (struct probed_thread, thread, &process->threads) {
			has_failed |= thread->is_busy == busy && !open_thread(windows, thread, at_exec, why);
			has_any |= thread->probes != NULL;
		}
	}
	window->opening_ns = clock_now() - begin_ns;
	window->next_review_ns = begin_ns + (uint64_t)min_review_pause_ns;
	if (has_failed && has_any)
		call_notices_unprobed_threads(windows->notices, why);
	return has_any || !has_failed;
}

void probe_windows_add_thread(struct probe_windows *windows, struct probed_thread *thread)
{
	struct error why;

	if (thread->process->window.is_in_gap)
		overhead_meter_begin_gap(thread, true);
	else if (!open_thread(windows, thread, false, &why))
		call_notices_unprobed_threads(windows->notices, &why);
}

void probe_windows_close_thread(struct probe_windows *windows, struct probed_thread *thread, bool abandons)
{
	struct thread_meter *meter = &thread->meter;

	if (!thread->probes)
		return;
	probed_process_stop_thread(thread, abandons);
	probe_group_read_usage(thread->probes, &meter->usage);
	overhead_meter_charge(thread, windows->opener->overhead);
	if (probe_group_has_reached_limit(thread->probes)) /* The kernel has ended its window. */
		report_gap(windows, thread->process);
	if (meter->usage.cpu_ns)
		overhead_meter_add_cost(thread, PROBE_OPENING_NS);
	thread->process->window.uprobes_linger |= thread->method == PROBE_UPROBE;
	meter->usage = meter->charged = (struct probe_usage){ 0 };
	meter->charged_for_hits_ns = 0;
	probe_opener_close(windows->opener, thread);
}

void probe_windows_begin_gap(struct probe_windows *windows, struct probed_process *process)
{
	struct probe_window *window = &process->window;

	/* Stop all first: closing takes a while, and a disabled breakpoint costs nothing meanwhile. */
	VECTOR_EACH (struct probed_thread, thread, &process->threads)
		if (thread->probes)
			probe_group_stop(thread->probes);
	VECTOR_EACH (struct probed_thread, thread, &process->threads) {
		probe_windows_close_thread(windows, thread, true);
		if (!thread->is_retired && !drop_finished_sites(windows, thread))
			overhead_meter_begin_gap(thread, false);
	}
	window->is_in_gap = true;
	window->earliest_opening_ns = clock_now() + PAUSE_PER_OPENING * window->opening_ns;
}

/* Charges the process's budget, and returns what the process has used since its last review. */
static struct overhead_meter_reading charge(struct probe_windows *windows, struct probed_process *process)
{
	struct probe_window *window = &process->window;
	uint64_t now_ns = clock_now();
	double wall_ns = (double)max_u64(now_ns - window->last_review_ns, 1);
	struct overhead_meter_reading reading = overhead_meter_read(process, windows->opener->overhead);

	window->uprobes_linger &= uprobe_is_closing(&windows->opener->context->closer);
	if (!window->is_in_gap) {
		window->paying_threads =
			reading.max_thread_cost_ns > 0 ? reading.cost_ns / reading.max_thread_cost_ns : 0;
		window->hit_threads = reading.hit_threads;
		window->cost_rate = fmax(reading.cost_ns / wall_ns, window->cost_rate / 2);
	}
	/*
	 * The work of other threads must not pay for stalling one, so a paying thread earns no faster than time passes.
	 */
	double earning_ns =
		window->paying_threads > 0 ? fmin(reading.cpu_ns, wall_ns * window->paying_threads) : reading.cpu_ns;
	/* Much of what uprobes cost is known only from the kernel's ticks, so they get a wider margin. */
	double share = process->method == PROBE_UPROBE ? 0.85 * windows->budget : windows->budget;

	if (windows->budget > 0)
		probe_budget_charge(&window->budget, &windows->pool_ns, share, earning_ns, reading.cost_ns);
	window->last_review_ns = now_ns;
	window->interval_cpu_ns += reading.cpu_ns;
	window->interval_cost_ns += reading.cost_ns;
	window->total_cpu_ns += reading.cpu_ns;
	window->total_cost_ns += reading.cost_ns;
	return reading;
}

/* What the calls of a thread that were past --limit have cost, up to its last record. */
static double cost_past_limit_ns(const struct probe_windows *windows, const struct probed_thread *thread)
{
	uint64_t calls = 0;

	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		calls += thread->stats[i] ? thread->stats[i]->total.counts.past_limit : 0;
	return probe_overhead_of_hits(windows->opener->overhead, thread->method, 2 * calls);
}

/*
 * A thread goes on paying for uprobes as long as any other thread has them. So once all the threads that make calls
 * have reached --limit, the others give theirs up.
 */
static void retire_idle_threads(struct probe_windows *windows, struct probed_process *process)
{
	VECTOR_EACH (const struct probed_thread, thread, &process->threads)
		if (thread->meter.time.hits && !thread->is_retired && !drop_finished_sites(windows, thread))
			return;
	VECTOR_EACH (struct probed_thread, thread, &process->threads) {
		if (thread->probes && !thread->meter.time.hits) {
			call_notices_post_once(
				windows->notices, CALL_NOTICE_RETIRED_THREADS,
				"uprobes would go on slowing the threads that have reached --limit, so those that have "
				"had no call yet are no longer measured; name such threads with -t");
			probe_windows_close_thread(windows, thread, true);
			thread->is_retired = true;
		}
	}
}

/* Closes the probes of threads that have reached --limit. Returns whether those still pay a cost that matters. */
static bool apply_limit(struct probe_windows *windows, struct probed_process *process,
                        const struct overhead_meter_reading *reading)
{
	double past_limit_ns = 0;
	bool has_finished = false;

	VECTOR_EACH (struct probed_thread, thread, &process->threads) {
		past_limit_ns += cost_past_limit_ns(windows, thread);
		if (drop_finished_sites(windows, thread)) {
			has_finished = true;
			probe_windows_close_thread(windows, thread, true);
			overhead_meter_count_gap(thread, true);
		}
	}
	if (has_finished && process->method == PROBE_UPROBE)
		process->window.cost_past_limit_ns += reading->cost_ns;
	return past_limit_ns + process->window.cost_past_limit_ns > tolerated_past_limit_ns;
}

/* Keeps the breakpoints' hit limits in step with the credit, and reopens those that have reached theirs. */
static void renew_limits(struct probe_windows *windows, struct probed_process *process)
{
	uint64_t hits = hit_limit(windows, process);

	VECTOR_EACH (struct probed_thread, thread, &process->threads) {
		if (thread->probes && probe_group_has_reached_limit(thread->probes)) {
			struct error why;

			probe_windows_close_thread(windows, thread, true);
			overhead_meter_begin_gap(thread, false);
			if (!open_thread(windows, thread, false, &why))
				call_notices_unprobed_threads(windows->notices, &why);
		} else if (thread->probes && hits) {
			probe_group_raise_limit(thread->probes, hits);
		}
	}
}

static bool is_used_up(const struct probe_windows *windows, const struct probed_process *process)
{
	bool has_reached_limit = false;

	VECTOR_EACH (const struct probed_thread, thread, &process->threads)
		has_reached_limit |= thread->probes && probe_group_has_reached_limit(thread->probes);
	return windows->budget > 0 && credit_left_ns(windows, process) <= (has_reached_limit ? min_window_ns / 2 : 0);
}

static void schedule_review(const struct probe_windows *windows, struct probed_process *process)
{
	struct probe_window *window = &process->window;
	double pause_ns = max_review_pause_ns;

	if (windows->budget > 0 && !window->is_in_gap && window->cost_rate > 0)
		pause_ns = fmin(fmax(credit_left_ns(windows, process) / window->cost_rate / 2, min_review_pause_ns),
		                pause_ns);
	window->next_review_ns = window->last_review_ns + (uint64_t)pause_ns;
}

enum window_action probe_windows_review(struct probe_windows *windows, struct probed_process *process)
{
	struct probe_window *window = &process->window;

	if (!window->last_review_ns)
		return WINDOW_STAYS;
	struct overhead_meter_reading reading = charge(windows, process);
	bool pays_past_limit = request_of(windows)->limit && apply_limit(windows, process, &reading);
	enum window_action action = WINDOW_STAYS;

	if (pays_past_limit && process->method == PROBE_UPROBE)
		retire_idle_threads(windows, process);
	if (process->is_tree)
		action = pays_past_limit || is_used_up(windows, process) ? WINDOW_MUST_CLOSE : WINDOW_STAYS;
	else if (!window->is_in_gap && is_used_up(windows, process))
		end_window(windows, process);
	else if (!window->is_in_gap)
		renew_limits(windows, process);
	else if (!windows->is_suspended && !window->uprobes_linger &&
	         window->last_review_ns >= window->earliest_opening_ns &&
	         probe_budget_allows_window(&window->budget, windows->pool_ns))
		action = WINDOW_MAY_OPEN;
	schedule_review(windows, process);
	return action;
}

static void warn_of_overhead(struct probe_windows *windows, const struct probed_thread *thread)
{
	const struct probed_time *time = &thread->meter.time;

	if (slowed_code_matters(&thread->process->meter.slowed))
		call_notices_post_once(
			windows->notices, CALL_NOTICE_SLOWED_CODE,
			"%s runs in the cache line of a breakpoint, where an AMD CPU can take twice as long for a "
			"tight loop; use --probe uprobe as root, or measure the function's caller",
			thread->task->name);
	else if (windows->budget == 0 && time->cost_ns > fmax(noteworthy_cost_ns, noteworthy_share * time->probed_ns))
		call_notices_post_once(
			windows->notices, CALL_NOTICE_OVERHEAD,
			"the probes take %s of the time of %s (%d); give --budget 10, or measure a function that is "
			"called less often",
			time->cost_ns > time->probed_ns / 2 ? "most" : "over 10%", thread->task->name,
			thread->task->tid);
}

void probe_windows_end_thread(struct probe_windows *windows, struct probed_thread *thread)
{
	overhead_meter_charge(thread, windows->opener->overhead);
	overhead_meter_count_gap(thread, true);
	warn_of_overhead(windows, thread);
	call_coverage_add(&windows->ended, &thread->meter.time);
}

static void end_interval(struct probe_windows *windows, struct probe_window *window)
{
	double own_ns = fmax(window->interval_cpu_ns - window->interval_cost_ns, min_judged_ns);

	windows->interval.cpu_ns += window->interval_cost_ns;
	windows->interval.worst_share = fmax(windows->interval.worst_share, window->interval_cost_ns / own_ns);
	window->interval_cpu_ns = window->interval_cost_ns = 0;
}

/* Only uprobes can cost a process more than they cost any thread that has them. */
static double share_of_uprobes(const struct probed_process *process)
{
	const struct probe_window *window = &process->window;

	return process->method == PROBE_UPROBE
	               ? fmin(window->total_cost_ns / fmax(window->total_cpu_ns, min_judged_ns), 1)
	               : 0;
}

void probe_windows_end_process(struct probe_windows *windows, struct probed_process *process)
{
	if (!process->window.last_review_ns)
		return;
	charge(windows, process);
	end_interval(windows, &process->window);
	probe_budget_close(&process->window.budget, &windows->pool_ns);
	overhead_meter_add_unseen(process, &windows->ended);
	windows->worst_uprobe_share = fmax(windows->worst_uprobe_share, share_of_uprobes(process));
}

struct probe_cost probe_windows_sum_up(struct probe_windows *windows, const struct vector *processes)
{
	struct call_coverage coverage = windows->ended;
	double worst_share = windows->worst_uprobe_share;

	VECTOR_EACH (struct probed_process, process, processes) {
		VECTOR_EACH (struct probed_thread, thread, &process->threads) {
			overhead_meter_count_gap(thread, false);
			warn_of_overhead(windows, thread);
			call_coverage_add(&coverage, &thread->meter.time);
		}
		overhead_meter_add_unseen(process, &coverage);
		end_interval(windows, &process->window);
		worst_share = fmax(worst_share, share_of_uprobes(process));
	}
	struct probe_cost cost = windows->interval;
	double share = call_coverage_share(&coverage);

	windows->stats->coverage = share < 1 || windows->has_had_gaps ? calls_round_coverage(share) : 1;
	if (windows->stats->threads_probed)
		windows->stats->probe_share = (struct count){ fmax(worst_share, call_coverage_cost_share(&coverage)),
			                                      .state = VALUE_ESTIMATED, .may_be_high = true };
	windows->interval = (struct probe_cost){ 0 };
	return cost;
}
