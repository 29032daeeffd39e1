#include "src/profile/sampling/sampler_status.h"

#include <math.h>

#include "src/base/u64.h"
#include "src/profile/sampling/inherit.h"

static void read_source(struct sampler_state *state, struct sample_source *source)
{
	struct sampling_status *status = &state->status;
	size_t bytes = sample_source_buffer_bytes(source);
	bool is_a_place = source->pid || state->method == METHOD_CPUS;

	status->places_left += is_a_place && !source->has_gone;
	if (!source->event) {
		status->places_stopped += !source->has_gone && source->batch && source->batch >= status->entries;
		return;
	}
	source->ran = sample_event_read(source->event);
	status->places_stopped += sample_event_is_full(source->event) && state->sampling.on_full == ON_FULL_STOP;
	status->smallest_buffer = status->largest_buffer ? min_u64(status->smallest_buffer, bytes) : bytes;
	status->largest_buffer = max_u64(status->largest_buffer, bytes);
}

/* Returns for how long the CPUs could have been sampled, all together. */
static uint64_t read_cpus(struct sampler_state *state, uint64_t wall_ns)
{
	bool are_on = state->method != METHOD_THREADS && state->all_cpus.duty_cycle.phase != PHASE_PAUSE;
	uint64_t sum_ns = 0;

	VECTOR_EACH (struct sample_source, cpu, &state->cpus) {
		read_source(state, cpu);
		sum_ns += cpu->event || (cpu->was_sampled && state->is_suspended) ? wall_ns : 0;
		/* A CPU that has been offline leaves its events dead. */
		if (cpu->event && are_on && !state->is_suspended && !sample_event_is_full(cpu->event) &&
		    !sample_event_is_running(cpu->event))
			sample_source_close(cpu, state);
	}
	return sum_ns;
}

static void update_coverage(struct sampled_time *time, struct sampler_state *state, uint64_t wall_of_cpus_ns)
{
	const struct sampling *sampling = &state->sampling;
	struct cpu_time used = cpu_time_total(&state->processes.totals);
	double running_ns = (double)(state->status.counts.running_ns - time->running_ns);

	used.ns = state->method == METHOD_CPUS ? time->used_ns + wall_of_cpus_ns : max_u64(used.ns, time->tree_ns);
	if (state->method == METHOD_TARGET_ON_CPUS)
		running_ns = ((double)used.ns - (double)time->used_ns) *
		             fmin(running_ns / fmax((double)wall_of_cpus_ns, 1), 1);
	/* A task's clock starts with a whole period, so half a period of each short life goes unsampled. */
	if (sampling->event.is_clock)
		running_ns -= (double)(state->inherited_exits * sampling_period(sampling)) / 2;
	/* The event is off for a part of each context switch, and half of what it adds to that is CPU time then. */
	running_ns += state->switching_ns / 2;
	state->inherited_exits = 0;
	state->switching_ns = 0;
	time->covered_ns += running_ns;
	time->used_ns = used.ns;
	time->running_ns = state->status.counts.running_ns;
	cpu_time_set_coverage(used, time->covered_ns, sampling, &state->status);
}

void sampler_status_update(struct sampler_state *state, struct sampled_time *time, uint64_t wall_ns)
{
	struct sampling_status *status = &state->status;
	uint64_t sizes[] = { status->smallest_buffer, status->largest_buffer };

	status->largest_buffer = status->places_left = status->places_stopped = 0;
	VECTOR_EACH (const struct sampled_process, process, &state->processes.all)
		inherit_read(process);
	VECTOR_EACH (struct sample_source, source, &state->threads)
		read_source(state, source);
	update_coverage(time, state, read_cpus(state, wall_ns));
	if (!status->largest_buffer) {
		status->smallest_buffer = sizes[0];
		status->largest_buffer = sizes[1];
	}
	status->dropped = state->queue.dropped;
}
