#include "src/profile/sampling/attach.h"

#include <errno.h>

#include "src/base/u64.h"
#include "src/os/sysfs.h"
#include "src/profile/sampling/inherit.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/ring_sizing.h"

enum {
	LATER_CLAIMANTS = 6 /* Threads that are born later come in crowds. */
};

bool attach_cover(const struct sample_source *member, const struct sampler_state *common)
{
	return common->method != METHOD_THREADS || member->tap || record_filter_owner_of(common, member->place.tid);
}

bool attach_have_records(const struct sample_source *member, const void *context)
{
	const struct sampler_state *common = context;

	/* A thread's siblings make mappings too. */
	return common->method != METHOD_THREADS ||
	       (!common->setup.by_thread &&
	        (member->sideband.ring.page || record_filter_owner_of(common, member->place.tid)));
}

static size_t count_claimants(const struct sampler_state *common)
{
	const struct sampler_setup *setup = &common->setup;
	size_t claimants =
		setup->expected_threads ? setup->expected_threads : max_u64(common->threads.count / 2, LATER_CLAIMANTS);

	/* Together they take under a third. They must last while the others are added. */
	return common->threads.count <= setup->busy_threads ? min_u64(claimants, 2 * setup->busy_threads + 2)
	                                                    : claimants;
}

static void open_rings(struct sample_source *member, struct sampler_state *common, size_t claimants)
{
	int failure = member->sideband.ring.page ? 0 : ring_sizing_give_sideband(member, common, claimants);

	failure = failure ? failure : ring_sizing_give_buffer(member, common, claimants);
	if (failure)
		sample_source_close(member, common);
	/* Asking again is of use only for what was short, and for a CPU that was offline. */
	member->has_gone = failure && failure != ENOMEM && failure != EMFILE && failure != ENODEV;
	common->lacks_buffers |= failure && !member->has_gone;
	if (!common->refusal && failure != ESRCH && failure != ENODEV)
		common->refusal = failure;
}

/* A command's first children would be gone before we learnt that it has any. */
static bool should_inherit(const struct sample_source *member, const struct sampler_state *common)
{
	return !member->cannot_inherit && !common->setup.holds_new_tasks &&
	       (member->creates_tasks ||
	        (member->at_exec && (common->sampling.off_cpu || sampling_measures_time(&common->sampling))));
}

void attach_open_thread(struct sample_source *member, struct sampler_state *common)
{
	const struct sampled_process *subject = member->subject;
	bool is_stopped = member->batch && member->batch >= common->status.entries;

	if (member->has_gone || common->is_suspended)
		return;
	if (common->method == METHOD_THREADS && !record_filter_owner_of(common, member->place.tid)) {
		if (subject->windows.phase == PHASE_PAUSE || subject->waits_until_ns || is_stopped)
			return;
		if (should_inherit(member, common))
			member->cannot_inherit = !inherit_open(member, common);
		if (!attach_cover(member, common))
			open_rings(member, common, count_claimants(common));
	}
	if (!attach_cover(member, common))
		return;
	sample_source_note_sampled(member, common);
	if (common->method == METHOD_THREADS)
		sample_source_start_timeslices(member, common);
}

void attach_open_threads(struct sampler_state *common)
{
	VECTOR_EACH (struct sample_source, member, &common->threads)
		attach_open_thread(member, common);
}

void attach_open_cpu(struct sample_source *cpu, struct sampler_state *common)
{
	size_t claimants = 0;

	VECTOR_EACH (const struct sample_source, other, &common->cpus)
		claimants += !other->tap;
	if (!cpu->tap && !cpu->has_gone && !common->is_suspended)
		open_rings(cpu, common, claimants);
}

bool attach_add_cpus(struct sampler_state *common, const struct id_list *cpus)
{
	bool has_any = false;

	for (size_t i = 0; i < cpus->count; i++)
		sample_source_add(common, 0, perf_on_cpu(cpus->ids[i]));
	VECTOR_EACH (struct sample_source, cpu, &common->cpus) {
		attach_open_cpu(cpu, common);
		has_any |= cpu->tap != NULL;
	}
	return has_any;
}

/* Mappings go unseen while a process has no sideband. */
static void mark_stale(const struct sampled_process *subject, struct sampler_state *common)
{
	ordered_events_add(&common->outbox,
	                   perf_record_create(RECORD_MAPS_STALE, subject->exposure.pid, 0, clock_now(), ""));
}

void attach_renew_inherited(struct sampled_process *owner, struct sampler_state *common)
{
	struct vector heirs = { 0 };

	if (!owner->inherited_sidebands.count)
		return;
	VECTOR_EACH (struct sample_source, member, &common->threads)
		if (record_filter_owner_of(common, member->place.tid) == owner)
			vector_push(&heirs, member);
	inherit_close(owner, common);
	VECTOR_EACH (struct sample_source, member, &heirs) {
		member->timeslices = 0;
		attach_open_thread(member, common);
		if (member->subject && member->place.tid == member->pid)
			mark_stale(member->subject, common);
	}
	vector_free(&heirs);
}

void attach_close_subject(struct sampled_process *subject, struct sampler_state *common)
{
	/* All at once, as closing takes long. */
	VECTOR_EACH (const struct sample_source, member, &subject->members)
		if (member->tap)
			sample_event_finish(member->tap);
	VECTOR_EACH (struct sample_source, member, &subject->members) {
		struct sampled_process *owner = record_filter_owner_of(common, member->place.tid);

		if (owner && !member->has_gone)
			attach_renew_inherited(owner, common);
		sample_source_close(member, common);
	}
	attach_renew_inherited(subject, common);
}

bool attach_move_to_cpus(struct sampler_state *common)
{
	struct id_list cpus = { 0 };
	int refusal = common->refusal;

	inherit_drop_rings(common);
	common->method = METHOD_TARGET_ON_CPUS;
	sysfs_list_cpus("present", &cpus);
	if (!attach_add_cpus(common, &cpus)) {
		inherit_drop_rings(common);
		common->method = METHOD_THREADS;
		common->refusal = refusal;
	}
	common->may_use_cpus = false;
	id_list_free(&cpus);
	return common->method != METHOD_THREADS;
}
