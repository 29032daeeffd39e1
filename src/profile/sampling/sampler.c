#include "src/profile/sampling/sampler.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/perf/diagnosis.h"
#include "src/profile/sampling/attach.h"
#include "src/profile/sampling/inherit.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/ring_sizing.h"
#include "src/profile/sampling/sample_budget.h"
#include "src/profile/sampling/sampler_notices.h"
#include "src/profile/sampling/sampler_status.h"

enum {
	ADDITIONS_BETWEEN_ROUNDS = 32,
	CPUS_WORTH_A_THREAD = 8, /* A target with fewer threads than this allows starts with events on them. */
	INTERVALS_TO_BE_ADDED = 3,
};

static const uint64_t round_period_ns = 200 * NS_PER_MS;
static const uint64_t congested_period_ns = 5 * NS_PER_MS;
/* The most that the samples of a CPU may cost the tasks that are not the target's. */
static const double bystanders_allowance = 0.03;

struct sampler {
	struct sampler_state common;
	struct sample_budget governor;
	uint64_t round_ns, read_ns;
	struct sampled_time time;
	bool publishes_next_round; /* So that the user need not wait for the interval to end. */
	struct sampler_notices_told told;
};

bool sampler_try(const struct sampling *sampling, const struct sampler_setup *setup, pid_t tid, int cpu,
                 struct error *err)
{
	struct sample_period period = sample_period_start(sampling, 0);
	struct sample_event_setup trial = { sampling, .place = { tid, cpu }, .counts = &(struct buffer_counts){ 0 },
		                            &period };

	if (!sample_layout_fit(sampling, locked_memory_left(setup->locked_memory) + setup->locked_memory->for_samples,
	                       &trial.shape, err))
		return false;
	trial.shape.buffer_bytes = 0;
	struct sample_event *tap = sample_event_open(&trial, false);

	if (tap)
		sample_event_close(tap);
	/* Memory and descriptors come free when the present sampler ends. */
	return tap || errno == ENOMEM || errno == EMFILE || errno == ESRCH ||
	       diagnosis_no_samples(&sampling->event, errno, err);
}

/* Addresses of data are to be checked against the maps while they still hold. */
static uint64_t period_of_rounds(const struct sampling *sampling)
{
	return sampling->with_data ? round_period_ns / 10 : round_period_ns;
}

/* Other tasks pay for the samples of their CPU too, so those must come at a modest and known rate. */
static bool may_use_cpus(const struct sampler_state *common)
{
	const struct sampling *sampling = &common->sampling;

	return common->setup.may_open_cpus && sampling->on_full == ON_FULL_DRAIN && !sampling->entries &&
	       !sampling->buffer_bytes && !sampling->off_cpu && (sampling->frequency || sampling->event.is_clock) &&
	       common->cost.sample_ns < bystanders_allowance * (double)sampling_period(sampling);
}

/* A single thread, or a small target on a large machine, moves there only once it has to. */
static bool starts_on_cpus(const struct sampler_state *common)
{
	return common->may_use_cpus && sampling_measures_time(&common->sampling) && !common->setup.by_thread &&
	       (long)(CPUS_WORTH_A_THREAD * common->setup.expected_threads) >= sysconf(_SC_NPROCESSORS_ONLN);
}

struct sampler *sampler_open(const struct sampling *sampling, const struct sampler_setup *setup,
                             const struct id_list *cpus, struct error *err)
{
	struct sample_layout shape = { 0 };

	if (!analyser_begin(setup->analyser, sampling, err))
		return NULL;
	struct sampler *sampler = alloc_zeroed(1, sizeof *sampler);
	struct sampler_state *common = &sampler->common;

	sample_layout_fit(sampling, sample_layout_ideal_bytes(sampling), &shape, &(struct error){ 0 });
	common->cost = sample_cost_measure(sampling, &shape);
	sampler->governor = (struct sample_budget){ common, setup->budget, .active_ns = clock_now() };
	sampler->read_ns = clock_now();
	sampler->round_ns = sampler->read_ns + period_of_rounds(sampling);
	sampler->publishes_next_round = true;
	common->setup = *setup;
	common->sampling = *sampling;
	common->subjects = (struct sampled_processes){ setup->by_thread, .with_data = sampling->with_data };
	common->status = (struct sampling_status){ true, cpus->count > 0, sample_event_stops_late(sampling),
		                                   .begin_ns = sampler->read_ns, .places = (unsigned)cpus->count };
	common->outbox.analyser = setup->analyser;
	common->method = cpus->count ? METHOD_CPUS : METHOD_THREADS;
	common->may_use_cpus = !cpus->count && may_use_cpus(common);
	record_filter_open(common);
	sample_budget_add(&sampler->governor, &common->all_cpus, false);
	attach_add_cpus(common, cpus);
	if (starts_on_cpus(common))
		attach_move_to_cpus(common);
	return sampler;
}

bool sampler_is_on_threads(const struct sampler *sampler)
{
	return sampler->common.method == METHOD_THREADS;
}

const struct sampling *sampler_sampling(const struct sampler *sampler)
{
	return &sampler->common.sampling;
}

bool sampler_check_started(const struct sampler *sampler, struct error *err)
{
	const struct sampler_state *common = &sampler->common;

	return common->status.places_sampled || !common->refusal ||
	       diagnosis_no_samples(&common->sampling.event, common->refusal, err);
}

static void drain_cpus(struct sampler_state *common)
{
	record_filter_catch_up(common);
	VECTOR_EACH (struct sample_source, cpu, &common->cpus)
		sample_source_drain_buffer(cpu, common);
}

static void retire(struct sampler *sampler, struct sample_source *member)
{
	struct sampler_state *common = &sampler->common;
	struct sampled_process *subject = member->subject;

	member->has_gone = true;
	if (subject && subject->members.count == 1) {
		drain_cpus(common); /* While its samples are still known as the target's. */
		sample_budget_remove(&sampler->governor, subject);
	}
	sample_source_close(member, common);
	sampled_process_remove(&common->subjects, member);
}

void sampler_remove_thread(struct sampler *sampler, pid_t tid)
{
	struct sampler_state *common = &sampler->common;
	struct sample_source *member = id_map_find(&common->by_tid, tid);

	if (!member)
		return;
	retire(sampler, member);
	sample_source_remove(member, common);
	ordered_events_add(&common->outbox, perf_record_create(RECORD_EXIT, member->pid, tid, clock_now(), ""));
}

static bool may_restart(const struct sampler_state *common, const struct sample_source *member)
{
	bool is_paused = !member->pid && common->all_cpus.windows.phase == PHASE_PAUSE;

	return member->tap && sample_event_is_full(member->tap) && common->sampling.on_full == ON_FULL_RESTART &&
	       !is_paused && !ordered_events_is_congested(&common->outbox);
}

void sampler_handle_ring(struct sampler *sampler, uint32_t ring, bool hung_up)
{
	struct sampler_state *common = &sampler->common;
	struct sample_source *member = id_map_find(&common->by_serial, (pid_t)(ring / 2));

	if (!member)
		return;
	if (hung_up) {
		retire(sampler, member);
	} else if (ring % 2 && !member->pid) {
		record_filter_catch_up(common);
	} else if (ring % 2) {
		sample_source_drain_sideband(member, common);
	} else if (member->tap) {
		common->status.counts.notifications++;
		sample_source_drain_buffer(member, common);
		member->was_full = false;
		/* A wake also comes at each half of the ring, so only the count of samples tells that it is full. */
		if (may_restart(common, member))
			sample_event_restart(member->tap);
		ring_sizing_grow(member, common);
		sampled_process_send_later_maps(&common->subjects, &common->outbox);
	}
}

/* Returns whether a full buffer still waits to be restarted. */
static bool drain_members(struct sampler_state *common, struct vector *members)
{
	bool is_waiting = false;
	size_t kept = 0;

	VECTOR_EACH (struct sample_source, member, members) {
		if (!member->serial) {
			free(member);
			continue;
		}
		members->items[kept++] = member;
		if (member->pid)
			sample_source_drain_sideband(member, common);
		sample_source_drain_buffer(member, common);
		/* Its notification has come while the analyser was behind, or lost samples have filled its batch. */
		if (member->was_full && may_restart(common, member))
			sample_event_restart(member->tap);
		member->was_full = member->tap && sample_event_is_full(member->tap);
		is_waiting |= member->was_full && common->sampling.on_full == ON_FULL_RESTART;
	}
	members->count = kept;
	return is_waiting;
}

/*
 * Drains every ring, so that each sample reaches the analyser after the mappings that it needs. Returns the moment up
 * to which all has been sent.
 */
static uint64_t make_round(struct sampler *sampler)
{
	struct sampler_state *common = &sampler->common;
	uint64_t now_ns = clock_now();

	record_filter_catch_up(common);
	bool is_waiting = drain_members(common, &common->cpus);

	is_waiting |= drain_members(common, &common->threads);
	sampled_process_send_later_maps(&common->subjects, &common->outbox);
	uint64_t until_ns = min_u64(now_ns, sample_budget_holds_from_ns(&sampler->governor) - 1);

	ordered_events_send(&common->outbox, until_ns);
	sampler->round_ns = now_ns + (is_waiting ? congested_period_ns : period_of_rounds(&common->sampling));
	return until_ns;
}

/* A thread often names itself first of all: after we have read its name, and before its sideband would tell. */
static void reread_name(struct sampler_state *common, const struct task *task)
{
	uint64_t now_ns = clock_now();
	char name[TASK_NAME_SIZE];

	if (procfs_read_name(task->tid, name, sizeof name))
		ordered_events_add(&common->outbox,
		                   perf_record_create(RECORD_COMM, task->pid, task->tid, now_ns, name));
}

void sampler_add_thread(struct sampler *sampler, const struct sampler_thread *newcomer)
{
	struct sampler_state *common = &sampler->common;
	const struct task *task = newcomer->task;

	record_filter_catch_up(common);
	/* Then the records have told of its name and its mappings since its birth. */
	bool is_known = common->method == METHOD_THREADS ? record_filter_owner_of(common, task->tid) != NULL
	                                                 : descendants_find(&common->descendants, task->tid) != NULL;
	struct sample_source *member = sample_source_add(common, task->pid, perf_on_thread(task->tid));

	common->status.places++;
	member->at_exec = newcomer->at_exec;
	member->timeslices = is_known && newcomer->is_newborn; /* All since its birth count. */
	bool is_first = sampled_process_add(&common->subjects, member, newcomer->is_newborn);

	if (is_first)
		sample_budget_add(&sampler->governor, member->subject, newcomer->is_newborn && !is_known);
	if (!is_known)
		ordered_events_add(&common->outbox,
		                   perf_record_create(RECORD_COMM, task->pid, task->tid, clock_now(), task->name));
	attach_open_thread(member, common);
	if (is_first && !is_known && !newcomer->at_exec && !member->has_gone)
		sampled_process_send_maps(&common->subjects, member, newcomer->is_newborn, &common->outbox);
	if (newcomer->is_newborn && !is_known && !newcomer->at_exec)
		reread_name(common, task);
	if (member->has_gone) /* Another user's CPU time is not what we could have sampled. */
		retire(sampler, member);
	common->setup.expected_threads -= common->setup.expected_threads > 0;
	/* Adding hundreds takes longer than the first buffers last. */
	if (common->setup.expected_threads && common->setup.expected_threads % ADDITIONS_BETWEEN_ROUNDS == 0)
		make_round(sampler);
}

/* Brings the status up to date. */
static void read_all(struct sampler *sampler)
{
	struct sampler_state *common = &sampler->common;
	uint64_t wall_ns = clock_now() - sampler->read_ns;

	sampler->read_ns += wall_ns;
	sampled_process_read(&common->subjects, attach_have_records, common, &common->outbox);
	common->status.end_ns = max_u64(common->status.end_ns, make_round(sampler));
	sampler_status_update(common, &sampler->time, wall_ns);
}

static void publish(struct sampler *sampler)
{
	read_all(sampler);
	analyser_publish(sampler->common.setup.analyser, &sampler->common.status);
	sampler->publishes_next_round = false;
}

static void stop_all(struct sampler *sampler)
{
	sampler->common.is_suspended = true;
	sample_budget_stop_all(&sampler->governor);
}

static void start_all(struct sampler *sampler)
{
	struct sampler_state *common = &sampler->common;

	common->is_suspended = false;
	for (size_t i = 0; common->method != METHOD_THREADS && i < common->cpus.count; i++)
		attach_open_cpu(common->cpus.items[i], common);
	ordered_events_add(&common->outbox, perf_record_create(RECORD_MAPS_STALE, 0, 0, clock_now(), ""));
	sample_budget_start_all(&sampler->governor);
	if (common->method != METHOD_THREADS)
		attach_open_threads(common);
}

static void move_to_cpus(struct sampler *sampler)
{
	sampler->governor.wants_cpus = false;
	stop_all(sampler);
	read_all(sampler);
	sampler->common.is_suspended = false;
	attach_move_to_cpus(&sampler->common);
	start_all(sampler);
}

void sampler_suspend(struct sampler *sampler)
{
	struct sampler_state *common = &sampler->common;

	if (common->is_suspended)
		return;
	stop_all(sampler);
	read_all(sampler);
	for (size_t i = 0; common->method != METHOD_THREADS && i < common->cpus.count; i++)
		sample_source_close(common->cpus.items[i], common);
	if (common->method == METHOD_THREADS)
		inherit_drop_rings(common);
}

void sampler_resume(struct sampler *sampler)
{
	if (!sampler->common.is_suspended)
		return;
	read_all(sampler);
	start_all(sampler);
}

uint64_t sampler_run_timers(struct sampler *sampler)
{
	uint64_t due_ns = sample_budget_do_chores(&sampler->governor);

	if (sampler->governor.wants_cpus && !sampler->common.is_suspended)
		move_to_cpus(sampler);
	if (clock_now() >= max_u64(sampler->round_ns, sampler->common.status.begin_ns + round_period_ns) &&
	    sampler->publishes_next_round)
		publish(sampler);
	else if (clock_now() >= sampler->round_ns || ordered_events_is_due(&sampler->common.outbox))
		make_round(sampler);
	return sampler->common.needs_review ? clock_now() : min_u64(sampler->round_ns, due_ns);
}

void sampler_add_tree_time(struct sampler *sampler, uint64_t cpu_ns, bool missed_child)
{
	struct sampler_state *common = &sampler->common;

	sampler->time.family_ns += cpu_ns;
	/* With rings on the CPUs, a child is sampled whether or not it is found. */
	common->status.missed_processes |= missed_child && !common->cpus.count;
}

struct sampler_cost sampler_take_cost(struct sampler *sampler)
{
	return sample_budget_take_cost(&sampler->governor);
}

static bool is_short_of_memory(const struct sampler_state *common, const struct vector *members)
{
	VECTOR_EACH (const struct sample_source, member, members)
		if (member->ran && member->tap &&
		    sample_source_buffer_bytes(member) < sample_layout_ideal_bytes(&common->sampling) / 4)
			return true;
	return false;
}

void sampler_end_interval(struct sampler *sampler, double allowance, uint64_t interval_ns)
{
	struct sampler_state *common = &sampler->common;
	bool on_threads = common->method == METHOD_THREADS;
	bool may_leave = !on_threads && common->setup.children_may_leave;

	sampler->governor.allowance = allowance;
	if (clock_now() - sampler->read_ns < round_period_ns)
		return;
	publish(sampler);
	descendants_sweep(&common->descendants,
	                  may_leave ? delta_u64(INTERVALS_TO_BE_ADDED * interval_ns, clock_now()) : 0);
	for (size_t i = 0; !on_threads && i < common->cpus.count; i++)
		attach_open_cpu(common->cpus.items[i], common);
	common->lacks_buffers = false;
	VECTOR_EACH (const struct sample_source, member, &common->threads)
		common->lacks_buffers |= !member->has_gone && !attach_cover(member, common);
	if (is_short_of_memory(common, on_threads ? &common->threads : &common->cpus))
		ring_sizing_reclaim(common, false);
}

bool sampler_lacks_buffers(const struct sampler *sampler)
{
	return sampler->common.lacks_buffers;
}

void sampler_prioritize(struct sampler *sampler, pid_t tid)
{
	struct sampler_state *common = &sampler->common;
	struct sample_source *member = id_map_find(&common->by_tid, tid);

	if (!member || member->has_gone || attach_cover(member, common) ||
	    member->subject->windows.phase == PHASE_PAUSE)
		return;
	member->ran = true;
	ring_sizing_reclaim(common, true);
	attach_open_thread(member, common);
}

static void restart_members(struct sampler_state *common, const struct vector *members)
{
	VECTOR_EACH (struct sample_source, member, members) {
		bool was_stopped = member->batch && member->batch >= common->status.entries;

		sample_source_drain_buffer(member, common);
		if (member->tap && sample_event_is_full(member->tap))
			sample_event_restart(member->tap);
		if (!was_stopped)
			continue;
		member->batch = 0;
		common->status.counts.restarts++;
		attach_open_thread(member, common);
	}
}

void sampler_restart(struct sampler *sampler)
{
	restart_members(&sampler->common, &sampler->common.threads);
	restart_members(&sampler->common, &sampler->common.cpus);
	sampler->publishes_next_round = true;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	struct sampler_state *common = &sampler->common;

	stop_all(sampler);
	VECTOR_EACH (const struct sample_source, cpu, &common->cpus)
		if (cpu->tap)
			sample_event_finish(cpu->tap);
	common->status.is_running = false;
	publish(sampler);
	VECTOR_EACH (struct sample_source, member, &common->threads) {
		retire(sampler, member);
		sample_source_remove(member, common);
	}
	inherit_drop_rings(common);
	vector_free_items(&common->threads);
	vector_free_items(&common->cpu_traces);
	vector_free_items(&common->outbox.traces);
	descendants_free(&common->descendants);
	sampled_process_free(&common->subjects);
	sample_budget_free(&sampler->governor);
	free(sampler);
}

char *sampler_next_notice(struct sampler *sampler)
{
	return sampler_notices_next(&sampler->told, &sampler->common, sampler->governor.has_paused);
}
