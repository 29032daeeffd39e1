#include "src/profile/sampling/attach.h"

#include <errno.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/ring_sizing.h"
#include "src/profile/sampling/synthesize.h"

enum {
	LATER_SHARERS = 6, /* Threads that start later tend to come in crowds, so each expects this many more. */
	OTHER_SHARERS = 4, /* The rings for inherited events leave memory for this many threads with their own. */
	FEW_INHERITED_EVENTS = 256,
};

bool attach_is_sampled(const struct sample_source *source, const struct sampler_state *state)
{
	return state->method != METHOD_THREADS || source->event || record_filter_owner_of(state, source->place.tid);
}

static size_t count_sharers(const struct sampler_state *state)
{
	const struct sampler_setup *setup = &state->setup;
	size_t sharers =
		setup->expected_threads ? setup->expected_threads : max_u64(state->threads.count / 2, LATER_SHARERS);

	/*
	 * Busy threads come first and get larger rings, under a third in all, which must last while the others are
	 * added.
	 */
	return state->threads.count <= setup->busy_threads ? min_u64(sharers, 2 * setup->busy_threads + 2) : sharers;
}

static void open_rings(struct sample_source *source, struct sampler_state *state, size_t sharers)
{
	int failure = sample_source_open(source, state, sharers);

	if (failure)
		sample_source_close(source, state);
	/* A later try can succeed only after a shortage of memory or descriptors, or on a CPU that was offline. */
	source->has_gone = failure && failure != ENOMEM && failure != EMFILE && failure != ENODEV;
	state->lacks_buffers |= failure && !source->has_gone;
	state->status.missed_processes |= state->sampling.of_syscalls && failure && failure != ESRCH;
	if (!state->open_errno && failure != ESRCH && failure != ENODEV)
		state->open_errno = failure;
}

static bool can_inherit(const struct sampler_state *state)
{
	const struct sampling *sampling = &state->sampling;

	/* --buffer and --entries describe one thread's ring. An inherited uprobe would make the target's forks fail. */
	return ring_sizing_is_automatic(sampling) &&
	       (perf_is_software(sampling->event.code) || sampling->event.uses_core_counter);
}

void attach_remove_cpus(struct sampler_state *state)
{
	VECTOR_EACH (struct sample_source, cpu, &state->cpus)
		sample_source_remove(cpu, state);
	record_filter_drain_sidebands(state);
	vector_free_items(&state->cpus);
}

/* Opens, once, the ring on each CPU that the inherited events write to. */
static bool open_cpu_rings(struct sampler_state *state)
{
	struct id_list cpus = { 0 };
	size_t others = sample_layout_keeps_copies_apart(&state->sampling) ? 0 : OTHER_SHARERS;
	int failure = 0;

	if (state->cpus.count)
		return true;
	sysfs_list_cpus("present", &cpus);
	state->inherited_period = sample_period_start(&state->sampling, clock_now());
	for (size_t i = 0; i < cpus.count && (!failure || failure == ENODEV); i++) {
		struct sample_source *cpu = sample_source_add(state, 0, perf_on_cpu(cpus.ids[i]));

		/* ENODEV comes from a type of core that lacks the event, and is no failure. */
		failure = sample_source_open(cpu, state, cpus.count - i + others);
	}
	if (failure && failure != ENODEV)
		attach_remove_cpus(state);
	id_list_free(&cpus);
	return state->cpus.count > 0;
}

static void close_inherited_from(struct sampled_process *owner, size_t first_event, size_t first_sideband)
{
	while (owner->inherited_events.count > first_event) {
		struct sample_event *event = owner->inherited_events.items[--owner->inherited_events.count];

		sample_event_finish(event);
		sample_event_read(event);
		owner->running_ns += sample_event_running_ns(event);
		sample_event_close(event);
	}
	while (owner->inherited_sidebands.count > first_sideband)
		close(owner->inherited_sidebands.ids[--owner->inherited_sidebands.count]);
}

/*
 * Opens a thread's inheritable events on every CPU. The sidebands come first, so that no task inherits a sampling event
 * without a record of its fork.
 */
static bool add_inherited_events(const struct sample_source *source, struct sampler_state *state)
{
	enum inheritance inheritance = state->setup.follows_children ? INHERIT_ALL : INHERIT_THREADS;
	struct sampled_process *owner = source->process;

	VECTOR_EACH (const struct sample_source, cpu, &state->cpus) {
		struct perf_place place = { source->place.tid, cpu->place.cpu };
		int fd = sideband_attach(&cpu->sideband, place, state->sampling.with_data, inheritance);

		if (fd < 0)
			return false;
		id_list_push(&owner->inherited_sidebands, fd);
	}
	VECTOR_EACH (const struct sample_source, cpu, &state->cpus) {
		if (!cpu->event)
			continue;
		struct sample_event_setup setup = { &state->sampling,
			                            *sample_event_layout(cpu->event),
			                            { source->place.tid, cpu->place.cpu },
			                            .counts = &state->status.counts,
			                            &state->inherited_period,
			                            .inheritance = inheritance,
			                            owner->period,
			                            .output = cpu->event };
		struct sample_event *event = sample_event_open(&setup, source->at_exec);

		if (!event)
			return false;
		vector_push(&owner->inherited_events, event);
		sample_event_start(event);
	}
	return true;
}

/* Gives a thread inheritable events in place of its own event. False if it cannot have them. */
static bool open_inherited(struct sample_source *source, struct sampler_state *state)
{
	struct sampled_process *owner = source->process;
	size_t first_event = owner->inherited_events.count;
	size_t first_sideband = owner->inherited_sidebands.count;
	uint64_t begin_ns = clock_now();

	/* This takes two descriptors for each CPU, and most must be left for counting. */
	if (!can_inherit(state) || !open_cpu_rings(state) || 8 * state->cpus.count > fd_limit_left())
		return false;
	if (!add_inherited_events(source, state)) {
		close_inherited_from(owner, first_event, first_sideband);
		return false;
	}
	descendants_add(&state->descendants,
	                (struct descendant){ source->place.tid, source->pid, owner, .forked_ns = begin_ns });
	/* For system calls a thread inherits before it has created a task, and is to go on doing so. */
	source->creates_tasks |= state->sampling.of_syscalls;
	owner->inherited_ns = source->at_exec ? 0 : clock_now();
	sample_source_close(source, state);
	synthesize_current_wait(state, source, clock_now());
	return true;
}

/* Closes the inheritable events of a process's threads, which takes the copies off all their descendants. */
static void close_inherited(struct sampled_process *owner, struct sampler_state *state)
{
	if (!owner->inherited_sidebands.count)
		return;
	close_inherited_from(owner, 0, 0);
	vector_free(&owner->inherited_events);
	id_list_free(&owner->inherited_sidebands);
	record_filter_drain_cpus(state);
	/* End each descendant's present wait here: with the events closed, no record will. */
	VECTOR_EACH (const struct descendant, descendant, &state->descendants.all)
		if (descendant->owner == owner && state->sampling.off_cpu)
			ordered_events_mark(&state->queue, RECORD_SWITCH_IN, 0, descendant->tid);
	descendants_remove_owned(&state->descendants, owner);
}

/*
 * A started command inherits from the outset: its first children would be gone before their forks were seen. System
 * calls are to be counted exactly, so for them every thread does, unless that would take too many events.
 */
static bool should_inherit(const struct sample_source *source, const struct sampler_state *state)
{
	size_t threads = state->threads.count + state->setup.expected_threads;
	bool counts_exactly =
		state->sampling.of_syscalls && !state->setup.by_thread &&
		(source->at_exec || threads * (size_t)sysconf(_SC_NPROCESSORS_CONF) <= FEW_INHERITED_EVENTS);

	return !source->cannot_inherit && !state->setup.holds_new_tasks &&
	       (source->creates_tasks || counts_exactly ||
	        (source->at_exec && (state->sampling.off_cpu || sampling_measures_time(&state->sampling) ||
	                             sample_layout_keeps_copies_apart(&state->sampling))));
}

void attach_open_thread(struct sample_source *source, struct sampler_state *state)
{
	const struct sampled_process *process = source->process;

	if (source->has_gone || state->is_suspended)
		return;
	if (state->method == METHOD_THREADS && !record_filter_owner_of(state, source->place.tid)) {
		if (process->duty_cycle.phase == PHASE_PAUSE || process->delayed_until_ns ||
		    sample_source_is_stopped(source, state))
			return;
		if (should_inherit(source, state))
			source->cannot_inherit = !open_inherited(source, state);
		if (!attach_is_sampled(source, state))
			open_rings(source, state, count_sharers(state));
	}
	if (!attach_is_sampled(source, state))
		return;
	sample_source_note_sampled(source, state);
	if (state->method == METHOD_THREADS)
		sample_source_start_timeslices(source, state);
}

void attach_open_threads(struct sampler_state *state)
{
	VECTOR_EACH (struct sample_source, source, &state->threads)
		attach_open_thread(source, state);
}

void attach_open_cpu(struct sample_source *cpu, struct sampler_state *state)
{
	size_t sharers = 0;

	VECTOR_EACH (const struct sample_source, other, &state->cpus)
		sharers += !other->event;
	if (!cpu->event && !cpu->has_gone && !state->is_suspended)
		open_rings(cpu, state, sharers);
}

bool attach_add_cpus(struct sampler_state *state, const struct id_list *cpus)
{
	bool has_any = false;

	for (size_t i = 0; i < cpus->count; i++)
		sample_source_add(state, 0, perf_on_cpu(cpus->ids[i]));
	/* In this order, no mapping is missed and no sample comes before the maps that name it. */
	if (state->method == METHOD_CPUS && cpus->count) {
		for (size_t i = 0; i < state->cpus.count; i++)
			sample_source_open_sideband(state->cpus.items[i], state, state->cpus.count - i);
		synthesize_newest_maps(state);
	}
	VECTOR_EACH (struct sample_source, cpu, &state->cpus) {
		attach_open_cpu(cpu, state);
		has_any |= cpu->event != NULL;
	}
	return has_any;
}

void attach_renew_inherited(struct sampled_process *owner, struct sampler_state *state)
{
	struct vector inheritors = { 0 };

	if (!owner->inherited_sidebands.count)
		return;
	VECTOR_EACH (struct sample_source, source, &state->threads)
		if (record_filter_owner_of(state, source->place.tid) == owner)
			vector_push(&inheritors, source);
	close_inherited(owner, state);
	VECTOR_EACH (struct sample_source, source, &inheritors) {
		source->timeslices = 0;
		attach_open_thread(source, state);
		/* Its system calls between the two events went unseen. */
		state->status.missed_processes |= state->sampling.of_syscalls && attach_is_sampled(source, state);
		if (source->process && source->place.tid == source->pid)
			ordered_events_mark(&state->queue, RECORD_MAPS_STALE, source->pid, 0);
	}
	vector_free(&inheritors);
}

void attach_close_process(struct sampled_process *process, struct sampler_state *state)
{
	/* Disable all events first, since closing them takes long. */
	VECTOR_EACH (const struct sample_source, source, &process->sources)
		if (source->event)
			sample_event_finish(source->event);
	VECTOR_EACH (struct sample_source, source, &process->sources) {
		struct sampled_process *owner = record_filter_owner_of(state, source->place.tid);

		if (owner && !source->has_gone)
			attach_renew_inherited(owner, state);
		sample_source_close(source, state);
	}
	attach_renew_inherited(process, state);
}

bool attach_move_to_cpus(struct sampler_state *state)
{
	struct id_list cpus = { 0 };
	int open_errno = state->open_errno;

	attach_remove_cpus(state);
	state->method = METHOD_TARGET_ON_CPUS;
	sysfs_list_cpus("present", &cpus);
	if (!attach_add_cpus(state, &cpus)) {
		attach_remove_cpus(state);
		state->method = METHOD_THREADS;
		state->open_errno = open_errno;
	}
	state->may_use_cpus = false;
	id_list_free(&cpus);
	return state->method != METHOD_THREADS;
}
