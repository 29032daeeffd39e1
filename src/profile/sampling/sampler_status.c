#include "src/profile/sampling/sampler_status.h"

#include <math.h>

#include "src/base/u64.h"
#include "src/profile/sampling/inherit.h"

static void read_member(struct sampler_state *common, struct sample_source *member)
{
	struct sampling_status *status = &common->status;
	size_t bytes = sample_source_buffer_bytes(member);
	bool is_a_place = member->pid || common->method == METHOD_CPUS;

	status->places_left += is_a_place && !member->has_gone;
	if (!member->tap) {
		status->places_stopped += !member->has_gone && member->batch && member->batch >= status->entries;
		return;
	}
	member->ran = sample_event_read(member->tap);
	status->places_stopped += sample_event_is_full(member->tap) && common->sampling.on_full == ON_FULL_STOP;
	status->smallest_buffer = status->largest_buffer ? min_u64(status->smallest_buffer, bytes) : bytes;
	status->largest_buffer = max_u64(status->largest_buffer, bytes);
}

/* Returns for how long the CPUs could have been sampled, all together. */
static uint64_t read_cpus(struct sampler_state *common, uint64_t wall_ns)
{
	bool are_on = common->method != METHOD_THREADS && common->all_cpus.windows.phase != PHASE_PAUSE;
	uint64_t sum_ns = 0;

	VECTOR_EACH (struct sample_source, cpu, &common->cpus) {
		read_member(common, cpu);
		sum_ns += cpu->tap || (cpu->was_sampled && common->is_suspended) ? wall_ns : 0;
		/* A CPU that has been offline leaves its events dead. */
		if (cpu->tap && are_on && !common->is_suspended && !sample_event_is_full(cpu->tap) &&
		    !sample_event_is_ticking(cpu->tap))
			sample_source_close(cpu, common);
	}
	return sum_ns;
}

static void judge_coverage(struct sampled_time *time, struct sampler_state *common, uint64_t wall_of_cpus_ns)
{
	const struct sampling *sampling = &common->sampling;
	struct cpu_time used = cpu_time_total(&common->subjects.use);
	double running_ns = (double)(common->status.counts.running_ns - time->running_ns);

	used.ns = common->method == METHOD_CPUS ? time->used_ns + wall_of_cpus_ns : max_u64(used.ns, time->family_ns);
	if (common->method == METHOD_TARGET_ON_CPUS)
		running_ns = ((double)used.ns - (double)time->used_ns) *
		             fmin(running_ns / fmax((double)wall_of_cpus_ns, 1), 1);
	/* A task's clock starts with a whole period, so half a period of each short life goes unsampled. */
	if (sampling->event.is_clock)
		running_ns -= (double)(common->inherited_exits * sampling_period(sampling)) / 2;
	/* The event is off for a part of each context switch, and half of what it adds to that is CPU time then. */
	running_ns += common->switching_ns / 2;
	common->inherited_exits = 0;
	common->switching_ns = 0;
	time->covered_ns += running_ns;
	time->used_ns = used.ns;
	time->running_ns = common->status.counts.running_ns;
	cpu_time_judge(used, time->covered_ns, sampling, &common->status);
}

void sampler_status_update(struct sampler_state *common, struct sampled_time *time, uint64_t wall_ns)
{
	struct sampling_status *status = &common->status;
	uint64_t sizes[] = { status->smallest_buffer, status->largest_buffer };

	status->largest_buffer = status->places_left = status->places_stopped = 0;
	VECTOR_EACH (const struct sampled_process, subject, &common->subjects.all)
		inherit_read(subject);
	VECTOR_EACH (struct sample_source, member, &common->threads)
		read_member(common, member);
	judge_coverage(time, common, read_cpus(common, wall_ns));
	if (!status->largest_buffer) {
		status->smallest_buffer = sizes[0];
		status->largest_buffer = sizes[1];
	}
	status->dropped = common->outbox.dropped;
}
