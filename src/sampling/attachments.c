#include "src/sampling/attachments.h"

#include <errno.h>

#include "src/kernel/sysfs.h"
#include "src/sampling/inheritance.h"
#include "src/sampling/intake.h"
#include "src/sampling/rations.h"

enum {
	LATER_CLAIMANTS = 6 /* Threads that are born later come in crowds. */
};

bool attachments_cover(const struct member *member, const struct common *common)
{
	return common->method != METHOD_THREADS || member->tap || intake_owner_of(common, member->place.tid);
}

bool attachments_have_records(const struct member *member, const void *context)
{
	const struct common *common = context;

	/* A thread's siblings make mappings too. */
	return common->method != METHOD_THREADS ||
	       (!common->setup.by_thread && (member->sideband.ring.page || intake_owner_of(common, member->place.tid)));
}

static size_t count_claimants(const struct common *common)
{
	const struct sampler_setup *setup = &common->setup;
	size_t claimants = setup->expected ? setup->expected : clock_max(common->threads.count / 2, LATER_CLAIMANTS);

	/* Together they take under a third. They must last while the others are added. */
	return common->threads.count <= setup->busy ? clock_min(claimants, 2 * setup->busy + 2) : claimants;
}

static void open_rings(struct member *member, struct common *common, size_t claimants)
{
	int failure = member->sideband.ring.page ? 0 : rations_give_sideband(member, common, claimants);

	failure = failure ? failure : rations_give_buffer(member, common, claimants);
	if (failure)
		member_close(member, common);
	/* Asking again is of use only for what was short, and for a CPU that was offline. */
	member->has_gone = failure && failure != ENOMEM && failure != EMFILE && failure != ENODEV;
	common->lacks_buffers |= failure && !member->has_gone;
	if (!common->refusal && failure != ESRCH && failure != ENODEV)
		common->refusal = failure;
}

/* A command's first children would be gone before we learnt that it has any. */
static bool should_inherit(const struct member *member, const struct common *common)
{
	return !member->cannot_inherit && !common->setup.holds_new_tasks &&
	       (member->creates_tasks ||
	        (member->at_exec && (common->sampling.off_cpu || sampling_measures_time(&common->sampling))));
}

void attachments_open_thread(struct member *member, struct common *common)
{
	const struct subject *subject = member->subject;
	bool is_stopped = member->batch && member->batch >= common->status.entries;

	if (member->has_gone || common->is_suspended)
		return;
	if (common->method == METHOD_THREADS && !intake_owner_of(common, member->place.tid)) {
		if (subject->windows.phase == PHASE_PAUSE || subject->waits_until_ns || is_stopped)
			return;
		if (should_inherit(member, common))
			member->cannot_inherit = !inheritance_open(member, common);
		if (!attachments_cover(member, common))
			open_rings(member, common, count_claimants(common));
	}
	if (!attachments_cover(member, common))
		return;
	member_note_sampled(member, common);
	if (common->method == METHOD_THREADS)
		member_start_timeslices(member, common);
}

void attachments_open_threads(struct common *common)
{
	VECTOR_EACH (struct member, member, &common->threads)
		attachments_open_thread(member, common);
}

void attachments_open_cpu(struct member *cpu, struct common *common)
{
	size_t claimants = 0;

	VECTOR_EACH (const struct member, other, &common->cpus)
		claimants += !other->tap;
	if (!cpu->tap && !cpu->has_gone && !common->is_suspended)
		open_rings(cpu, common, claimants);
}

bool attachments_add_cpus(struct common *common, const struct id_list *cpus)
{
	bool has_any = false;

	for (size_t i = 0; i < cpus->count; i++)
		member_add(common, 0, perf_on_cpu(cpus->ids[i]));
	VECTOR_EACH (struct member, cpu, &common->cpus) {
		attachments_open_cpu(cpu, common);
		has_any |= cpu->tap != NULL;
	}
	return has_any;
}

/* Mappings go unseen while a process has no sideband. */
static void mark_stale(const struct subject *subject, struct common *common)
{
	outbox_add(&common->outbox, trace_create(TRACE_STALE, subject->exposure.pid, 0, clock_now(), ""));
}

void attachments_renew_inherited(struct subject *owner, struct common *common)
{
	struct vector heirs = { 0 };

	if (!owner->inherited_sidebands.count)
		return;
	VECTOR_EACH (struct member, member, &common->threads)
		if (intake_owner_of(common, member->place.tid) == owner)
			vector_push(&heirs, member);
	inheritance_close(owner, common);
	VECTOR_EACH (struct member, member, &heirs) {
		member->timeslices = 0;
		attachments_open_thread(member, common);
		if (member->subject && member->place.tid == member->pid)
			mark_stale(member->subject, common);
	}
	vector_free(&heirs);
}

void attachments_close_subject(struct subject *subject, struct common *common)
{
	/* All at once, as closing takes long. */
	VECTOR_EACH (const struct member, member, &subject->members)
		if (member->tap)
			tap_finish(member->tap);
	VECTOR_EACH (struct member, member, &subject->members) {
		struct subject *owner = intake_owner_of(common, member->place.tid);

		if (owner && !member->has_gone)
			attachments_renew_inherited(owner, common);
		member_close(member, common);
	}
	attachments_renew_inherited(subject, common);
}

bool attachments_move_to_cpus(struct common *common)
{
	struct id_list cpus = { 0 };
	int refusal = common->refusal;

	inheritance_drop_rings(common);
	common->method = METHOD_TARGET_ON_CPUS;
	sysfs_list_cpus("present", &cpus);
	if (!attachments_add_cpus(common, &cpus)) {
		inheritance_drop_rings(common);
		common->method = METHOD_THREADS;
		common->refusal = refusal;
	}
	common->may_use_cpus = false;
	id_list_free(&cpus);
	return common->method != METHOD_THREADS;
}
