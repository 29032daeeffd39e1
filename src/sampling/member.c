#include "src/sampling/member.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/kernel/blocked.h"
#include "src/sampling/common.h"

enum {
	LAST_SERIAL = INT32_MAX / 2,
	FEW_PERIODS = 8,
	MOST_EARLY_SAMPLES = 32,
};

static const uint64_t shortest_timer_ns = 10 * NS_PER_US;

struct member *member_add(struct common *common, pid_t pid, struct perf_place place)
{
	struct member *member = alloc_zeroed(1, sizeof *member);

	do
		common->last_serial = common->last_serial % LAST_SERIAL + 1;
	while (id_map_find(&common->by_serial, common->last_serial));
	*member = (struct member){ common->last_serial, pid, place, .ran = true,
		                   .period = period_start(&common->sampling, clock_now()) };
	vector_push(pid ? &common->threads : &common->cpus, member);
	id_map_put(&common->by_serial, member->serial, member);
	if (pid)
		id_map_put(&common->by_tid, place.tid, member);
	return member;
}

void member_remove(struct member *member, struct common *common)
{
	member_close(member, common);
	id_map_remove(&common->by_tid, member->place.tid, member);
	id_map_remove(&common->by_serial, member->serial, member);
	member->has_gone = true;
	member->serial = 0;
}

bool member_only_holds_rings(const struct member *member, const struct common *common)
{
	return !member->pid && common->method == METHOD_THREADS;
}

static void listen_to(const struct member *member, const struct common *common, int fd, bool is_sideband)
{
	struct epoll_event interest = { .events = EPOLLIN,
		                        .data.u64 = common->setup.wake + 2 * (uint64_t)member->serial + is_sideband };

	epoll_ctl(common->setup.epoll_fd, EPOLL_CTL_ADD, fd, &interest);
}

int member_open_sideband(struct member *member, struct common *common, size_t pages)
{
	if (!(member_only_holds_rings(member, common)
	              ? sideband_open_ring(&member->sideband, member->place.cpu, pages)
	              : sideband_open(&member->sideband, member->place, common->sampling.with_data, pages)))
		return errno;
	listen_to(member, common, member->sideband.fd, true);
	common->setup.lockable->for_samples += ring_locked_bytes(&member->sideband.ring);
	return 0;
}

size_t member_buffer_bytes(const struct member *member)
{
	return member->tap ? tap_shape(member->tap)->buffer_bytes : 0;
}

void member_drain_sideband(struct member *member, struct common *common)
{
	const struct member *outer = common->draining;

	common->draining = member;
	if (!sideband_drain(&member->sideband, &common->sideband_spare, &common->intake))
		common->intake.take(&common->intake, trace_create(TRACE_STALE, member->pid, 0, clock_now(), ""));
	common->draining = outer;
}

void member_drain_buffer(struct member *member, struct common *common)
{
	common->draining = member;
	common->knows_births = false;
	if (member->tap && tap_drain(member->tap, &common->spare, &common->intake) > 0)
		member->ran = true;
}

static void close_buffer(struct member *member, struct common *common)
{
	if (!member->tap)
		return;
	member_drain_buffer(member, common);
	tap_read(member->tap);
	member->running_ns = tap_running_ns(member->tap);
	member->batch = common->sampling.on_full == ON_FULL_STOP && member->pid ? tap_batch(member->tap) : 0;
	if (member->subject)
		member->subject->running_ns += member->running_ns;
	common->may_hide_losses |= tap_may_hide_losses(member->tap);
	epoll_ctl(common->setup.epoll_fd, EPOLL_CTL_DEL, tap_fd(member->tap), NULL);
	common->setup.lockable->for_samples -= member_buffer_bytes(member) + (size_t)getpagesize();
	tap_close(member->tap);
	member->tap = NULL;
}

void member_add_present_wait(const struct member *member, struct common *common, uint64_t since_ns)
{
	bool may_wait = common->sampling.off_cpu && member->pid && !member->at_exec;
	struct trace *sample = may_wait ? blocked_sample(member->pid, member->place.tid, since_ns) : NULL;

	if (!sample)
		return;
	common->draining = member;
	common->intake.take(&common->intake, sample);
	outbox_add(&common->outbox, trace_create(TRACE_BLOCK, member->pid, member->place.tid, since_ns, ""));
}

/*
 * A clock's first sample comes after a whole period of the thread's CPU time, which a light thread does not use within
 * a window. Starting at a random point of the period gives it a fair chance.
 */
static uint64_t choose_phase(const struct member *member, const struct common *common)
{
	uint64_t period_ns = sampling_period(&common->sampling);

	if (!member->pid || member->subject->windows.phase != PHASE_WINDOW || !common->sampling.event.is_clock ||
	    common->sampling.on_full != ON_FULL_DRAIN || member->running_ns > FEW_PERIODS * period_ns)
		return 0;
	return clock_max(1 + (uint64_t)random() % period_ns,
	                 clock_max(member->running_ns / MOST_EARLY_SAMPLES, shortest_timer_ns));
}

void member_note_sampled(struct member *member, struct common *common)
{
	common->status.places_sampled += !member->was_sampled && (member->pid || common->method == METHOD_CPUS);
	member->was_sampled = true;
	member->at_exec = false;
}

int member_open_buffer(struct member *member, struct common *common, const struct shape *shape)
{
	struct sampling_status *status = &common->status;
	bool only_holds = member_only_holds_rings(member, common);
	struct tap_setup setup = { &common->sampling,
		                   *shape,
		                   { only_holds ? 0 : member->place.tid, member->place.cpu },
		                   status->stops_late,
		                   &status->counts,
		                   only_holds ? &common->inherited_period : &member->period,
		                   choose_phase(member, common),
		                   clock_min(member->batch, shape->entries - 1),
		                   /* Only a stack tells the work of an interrupt from the idle loop. */
		                   .keeps_idle = common->method == METHOD_CPUS && shape->depth > 0 &&
		                                 common->sampling.on_full == ON_FULL_DRAIN };
	struct tap *tap = tap_open(&setup, member->at_exec);

	if (!tap)
		return errno;
	uint64_t start_ns = clock_now();
	bool is_first = !member->tap;

	if (member->tap)
		tap_finish(member->tap);
	if (!only_holds && (member->pid || common->all_cpus.windows.phase != PHASE_PAUSE))
		tap_start(tap);
	close_buffer(member, common);
	if (is_first)
		member_add_present_wait(member, common, start_ns);
	listen_to(member, common, tap_fd(tap), false);
	common->setup.lockable->for_samples += shape->buffer_bytes + (size_t)getpagesize();
	status->entries = shape->entries;
	if (!status->largest_buffer)
		status->smallest_buffer = status->largest_buffer = shape->buffer_bytes;
	member->tap = tap;
	member->sequence = 0;
	member->timeslices = 0;
	member_note_sampled(member, common);
	return 0;
}

void member_close(struct member *member, struct common *common)
{
	if (member->tap)
		tap_finish(member->tap);
	/* Nothing will tell when its present wait ends. */
	if (member->tap && member->pid && common->sampling.off_cpu)
		outbox_add(&common->outbox,
		           trace_create(TRACE_RESUME, member->pid, member->place.tid, clock_now(), ""));
	close_buffer(member, common);
	member->timeslices = 0;
	if (!member->sideband.ring.page)
		return;
	member_drain_sideband(member, common);
	epoll_ctl(common->setup.epoll_fd, EPOLL_CTL_DEL, member->sideband.fd, NULL);
	common->setup.lockable->for_samples -= ring_locked_bytes(&member->sideband.ring);
	sideband_close(&member->sideband);
}

static bool has_sequence(const struct member *member, const struct common *common, uint32_t *sequence)
{
	return member->tap && common->cost.sequence_step > 0 && tap_sequence(member->tap, sequence);
}

void member_start_timeslices(struct member *member, const struct common *common)
{
	uint32_t sequence = 0;

	if (!member->timeslices && !has_sequence(member, common, &sequence))
		member_take_timeslices(member, common, &(double){ 0 });
}

double member_take_timeslices(struct member *member, const struct common *common, double *cpu_ns)
{
	uint32_t sequence = 0;
	struct usage usage = { 0 };

	if (has_sequence(member, common, &sequence)) {
		double steps = (double)(sequence - member->sequence) / common->cost.sequence_step;

		member->sequence = sequence;
		member->timeslices = 0;
		return steps;
	}
	uint64_t before = member->timeslices;

	usage_read_more(member->pid, member->place.tid, USAGE_SCHEDULER_BITS, &usage);
	*cpu_ns += before ? (double)clock_span(member->cpu_ns, usage.amounts[USAGE_CPU_NS]) : 0;
	member->cpu_ns = usage.amounts[USAGE_CPU_NS];
	member->timeslices = 1 + usage.amounts[USAGE_TIMESLICES];
	return before ? (double)clock_span(before, member->timeslices) : 0;
}
