#include "src/profile/sampling/sample_budget.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/profile/sampling/attach.h"
#include "src/profile/sampling/inherited_renewal.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/sample_cost.h"
#include "src/profile/sampling/syscall_windows.h"

enum {
	/* After a review, or after opening a window, pfmtop waits this many times as long as that took. */
	OWN_WORK_RATIO = 60,
	OWN_WORK_RATIO_OF_SYSCALLS = 12, /* For windows. Rates need several in each interval, as shares do not. */
};

static const uint64_t review_period_ns = 20 * NS_PER_MS, idle_review_period_ns = 100 * NS_PER_MS;
static const uint64_t min_review_period_ns = 2 * NS_PER_MS;
static const uint64_t min_pause_ns = 50 * NS_PER_MS;
/* The overhead that is granted in advance: to a whole target, and at least to each of its processes. */
static const double target_credit_ns = 3e6, process_credit_ns = 3e5;
/* Overhead is judged against at least this much CPU time, since a share of less says little. */
static const double min_judged_cpu_ns = 50e6;
static const double min_reported_pause_share = 0.01;

/* The CPU time of the collector thread, with that of the jobs that it has given to workers. */
static uint64_t own_cpu_ns(const struct sample_budget *budget)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID) + budget->state->workers.cpu_ns;
}

static bool is_all_cpus(const struct sample_budget *budget, const struct sampled_process *process)
{
	return process == &budget->state->all_cpus;
}

static bool parent_is_in_windows(const struct sampler_state *state, pid_t pid)
{
	pid_t parent_pid = 0;

	if (!state->cpus.count || !procfs_lineage(pid, &pid, &parent_pid))
		return false;
	const struct sampled_process *parent = sampled_process_find(&state->processes, parent_pid, parent_pid);

	return parent && parent->has_children && (parent->duty_cycle.phase == PHASE_PAUSE || parent->delayed_until_ns);
}

void sample_budget_add(struct sample_budget *budget, struct sampled_process *process, bool is_newborn)
{
	struct sampler_state *state = budget->state;
	double credit_ns = fmax(target_credit_ns / (double)max_u64(state->processes.all.count, 1), process_credit_ns);

	process->duty_cycle = (struct duty_cycle){ .off_cpu = state->sampling.off_cpu,
		                                   .credit_ns = credit_ns,
		                                   .initial_credit_ns = credit_ns,
		                                   .repays_debt = state->sampling.of_syscalls };
	process->reviewed_ns = clock_now();
	if (budget->pauses_all)
		process->duty_cycle.phase = PHASE_PAUSE;
	else if (!state->is_suspended)
		tracepoint_hold_add(&state->hold, &state->sampling.event);
	/* The short-lived children that fall in the parent's windows stand for those that start between them. */
	if (is_newborn && state->method == METHOD_THREADS && parent_is_in_windows(state, process->pid))
		process->delayed_until_ns = clock_now() + min_pause_ns;
}

/* The buffers whose stopped time no event counts: all during a pause, and after it those that had a full batch. */
static size_t count_stopped_buffers(const struct sample_budget *budget, const struct sampled_process *process)
{
	const struct sampler_state *state = budget->state;
	const struct vector *sources = is_all_cpus(budget, process) ? &state->cpus : &process->sources;
	bool is_paused = process->duty_cycle.phase == PHASE_PAUSE && budget->has_paused;
	size_t count = 0;

	if (!is_paused && state->sampling.on_full != ON_FULL_STOP)
		return 0;
	VECTOR_EACH (const struct sample_source, source, sources)
		count +=
			!source->has_gone && (is_paused || (!source->event && sample_source_is_stopped(source, state)));
	/* A pause must show even if the last thread has gone, since it marks the profile as scaled. */
	return is_paused && count == 0 ? 1 : count;
}

static void add_usage(struct sample_budget *budget, struct sampled_process *process, struct sampling_usage usage)
{
	struct buffer_counts *counts = &budget->state->status.counts;
	bool is_paused = process->duty_cycle.phase == PHASE_PAUSE;

	process->in_interval.cpu_ns += usage.cpu_ns;
	process->in_interval.cost_ns += usage.cost_ns;
	budget->in_interval.cpu_ns += usage.cpu_ns;
	budget->in_interval.cost_ns += usage.cost_ns;
	budget->cpu_ns += usage.cpu_ns;
	/* A process that does not run itself may have children whose system calls a pause misses. */
	if (usage.cpu_ns == 0 && !(is_paused && budget->state->sampling.of_syscalls && process->has_children))
		return;
	budget->active_ns = process->reviewed_ns;
	budget->paused_cpu_ns += is_paused ? usage.cpu_ns : 0;
	/* Pausing one light process among many busy ones does not make the whole profile an estimate. */
	budget->has_paused |= is_paused && (budget->state->sampling.off_cpu || budget->state->sampling.of_syscalls ||
	                                    budget->paused_cpu_ns >= min_reported_pause_share * budget->cpu_ns);
	counts->stopped_ns += (uint64_t)usage.wall_ns * count_stopped_buffers(budget, process);
}

/* Ends a window, and weights its samples to stand for the pauses too. Its events must be off and its rings drained. */
static void scale_window(struct sample_budget *budget, struct sampled_process *process, bool scales_by_cpu_time)
{
	struct sampler_state *state = budget->state;
	struct sampling_usage seen = { process->duty_cycle.in_phase.wall_ns, .cpu_ns = (double)process->running_ns };
	double sampled_cpu_ns = state->sampling.event.is_clock
	                                ? (double)(ordered_events_count_window(&state->queue, process->window) *
	                                           sampling_period(&state->sampling))
	                                : 1;

	if (state->sampling.of_syscalls) {
		seen.cost_ns = process->duty_cycle.in_phase.cost_ns +
		               sample_cost_of_samples_ns(&state->cost, &process->counts);
		seen = syscall_windows_without_cost(seen, &state->cost, process->period);
	}
	double extra_weight =
		duty_cycle_window_weight(&process->duty_cycle, seen, scales_by_cpu_time ? sampled_cpu_ns : 0);

	/* With --on-full restart or stop, nothing stands for the gaps between batches, nor for these pauses. */
	if (state->sampling.on_full == ON_FULL_DRAIN)
		ordered_events_scale_window(&state->queue, process->window, extra_weight);
	vector_remove(&budget->in_window, process);
	process->window = 0;
}

static void stop(struct sample_budget *budget, struct sampled_process *process)
{
	struct sampler_state *state = budget->state;
	/*
	 * Scale by wall time where children are sampled, whose CPU time is known too late, and for waits, which use
	 * none.
	 */
	bool scales_by_cpu_time = !is_all_cpus(budget, process) &&
	                          (!process->inherited_events.count || state->sampling.of_syscalls) &&
	                          !process->has_children && !state->sampling.off_cpu;

	process->duty_cycle.phase = PHASE_PAUSE;
	if (!is_all_cpus(budget, process))
		attach_close_process(process, state);
	for (size_t i = 0; is_all_cpus(budget, process) && i < state->cpus.count; i++) {
		struct sample_source *cpu = state->cpus.items[i];

		if (cpu->event)
			sample_event_pause(cpu->event);
		sample_source_drain_buffer(cpu, state);
	}
	if (process->window)
		scale_window(budget, process, scales_by_cpu_time);
	/* The time between the brake and now belongs to the pause. */
	if (budget->has_braked && scales_by_cpu_time)
		process->duty_cycle.missed.cpu_ns +=
			fmax(process->duty_cycle.in_phase.cpu_ns - (double)process->running_ns, 0);
	duty_cycle_enter(&process->duty_cycle, PHASE_PAUSE);
}

static void start(struct sample_budget *budget, struct sampled_process *process, enum sampling_phase phase)
{
	struct sampler_state *state = budget->state;

	duty_cycle_enter(&process->duty_cycle, phase);
	process->running_ns = process->delayed_until_ns = 0;
	tracepoint_hold_add(&state->hold, &state->sampling.event);
	if (state->sampling.of_syscalls)
		process->period = phase == PHASE_WINDOW ? syscall_windows_period(process, (unsigned long)random()) : 1;
	if (phase == PHASE_WINDOW) {
		process->window = ++budget->last_window;
		vector_push(&budget->in_window, process);
	}
	if (!is_all_cpus(budget, process))
		ordered_events_mark(&state->queue, RECORD_MAPS_STALE, process->pid, 0);
	VECTOR_EACH (struct sample_source, source, &process->sources)
		attach_open_thread(source, state);
	for (size_t i = 0; is_all_cpus(budget, process) && i < state->cpus.count; i++) {
		const struct sample_source *cpu = state->cpus.items[i];

		if (cpu->event)
			sample_event_resume(cpu->event);
	}
}

static enum sampling_phase charge(struct sample_budget *budget, struct sampled_process *process)
{
	uint64_t now_ns = clock_now();
	struct sampling_usage usage = sample_cost_take(budget->state, process, budget->limit, now_ns);
	double *grace_ns = &budget->state->setup.grace_ns;
	double granted_ns = fmin(*grace_ns, usage.cost_ns);

	*grace_ns -= granted_ns;
	process->duty_cycle.credit_ns += granted_ns;
	add_usage(budget, process, usage);
	return duty_cycle_update(&process->duty_cycle, budget->limit, usage, now_ns);
}

/* The pause that keeps pfmtop's own work for a window small. `taken_ns` is that for opening or closing it. */
static uint64_t pause_for_own_work_ns(const struct sample_budget *budget, uint64_t taken_ns)
{
	return 2 * taken_ns * (budget->state->sampling.of_syscalls ? OWN_WORK_RATIO_OF_SYSCALLS : OWN_WORK_RATIO);
}

static void judge(struct sample_budget *budget, struct sampled_process *process)
{
	process->due_phase = charge(budget, process);
}

/* Pauses or resumes the sampling of a process that has just been judged. */
static void enter_due_phase(struct sample_budget *budget, struct sampled_process *process)
{
	enum sampling_phase from = process->duty_cycle.phase;
	enum sampling_phase to = budget->pauses_all ? PHASE_PAUSE : process->due_phase;

	if (process->delayed_until_ns && !budget->pauses_all && clock_now() >= process->delayed_until_ns)
		start(budget, process, PHASE_FULL);
	budget->wants_cpus |= to == PHASE_PAUSE && budget->state->may_use_cpus;
	if (to == from || budget->wants_cpus)
		return;
	uint64_t begin_ns = own_cpu_ns(budget);

	if (from != PHASE_PAUSE)
		stop(budget, process);
	if (to != PHASE_PAUSE)
		start(budget, process, to);
	uint64_t taken_ns = own_cpu_ns(budget) - begin_ns;

	budget->open_close_ns += taken_ns;
	/* Opening takes about as long as closing. The random part keeps the windows out of step with the target. */
	process->duty_cycle.min_pause_ns =
		max_u64(min_pause_ns + (uint64_t)random() % min_pause_ns, pause_for_own_work_ns(budget, taken_ns));
	/* One that pauses only for another's sake is ready when that is. */
	if (to != process->due_phase && !process->is_hot)
		process->duty_cycle.min_pause_ns = 0;
}

/* Charges a process for its overhead, and pauses or resumes its sampling if its duty cycle says so. */
static void review(struct sample_budget *budget, struct sampled_process *process)
{
	judge(budget, process);
	enter_due_phase(budget, process);
}

/* Acts on everything that has a budget. While the CPUs are sampled, that is only `all_cpus`. */
static void for_each_process(struct sample_budget *budget,
                             void (*act)(struct sample_budget *budget, struct sampled_process *process))
{
	struct sampler_state *state = budget->state;

	if (state->method != METHOD_THREADS)
		act(budget, &state->all_cpus);
	else
		VECTOR_EACH (struct sampled_process, process, &state->processes.all)
			act(budget, process);
}

static void review_all(struct sample_budget *budget)
{
	struct sampler_state *state = budget->state;
	bool paused_all = budget->pauses_all;
	bool is_any_on = state->method != METHOD_THREADS;
	uint64_t before_ns = budget->open_close_ns;

	record_filter_drain_sidebands(state);
	for_each_process(budget, judge);
	budget->pauses_all = budget->has_braked || syscall_windows_must_all_pause(&state->processes);
	for_each_process(budget, enter_due_phase);
	budget->has_braked = false;
	VECTOR_EACH (struct sampled_process, process, &state->processes.all) {
		uint64_t *pause_ns = &process->duty_cycle.min_pause_ns;

		is_any_on |= process->duty_cycle.phase != PHASE_PAUSE;
		/* The windows of a hot process open and close the events of all. */
		if (process->is_hot && budget->pauses_all && !paused_all)
			*pause_ns =
				max_u64(*pause_ns, pause_for_own_work_ns(budget, budget->open_close_ns - before_ns));
	}
	if (!is_any_on)
		tracepoint_hold_release(&state->hold);
}

/* When a process with an open window needs its next review. */
static uint64_t due_of(const struct sampled_process *process)
{
	/*
	 * An idle process's window can stay open for long, and the periodic review of all processes is enough for it.
	 */
	if (process->is_idle && !process->duty_cycle.first_sample_ns)
		return UINT64_MAX;
	return process->reviewed_ns +
	       min_u64(max_u64(duty_cycle_time_left_ns(&process->duty_cycle), min_review_period_ns), review_period_ns);
}

static uint64_t review_period_of(const struct sample_budget *budget)
{
	const struct sampler_state *state = budget->state;
	/* The overhead of a clock on the CPUs is steady, so it needs few reviews. */
	bool is_steady = state->method != METHOD_THREADS && state->sampling.event.is_clock &&
	                 state->cost.sample_ns < budget->limit * (double)sampling_period(&state->sampling);

	if (is_steady && state->all_cpus.duty_cycle.phase == PHASE_FULL)
		return NS_PER_SECOND / 2;
	/* Without a budget or inherited events, a review only keeps the estimate, and each interval ends with one. */
	if (budget->limit == 0 && state->method == METHOD_THREADS && !state->cpus.count && !state->sampling.of_syscalls)
		return NS_PER_SECOND;
	return budget->limit > 0 && budget->active_ns + NS_PER_SECOND > clock_now() ? review_period_ns
	                                                                            : idle_review_period_ns;
}

void sample_budget_brake(struct sample_budget *budget, const struct sample_source *source)
{
	if (!budget->state->sampling.of_syscalls || budget->limit == 0 || budget->has_braked || !source->event ||
	    sample_event_backlog(source->event) < sample_source_buffer_bytes(source) / 4 * 3)
		return;
	VECTOR_EACH (const struct sampled_process, process, &budget->state->processes.all) {
		VECTOR_EACH (struct sample_event, event, &process->inherited_events)
			sample_event_pause(event);
		VECTOR_EACH (const struct sample_source, thread, &process->sources)
			if (thread->event)
				sample_event_pause(thread->event);
	}
	budget->has_braked = true;
	budget->due_ns = 0;
}

static void drain_all(struct sample_budget *budget)
{
	struct sampler_state *state = budget->state;

	VECTOR_EACH (const struct sample_source, cpu, &state->cpus)
		sample_budget_brake(budget, cpu);
	record_filter_drain_cpus(state);
	VECTOR_EACH (struct sample_source, source, &state->threads)
		sample_source_drain_buffer(source, state);
}

uint64_t sample_budget_run_timers(struct sample_budget *budget)
{
	struct sampler_state *state = budget->state;

	if (state->is_suspended)
		return UINT64_MAX;
	if (state->method == METHOD_THREADS) {
		budget->wants_cpus |= state->needs_inheritance && state->may_use_cpus && !state->setup.holds_new_tasks;
		if (state->needs_inheritance && !budget->wants_cpus)
			attach_open_threads(state);
		if (state->lost_forks || budget->due_ns <= clock_now() ||
		    state->inherited_period.changed_ns > budget->renewed_ns)
			inherited_renewal_run(state, budget->due_ns <= clock_now());
		budget->renewed_ns = clock_now();
	}
	state->needs_inheritance = false;
	if (budget->due_ns <= clock_now()) {
		/* A flood of system calls must be seen at once, and the time to read it must not put off the next
		 * review. */
		if (state->sampling.of_syscalls)
			drain_all(budget);
		uint64_t begin_ns = own_cpu_ns(budget);

		budget->open_close_ns = 0;
		review_all(budget);
		uint64_t taken_ns = delta_u64(begin_ns + budget->open_close_ns, own_cpu_ns(budget));

		budget->due_ns = max_u64(sampler_state_next_timer_ns(clock_now(), review_period_of(budget)),
		                         clock_now() + OWN_WORK_RATIO * taken_ns);
	}
	uint64_t due_ns = budget->due_ns;

	for (size_t i = budget->in_window.count; i-- > 0;)
		if (due_of(budget->in_window.items[i]) <= clock_now())
			review(budget, budget->in_window.items[i]);
	if (state->sampling.of_syscalls && !budget->pauses_all && syscall_windows_must_all_pause(&state->processes))
		review_all(budget);
	VECTOR_EACH (const struct sampled_process, process, &budget->in_window)
		due_ns = min_u64(due_ns, due_of(process));
	return due_ns;
}

static double share_of(struct sampling_usage usage)
{
	/*
	 * The share is of the time that the work alone would take. An estimate that is too high must not make that 0.
	 */
	return usage.cost_ns / fmax(fmax(usage.cpu_ns - usage.cost_ns, usage.cpu_ns / 3), min_judged_cpu_ns);
}

void sample_budget_remove(struct sample_budget *budget, struct sampled_process *process)
{
	const struct sampler_state *state = budget->state;

	if (state->method != METHOD_THREADS)
		return;
	process->counts.has_lost_threads = true;
	charge(budget, process);
	budget->worst_share = fmax(budget->worst_share, share_of(process->in_interval));
	const struct descendant *descendant = descendants_find(&state->descendants, process->pid);
	struct sampled_process *payer =
		descendant ? sampled_process_find(&state->processes, descendant->payer, descendant->payer) : NULL;

	/*
	 * The parent pays what the child spent, or a series of short-lived children could each spend their initial
	 * credit.
	 */
	if (payer && payer != process)
		payer->duty_cycle.credit_ns -=
			fmax(process->duty_cycle.initial_credit_ns - process->duty_cycle.credit_ns, 0);
	stop(budget, process);
	budget->state->unscaled_ns += sampled_process_unscaled_ns(process);
}

static void suspend(struct sample_budget *budget, struct sampled_process *process)
{
	bool was_full = process->duty_cycle.phase == PHASE_FULL;

	charge(budget, process);
	stop(budget, process);
	if (was_full)
		duty_cycle_enter(&process->duty_cycle, PHASE_FULL);
}

/* Discards the usage during the suspension, so that no window stands for that time. */
static void resume(struct sample_budget *budget, struct sampled_process *process)
{
	sample_cost_take(budget->state, process, budget->limit, clock_now());
	if (process->duty_cycle.phase == PHASE_FULL)
		start(budget, process, PHASE_FULL);
}

void sample_budget_stop_all(struct sample_budget *budget)
{
	for_each_process(budget, suspend);
}

void sample_budget_start_all(struct sample_budget *budget)
{
	for_each_process(budget, resume);
	budget->due_ns = 0;
}

uint64_t sample_budget_holds_from_ns(const struct sample_budget *budget)
{
	uint64_t from_ns = UINT64_MAX;

	VECTOR_EACH (const struct sampled_process, process, &budget->in_window)
		if (process->duty_cycle.first_sample_ns)
			from_ns = min_u64(from_ns, process->duty_cycle.first_sample_ns);
	return from_ns;
}

struct sampler_cost sample_budget_take_cost(struct sample_budget *budget)
{
	struct sampler_state *state = budget->state;

	if (!state->is_suspended)
		review_all(budget);
	struct sampler_cost cost = { budget->in_interval.cost_ns,
		                     fmax(budget->worst_share, share_of(budget->in_interval)) };

	VECTOR_EACH (struct sampled_process, process, &state->processes.all) {
		cost.worst_share = fmax(cost.worst_share, share_of(process->in_interval));
		process->in_interval = (struct sampling_usage){ 0 };
	}
	budget->in_interval = (struct sampling_usage){ 0 };
	budget->worst_share = 0;
	return cost;
}
