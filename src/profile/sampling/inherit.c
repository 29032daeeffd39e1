#include "src/profile/sampling/inherit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/ring_sizing.h"

enum {
	OTHER_CLAIMANTS = 4 /* The threads with buffers of their own need memory too. */
};

static bool is_possible(const struct sampler_state *common)
{
	const struct sampling *sampling = &common->sampling;

	/* The user's sizes are those of a thread's buffer. An inherited uprobe would make the target's forks fail. */
	return sampling->on_full == ON_FULL_DRAIN && !sampling->entries && !sampling->buffer_bytes &&
	       (perf_is_software(sampling->event.code) || sampling->event.uses_core_counter);
}

void inherit_drop_rings(struct sampler_state *common)
{
	VECTOR_EACH (struct sample_source, cpu, &common->cpus)
		sample_source_remove(cpu, common);
	record_filter_catch_up(common);
	vector_free_items(&common->cpus);
}

static bool open_rings(struct sampler_state *common)
{
	struct id_list cpus = { 0 };
	int failure = 0;

	if (common->cpus.count)
		return true;
	sysfs_list_cpus("present", &cpus);
	common->inherited_period = sample_period_start(&common->sampling, clock_now());
	for (size_t i = 0; i < cpus.count && (!failure || failure == ENODEV); i++) {
		struct sample_source *cpu = sample_source_add(common, 0, perf_on_cpu(cpus.ids[i]));

		failure = ring_sizing_give_sideband(cpu, common, cpus.count - i + OTHER_CLAIMANTS);
		/* ENODEV is for a type of core that lacks the event. */
		failure = failure ? failure : ring_sizing_give_buffer(cpu, common, cpus.count - i + OTHER_CLAIMANTS);
	}
	if (failure && failure != ENODEV)
		inherit_drop_rings(common);
	id_list_free(&cpus);
	return common->cpus.count > 0;
}

static void close_from(struct sampled_process *owner, size_t first_tap, size_t first_sideband)
{
	while (owner->inherited_taps.count > first_tap) {
		struct sample_event *tap = owner->inherited_taps.items[--owner->inherited_taps.count];

		sample_event_finish(tap);
		sample_event_read(tap);
		sample_event_close(tap);
	}
	while (owner->inherited_sidebands.count > first_sideband)
		close(owner->inherited_sidebands.ids[--owner->inherited_sidebands.count]);
}

/* The sidebands come first, so that no task inherits a sampled event without a record of its birth. */
static bool attach(const struct sample_source *member, struct sampler_state *common)
{
	enum inheritance inheritance = common->setup.follows_children ? INHERIT_ALL : INHERIT_THREADS;
	struct sampled_process *owner = member->subject;

	VECTOR_EACH (const struct sample_source, cpu, &common->cpus) {
		struct perf_place place = { member->place.tid, cpu->place.cpu };
		int fd = sideband_attach(&cpu->sideband, place, common->sampling.with_data, inheritance);

		if (fd < 0)
			return false;
		id_list_push(&owner->inherited_sidebands, fd);
	}
	VECTOR_EACH (const struct sample_source, cpu, &common->cpus) {
		if (!cpu->tap)
			continue;
		struct sample_event_setup setup = { &common->sampling,
			                            *sample_event_shape(cpu->tap),
			                            { member->place.tid, cpu->place.cpu },
			                            .counts = &common->status.counts,
			                            &common->inherited_period,
			                            .inheritance = inheritance,
			                            cpu->tap };
		struct sample_event *tap = sample_event_open(&setup, member->at_exec);

		if (!tap)
			return false;
		vector_push(&owner->inherited_taps, tap);
		sample_event_start(tap);
	}
	return true;
}

bool inherit_open(struct sample_source *member, struct sampler_state *common)
{
	struct sampled_process *owner = member->subject;
	size_t first_tap = owner->inherited_taps.count;
	size_t first_sideband = owner->inherited_sidebands.count;
	uint64_t begin_ns = clock_now();

	/* Counters need descriptors too. */
	if (!is_possible(common) || !open_rings(common) || 8 * common->cpus.count > fd_limit_left())
		return false;
	if (!attach(member, common)) {
		close_from(owner, first_tap, first_sideband);
		return false;
	}
	descendants_add(&common->descendants,
	                (struct descendant){ member->place.tid, member->pid, owner, .born_ns = begin_ns });
	owner->inherited_ns = member->at_exec ? 0 : clock_now();
	sample_source_close(member, common);
	sample_source_add_present_wait(member, common, clock_now());
	return true;
}

void inherit_read(const struct sampled_process *owner)
{
	VECTOR_EACH (struct sample_event, tap, &owner->inherited_taps)
		sample_event_read(tap);
}

void inherit_close(struct sampled_process *owner, struct sampler_state *common)
{
	if (!owner->inherited_sidebands.count)
		return;
	close_from(owner, 0, 0);
	vector_free(&owner->inherited_taps);
	id_list_free(&owner->inherited_sidebands);
	record_filter_catch_up(common);
	VECTOR_EACH (struct sample_source, cpu, &common->cpus)
		sample_source_drain_buffer(cpu, common);
	VECTOR_EACH (const struct descendant, heir, &common->descendants.all)
		if (heir->owner == owner &&
		    common->sampling.off_cpu) /* Nothing will tell when its present wait ends. */
			ordered_events_add(&common->outbox,
			                   perf_record_create(RECORD_SWITCH_IN, 0, heir->tid, clock_now(), ""));
	descendants_remove_owned(&common->descendants, owner);
}
