#include "src/sampling/inheritance.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/kernel/descriptors.h"
#include "src/kernel/sysfs.h"
#include "src/sampling/intake.h"
#include "src/sampling/rations.h"

enum {
	OTHER_CLAIMANTS = 4 /* The threads with buffers of their own need memory too. */
};

static bool is_possible(const struct common *common)
{
	const struct sampling *sampling = &common->sampling;

	/* The user's sizes are those of a thread's buffer. An inherited uprobe would make the target's forks fail. */
	return sampling->on_full == ON_FULL_DRAIN && !sampling->entries && !sampling->buffer_bytes &&
	       (perf_is_software(sampling->event.code) || sampling->event.uses_core_counter);
}

void inheritance_drop_rings(struct common *common)
{
	VECTOR_EACH (struct member, cpu, &common->cpus)
		member_remove(cpu, common);
	intake_catch_up(common);
	vector_free_items(&common->cpus);
}

static bool open_rings(struct common *common)
{
	struct id_list cpus = { 0 };
	int failure = 0;

	if (common->cpus.count)
		return true;
	sysfs_list_cpus("present", &cpus);
	common->inherited_period = period_start(&common->sampling, clock_now());
	for (size_t i = 0; i < cpus.count && (!failure || failure == ENODEV); i++) {
		struct member *cpu = member_add(common, 0, perf_on_cpu(cpus.ids[i]));

		failure = rations_give_sideband(cpu, common, cpus.count - i + OTHER_CLAIMANTS);
		/* ENODEV is for a type of core that lacks the event. */
		failure = failure ? failure : rations_give_buffer(cpu, common, cpus.count - i + OTHER_CLAIMANTS);
	}
	if (failure && failure != ENODEV)
		inheritance_drop_rings(common);
	id_list_free(&cpus);
	return common->cpus.count > 0;
}

static void close_from(struct subject *owner, size_t first_tap, size_t first_sideband)
{
	while (owner->inherited_taps.count > first_tap) {
		struct tap *tap = owner->inherited_taps.items[--owner->inherited_taps.count];

		tap_finish(tap);
		tap_read(tap);
		tap_close(tap);
	}
	while (owner->inherited_sidebands.count > first_sideband)
		close(owner->inherited_sidebands.ids[--owner->inherited_sidebands.count]);
}

/* The sidebands come first, so that no task inherits a sampled event without a record of its birth. */
static bool attach(const struct member *member, struct common *common)
{
	enum inheritance inheritance = common->setup.follows_children ? INHERIT_ALL : INHERIT_THREADS;
	struct subject *owner = member->subject;

	VECTOR_EACH (const struct member, cpu, &common->cpus) {
		struct perf_place place = { member->place.tid, cpu->place.cpu };
		int fd = sideband_attach(&cpu->sideband, place, common->sampling.with_data, inheritance);

		if (fd < 0)
			return false;
		id_list_push(&owner->inherited_sidebands, fd);
	}
	VECTOR_EACH (const struct member, cpu, &common->cpus) {
		if (!cpu->tap)
			continue;
		struct tap_setup setup = { &common->sampling,
			                   *tap_shape(cpu->tap),
			                   { member->place.tid, cpu->place.cpu },
			                   .counts = &common->status.counts,
			                   &common->inherited_period,
			                   .inheritance = inheritance,
			                   cpu->tap };
		struct tap *tap = tap_open(&setup, member->at_exec);

		if (!tap)
			return false;
		vector_push(&owner->inherited_taps, tap);
		tap_start(tap);
	}
	return true;
}

bool inheritance_open(struct member *member, struct common *common)
{
	struct subject *owner = member->subject;
	size_t first_tap = owner->inherited_taps.count;
	size_t first_sideband = owner->inherited_sidebands.count;
	uint64_t begin_ns = clock_now();

	/* Counters need descriptors too. */
	if (!is_possible(common) || !open_rings(common) || 8 * common->cpus.count > descriptors_left())
		return false;
	if (!attach(member, common)) {
		close_from(owner, first_tap, first_sideband);
		return false;
	}
	descendants_add(&common->descendants,
	                (struct descendant){ member->place.tid, member->pid, owner, .born_ns = begin_ns });
	owner->inherited_ns = member->at_exec ? 0 : clock_now();
	member_close(member, common);
	member_add_present_wait(member, common, clock_now());
	return true;
}

void inheritance_read(const struct subject *owner)
{
	VECTOR_EACH (struct tap, tap, &owner->inherited_taps)
		tap_read(tap);
}

void inheritance_close(struct subject *owner, struct common *common)
{
	if (!owner->inherited_sidebands.count)
		return;
	close_from(owner, 0, 0);
	vector_free(&owner->inherited_taps);
	id_list_free(&owner->inherited_sidebands);
	intake_catch_up(common);
	VECTOR_EACH (struct member, cpu, &common->cpus)
		member_drain_buffer(cpu, common);
	VECTOR_EACH (const struct descendant, heir, &common->descendants.all)
		if (heir->owner == owner &&
		    common->sampling.off_cpu) /* Nothing will tell when its present wait ends. */
			outbox_add(&common->outbox, trace_create(TRACE_RESUME, 0, heir->tid, clock_now(), ""));
	descendants_remove_owned(&common->descendants, owner);
}
