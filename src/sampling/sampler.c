#include "src/sampling/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/kernel/diagnosis.h"
#include "src/kernel/procfs.h"
#include "src/sampling/rations.h"
#include "src/sampling/subjects.h"

enum {
	LAST_SERIAL = INT32_MAX / 2,
	ADDITIONS_BETWEEN_ROUNDS = 32,
	LATER_CLAIMANTS = 6, /* Threads that are born later come in crowds. */
};

static const uint64_t round_period_ns = 200 * NS_PER_MS;
static const uint64_t congested_period_ns = 5 * NS_PER_MS;

struct sampler {
	struct common common;
	struct sampler_setup setup;
	struct vector members;
	struct id_map by_serial, by_tid;
	struct subjects subjects;
	pid_t last_serial;
	uint64_t round_ns, read_ns;
	uint64_t family_ns; /* CPU time, with that of the tasks that were too short to be added. */
	bool publishes_next_round; /* So that the user need not wait for the interval to end. */
	bool lacks_buffers, told_of_refusal, told_of_copies, told_of_losses;
};

bool sampler_try(const struct sampling *sampling, const struct sampler_setup *setup, pid_t tid, int cpu,
                 struct error *err)
{
	struct tap_setup trial = { sampling, .place = { tid, cpu }, .counts = &(struct buffer_counts){ 0 } };

	if (!shape_fit(sampling, lockable_left(setup->lockable) + setup->lockable->for_samples, &trial.shape, err))
		return false;
	trial.shape.buffer_bytes = 0;
	struct tap *tap = tap_open(&trial, false);

	if (tap)
		tap_close(tap);
	/* Memory and descriptors come free when the present sampler ends. */
	return tap || errno == ENOMEM || errno == EMFILE || errno == ESRCH ||
	       diagnosis_no_samples(&sampling->event, errno, err);
}

struct sampler *sampler_open(const struct sampling *sampling, const struct sampler_setup *setup, struct error *err)
{
	if (!analyser_begin(setup->analyser, sampling, err))
		return NULL;
	struct sampler *sampler = alloc_zeroed(1, sizeof *sampler);
	struct common *common = &sampler->common;

	sampler->setup = *setup;
	sampler->read_ns = clock_now();
	sampler->round_ns = sampler->read_ns + round_period_ns;
	sampler->publishes_next_round = true;
	sampler->subjects =
		(struct subjects){ setup->by_thread, setup->misses_siblings, .with_data = sampling->with_data };
	common->sampling = *sampling;
	common->status =
		(struct sampling_status){ true, .stops_late = tap_stops_late(sampling), .begin_ns = sampler->read_ns };
	common->lockable = setup->lockable;
	common->epoll_fd = setup->epoll_fd;
	common->wake = setup->wake;
	outbox_open(&common->outbox, setup->analyser);
	return sampler;
}

static void equip(struct sampler *sampler, struct member *member, bool is_newborn)
{
	struct common *common = &sampler->common;
	size_t claimants = sampler->setup.expected ? sampler->setup.expected
	                                           : clock_max(sampler->members.count / 2, LATER_CLAIMANTS);
	bool is_busy = sampler->members.count <= sampler->setup.busy;

	/* Together they take under a third. They must last while the others are added. */
	claimants = is_busy ? clock_min(claimants, 2 * sampler->setup.busy + 2) : claimants;
	int failure = member->sideband.ring.page ? 0 : rations_give_sideband(member, common, claimants);

	if (member->pid && failure != EACCES && failure != ESRCH)
		subjects_add(&sampler->subjects, member, is_newborn, &common->outbox);
	if (!member->is_wanted)
		return;
	failure = failure ? failure : rations_give_buffer(member, common, claimants);
	if (failure)
		member_close(member, common);
	/* Asking again is of use only for what was short, and for a CPU that was offline. */
	member->has_gone = failure && failure != ENOMEM && failure != EMFILE && failure != ENODEV;
	sampler->lacks_buffers |= failure && !member->has_gone;
	if (!common->refusal && failure != ESRCH && failure != ENODEV)
		common->refusal = failure;
}

static struct member *add_member(struct sampler *sampler, pid_t pid, struct perf_place place, bool is_wanted)
{
	struct member *member = alloc_zeroed(1, sizeof *member);

	do
		sampler->last_serial = sampler->last_serial % LAST_SERIAL + 1;
	while (id_map_find(&sampler->by_serial, sampler->last_serial));
	*member = (struct member){ sampler->last_serial, pid, place, is_wanted, .ran = true };
	vector_push(&sampler->members, member);
	id_map_put(&sampler->by_serial, member->serial, member);
	sampler->common.status.places += is_wanted;
	return member;
}

void sampler_add_cpu(struct sampler *sampler, int cpu)
{
	sampler->common.status.per_cpu = true;
	equip(sampler, add_member(sampler, 0, perf_on_cpu(cpu), true), false);
	sampler->setup.expected -= sampler->setup.expected > 0;
}

bool sampler_has_begun(const struct sampler *sampler, struct error *err)
{
	const struct common *common = &sampler->common;

	return common->status.places_sampled || !common->refusal ||
	       diagnosis_no_samples(&common->sampling.event, common->refusal, err);
}

static void retire(struct sampler *sampler, struct member *member)
{
	subjects_remove(&sampler->subjects, member);
	member_close(member, &sampler->common);
	member->has_gone = true;
}

void sampler_remove_thread(struct sampler *sampler, pid_t tid)
{
	struct member *member = id_map_find(&sampler->by_tid, tid);

	if (!member)
		return;
	retire(sampler, member);
	id_map_remove(&sampler->by_tid, tid, member);
	id_map_remove(&sampler->by_serial, member->serial, member);
	outbox_add(&sampler->common.outbox, trace_create(TRACE_EXIT, member->pid, tid, clock_now(), ""));
	member->serial = 0; /* The next round frees it. */
}

static bool may_restart(const struct sampler *sampler, const struct member *member)
{
	return member->tap && tap_is_full(member->tap) && sampler->common.sampling.on_full == ON_FULL_RESTART &&
	       !outbox_is_congested(&sampler->common.outbox);
}

void sampler_hear(struct sampler *sampler, uint32_t ring, bool hung_up)
{
	struct member *member = id_map_find(&sampler->by_serial, (pid_t)(ring / 2));
	struct common *common = &sampler->common;

	if (!member)
		return;
	if (hung_up) {
		retire(sampler, member);
	} else if (ring % 2) {
		member_drain_sideband(member, common);
	} else if (member->tap) {
		common->status.counts.notifications++;
		member_drain_buffer(member, common);
		member->was_full = false;
		/* A wake also comes at each half of the ring, so only the count of samples tells that it is full. */
		if (may_restart(sampler, member))
			tap_restart(member->tap);
		rations_grow(member, common);
	}
}

/* Drains every ring, so that each sample reaches the analyser after the mappings that it needs. */
static uint64_t make_round(struct sampler *sampler)
{
	struct common *common = &sampler->common;
	uint64_t now_ns = clock_now();
	bool is_waiting = false;
	size_t kept = 0;

	VECTOR_EACH (struct member, member, &sampler->members) {
		if (!member->serial) {
			free(member);
			continue;
		}
		sampler->members.items[kept++] = member;
		member_drain_sideband(member, common);
		member_drain_buffer(member, common);
		/* Its notification has come while the analyser was behind, or lost samples have filled its batch. */
		if (member->was_full && may_restart(sampler, member))
			tap_restart(member->tap);
		member->was_full = member->tap && tap_is_full(member->tap);
		is_waiting |= member->was_full && common->sampling.on_full == ON_FULL_RESTART;
	}
	sampler->members.count = kept;
	outbox_send(&common->outbox, now_ns);
	sampler->round_ns = now_ns + (is_waiting ? congested_period_ns : round_period_ns);
	return now_ns;
}

/* A thread often names itself first of all: after we have read its name, and before its sideband would tell. */
static void reread_name(struct sampler *sampler, const struct task *task)
{
	uint64_t now_ns = clock_now();
	char name[TASK_NAME_SIZE];

	if (procfs_read_name(task->tid, name, sizeof name))
		outbox_add(&sampler->common.outbox, trace_create(TRACE_NAME, task->pid, task->tid, now_ns, name));
}

void sampler_add_thread(struct sampler *sampler, const struct newcomer *newcomer)
{
	const struct task *task = newcomer->task;
	struct member *member = add_member(sampler, task->pid, perf_on_thread(task->tid), newcomer->is_wanted);

	member->at_exec = newcomer->at_exec;
	id_map_put(&sampler->by_tid, task->tid, member);
	outbox_add(&sampler->common.outbox, trace_create(TRACE_NAME, task->pid, task->tid, clock_now(), task->name));
	equip(sampler, member, newcomer->is_newborn);
	if (newcomer->is_newborn && !newcomer->at_exec)
		reread_name(sampler, task);
	sampler->setup.expected -= sampler->setup.expected && member->is_wanted;
	/* Adding hundreds takes longer than the first buffers last. */
	if (sampler->setup.expected && sampler->setup.expected % ADDITIONS_BETWEEN_ROUNDS == 0)
		make_round(sampler);
}

static void read_member(struct sampler *sampler, struct member *member, uint64_t wall_ns)
{
	struct common *common = &sampler->common;
	struct sampling_status *status = &common->status;
	size_t bytes = member_buffer_bytes(member);

	status->places_left += member->is_wanted && !member->has_gone;
	if (!member->tap)
		return;
	member->ran = tap_read(member->tap);
	status->places_stopped += tap_is_full(member->tap) && common->sampling.on_full == ON_FULL_STOP;
	status->smallest_buffer = status->largest_buffer ? clock_min(status->smallest_buffer, bytes) : bytes;
	status->largest_buffer = clock_max(status->largest_buffer, bytes);
	if (member->pid)
		return;
	sampler->subjects.used.ns += wall_ns;
	/* A CPU that has been offline leaves its events dead. */
	if (!tap_is_full(member->tap) && !tap_is_ticking(member->tap))
		member_close(member, common);
}

static void publish(struct sampler *sampler)
{
	struct common *common = &sampler->common;
	struct sampling_status *status = &common->status;
	uint64_t wall_ns = clock_now() - sampler->read_ns;
	bool has_buffers = false;

	sampler->read_ns += wall_ns;
	subjects_read(&sampler->subjects, &common->outbox);
	VECTOR_EACH (const struct member, member, &sampler->members)
		has_buffers |= member->tap != NULL;
	if (has_buffers)
		status->largest_buffer = 0;
	status->places_left = status->places_stopped = 0;
	status->end_ns = make_round(sampler);
	VECTOR_EACH (struct member, member, &sampler->members)
		read_member(sampler, member, wall_ns);
	status->dropped = common->outbox.dropped;
	exposure_judge(&sampler->subjects.used, sampler->family_ns, &common->sampling, status);
	analyser_publish(sampler->setup.analyser, status);
	sampler->publishes_next_round = false;
}

uint64_t sampler_do_chores(struct sampler *sampler)
{
	if (clock_now() >= sampler->round_ns && sampler->publishes_next_round)
		publish(sampler);
	else if (clock_now() >= sampler->round_ns || outbox_is_due(&sampler->common.outbox))
		make_round(sampler);
	return sampler->round_ns;
}

void sampler_learn_of_family(struct sampler *sampler, uint64_t cpu_ns, bool missed_child)
{
	sampler->family_ns += cpu_ns;
	sampler->common.status.missed_processes |= missed_child;
}

void sampler_end_interval(struct sampler *sampler)
{
	bool is_short = false;

	if (clock_now() - sampler->read_ns < round_period_ns)
		return;
	publish(sampler);
	sampler->lacks_buffers = false;
	VECTOR_EACH (struct member, member, &sampler->members) {
		if (!member->pid && !member->tap && !member->has_gone)
			equip(sampler, member, false);
		sampler->lacks_buffers |= member->is_wanted && !member->tap && !member->has_gone;
		is_short |= member->ran && member->tap &&
		            member_buffer_bytes(member) < shape_ample_bytes(&sampler->common.sampling) / 4;
	}
	if (is_short)
		rations_reclaim(&sampler->members, &sampler->common, false);
}

bool sampler_lacks_buffers(const struct sampler *sampler)
{
	return sampler->lacks_buffers;
}

void sampler_favour(struct sampler *sampler, pid_t tid)
{
	struct member *member = id_map_find(&sampler->by_tid, tid);

	if (!member || !member->is_wanted || member->tap || member->has_gone)
		return;
	member->ran = true;
	rations_reclaim(&sampler->members, &sampler->common, true);
	equip(sampler, member, false);
}

void sampler_restart(struct sampler *sampler)
{
	VECTOR_EACH (struct member, member, &sampler->members) {
		member_drain_buffer(member, &sampler->common);
		if (member->tap && tap_is_full(member->tap))
			tap_restart(member->tap);
	}
	sampler->publishes_next_round = true;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	VECTOR_EACH (struct member, member, &sampler->members)
		if (member->tap)
			tap_finish(member->tap);
	sampler->common.status.is_running = false;
	publish(sampler);
	VECTOR_EACH (struct member, member, &sampler->members) {
		retire(sampler, member);
		id_map_remove(&sampler->by_tid, member->place.tid, member);
		id_map_remove(&sampler->by_serial, member->serial, member);
	}
	vector_free_items(&sampler->members);
	vector_free_items(&sampler->common.outbox.traces);
	subjects_free(&sampler->subjects);
	free(sampler);
}

static bool may_hide_losses(const struct sampler *sampler)
{
	VECTOR_EACH (const struct member, member, &sampler->members)
		if (member->tap && tap_may_hide_losses(member->tap))
			return true;
	return sampler->common.may_hide_losses;
}

char *sampler_next_notice(struct sampler *sampler)
{
	const struct common *common = &sampler->common;
	struct error why;

	if (common->refusal && !sampler->told_of_refusal) {
		sampler->told_of_refusal = true;
		diagnosis_no_samples(&common->sampling.event, common->refusal, &why);
		return alloc_format("some %s are not sampled: %s", common->status.per_cpu ? "CPUs" : "threads",
		                    why.message);
	}
	if (!sampler->told_of_losses && may_hide_losses(sampler)) {
		sampler->told_of_losses = true;
		return alloc_string(
			"more samples may be lost than are shown, because a buffer was full and this kernel tells of "
			"that only with the next sample; give a larger --buffer, or use Linux 6.0 or later");
	}
	if (!common->lacked_copies || sampler->told_of_copies)
		return NULL;
	sampler->told_of_copies = true;
	return alloc_format(
		"some buffers have no room for copies of the stack, so stacks end where code lacks frame pointers; %s",
		common->sampling.buffer_bytes ? "give a larger --buffer, which needs 9K for each entry"
		: common->sampling.entries    ? "ask for fewer --entries"
					      : "raise ulimit -l, or sample fewer threads");
}
