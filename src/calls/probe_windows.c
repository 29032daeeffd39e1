#include "src/calls/probe_windows.h"

#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

enum {
	FEWEST_CLAIMANTS = 3,
	FEWEST_HITS = 16, /* That a breakpoint is allowed at a time. */
	PAUSE_PER_OPENING = 25, /* Opening and closing take at most the inverse of this of our own time. */
};

/* The cost of the shortest window. Uprobes go on costing while they are being closed, so theirs are longer. */
static const double shortest_window_ns = 10e6, shortest_window_of_uprobes_ns = 100e6;
static const double shortest_review_pause_ns = 2e6, longest_review_pause_ns = 100e6;
/* What the calls of threads that are past --limit may cost before other threads lose something over it. */
static const double tolerated_past_limit_ns = 10e6;
static const double shortest_judged_ns = 10e6, noteworthy_cost_ns = 25e6, noteworthy_share = 0.1;

static const struct call_request *request_of(const struct probe_windows *windows)
{
	return windows->arming->request;
}

static double left_ns(const struct probe_windows *windows, const struct probed_process *host)
{
	return probe_budget_left(&host->window.credit, windows->pool_ns);
}

/*
 * How many hits the kernel is to allow each breakpoint of a thread, in case we do not get to close it in time; or 0.
 * Any thread may be the one that needs the credit, so together they get more than there is.
 */
static uint64_t hit_limit(const struct probe_windows *windows, const struct probed_process *host)
{
	double call_ns = prices_of_hits(&windows->prices, PROBE_BREAKPOINT, 2);
	double claimants = fmax((double)host->window.hit_threads, sqrt((double)host->strands.count));

	if (windows->allowance == 0 || request_of(windows)->slice_period || call_ns == 0)
		return 0;
	return (uint64_t)fmax(left_ns(windows, host) / claimants / call_ns, FEWEST_HITS);
}

/* The functions of which a thread has had --limit calls. */
static unsigned finished_functions(const struct probe_windows *windows, const struct probed_thread *strand)
{
	uint64_t limit = request_of(windows)->limit;
	unsigned finished = 0;

	for (size_t i = 0; limit && i < FUNCTION_LIMIT; i++)
		if (strand->tracks[i] && strand->tracks[i]->total.counts.measured >= limit)
			finished |= 1U << i;
	return finished;
}

/* Disables the probes that a thread no longer needs. Returns whether that is all of them. */
static bool drop_finished_sites(const struct probe_windows *windows, const struct probed_thread *strand)
{
	const struct site_set *sites = &strand->host->sites;
	unsigned finished = finished_functions(windows, strand);
	bool is_finished = finished != 0;

	for (size_t site = 0; finished && site < sites->count; site++) {
		bool is_needed = (sites->roles[site].enters | sites->roles[site].leaves) & ~finished;

		if (!is_needed && strand->probes)
			probe_group_disable_site(strand->probes, site);
		is_finished &= !is_needed;
	}
	return is_finished;
}

static bool arm(struct probe_windows *windows, struct probed_thread *strand, bool at_exec, struct error *why)
{
	size_t claimants =
		strand->is_busy ? min_u64(windows->strand_count, 2 * windows->busy_count) : windows->strand_count;

	if (strand->probes || strand->is_retired || drop_finished_sites(windows, strand))
		return true;
	overhead_meter_follow_gap(strand, true);
	struct probe_options options = { max_u64(claimants, FEWEST_CLAIMANTS), hit_limit(windows, strand->host),
		                         strand->host->window.credit.window_ns > 0, at_exec };

	if (!probe_opener_open(windows->arming, strand, &options, why))
		return false;
	if (!strand->probes)
		return true;
	if (request_of(windows)->slice_period)
		probed_process_begin_slices(strand);
	drop_finished_sites(windows, strand);
	windows->last_method = strand->method;
	windows->herald->threads_probed += !strand->was_probed;
	strand->was_probed = true;
	return true;
}

static void tell_of_unarmed(struct probe_windows *windows, const struct error *why)
{
	call_notices_say(windows->herald, TOLD_OF_THREADS, "some threads are not measured: %s", why->message);
}

static struct call_counts count_calls(const struct probed_process *host)
{
	struct call_total sum = { 0 };

	VECTOR_EACH (const struct probed_thread, strand, &host->strands)
		for (size_t i = 0; i < FUNCTION_LIMIT; i++)
			if (strand->tracks[i])
				calls_add_total(&sum, &strand->tracks[i]->total);
	return sum.counts;
}

static void end_window(struct probe_windows *windows, struct probed_process *host)
{
	struct probe_window *window = &host->window;
	struct call_counts counts = count_calls(host);

	probe_budget_end_window(&window->credit,
	                        host->method == PROBE_UPROBE ? shortest_window_of_uprobes_ns : shortest_window_ns,
	                        delta_u64(window->measured_before, counts.measured), counts.open);
	windows->has_gaps = true;
	probe_windows_pause(windows, host);
	call_notices_say(
		windows->herald, TOLD_OF_WINDOWS,
		"probes would slow process %d by over %.2g%%, so its %s are measured in short windows, which long "
		"ones may not fit; raise --budget, or give --budget off",
		host->pid, 100 * windows->allowance, call_request_noun(request_of(windows)));
}

bool probe_windows_open(struct probe_windows *windows, struct probed_process *host, bool at_exec, struct error *why)
{
	struct probe_window *window = &host->window;
	uint64_t begin_ns = clock_now();
	bool has_failed = false;
	bool has_any = false;

	if (!window->reviewed_ns) {
		overhead_meter_begin(host, windows->is_partial);
		window->reviewed_ns = begin_ns;
		if (windows->allowance > 0 && windows->pool_ns <= 0) { /* Other processes have used it up. */
			host->method = windows->last_method;
			end_window(windows, host);
		}
	}
	if (window->is_paused && !probe_budget_allows_window(&window->credit, windows->pool_ns))
		return true;
	window->is_paused = false;
	window->measured_before = count_calls(host).measured;
	/* Those that run come first, in case memory does not suffice for all. */
	for (int busy = 1; busy >= 0; busy--) {
		VECTOR_EACH (struct probed_thread, strand, &host->strands) {
			has_failed |= strand->is_busy == busy && !arm(windows, strand, at_exec, why);
			has_any |= strand->probes != NULL;
		}
	}
	window->opening_ns = clock_now() - begin_ns;
	window->review_ns = begin_ns + (uint64_t)shortest_review_pause_ns;
	if (has_failed && has_any)
		tell_of_unarmed(windows, why);
	return has_any || !has_failed;
}

void probe_windows_add_thread(struct probe_windows *windows, struct probed_thread *strand)
{
	struct error why;

	if (strand->host->window.is_paused)
		overhead_meter_begin_gap(strand, true);
	else if (!arm(windows, strand, false, &why))
		tell_of_unarmed(windows, &why);
}

void probe_windows_disarm(struct probe_windows *windows, struct probed_thread *strand, bool abandons)
{
	struct thread_meter *meter = &strand->meter;

	if (!strand->probes)
		return;
	probed_process_finish(strand, &windows->arming->spare, abandons);
	probe_group_read_usage(strand->probes, &meter->usage);
	overhead_meter_charge(strand, &windows->prices);
	windows->has_gaps |= probe_group_has_reached_limit(strand->probes);
	if (meter->usage.cpu_ns)
		overhead_meter_add_cost(strand, PRICES_OPENING_NS);
	strand->host->window.uprobes_linger |= strand->method == PROBE_UPROBE;
	meter->usage = meter->charged = (struct probe_usage){ 0 };
	meter->charged_for_hits_ns = 0;
	probe_opener_close(windows->arming, strand);
}

void probe_windows_pause(struct probe_windows *windows, struct probed_process *host)
{
	struct probe_window *window = &host->window;

	/* Closing takes a while, and a breakpoint that is disabled costs no hits meanwhile. */
	VECTOR_EACH (struct probed_thread, strand, &host->strands)
		if (strand->probes)
			probe_group_stop(strand->probes);
	VECTOR_EACH (struct probed_thread, strand, &host->strands) {
		probe_windows_disarm(windows, strand, true);
		if (!strand->is_retired && !drop_finished_sites(windows, strand))
			overhead_meter_begin_gap(strand, false);
	}
	window->is_paused = true;
	window->earliest_opening_ns = clock_now() + PAUSE_PER_OPENING * window->opening_ns;
}

/* Returns what the process has used since the last time. */
static struct overhead_meter_reading charge(struct probe_windows *windows, struct probed_process *host)
{
	struct probe_window *window = &host->window;
	uint64_t now_ns = clock_now();
	double wall_ns = (double)max_u64(now_ns - window->reviewed_ns, 1);
	struct overhead_meter_reading reading = overhead_meter_read(host, &windows->prices, window->uprobes_linger);

	window->uprobes_linger &= probe_opener_is_closing(windows->arming);
	if (!window->is_paused) {
		window->payers = reading.dearest_ns > 0 ? reading.cost_ns / reading.dearest_ns : 0;
		window->hit_threads = reading.hit_threads;
		window->cost_rate = fmax(reading.cost_ns / wall_ns, window->cost_rate / 2);
	}
	/* The work of other threads must not pay for stalling one, so that one earns no faster than time passes. */
	double earning_ns = window->payers > 0 ? fmin(reading.cpu_ns, wall_ns * window->payers) : reading.cpu_ns;

	if (windows->allowance > 0)
		probe_budget_charge(&window->credit, &windows->pool_ns, windows->allowance, earning_ns,
		                    reading.cost_ns);
	window->reviewed_ns = now_ns;
	window->interval_cpu_ns += reading.cpu_ns;
	window->interval_cost_ns += reading.cost_ns;
	window->total_cpu_ns += reading.cpu_ns;
	window->total_cost_ns += reading.cost_ns;
	return reading;
}

/* What the calls of a thread that were past --limit have cost, up to its last record. */
static double cost_past_limit_ns(const struct probe_windows *windows, const struct probed_thread *strand)
{
	uint64_t calls = 0;

	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		calls += strand->tracks[i] ? strand->tracks[i]->total.counts.past_limit : 0;
	return prices_of_hits(&windows->prices, strand->method, 2 * calls);
}

/* A thread goes on paying for uprobes as long as any other has them. So those that have had no call give them up. */
static void retire_idle_threads(struct probe_windows *windows, struct probed_process *host)
{
	VECTOR_EACH (const struct probed_thread, strand, &host->strands)
		if (strand->meter.exposure.hits && !strand->is_retired && !drop_finished_sites(windows, strand))
			return;
	VECTOR_EACH (struct probed_thread, strand, &host->strands) {
		if (strand->probes && !strand->meter.exposure.hits) {
			call_notices_say(
				windows->herald, TOLD_OF_RETIREMENT,
				"uprobes would go on slowing the threads that have reached --limit, so those that have "
				"had no call yet are no longer measured; name such threads with -t");
			probe_windows_disarm(windows, strand, true);
			strand->is_retired = true;
		}
	}
}

/* Returns whether threads that have reached --limit still pay a noteworthy cost. */
static bool apply_limit(struct probe_windows *windows, struct probed_process *host,
                        const struct overhead_meter_reading *reading)
{
	double past_limit_ns = 0;
	bool has_finished = false;

	VECTOR_EACH (struct probed_thread, strand, &host->strands) {
		past_limit_ns += cost_past_limit_ns(windows, strand);
		if (drop_finished_sites(windows, strand)) {
			has_finished = true;
			probe_windows_disarm(windows, strand, true);
			overhead_meter_follow_gap(strand, true);
		}
	}
	if (has_finished && host->method == PROBE_UPROBE)
		host->window.cost_past_limit_ns += reading->cost_ns;
	return past_limit_ns + host->window.cost_past_limit_ns > tolerated_past_limit_ns;
}

/* Keeps the kernel's limits in step with the credit. */
static void renew_limits(struct probe_windows *windows, struct probed_process *host)
{
	uint64_t hits = hit_limit(windows, host);

	VECTOR_EACH (struct probed_thread, strand, &host->strands) {
		if (strand->probes && probe_group_has_reached_limit(strand->probes)) {
			struct error why;

			probe_windows_disarm(windows, strand, true);
			overhead_meter_begin_gap(strand, false);
			if (!arm(windows, strand, false, &why))
				tell_of_unarmed(windows, &why);
		} else if (strand->probes && hits) {
			probe_group_raise_limit(strand->probes, hits);
		}
	}
}

static bool is_used_up(const struct probe_windows *windows, const struct probed_process *host)
{
	bool has_run_out = false;

	VECTOR_EACH (const struct probed_thread, strand, &host->strands)
		has_run_out |= strand->probes && probe_group_has_reached_limit(strand->probes);
	return windows->allowance > 0 && left_ns(windows, host) <= (has_run_out ? shortest_window_ns / 2 : 0);
}

static void plan_review(const struct probe_windows *windows, struct probed_process *host)
{
	struct probe_window *window = &host->window;
	double pause_ns = longest_review_pause_ns;

	if (windows->allowance > 0 && !window->is_paused && window->cost_rate > 0)
		pause_ns =
			fmin(fmax(left_ns(windows, host) / window->cost_rate / 2, shortest_review_pause_ns), pause_ns);
	window->review_ns = window->reviewed_ns + (uint64_t)pause_ns;
}

enum window_wish probe_windows_review(struct probe_windows *windows, struct probed_process *host)
{
	struct probe_window *window = &host->window;

	if (!window->reviewed_ns)
		return WINDOW_STAYS;
	struct overhead_meter_reading reading = charge(windows, host);
	bool pays_past_limit = request_of(windows)->limit && apply_limit(windows, host, &reading);
	enum window_wish wish = WINDOW_STAYS;

	if (pays_past_limit && host->method == PROBE_UPROBE)
		retire_idle_threads(windows, host);
	if (host->is_inherited)
		wish = pays_past_limit || is_used_up(windows, host) ? WINDOW_MUST_CLOSE : WINDOW_STAYS;
	else if (!window->is_paused && is_used_up(windows, host))
		end_window(windows, host);
	else if (!window->is_paused)
		renew_limits(windows, host);
	else if (!windows->is_suspended && !window->uprobes_linger &&
	         window->reviewed_ns >= window->earliest_opening_ns &&
	         probe_budget_allows_window(&window->credit, windows->pool_ns))
		wish = WINDOW_MAY_OPEN;
	plan_review(windows, host);
	return wish;
}

static void tell_of_cost(struct probe_windows *windows, const struct probed_thread *strand)
{
	const struct probed_time *exposure = &strand->meter.exposure;

	if (windows->allowance == 0 &&
	    exposure->cost_ns > fmax(noteworthy_cost_ns, noteworthy_share * exposure->probed_ns))
		call_notices_say(
			windows->herald, TOLD_OF_COST,
			"the probes take %s of the time of %s (%d); give --budget 10, or measure a function that is "
			"called less often",
			exposure->cost_ns > exposure->probed_ns / 2 ? "most" : "over 10%", strand->task->name,
			strand->task->tid);
}

void probe_windows_forget_thread(struct probe_windows *windows, struct probed_thread *strand)
{
	overhead_meter_charge(strand, &windows->prices);
	overhead_meter_follow_gap(strand, true);
	tell_of_cost(windows, strand);
	call_coverage_add(&windows->ended, &strand->meter.exposure);
}

static void end_interval(struct probe_windows *windows, struct probe_window *window)
{
	double own_ns = fmax(window->interval_cpu_ns - window->interval_cost_ns, shortest_judged_ns);

	windows->interval.cpu_ns += window->interval_cost_ns;
	windows->interval.worst_share = fmax(windows->interval.worst_share, window->interval_cost_ns / own_ns);
	window->interval_cpu_ns = window->interval_cost_ns = 0;
}

/* Only uprobes can cost a process more than they cost any thread that has them. */
static double share_of_uprobes(const struct probed_process *host)
{
	const struct probe_window *window = &host->window;

	return host->method == PROBE_UPROBE
	               ? fmin(window->total_cost_ns / fmax(window->total_cpu_ns, shortest_judged_ns), 1)
	               : 0;
}

void probe_windows_forget_process(struct probe_windows *windows, struct probed_process *host)
{
	if (!host->window.reviewed_ns)
		return;
	charge(windows, host);
	end_interval(windows, &host->window);
	probe_budget_close(&host->window.credit, &windows->pool_ns);
	overhead_meter_add_unseen(host, &windows->ended);
	windows->worst_share = fmax(windows->worst_share, share_of_uprobes(host));
}

struct probe_cost probe_windows_sum_up(struct probe_windows *windows, const struct vector *hosts)
{
	struct call_coverage coverage = windows->ended;
	double worst_share = windows->worst_share;

	VECTOR_EACH (struct probed_process, host, hosts) {
		VECTOR_EACH (struct probed_thread, strand, &host->strands) {
			overhead_meter_follow_gap(strand, false);
			tell_of_cost(windows, strand);
			call_coverage_add(&coverage, &strand->meter.exposure);
		}
		overhead_meter_add_unseen(host, &coverage);
		end_interval(windows, &host->window);
		worst_share = fmax(worst_share, share_of_uprobes(host));
	}
	struct probe_cost cost = windows->interval;
	double share = call_coverage_share(&coverage);

	windows->herald->coverage = share < 1 || windows->has_gaps ? calls_round_coverage(share) : 1;
	if (windows->herald->threads_probed)
		windows->herald->probe_share = (struct count){ fmax(worst_share, call_coverage_cost_share(&coverage)),
			                                       .state = VALUE_ESTIMATED, .may_be_high = true };
	windows->interval = (struct probe_cost){ 0 };
	return cost;
}
