#include "src/profile/sampling/sampler.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/perf/diagnosis.h"
#include "src/profile/sampling/attach.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/ring_sizing.h"
#include "src/profile/sampling/sample_budget.h"
#include "src/profile/sampling/sample_rounds.h"
#include "src/profile/sampling/sampler_status.h"
#include "src/profile/sampling/synthesize.h"

enum {
	ADDITIONS_BETWEEN_ROUNDS = 32,
	/* With more CPUs than this for each of the target's threads, sampling starts on the threads. */
	CPUS_WORTH_A_THREAD = 8,
	INTERVALS_TO_BE_ADDED = 3,
};

/* While the CPUs are sampled, the most overhead that tasks outside the target may have to bear. */
static const double max_bystander_overhead = 0.03;

struct sampler {
	struct sampler_state state;
	struct sample_budget budget;
	struct sample_rounds rounds;
	uint64_t read_ns;
	struct sampled_time time;
	bool publishes_next_round; /* Publish early, so that the user need not wait for the interval to end. */
	struct notices_sent sent;
};

bool sampler_try(const struct sampling *sampling, const struct sampler_setup *setup, pid_t tid, int cpu,
                 struct error *err)
{
	struct sample_period period = sample_period_start(sampling, 0);
	struct sample_event_setup trial = { sampling, .place = { tid, cpu }, .counts = &(struct buffer_counts){ 0 },
		                            &period };

	if (!sample_layout_fit(sampling, locked_memory_left(setup->locked_memory) + setup->locked_memory->for_samples,
	                       &trial.layout, err))
		return false;
	if (sampling->ibs.needs_cpus)
		trial.place = perf_on_cpu(sched_getcpu());
	trial.layout.buffer_bytes = trial.layout.bare_buffer_bytes = 0;
	struct sample_event *event = sample_event_open(&trial, false);

	if (event)
		sample_event_close(event);
	/* A shortage is no reason to refuse: memory and descriptors come free when the present sampler ends. */
	return event || errno == ENOMEM || errno == EMFILE || errno == ESRCH ||
	       diagnosis_no_samples(&sampling->event, errno, err);
}

/* Whether the target may be sampled on the CPUs. Other tasks pay for that too, so the rate must be modest and known. */
static bool may_use_cpus(const struct sampler_state *state)
{
	const struct sampling *sampling = &state->sampling;

	return state->setup.may_open_cpus && ring_sizing_is_automatic(sampling) && !sampling->off_cpu &&
	       (sampling->frequency || sampling->event.is_clock) &&
	       state->cost.sample_ns < max_bystander_overhead * (double)sampling_period(sampling);
}

/* A single thread, or a small target on a large machine, moves to the CPUs only once it has to. */
static bool starts_on_cpus(const struct sampler_state *state)
{
	if (state->sampling.ibs.needs_cpus)
		return state->may_use_cpus;
	return state->may_use_cpus && sampling_measures_time(&state->sampling) && !state->setup.by_thread &&
	       (long)(CPUS_WORTH_A_THREAD * state->setup.expected_threads) >= sysconf(_SC_NPROCESSORS_ONLN);
}

struct sampler *sampler_open(const struct sampling *sampling, const struct sampler_setup *setup,
                             const struct id_list *cpus, struct error *err)
{
	struct sample_layout layout = { 0 };

	if (!analyser_begin(setup->analyser, sampling, err))
		return NULL;
	struct sampler *sampler = alloc_zeroed(1, sizeof *sampler);
	struct sampler_state *state = &sampler->state;

	sample_layout_fit(sampling, sample_layout_ideal_bytes(sampling), &layout, &(struct error){ 0 });
	state->cost = sample_overhead_measure(sampling, &layout, &state->hold);
	sampler->budget = (struct sample_budget){ state, setup->budget, .active_ns = clock_now() };
	sampler->read_ns = clock_now();
	sample_rounds_begin(&sampler->rounds, state, &sampler->budget, sampler->read_ns);
	state->new_process_ns = sampler->read_ns;
	sampler->publishes_next_round = true;
	state->setup = *setup;
	state->sampling = *sampling;
	state->processes.by_thread = setup->by_thread;
	state->status = (struct sampling_status){ true, cpus->count > 0, sample_event_stops_late(sampling),
		                                  .begin_ns = sampler->read_ns, .places = (unsigned)cpus->count };
	state->stack_bounds = analyser_stack_bounds(setup->analyser);
	state->queue.merges_samples = !sampling_has_waits(sampling) && !*sampling->during && !sampling->with_data &&
	                              !sampling->of_syscalls && !sampling->ibs.kept_accesses;
	state->queue.backlog = analyser_backlog(setup->analyser);
	state->file_keeper = analyser_file_keeper(setup->analyser);
	state->method = cpus->count ? METHOD_CPUS : METHOD_THREADS;
	state->may_use_cpus = !cpus->count && may_use_cpus(state);
	record_filter_open(state);
	sample_budget_add(&sampler->budget, &state->all_cpus, false);
	attach_add_cpus(state, cpus);
	if (starts_on_cpus(state))
		attach_move_to_cpus(state);
	return sampler;
}

bool sampler_is_on_threads(const struct sampler *sampler)
{
	return sampler->state.method == METHOD_THREADS;
}

const struct sampling *sampler_sampling(const struct sampler *sampler)
{
	return &sampler->state.sampling;
}

bool sampler_check_started(const struct sampler *sampler, struct error *err)
{
	const struct sampler_state *state = &sampler->state;

	if (state->sampling.ibs.needs_cpus && state->method == METHOD_THREADS)
		return error_set(err,
		                 "AMD's IBS samples only whole CPUs before Linux 6.2, which would slow other tasks "
		                 "at these settings; leave out -c, -F and the buffer options, or use -C");
	return state->status.places_sampled || !state->open_errno ||
	       diagnosis_no_samples(&state->sampling.event, state->open_errno, err);
}

/* Closes a thread's events and takes it out of its process. The source stays, marked as gone. */
static void detach(struct sampler *sampler, struct sample_source *source)
{
	struct sampler_state *state = &sampler->state;
	struct sampled_process *process = source->process;

	source->has_gone = true;
	if (process && process->sources.count == 1) {
		/* Drain while the process's samples are still known as the target's. */
		record_filter_drain_cpus(state);
		sample_budget_remove(&sampler->budget, process);
	}
	sample_source_close(source, state);
	sampled_process_remove(&state->processes, source);
}

void sampler_remove_thread(struct sampler *sampler, pid_t tid)
{
	struct sampler_state *state = &sampler->state;
	struct sample_source *source = id_map_find(&state->by_tid, tid);

	if (!source)
		return;
	detach(sampler, source);
	sample_source_remove(source, state);
	ordered_events_mark(&state->queue, RECORD_EXIT, source->pid, tid);
}

void sampler_handle_ring(struct sampler *sampler, uint32_t ring, bool hung_up)
{
	struct sampler_state *state = &sampler->state;
	struct sample_source *source = id_map_find(&state->by_serial, (pid_t)(ring / 2));

	if (!source)
		return;
	if (hung_up)
		detach(sampler, source);
	else if (ring % 2 && !source->pid)
		record_filter_drain_sidebands(state);
	else if (ring % 2)
		sample_source_drain_sideband(source, state);
	else if (source->event)
		sample_rounds_take_wakeup(&sampler->rounds, source);
}

void sampler_add_thread(struct sampler *sampler, const struct sampler_thread *thread)
{
	struct sampler_state *state = &sampler->state;
	const struct task *task = thread->task;

	record_filter_drain_sidebands(state);
	/* For a known descendant, sideband records have reported its name and its mappings since its fork. */
	bool is_known = state->method == METHOD_THREADS ? record_filter_owner_of(state, task->tid) != NULL
	                                                : descendants_find(&state->descendants, task->tid) != NULL;
	struct sample_source *source = sample_source_add(state, task->pid, perf_on_thread(task->tid));

	state->status.places++;
	state->status.missed_processes |= state->sampling.of_syscalls && thread->is_newborn &&
	                                  !descendants_find(&state->descendants, task->tid) && !thread->at_exec &&
	                                  !state->setup.holds_new_tasks;
	source->at_exec = thread->at_exec;
	source->timeslices = is_known && thread->is_newborn; /* Count its time slices from 0. */
	bool is_first = sampled_process_add(&state->processes, source, thread->is_newborn);

	if (is_first)
		sample_budget_add(&sampler->budget, source->process, thread->is_newborn && !is_known);
	if (!is_known)
		ordered_events_add(&state->queue,
		                   perf_record_create(RECORD_COMM, task->pid, task->tid, clock_now(), task->name));
	attach_open_thread(source, state);
	if (is_first && !is_known && !thread->at_exec && !source->has_gone)
		synthesize_maps(state, source, thread->is_newborn);
	/* A new thread often names itself first of all: after discovery read its name, and before it had a sideband. */
	if (thread->is_newborn && !is_known && !thread->at_exec)
		synthesize_name(state, task);
	/* The event was refused, as for another user's thread, so its CPU time must not count as missed. */
	if (source->has_gone)
		detach(sampler, source);
	state->setup.expected_threads -= state->setup.expected_threads > 0;
	/* Adding hundreds of threads takes longer than the first rings take to fill. */
	if (state->setup.expected_threads && state->setup.expected_threads % ADDITIONS_BETWEEN_ROUNDS == 0)
		sample_rounds_run(&sampler->rounds);
}

/* Whether every mapping that the process makes is reported by some sideband. */
static bool has_all_sidebands(const struct sampler_state *state, const struct sampled_process *process)
{
	if (state->method != METHOD_THREADS)
		return true;
	VECTOR_EACH (const struct sample_source, source, &process->sources)
		if (!source->sideband.ring.page && !record_filter_owner_of(state, source->place.tid))
			return false;
	return !state->setup.by_thread; /* The threads that were not chosen make mappings too. */
}

/* Reads the CPU times, runs a round, and brings the status up to date. */
static void read_all(struct sampler *sampler)
{
	struct sampler_state *state = &sampler->state;
	uint64_t wall_ns = clock_now() - sampler->read_ns;

	sampler->read_ns += wall_ns;
	VECTOR_EACH (struct sampled_process, process, &state->processes.all)
		if ((sampled_process_read_time(&state->processes, process) || process->has_children) &&
		    !has_all_sidebands(state, process))
			ordered_events_mark(&state->queue, RECORD_MAPS_STALE, process->pid, 0);
	state->status.end_ns = max_u64(state->status.end_ns, sample_rounds_run(&sampler->rounds));
	sampler_status_update(state, &sampler->time, wall_ns);
}

static void publish(struct sampler *sampler)
{
	read_all(sampler);
	analyser_publish(sampler->state.setup.analyser, &sampler->state.status);
	sampler->publishes_next_round = false;
}

static void stop_all(struct sampler *sampler)
{
	sampler->state.is_suspended = true;
	sample_budget_stop_all(&sampler->budget);
}

static void start_all(struct sampler *sampler)
{
	struct sampler_state *state = &sampler->state;

	state->is_suspended = false;
	for (size_t i = 0; state->method != METHOD_THREADS && i < state->cpus.count; i++)
		attach_open_cpu(state->cpus.items[i], state);
	ordered_events_mark(&state->queue, RECORD_MAPS_STALE, 0, 0);
	sample_budget_start_all(&sampler->budget);
	if (state->method != METHOD_THREADS)
		attach_open_threads(state);
}

static void move_to_cpus(struct sampler *sampler)
{
	sampler->budget.wants_cpus = false;
	stop_all(sampler);
	read_all(sampler);
	sampler->state.is_suspended = false;
	attach_move_to_cpus(&sampler->state);
	start_all(sampler);
}

void sampler_suspend(struct sampler *sampler)
{
	struct sampler_state *state = &sampler->state;

	if (state->is_suspended)
		return;
	stop_all(sampler);
	read_all(sampler);
	for (size_t i = 0; state->method != METHOD_THREADS && i < state->cpus.count; i++)
		sample_source_close(state->cpus.items[i], state);
	if (state->method == METHOD_THREADS)
		attach_remove_cpus(state);
	tracepoint_hold_release(&state->hold);
	state->status.missed_processes |= state->sampling.of_syscalls;
}

void sampler_resume(struct sampler *sampler)
{
	if (!sampler->state.is_suspended)
		return;
	read_all(sampler);
	start_all(sampler);
}

uint64_t sampler_run_timers(struct sampler *sampler)
{
	uint64_t due_ns = sample_budget_run_timers(&sampler->budget);

	if (sampler->budget.wants_cpus && !sampler->state.is_suspended)
		move_to_cpus(sampler);
	sample_rounds_hurry_for_new_process(&sampler->rounds);
	if (clock_now() >= max_u64(sampler->rounds.due_ns, sampler->state.status.begin_ns + SAMPLE_ROUNDS_PERIOD_NS) &&
	    sampler->publishes_next_round)
		publish(sampler);
	else if (clock_now() >= sampler->rounds.due_ns || ordered_events_is_due(&sampler->state.queue))
		sample_rounds_run(&sampler->rounds);
	due_ns = min_u64(due_ns, sample_rounds_watch_for_programs(&sampler->rounds));
	return sampler->state.needs_inheritance ? clock_now() : min_u64(sampler->rounds.due_ns, due_ns);
}

void sampler_add_tree_time(struct sampler *sampler, uint64_t cpu_ns, bool missed_child)
{
	struct sampler_state *state = &sampler->state;

	sampler->time.tree_ns += cpu_ns;
	/* With rings on the CPUs, a child is sampled whether or not discovery finds it. */
	state->status.missed_processes |= missed_child && !state->cpus.count;
}

struct sampler_cost sampler_take_cost(struct sampler *sampler)
{
	return sample_budget_take_cost(&sampler->budget);
}

static bool is_short_of_memory(const struct sampler_state *state, const struct vector *sources)
{
	VECTOR_EACH (const struct sample_source, source, sources)
		if (source->ran && source->event &&
		    sample_source_buffer_bytes(source) < sample_layout_ideal_bytes(&state->sampling) / 4)
			return true;
	return false;
}

void sampler_end_interval(struct sampler *sampler, double limit, uint64_t interval_ns)
{
	struct sampler_state *state = &sampler->state;
	bool on_threads = state->method == METHOD_THREADS;
	bool may_leave = !on_threads && state->setup.children_may_leave;

	sampler->budget.limit = limit;
	if (clock_now() - sampler->read_ns < SAMPLE_ROUNDS_PERIOD_NS)
		return;
	publish(sampler);
	descendants_sweep(&state->descendants,
	                  may_leave ? delta_u64(INTERVALS_TO_BE_ADDED * interval_ns, clock_now()) : 0);
	for (size_t i = 0; !on_threads && i < state->cpus.count; i++)
		attach_open_cpu(state->cpus.items[i], state);
	state->lacks_buffers = false;
	VECTOR_EACH (const struct sample_source, source, &state->threads)
		state->lacks_buffers |= !source->has_gone && !attach_is_sampled(source, state);
	if (is_short_of_memory(state, on_threads ? &state->threads : &state->cpus))
		sample_source_reclaim(state, false);
}

bool sampler_lacks_buffers(const struct sampler *sampler)
{
	return sampler->state.lacks_buffers;
}

void sampler_prioritize(struct sampler *sampler, pid_t tid)
{
	struct sampler_state *state = &sampler->state;
	struct sample_source *source = id_map_find(&state->by_tid, tid);

	if (!source || source->has_gone || attach_is_sampled(source, state) ||
	    source->process->duty_cycle.phase == PHASE_PAUSE)
		return;
	source->ran = true;
	sample_source_reclaim(state, true);
	attach_open_thread(source, state);
}

static void restart_sources(struct sampler_state *state, const struct vector *sources)
{
	VECTOR_EACH (struct sample_source, source, sources) {
		bool was_stopped = sample_source_is_stopped(source, state);

		sample_source_drain_buffer(source, state);
		if (source->event && sample_event_is_full(source->event))
			sample_event_restart(source->event);
		if (!was_stopped)
			continue;
		source->batch = 0;
		state->status.counts.restarts++;
		attach_open_thread(source, state);
	}
}

void sampler_restart(struct sampler *sampler)
{
	restart_sources(&sampler->state, &sampler->state.threads);
	restart_sources(&sampler->state, &sampler->state.cpus);
	sampler->publishes_next_round = true;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	struct sampler_state *state = &sampler->state;

	stop_all(sampler);
	VECTOR_EACH (const struct sample_source, cpu, &state->cpus)
		if (cpu->event)
			sample_event_finish(cpu->event);
	state->status.is_running = false;
	publish(sampler);
	VECTOR_EACH (struct sample_source, source, &state->threads) {
		detach(sampler, source);
		sample_source_remove(source, state);
	}
	attach_remove_cpus(state);
	tracepoint_hold_release(&state->hold);
	vector_free_items(&state->threads);
	vector_free_items(&state->cpu_records);
	ordered_events_free(&state->queue);
	descendants_free(&state->descendants);
	vector_free(&state->processes.all);
	worker_close_pool(&state->workers);
	vector_free(&sampler->budget.in_window);
	free(sampler);
}

char *sampler_next_notice(struct sampler *sampler)
{
	return sampler_status_next_notice(&sampler->sent, &sampler->state, sampler->budget.has_paused);
}
