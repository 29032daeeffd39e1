#include "src/profile/sampling/sample_source.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/profile/blocked_stack.h"
#include "src/profile/sampling/sampler_state.h"

enum {
	LAST_SERIAL = INT32_MAX / 2,
	FEW_PERIODS = 8,
	MOST_EARLY_SAMPLES = 32,
};

static const uint64_t shortest_timer_ns = 10 * NS_PER_US;

struct sample_source *sample_source_add(struct sampler_state *common, pid_t pid, struct perf_place place)
{
	struct sample_source *member = alloc_zeroed(1, sizeof *member);

	do
		common->last_serial = common->last_serial % LAST_SERIAL + 1;
	while (id_map_find(&common->by_serial, common->last_serial));
	*member = (struct sample_source){ common->last_serial, pid, place, .ran = true,
		                          .period = sample_period_start(&common->sampling, clock_now()) };
	vector_push(pid ? &common->threads : &common->cpus, member);
	id_map_put(&common->by_serial, member->serial, member);
	if (pid)
		id_map_put(&common->by_tid, place.tid, member);
	return member;
}

void sample_source_remove(struct sample_source *member, struct sampler_state *common)
{
	sample_source_close(member, common);
	id_map_remove(&common->by_tid, member->place.tid, member);
	id_map_remove(&common->by_serial, member->serial, member);
	member->has_gone = true;
	member->serial = 0;
}

bool sample_source_only_holds_rings(const struct sample_source *member, const struct sampler_state *common)
{
	return !member->pid && common->method == METHOD_THREADS;
}

static void listen_to(const struct sample_source *member, const struct sampler_state *common, int fd, bool is_sideband)
{
	struct epoll_event interest = { .events = EPOLLIN,
		                        .data.u64 =
		                                common->setup.epoll_tag + 2 * (uint64_t)member->serial + is_sideband };

	epoll_ctl(common->setup.epoll_fd, EPOLL_CTL_ADD, fd, &interest);
}

int sample_source_open_sideband(struct sample_source *member, struct sampler_state *common, size_t pages)
{
	if (!(sample_source_only_holds_rings(member, common)
	              ? sideband_open_ring(&member->sideband, member->place.cpu, pages)
	              : sideband_open(&member->sideband, member->place, common->sampling.with_data, pages)))
		return errno;
	listen_to(member, common, member->sideband.fd, true);
	common->setup.locked_memory->for_samples += ring_locked_bytes(&member->sideband.ring);
	return 0;
}

size_t sample_source_buffer_bytes(const struct sample_source *member)
{
	return member->tap ? sample_event_shape(member->tap)->buffer_bytes : 0;
}

void sample_source_drain_sideband(struct sample_source *member, struct sampler_state *common)
{
	const struct sample_source *outer = common->draining;

	common->draining = member;
	if (!sideband_drain(&member->sideband, &common->sideband_spare, &common->intake))
		common->intake.take(&common->intake,
		                    perf_record_create(RECORD_MAPS_STALE, member->pid, 0, clock_now(), ""));
	common->draining = outer;
}

void sample_source_drain_buffer(struct sample_source *member, struct sampler_state *common)
{
	common->draining = member;
	common->knows_births = false;
	if (member->tap && sample_event_drain(member->tap, &common->spare, &common->intake) > 0)
		member->ran = true;
}

static void close_buffer(struct sample_source *member, struct sampler_state *common)
{
	if (!member->tap)
		return;
	sample_source_drain_buffer(member, common);
	sample_event_read(member->tap);
	member->running_ns = sample_event_running_ns(member->tap);
	member->batch = common->sampling.on_full == ON_FULL_STOP && member->pid ? sample_event_batch(member->tap) : 0;
	if (member->subject)
		member->subject->running_ns += member->running_ns;
	common->may_hide_losses |= sample_event_may_hide_losses(member->tap);
	epoll_ctl(common->setup.epoll_fd, EPOLL_CTL_DEL, sample_event_fd(member->tap), NULL);
	common->setup.locked_memory->for_samples -= sample_source_buffer_bytes(member) + (size_t)getpagesize();
	sample_event_close(member->tap);
	member->tap = NULL;
}

void sample_source_add_present_wait(const struct sample_source *member, struct sampler_state *common, uint64_t since_ns)
{
	bool may_wait = common->sampling.off_cpu && member->pid && !member->at_exec;
	struct perf_record *sample = may_wait ? blocked_stack_sample(member->pid, member->place.tid, since_ns) : NULL;

	if (!sample)
		return;
	common->draining = member;
	common->intake.take(&common->intake, sample);
	ordered_events_add(&common->outbox,
	                   perf_record_create(RECORD_SWITCH_OUT, member->pid, member->place.tid, since_ns, ""));
}

/*
 * A clock's first sample comes after a whole period of the thread's CPU time, which a light thread does not use within
 * a window. Starting at a random point of the period gives it a fair chance.
 */
static uint64_t choose_phase(const struct sample_source *member, const struct sampler_state *common)
{
	uint64_t period_ns = sampling_period(&common->sampling);

	if (!member->pid || member->subject->windows.phase != PHASE_WINDOW || !common->sampling.event.is_clock ||
	    common->sampling.on_full != ON_FULL_DRAIN || member->running_ns > FEW_PERIODS * period_ns)
		return 0;
	return max_u64(1 + (uint64_t)random() % period_ns,
	               max_u64(member->running_ns / MOST_EARLY_SAMPLES, shortest_timer_ns));
}

void sample_source_note_sampled(struct sample_source *member, struct sampler_state *common)
{
	common->status.places_sampled += !member->was_sampled && (member->pid || common->method == METHOD_CPUS);
	member->was_sampled = true;
	member->at_exec = false;
}

int sample_source_open_buffer(struct sample_source *member, struct sampler_state *common,
                              const struct sample_layout *shape)
{
	struct sampling_status *status = &common->status;
	bool only_holds = sample_source_only_holds_rings(member, common);
	struct sample_event_setup setup = { &common->sampling,
		                            *shape,
		                            { only_holds ? 0 : member->place.tid, member->place.cpu },
		                            status->stops_late,
		                            &status->counts,
		                            only_holds ? &common->inherited_period : &member->period,
		                            choose_phase(member, common),
		                            min_u64(member->batch, shape->entries - 1),
		                            /* Only a stack tells the work of an interrupt from the idle loop. */
		                            .keeps_idle = common->method == METHOD_CPUS && shape->depth > 0 &&
		                                          common->sampling.on_full == ON_FULL_DRAIN };
	struct sample_event *tap = sample_event_open(&setup, member->at_exec);

	if (!tap)
		return errno;
	uint64_t start_ns = clock_now();
	bool is_first = !member->tap;

	if (member->tap)
		sample_event_finish(member->tap);
	if (!only_holds && (member->pid || common->all_cpus.windows.phase != PHASE_PAUSE))
		sample_event_start(tap);
	close_buffer(member, common);
	if (is_first)
		sample_source_add_present_wait(member, common, start_ns);
	listen_to(member, common, sample_event_fd(tap), false);
	common->setup.locked_memory->for_samples += shape->buffer_bytes + (size_t)getpagesize();
	status->entries = shape->entries;
	if (!status->largest_buffer)
		status->smallest_buffer = status->largest_buffer = shape->buffer_bytes;
	member->tap = tap;
	member->sequence = 0;
	member->timeslices = 0;
	sample_source_note_sampled(member, common);
	return 0;
}

void sample_source_close(struct sample_source *member, struct sampler_state *common)
{
	if (member->tap)
		sample_event_finish(member->tap);
	/* Nothing will tell when its present wait ends. */
	if (member->tap && member->pid && common->sampling.off_cpu)
		ordered_events_add(&common->outbox, perf_record_create(RECORD_SWITCH_IN, member->pid, member->place.tid,
		                                                       clock_now(), ""));
	close_buffer(member, common);
	member->timeslices = 0;
	if (!member->sideband.ring.page)
		return;
	sample_source_drain_sideband(member, common);
	epoll_ctl(common->setup.epoll_fd, EPOLL_CTL_DEL, member->sideband.fd, NULL);
	common->setup.locked_memory->for_samples -= ring_locked_bytes(&member->sideband.ring);
	sideband_close(&member->sideband);
}

static bool has_sequence(const struct sample_source *member, const struct sampler_state *common, uint32_t *sequence)
{
	return member->tap && common->cost.sequence_step > 0 && sample_event_sequence(member->tap, sequence);
}

void sample_source_start_timeslices(struct sample_source *member, const struct sampler_state *common)
{
	uint32_t sequence = 0;

	if (!member->timeslices && !has_sequence(member, common, &sequence))
		sample_source_take_timeslices(member, common, &(double){ 0 });
}

double sample_source_take_timeslices(struct sample_source *member, const struct sampler_state *common, double *cpu_ns)
{
	uint32_t sequence = 0;
	struct task_acct usage = { 0 };

	if (has_sequence(member, common, &sequence)) {
		double steps = (double)(sequence - member->sequence) / common->cost.sequence_step;

		member->sequence = sequence;
		member->timeslices = 0;
		return steps;
	}
	uint64_t before = member->timeslices;

	task_acct_read_more(member->pid, member->place.tid, SCHEDSTAT_FIGURES, &usage);
	*cpu_ns += before ? (double)delta_u64(member->cpu_ns, usage.amounts[FIGURE_CPU_NS]) : 0;
	member->cpu_ns = usage.amounts[FIGURE_CPU_NS];
	member->timeslices = 1 + usage.amounts[FIGURE_TIMESLICES];
	return before ? (double)delta_u64(before, member->timeslices) : 0;
}
