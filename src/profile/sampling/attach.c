#include "src/profile/sampling/attach.h"

#include <errno.h>

#include "src/base/u64.h"
#include "src/os/sysfs.h"
#include "src/profile/sampling/inherit.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/ring_sizing.h"

enum {
	LATER_SHARERS = 6 /* Threads that are born later come in crowds. */
};

bool attach_is_sampled(const struct sample_source *source, const struct sampler_state *state)
{
	return state->method != METHOD_THREADS || source->event || record_filter_owner_of(state, source->place.tid);
}

bool attach_has_sideband(const struct sample_source *source, const void *context)
{
	const struct sampler_state *state = context;

	/* A thread's siblings make mappings too. */
	return state->method != METHOD_THREADS ||
	       (!state->setup.by_thread &&
	        (source->sideband.ring.page || record_filter_owner_of(state, source->place.tid)));
}

static size_t count_sharers(const struct sampler_state *state)
{
	const struct sampler_setup *setup = &state->setup;
	size_t sharers =
		setup->expected_threads ? setup->expected_threads : max_u64(state->threads.count / 2, LATER_SHARERS);

	/* Together they take under a third. They must last while the others are added. */
	return state->threads.count <= setup->busy_threads ? min_u64(sharers, 2 * setup->busy_threads + 2) : sharers;
}

static void open_rings(struct sample_source *source, struct sampler_state *state, size_t sharers)
{
	int failure = source->sideband.ring.page ? 0 : ring_sizing_give_sideband(source, state, sharers);

	failure = failure ? failure : ring_sizing_give_buffer(source, state, sharers);
	if (failure)
		sample_source_close(source, state);
	/* Asking again is of use only for what was short, and for a CPU that was offline. */
	source->has_gone = failure && failure != ENOMEM && failure != EMFILE && failure != ENODEV;
	state->lacks_buffers |= failure && !source->has_gone;
	if (!state->open_errno && failure != ESRCH && failure != ENODEV)
		state->open_errno = failure;
}

/* A command's first children would be gone before we learnt that it has any. */
static bool should_inherit(const struct sample_source *source, const struct sampler_state *state)
{
	return !source->cannot_inherit && !state->setup.holds_new_tasks &&
	       (source->creates_tasks ||
	        (source->at_exec && (state->sampling.off_cpu || sampling_measures_time(&state->sampling))));
}

void attach_open_thread(struct sample_source *source, struct sampler_state *state)
{
	const struct sampled_process *process = source->process;
	bool is_stopped = source->batch && source->batch >= state->status.entries;

	if (source->has_gone || state->is_suspended)
		return;
	if (state->method == METHOD_THREADS && !record_filter_owner_of(state, source->place.tid)) {
		if (process->duty_cycle.phase == PHASE_PAUSE || process->delayed_until_ns || is_stopped)
			return;
		if (should_inherit(source, state))
			source->cannot_inherit = !inherit_open(source, state);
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
	VECTOR_EACH (struct sample_source, cpu, &state->cpus) {
		attach_open_cpu(cpu, state);
		has_any |= cpu->event != NULL;
	}
	return has_any;
}

/* Mappings go unseen while a process has no sideband. */
static void mark_stale(const struct sampled_process *process, struct sampler_state *state)
{
	ordered_events_add(&state->queue,
	                   perf_record_create(RECORD_MAPS_STALE, process->cpu_time.pid, 0, clock_now(), ""));
}

void attach_renew_inherited(struct sampled_process *owner, struct sampler_state *state)
{
	struct vector inheritors = { 0 };

	if (!owner->inherited_sidebands.count)
		return;
	VECTOR_EACH (struct sample_source, source, &state->threads)
		if (record_filter_owner_of(state, source->place.tid) == owner)
			vector_push(&inheritors, source);
	inherit_close(owner, state);
	VECTOR_EACH (struct sample_source, source, &inheritors) {
		source->timeslices = 0;
		attach_open_thread(source, state);
		if (source->process && source->place.tid == source->pid)
			mark_stale(source->process, state);
	}
	vector_free(&inheritors);
}

void attach_close_process(struct sampled_process *process, struct sampler_state *state)
{
	/* All at once, as closing takes long. */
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

	inherit_drop_rings(state);
	state->method = METHOD_TARGET_ON_CPUS;
	sysfs_list_cpus("present", &cpus);
	if (!attach_add_cpus(state, &cpus)) {
		inherit_drop_rings(state);
		state->method = METHOD_THREADS;
		state->open_errno = open_errno;
	}
	state->may_use_cpus = false;
	id_list_free(&cpus);
	return state->method != METHOD_THREADS;
}
