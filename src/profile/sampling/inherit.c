#include "src/profile/sampling/inherit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/ring_sizing.h"

enum {
	OTHER_SHARERS = 4 /* The threads with buffers of their own need memory too. */
};

static bool is_possible(const struct sampler_state *state)
{
	const struct sampling *sampling = &state->sampling;

	/* The user's sizes are those of a thread's buffer. An inherited uprobe would make the target's forks fail. */
	return sampling->on_full == ON_FULL_DRAIN && !sampling->entries && !sampling->buffer_bytes &&
	       (perf_is_software(sampling->event.code) || sampling->event.uses_core_counter);
}

void inherit_drop_rings(struct sampler_state *state)
{
	VECTOR_EACH (struct sample_source, cpu, &state->cpus)
		sample_source_remove(cpu, state);
	record_filter_drain_sidebands(state);
	vector_free_items(&state->cpus);
}

static bool open_rings(struct sampler_state *state)
{
	struct id_list cpus = { 0 };
	int failure = 0;

	if (state->cpus.count)
		return true;
	sysfs_list_cpus("present", &cpus);
	state->inherited_period = sample_period_start(&state->sampling, clock_now());
	for (size_t i = 0; i < cpus.count && (!failure || failure == ENODEV); i++) {
		struct sample_source *cpu = sample_source_add(state, 0, perf_on_cpu(cpus.ids[i]));

		failure = ring_sizing_give_sideband(cpu, state, cpus.count - i + OTHER_SHARERS);
		/* ENODEV is for a type of core that lacks the event. */
		failure = failure ? failure : ring_sizing_give_buffer(cpu, state, cpus.count - i + OTHER_SHARERS);
	}
	if (failure && failure != ENODEV)
		inherit_drop_rings(state);
	id_list_free(&cpus);
	return state->cpus.count > 0;
}

static void close_from(struct sampled_process *owner, size_t first_event, size_t first_sideband)
{
	while (owner->inherited_events.count > first_event) {
		struct sample_event *event = owner->inherited_events.items[--owner->inherited_events.count];

		sample_event_finish(event);
		sample_event_read(event);
		sample_event_close(event);
	}
	while (owner->inherited_sidebands.count > first_sideband)
		close(owner->inherited_sidebands.ids[--owner->inherited_sidebands.count]);
}

/* The sidebands come first, so that no task inherits a sampled event without a record of its birth. */
static bool attach(const struct sample_source *source, struct sampler_state *state)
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
			                            *sample_event_shape(cpu->event),
			                            { source->place.tid, cpu->place.cpu },
			                            .counts = &state->status.counts,
			                            &state->inherited_period,
			                            .inheritance = inheritance,
			                            cpu->event };
		struct sample_event *event = sample_event_open(&setup, source->at_exec);

		if (!event)
			return false;
		vector_push(&owner->inherited_events, event);
		sample_event_start(event);
	}
	return true;
}

bool inherit_open(struct sample_source *source, struct sampler_state *state)
{
	struct sampled_process *owner = source->process;
	size_t first_event = owner->inherited_events.count;
	size_t first_sideband = owner->inherited_sidebands.count;
	uint64_t begin_ns = clock_now();

	/* Counters need descriptors too. */
	if (!is_possible(state) || !open_rings(state) || 8 * state->cpus.count > fd_limit_left())
		return false;
	if (!attach(source, state)) {
		close_from(owner, first_event, first_sideband);
		return false;
	}
	descendants_add(&state->descendants,
	                (struct descendant){ source->place.tid, source->pid, owner, .forked_ns = begin_ns });
	owner->inherited_ns = source->at_exec ? 0 : clock_now();
	sample_source_close(source, state);
	sample_source_add_current_wait(source, state, clock_now());
	return true;
}

void inherit_read(const struct sampled_process *owner)
{
	VECTOR_EACH (struct sample_event, event, &owner->inherited_events)
		sample_event_read(event);
}

void inherit_close(struct sampled_process *owner, struct sampler_state *state)
{
	if (!owner->inherited_sidebands.count)
		return;
	close_from(owner, 0, 0);
	vector_free(&owner->inherited_events);
	id_list_free(&owner->inherited_sidebands);
	record_filter_drain_sidebands(state);
	VECTOR_EACH (struct sample_source, cpu, &state->cpus)
		sample_source_drain_buffer(cpu, state);
	VECTOR_EACH (const struct descendant, descendant, &state->descendants.all)
		if (descendant->owner == owner &&
		    state->sampling.off_cpu) /* Nothing will tell when its present wait ends. */
			ordered_events_add(&state->queue,
			                   perf_record_create(RECORD_SWITCH_IN, 0, descendant->tid, clock_now(), ""));
	descendants_remove_owned(&state->descendants, owner);
}
