#include "src/profile/sampling/sample_source.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/profile/sampling/ring_sizing.h"
#include "src/profile/sampling/sampler_state.h"
#include "src/profile/sampling/synthesize.h"

enum {
	LAST_SERIAL = INT32_MAX / 2,
	FEW_PERIODS = 8,
	MAX_EARLY_SAMPLES = 32,
};

static const uint64_t min_timer_ns = 10 * NS_PER_US;

struct sample_source *sample_source_add(struct sampler_state *state, pid_t pid, struct perf_place place)
{
	struct sample_source *source = alloc_zeroed(1, sizeof *source);

	do
		state->last_serial = state->last_serial % LAST_SERIAL + 1;
	while (id_map_find(&state->by_serial, state->last_serial));
	*source = (struct sample_source){ state->last_serial, pid, place, .ran = true,
		                          .period = sample_period_start(&state->sampling, clock_now()) };
	vector_push(pid ? &state->threads : &state->cpus, source);
	id_map_put(&state->by_serial, source->serial, source);
	if (pid)
		id_map_put(&state->by_tid, place.tid, source);
	return source;
}

void sample_source_remove(struct sample_source *source, struct sampler_state *state)
{
	sample_source_close(source, state);
	id_map_remove(&state->by_tid, source->place.tid, source);
	id_map_remove(&state->by_serial, source->serial, source);
	source->has_gone = true;
	source->serial = 0;
}

/* Whether this is a CPU whose rings only take what inherited events write. */
static bool only_holds_rings(const struct sample_source *source, const struct sampler_state *state)
{
	return !source->pid && state->method == METHOD_THREADS;
}

static void add_to_epoll(const struct sample_source *source, const struct sampler_state *state, int fd,
                         bool is_sideband)
{
	struct epoll_event interest = { .events = EPOLLIN,
		                        .data.u64 =
		                                state->setup.epoll_tag + 2 * (uint64_t)source->serial + is_sideband };

	epoll_ctl(state->setup.epoll_fd, EPOLL_CTL_ADD, fd, &interest);
}

int sample_source_open_sideband(struct sample_source *source, struct sampler_state *state, size_t sharers)
{
	if (source->sideband.ring.page)
		return 0;
	size_t pages = ring_sizing_sideband_pages(locked_memory_left(state->setup.locked_memory), sharers,
	                                          state->sampling.with_data || source->place.cpu >= 0);

	if (!(only_holds_rings(source, state)
	              ? sideband_open_ring(&source->sideband, source->place.cpu, pages)
	              : sideband_open(&source->sideband, source->place, state->sampling.with_data, pages)))
		return errno;
	add_to_epoll(source, state, source->sideband.fd, true);
	state->setup.locked_memory->for_samples += ring_locked_bytes(&source->sideband.ring);
	return 0;
}

size_t sample_source_buffer_bytes(const struct sample_source *source)
{
	return source->event ? sample_event_layout(source->event)->buffer_bytes : 0;
}

void sample_source_drain_sideband(struct sample_source *source, struct sampler_state *state)
{
	const struct sample_source *outer = state->draining;

	state->draining = source;
	if (!sideband_drain(&source->sideband, &state->sideband_scratch, &state->sink))
		state->sink.take(&state->sink, perf_record_create(RECORD_MAPS_STALE, source->pid, 0, clock_now(), ""));
	state->draining = outer;
}

/* A lost sample has cost the target too. It was most likely of the process that had the last one. */
static void charge_lost_syscalls(struct sampler_state *state)
{
	double lost = (double)(state->status.counts.lost - state->charged_losses);
	struct sampled_process *payer = sampled_process_find(&state->processes, state->last_payer, state->last_payer);

	state->charged_losses = state->status.counts.lost;
	if (!payer)
		return;
	payer->counts.samples += lost;
	payer->counts.hits += lost * (double)max_u64(payer->period, 1);
}

void sample_source_drain_buffer(struct sample_source *source, struct sampler_state *state)
{
	state->draining = source;
	state->has_drained_forks = false;
	if (source->event && sample_event_drain(source->event, &state->scratch, &state->sink) > 0)
		source->ran = true;
	if (state->sampling.of_syscalls && state->status.counts.lost > state->charged_losses)
		charge_lost_syscalls(state);
}

static void close_buffer(struct sample_source *source, struct sampler_state *state)
{
	if (!source->event)
		return;
	sample_source_drain_buffer(source, state);
	sample_event_read(source->event);
	source->running_ns = sample_event_running_ns(source->event);
	source->batch = state->sampling.on_full == ON_FULL_STOP && source->pid ? sample_event_batch(source->event) : 0;
	if (source->process)
		source->process->running_ns += source->running_ns;
	state->may_hide_losses |= sample_event_may_hide_losses(source->event);
	epoll_ctl(state->setup.epoll_fd, EPOLL_CTL_DEL, sample_event_fd(source->event), NULL);
	state->setup.locked_memory->for_samples -= sample_layout_locked_bytes(sample_event_layout(source->event));
	sample_event_close(source->event);
	source->event = NULL;
}

/*
 * A clock's first sample comes after a whole period of the thread's CPU time, which a light thread does not use within
 * a sampling window. Starting at a random point of the period gives the thread a fair chance. 0 means a whole period.
 */
static uint64_t choose_first_period(const struct sample_source *source, const struct sampler_state *state)
{
	uint64_t period_ns = sampling_period(&state->sampling);

	if (!source->pid || source->process->duty_cycle.phase != PHASE_WINDOW || !state->sampling.event.is_clock ||
	    state->sampling.on_full != ON_FULL_DRAIN || source->running_ns > FEW_PERIODS * period_ns)
		return 0;
	return max_u64(1 + (uint64_t)random() % period_ns,
	               max_u64(source->running_ns / MAX_EARLY_SAMPLES, min_timer_ns));
}

void sample_source_note_sampled(struct sample_source *source, struct sampler_state *state)
{
	state->status.places_sampled += !source->was_sampled && (source->pid || state->method == METHOD_CPUS);
	source->was_sampled = true;
	source->at_exec = false;
}

/* Returns 0 or an errno. The new ring replaces any old one, which stays if opening fails. */
static int open_event(struct sample_source *source, struct sampler_state *state, const struct sample_layout *layout)
{
	struct sampling_status *status = &state->status;
	bool only_holds = only_holds_rings(source, state);
	struct sample_event_setup setup = { &state->sampling,
		                            *layout,
		                            { only_holds ? 0 : source->place.tid, source->place.cpu },
		                            status->stops_late,
		                            &status->counts,
		                            only_holds ? &state->inherited_period : &source->period,
		                            choose_first_period(source, state),
		                            min_u64(source->batch, layout->entries - 1),
		                            /* Only a call chain tells the work of an interrupt from the idle loop. */
		                            .keeps_idle = state->method == METHOD_CPUS && layout->depth > 0 &&
		                                          state->sampling.on_full == ON_FULL_DRAIN,
		                            .fixed_period = source->process ? source->process->period : 0,
		                            .is_placeholder = only_holds && state->sampling.of_syscalls };
	struct sample_event *event = sample_event_open(&setup, source->at_exec);

	if (!event)
		return errno;
	uint64_t start_ns = clock_now();
	bool is_first = !source->event;

	if (source->event)
		sample_event_finish(source->event);
	if (!only_holds && (source->pid || state->all_cpus.duty_cycle.phase != PHASE_PAUSE))
		sample_event_start(event);
	close_buffer(source, state);
	if (is_first)
		synthesize_current_wait(state, source, start_ns);
	add_to_epoll(source, state, sample_event_fd(event), false);
	state->setup.locked_memory->for_samples += sample_layout_locked_bytes(layout);
	status->entries = layout->entries;
	if (!status->largest_buffer)
		status->smallest_buffer = status->largest_buffer = layout->buffer_bytes;
	source->event = event;
	source->sequence = 0;
	source->timeslices = 0;
	sample_source_note_sampled(source, state);
	return 0;
}

static int open_event_within(struct sample_source *source, struct sampler_state *state, size_t max_bytes)
{
	const struct locked_memory *memory = state->setup.locked_memory;
	struct sample_layout layout;

	/* pfmtop's own limit, unlike the kernel's, gives way to a size that the user has asked for. */
	if (!sample_layout_fit(&state->sampling, max_bytes, &layout, &(struct error){ 0 }) ||
	    (!memory->is_limited && !state->sampling.buffer_bytes &&
	     layout.buffer_bytes + layout.bare_buffer_bytes > locked_memory_left(memory)))
		return ENOMEM;
	return open_event(source, state, &layout);
}

int sample_source_open(struct sample_source *source, struct sampler_state *state, size_t sharers)
{
	const struct sampling *sampling = &state->sampling;
	int failure = sample_source_open_sideband(source, state, sharers);

	if (failure)
		return failure;
	size_t left = locked_memory_left(state->setup.locked_memory);
	size_t bytes = state->method == METHOD_THREADS
	                       ? ring_sizing_first_bytes(sampling, left, sharers, !only_holds_rings(source, state))
	                       : ring_sizing_first_bytes_of_cpu(sampling, left, sharers);

	/* Each window maps its ring anew, which takes time in proportion to the size. */
	if (source->pid && source->process->duty_cycle.phase == PHASE_WINDOW && !sampling->entries)
		bytes = min_u64(bytes, sample_layout_ideal_bytes(sampling));
	failure = open_event_within(source, state, bytes);
	/* The user's other programs may hold a part of the locked memory that seems to be free. */
	while (failure == ENOMEM && !sampling->buffer_bytes && bytes >= 2 * (size_t)getpagesize())
		failure = open_event_within(source, state, bytes /= 2);
	/* The entries or stacks that the user asks for may need more than a fair share. */
	for (struct sample_layout layout; failure == ENOMEM && !sampling->buffer_bytes && bytes < left; bytes *= 2)
		if (sample_layout_fit(sampling, bytes, &layout, &(struct error){ 0 }))
			return open_event_within(source, state, bytes);
	return failure;
}

void sample_source_grow(struct sample_source *source, struct sampler_state *state)
{
	size_t bytes = ring_sizing_grown_bytes(&state->sampling, locked_memory_left(state->setup.locked_memory),
	                                       sample_source_buffer_bytes(source));

	if (bytes && !only_holds_rings(source, state))
		open_event_within(source, state, bytes);
	state->lacked_user_stacks |=
		sample_layout_wants_user_stack(&state->sampling) && !sample_event_layout(source->event)->stack_bytes;
}

void sample_source_reclaim(struct sampler_state *state, bool for_unsampled_thread)
{
	const struct vector *sources = state->method == METHOD_THREADS ? &state->threads : &state->cpus;
	const struct locked_memory *memory = state->setup.locked_memory;
	/* An off-CPU profile measures the very wait of an idle thread, and a thread that has stopped must stay so. */
	bool may_close = for_unsampled_thread && !state->sampling.off_cpu && state->sampling.on_full != ON_FULL_STOP;

	VECTOR_EACH (struct sample_source, source, sources) {
		size_t bytes = ring_sizing_shrunk_bytes(&state->sampling, sample_source_buffer_bytes(source));

		if (bytes && !source->ran && ring_sizing_is_short(locked_memory_left(memory), for_unsampled_thread))
			open_event_within(source, state, bytes);
	}
	VECTOR_EACH (struct sample_source, source, sources)
		if (may_close && !source->ran && ring_sizing_is_short(locked_memory_left(memory), true))
			sample_source_close(source, state);
}

bool sample_source_is_stopped(const struct sample_source *source, const struct sampler_state *state)
{
	return source->batch && source->batch >= state->status.entries;
}

void sample_source_close(struct sample_source *source, struct sampler_state *state)
{
	if (source->event)
		sample_event_finish(source->event);
	/* End the thread's present wait here: with the event closed, no record will. */
	if (source->event && source->pid && state->sampling.off_cpu)
		ordered_events_mark(&state->queue, RECORD_SWITCH_IN, source->pid, source->place.tid);
	close_buffer(source, state);
	source->timeslices = 0;
	if (!source->sideband.ring.page)
		return;
	sample_source_drain_sideband(source, state);
	epoll_ctl(state->setup.epoll_fd, EPOLL_CTL_DEL, source->sideband.fd, NULL);
	state->setup.locked_memory->for_samples -= ring_locked_bytes(&source->sideband.ring);
	sideband_close(&source->sideband);
}

static bool has_sequence(const struct sample_source *source, const struct sampler_state *state, uint32_t *sequence)
{
	return source->event && state->cost.sequence_step > 0 && sample_event_sequence(source->event, sequence);
}

void sample_source_start_timeslices(struct sample_source *source, const struct sampler_state *state)
{
	uint32_t sequence = 0;

	if (!source->timeslices && !has_sequence(source, state, &sequence))
		sample_source_take_timeslices(source, state, &(double){ 0 });
}

double sample_source_take_timeslices(struct sample_source *source, const struct sampler_state *state, double *cpu_ns)
{
	uint32_t sequence = 0;
	struct task_acct usage = { 0 };

	if (has_sequence(source, state, &sequence)) {
		double steps = (double)(sequence - source->sequence) / state->cost.sequence_step;

		source->sequence = sequence;
		source->timeslices = 0;
		return steps;
	}
	uint64_t before = source->timeslices;

	task_acct_read_more(source->pid, source->place.tid, SCHEDSTAT_FIGURES, &usage);
	*cpu_ns += before ? (double)delta_u64(source->cpu_ns, usage.amounts[FIGURE_CPU_NS]) : 0;
	source->cpu_ns = usage.amounts[FIGURE_CPU_NS];
	source->timeslices = 1 + usage.amounts[FIGURE_TIMESLICES];
	return before ? (double)delta_u64(before, source->timeslices) : 0;
}
