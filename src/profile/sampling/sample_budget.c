#include "src/profile/sampling/sample_budget.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/profile/sampling/attach.h"
#include "src/profile/sampling/record_filter.h"

enum {
	OWN_WORK_RATIO = 60, /* We wait this many times as long as a review, or the opening of a window, has taken. */
	MANY_HEIRS = 16,
};

static const uint64_t review_period_ns = 20 * NS_PER_MS, idle_review_period_ns = 100 * NS_PER_MS;
static const uint64_t shortest_review_period_ns = 2 * NS_PER_MS;
static const uint64_t shortest_pause_ns = 50 * NS_PER_MS;
/* The cost that is granted in advance: to a whole target, and at least to each of its processes. */
static const double target_credit_ns = 3e6, process_credit_ns = 3e5;
/* A share of less CPU time than this says little. */
static const double least_judged_cpu_ns = 50e6;
static const double noteworthy_pauses = 0.01;
/* A task born this soon after its parent got its events may have been copied before that. */
static const uint64_t fork_duration_ns = 20 * NS_PER_MS;

void sample_budget_free(struct sample_budget *governor)
{
	vector_free(&governor->in_window);
}

static bool is_of_cpus(const struct sample_budget *governor, const struct sampled_process *subject)
{
	return subject == &governor->common->all_cpus;
}

static bool parent_is_in_windows(const struct sampler_state *common, pid_t pid)
{
	pid_t parent_pid = 0;

	if (!common->cpus.count || !procfs_lineage(pid, &pid, &parent_pid))
		return false;
	const struct sampled_process *parent = sampled_process_find(&common->subjects, parent_pid, parent_pid);

	return parent && parent->exposure.has_children &&
	       (parent->windows.phase == PHASE_PAUSE || parent->waits_until_ns);
}

void sample_budget_add(struct sample_budget *governor, struct sampled_process *subject, bool is_newborn)
{
	const struct sampler_state *common = governor->common;
	double credit_ns = fmax(target_credit_ns / (double)max_u64(common->subjects.all.count, 1), process_credit_ns);

	subject->windows = (struct duty_cycle){ .measures_waits = common->sampling.off_cpu,
		                                credit_ns,
		                                .first_credit_ns = credit_ns };
	subject->reviewed_ns = clock_now();
	/* The short-lived children in the parent's windows stand for those that are born between them. */
	if (is_newborn && common->method == METHOD_THREADS && parent_is_in_windows(common, subject->exposure.pid))
		subject->waits_until_ns = clock_now() + shortest_pause_ns;
}

static uint64_t busy_time_of_cpus_ns(const struct sampler_state *common)
{
	struct id_list cpus = { 0 };

	VECTOR_EACH (const struct sample_source, cpu, &common->cpus)
		id_list_push(&cpus, cpu->place.cpu);
	id_list_sort(&cpus);
	uint64_t busy_ns = cpu_time_of_cpus_ns(&cpus);

	id_list_free(&cpus);
	return busy_ns;
}

static double take_cpu_ns(const struct sample_budget *governor, struct sampled_process *subject)
{
	struct sampler_state *common = governor->common;
	uint64_t before_ns = subject->reviewed_cpu_ns;
	uint64_t now_ns = is_of_cpus(governor, subject) ? busy_time_of_cpus_ns(common)
	                                                : cpu_time_so_far_ns(&subject->exposure, &common->subjects.use);
	double used_ns = (double)delta_u64(before_ns, now_ns);

	subject->reviewed_cpu_ns = max_u64(before_ns, now_ns);
	if (!is_of_cpus(governor, subject))
		return used_ns;
	/* The kernel's ticks can miss light threads, but each sample of a clock stands for a period of work. */
	double sampled_ns = common->sampling.event.is_clock
	                            ? subject->activity.samples * (double)sampling_period(&common->sampling)
	                            : 0;

	return sampled_ns > 0 ? sampled_ns : before_ns ? used_ns : 0;
}

static double cost_of_switches_ns(struct sampler_state *common, struct sampled_process *subject, double cpu_ns)
{
	const struct sample_cost *cost = &common->cost;
	double sum_ns = 0;
	double counted_cpu_ns = 0;
	bool has_taps = false;

	VECTOR_EACH (struct sample_source, member, &subject->members) {
		bool is_on = member->tap ? !sample_event_is_full(member->tap) : attach_cover(member, common);
		double each_ns = is_on ? cost->switch_ns : cost->context_ns;

		if (common->sampling.off_cpu)
			each_ns += cost->sample_ns + 2 * cost->record_ns;
		if (is_on || member->tap)
			sum_ns += each_ns * sample_source_take_timeslices(member, common, &counted_cpu_ns);
		has_taps |= member->tap != NULL;
	}
	double share = sum_ns / cpu_ns;

	/* Threads that have exited are taken to have switched like the others, or like the process before. */
	if (subject->activity.has_lost_threads && subject->windows.phase != PHASE_PAUSE)
		sum_ns = !has_taps && counted_cpu_ns > cpu_ns / 10 ? sum_ns * fmax(cpu_ns / counted_cpu_ns, 1)
		                                                   : fmax(sum_ns, subject->switching_share * cpu_ns);
	subject->switching_share = fmin(share, 1);
	common->switching_ns += sum_ns;
	return sum_ns;
}

/* What has happened to it since the last call. */
static struct sampling_usage measure(struct sample_budget *governor, struct sampled_process *subject, uint64_t now_ns)
{
	struct sampler_state *common = governor->common;
	const struct sample_cost *cost = &common->cost;
	bool on_cpus = is_of_cpus(governor, subject);

	if (subject->window) {
		VECTOR_EACH (struct sample_source, member, &subject->members)
			sample_source_drain_buffer(member, common);
		VECTOR_EACH (struct sample_source, cpu, &common->cpus)
			sample_source_drain_buffer(cpu, common);
	}
	struct sampling_usage spending = { (double)delta_u64(subject->reviewed_ns, now_ns),
		                           .cpu_ns = take_cpu_ns(governor, subject) };
	const struct record_counts *activity = &subject->activity;
	/* A new task inherits two events for each CPU, and gets a CPU at least once before it can be seen to. */
	double birth_ns = 2 * (double)common->cpus.count * cost->inherit_ns + cost->switch_ns;

	spending.cost_ns =
		activity->samples * cost->sample_ns + activity->records * cost->record_ns + activity->births * birth_ns;
	if (!on_cpus && spending.cpu_ns > 0)
		spending.cost_ns += cost_of_switches_ns(common, subject, spending.cpu_ns);
	subject->activity = (struct record_counts){ 0 };
	subject->reviewed_ns = now_ns;
	subject->is_idle = spending.cpu_ns == 0;
	return spending;
}

static void book(struct sample_budget *governor, struct sampled_process *subject, struct sampling_usage spending)
{
	struct buffer_counts *counts = &governor->common->status.counts;
	bool is_paused = subject->windows.phase == PHASE_PAUSE;

	subject->in_interval.cpu_ns += spending.cpu_ns;
	subject->in_interval.cost_ns += spending.cost_ns;
	governor->in_interval.cpu_ns += spending.cpu_ns;
	governor->in_interval.cost_ns += spending.cost_ns;
	governor->cpu_ns += spending.cpu_ns;
	if (spending.cpu_ns == 0)
		return;
	governor->active_ns = subject->reviewed_ns;
	governor->paused_cpu_ns += is_paused ? spending.cpu_ns : 0;
	/* One light process among many busy ones does not make the whole profile an estimate. */
	governor->has_paused |= is_paused && (governor->common->sampling.off_cpu ||
	                                      governor->paused_cpu_ns >= noteworthy_pauses * governor->cpu_ns);
	if (is_paused && governor->has_paused)
		counts->stopped_ns += (uint64_t)spending.wall_ns;
}

/* Once its events are off and its rings drained. */
static void scale_window(struct sample_budget *governor, struct sampled_process *subject, bool goes_by_cpu_time)
{
	struct sampler_state *common = governor->common;
	struct sampling_usage seen = { subject->windows.in_phase.wall_ns, .cpu_ns = (double)subject->running_ns };
	double sampled_cpu_ns = common->sampling.event.is_clock
	                                ? (double)(ordered_events_count_window(&common->outbox, subject->window) *
	                                           sampling_period(&common->sampling))
	                                : 1;
	double unsampled = duty_cycle_settle(&subject->windows, seen, goes_by_cpu_time ? sampled_cpu_ns : 0);

	/* The stops of a full buffer leave gaps that nothing stands for, and so do these pauses. */
	if (common->sampling.on_full == ON_FULL_DRAIN)
		ordered_events_scale_window(&common->outbox, subject->window, unsampled);
	vector_remove(&governor->in_window, subject);
	subject->window = 0;
}

static void stop(struct sample_budget *governor, struct sampled_process *subject)
{
	struct sampler_state *common = governor->common;
	/* The CPU time of children is known too late, and waits take none. */
	bool goes_by_cpu_time = !is_of_cpus(governor, subject) && !subject->inherited_taps.count &&
	                        !subject->exposure.has_children && !common->sampling.off_cpu;

	subject->windows.phase = PHASE_PAUSE;
	if (!is_of_cpus(governor, subject))
		attach_close_subject(subject, common);
	for (size_t i = 0; is_of_cpus(governor, subject) && i < common->cpus.count; i++) {
		struct sample_source *cpu = common->cpus.items[i];

		if (cpu->tap)
			sample_event_pause(cpu->tap);
		sample_source_drain_buffer(cpu, common);
	}
	if (subject->window)
		scale_window(governor, subject, goes_by_cpu_time);
	duty_cycle_enter(&subject->windows, PHASE_PAUSE);
}

static void start(struct sample_budget *governor, struct sampled_process *subject, enum sampling_phase phase)
{
	struct sampler_state *common = governor->common;

	duty_cycle_enter(&subject->windows, phase);
	subject->running_ns = subject->waits_until_ns = 0;
	if (phase == PHASE_WINDOW) {
		subject->window = ++governor->last_window;
		vector_push(&governor->in_window, subject);
	}
	if (!is_of_cpus(governor, subject))
		ordered_events_add(&common->outbox,
		                   perf_record_create(RECORD_MAPS_STALE, subject->exposure.pid, 0, clock_now(), ""));
	VECTOR_EACH (struct sample_source, member, &subject->members)
		attach_open_thread(member, common);
	for (size_t i = 0; is_of_cpus(governor, subject) && i < common->cpus.count; i++) {
		const struct sample_source *cpu = common->cpus.items[i];

		if (cpu->tap)
			sample_event_resume(cpu->tap);
	}
}

static enum sampling_phase take_stock(struct sample_budget *governor, struct sampled_process *subject)
{
	uint64_t now_ns = clock_now();
	struct sampling_usage spending = measure(governor, subject, now_ns);

	book(governor, subject, spending);
	return duty_cycle_review(&subject->windows, governor->allowance, spending, now_ns);
}

static void review(struct sample_budget *governor, struct sampled_process *subject)
{
	enum sampling_phase from = subject->windows.phase;
	enum sampling_phase to = take_stock(governor, subject);

	if (subject->waits_until_ns && clock_now() >= subject->waits_until_ns)
		start(governor, subject, PHASE_FULL);
	governor->wants_cpus |= to == PHASE_PAUSE && governor->common->may_use_cpus;
	if (to == from || governor->wants_cpus)
		return;
	uint64_t begin_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);

	if (from != PHASE_PAUSE)
		stop(governor, subject);
	if (to != PHASE_PAUSE)
		start(governor, subject, to);
	uint64_t taken_ns = clock_read(CLOCK_THREAD_CPUTIME_ID) - begin_ns;

	governor->transitions_ns += taken_ns;
	/* Opening takes about as long as closing. Pauses of varying length keep no step with the target. */
	subject->windows.shortest_pause_ns = max_u64(shortest_pause_ns + (uint64_t)random() % shortest_pause_ns,
	                                             2 * (uint64_t)OWN_WORK_RATIO * taken_ns);
}

/*
 * Whether threads that have inherited the event are better off with one of their own: because they may not have it
 * after all, or because they are many and long-lived, and their switches can be counted only in /proc.
 */
static bool should_renew(const struct sampler_state *common, const struct sampled_process *subject,
                         struct sampled_process **owner)
{
	uint64_t now_ns = clock_now();
	size_t old_heirs = 0;

	VECTOR_EACH (const struct sample_source, member, &subject->members) {
		const struct descendant *heir =
			member->tap ? NULL : descendants_find(&common->descendants, member->place.tid);

		if (!heir || !heir->owner || heir->exited_ns)
			continue;
		bool passes_on = heir->owner == subject && member->creates_tasks;
		bool is_in_doubt = !passes_on && heir->born_ns < heir->owner->inherited_ns + fork_duration_ns;

		*owner = heir->owner;
		old_heirs += !passes_on && heir->born_ns + NS_PER_SECOND < now_ns;
		if (old_heirs >= MANY_HEIRS || (is_in_doubt && heir->born_ns + 5 * fork_duration_ns < now_ns))
			return true;
	}
	return false;
}

static void renew_inherited(struct sample_budget *governor)
{
	struct sampler_state *common = governor->common;
	bool is_all_in_doubt = common->lost_births;
	struct sampled_process *owner = NULL;

	common->lost_births = false;
	VECTOR_EACH (struct sampled_process, subject, &common->subjects.all) {
		uint64_t opened_ns = max_u64(subject->inherited_ns, common->status.begin_ns);

		/* A new period does not reach the copies of an event. */
		if (is_all_in_doubt || opened_ns < common->inherited_period.changed_ns)
			attach_renew_inherited(subject, common);
	}
	VECTOR_EACH (const struct sampled_process, subject, &common->subjects.all)
		if (common->cpus.count && governor->due_ns <= clock_now() && should_renew(common, subject, &owner))
			attach_renew_inherited(owner, common);
}

/* While the CPUs are sampled, they are the only one. */
static void for_each_subject(struct sample_budget *governor,
                             void (*act)(struct sample_budget *governor, struct sampled_process *subject))
{
	struct sampler_state *common = governor->common;

	if (common->method != METHOD_THREADS)
		act(governor, &common->all_cpus);
	else
		VECTOR_EACH (struct sampled_process, subject, &common->subjects.all)
			act(governor, subject);
}

static void review_all(struct sample_budget *governor)
{
	record_filter_catch_up(governor->common);
	for_each_subject(governor, review);
}

static uint64_t due_of(const struct sampled_process *subject)
{
	/* Its window can stay open for long, and the reviews of all are enough for it. */
	if (subject->is_idle && !subject->windows.first_sample_ns)
		return UINT64_MAX;
	return subject->reviewed_ns +
	       min_u64(max_u64(duty_cycle_time_left_ns(&subject->windows), shortest_review_period_ns),
	               review_period_ns);
}

static uint64_t review_period_of(const struct sample_budget *governor)
{
	const struct sampler_state *common = governor->common;
	/* The cost of a clock on the CPUs is steady. */
	bool is_steady = common->method != METHOD_THREADS && common->sampling.event.is_clock &&
	                 common->cost.sample_ns < governor->allowance * (double)sampling_period(&common->sampling);

	if (is_steady && common->all_cpus.windows.phase == PHASE_FULL)
		return NS_PER_SECOND / 2;
	return governor->allowance > 0 && governor->active_ns + NS_PER_SECOND > clock_now() ? review_period_ns
	                                                                                    : idle_review_period_ns;
}

uint64_t sample_budget_do_chores(struct sample_budget *governor)
{
	struct sampler_state *common = governor->common;

	if (common->is_suspended)
		return UINT64_MAX;
	if (common->method == METHOD_THREADS) {
		governor->wants_cpus |= common->needs_review && common->may_use_cpus && !common->setup.holds_new_tasks;
		if (common->needs_review && !governor->wants_cpus)
			attach_open_threads(common);
		if (common->lost_births || governor->due_ns <= clock_now() ||
		    common->inherited_period.changed_ns > governor->renewed_ns)
			renew_inherited(governor);
		governor->renewed_ns = clock_now();
	}
	common->needs_review = false;
	if (governor->due_ns <= clock_now()) {
		uint64_t begin_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);

		governor->transitions_ns = 0;
		review_all(governor);
		uint64_t taken_ns = delta_u64(begin_ns + governor->transitions_ns, clock_read(CLOCK_THREAD_CPUTIME_ID));

		governor->due_ns = clock_now() + max_u64(review_period_of(governor), OWN_WORK_RATIO * taken_ns);
	}
	uint64_t due_ns = governor->due_ns;

	for (size_t i = governor->in_window.count; i-- > 0;)
		if (due_of(governor->in_window.items[i]) <= clock_now())
			review(governor, governor->in_window.items[i]);
	VECTOR_EACH (const struct sampled_process, subject, &governor->in_window)
		due_ns = min_u64(due_ns, due_of(subject));
	return due_ns;
}

static double share_of(struct sampling_usage spending)
{
	/* Of the time that the work alone would take. An estimate that is a little too high must not make that 0. */
	return spending.cost_ns /
	       fmax(fmax(spending.cpu_ns - spending.cost_ns, spending.cpu_ns / 3), least_judged_cpu_ns);
}

void sample_budget_remove(struct sample_budget *governor, struct sampled_process *subject)
{
	const struct sampler_state *common = governor->common;

	if (common->method != METHOD_THREADS)
		return;
	subject->activity.has_lost_threads = true;
	take_stock(governor, subject);
	governor->worst_share = fmax(governor->worst_share, share_of(subject->in_interval));
	const struct descendant *heir = descendants_find(&common->descendants, subject->exposure.pid);
	struct sampled_process *payer = heir ? sampled_process_find(&common->subjects, heir->payer, heir->payer) : NULL;

	/* Otherwise a row of short-lived children could each spend what is granted in advance. */
	if (payer && payer != subject)
		payer->windows.credit_ns -= fmax(subject->windows.first_credit_ns - subject->windows.credit_ns, 0);
	stop(governor, subject);
}

static void pause_for_now(struct sample_budget *governor, struct sampled_process *subject)
{
	bool was_full = subject->windows.phase == PHASE_FULL;

	take_stock(governor, subject);
	stop(governor, subject);
	if (was_full)
		duty_cycle_enter(&subject->windows, PHASE_FULL);
}

/* No window is to stand for the time that has passed. */
static void go_on(struct sample_budget *governor, struct sampled_process *subject)
{
	measure(governor, subject, clock_now());
	if (subject->windows.phase == PHASE_FULL)
		start(governor, subject, PHASE_FULL);
}

void sample_budget_stop_all(struct sample_budget *governor)
{
	for_each_subject(governor, pause_for_now);
}

void sample_budget_start_all(struct sample_budget *governor)
{
	for_each_subject(governor, go_on);
	governor->due_ns = 0;
}

uint64_t sample_budget_holds_from_ns(const struct sample_budget *governor)
{
	uint64_t from_ns = UINT64_MAX;

	VECTOR_EACH (const struct sampled_process, subject, &governor->in_window)
		if (subject->windows.first_sample_ns)
			from_ns = min_u64(from_ns, subject->windows.first_sample_ns);
	return from_ns;
}

struct sampler_cost sample_budget_take_cost(struct sample_budget *governor)
{
	struct sampler_state *common = governor->common;

	if (!common->is_suspended)
		review_all(governor);
	struct sampler_cost cost = { governor->in_interval.cost_ns,
		                     fmax(governor->worst_share, share_of(governor->in_interval)) };

	VECTOR_EACH (struct sampled_process, subject, &common->subjects.all) {
		cost.worst_share = fmax(cost.worst_share, share_of(subject->in_interval));
		subject->in_interval = (struct sampling_usage){ 0 };
	}
	governor->in_interval = (struct sampling_usage){ 0 };
	governor->worst_share = 0;
	return cost;
}
