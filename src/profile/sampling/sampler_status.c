#include "src/profile/sampling/sampler_status.h"

#include <math.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/perf/diagnosis.h"

enum {
	MANY_LOST_COPIES = 100,
	MIN_TICKS = 5, /* With less CPU time, the share that was missed is unknown. */
	MIN_TICKS_TO_SPLIT = 20, /* With less, the split between user and kernel mode is unknown. */
};

static void read_source(struct sampler_state *state, struct sample_source *source)
{
	struct sampling_status *status = &state->status;
	size_t bytes = sample_source_buffer_bytes(source);
	bool is_a_place = source->pid || state->method == METHOD_CPUS;

	status->places_left += is_a_place && !source->has_gone;
	if (!source->event) {
		status->places_stopped += !source->has_gone && sample_source_is_stopped(source, state);
		return;
	}
	source->ran = sample_event_read(source->event);
	status->places_stopped += sample_event_is_full(source->event) && state->sampling.on_full == ON_FULL_STOP;
	status->smallest_buffer = status->largest_buffer ? min_u64(status->smallest_buffer, bytes) : bytes;
	status->largest_buffer = max_u64(status->largest_buffer, bytes);
}

/* Reads the events of the CPUs. Returns for how long the CPUs could have been sampled, summed over all of them. */
static uint64_t read_cpus(struct sampler_state *state, uint64_t wall_ns)
{
	bool are_on = state->method != METHOD_THREADS && state->all_cpus.duty_cycle.phase != PHASE_PAUSE;
	uint64_t sum_ns = 0;

	VECTOR_EACH (struct sample_source, cpu, &state->cpus) {
		read_source(state, cpu);
		sum_ns += cpu->event || (cpu->was_sampled && state->is_suspended) ? wall_ns : 0;
		/*
		 * The events of a CPU that has been offline are dead. Close them, and the next interval opens new ones.
		 */
		if (cpu->event && are_on && !state->is_suspended && !sample_event_is_full(cpu->event) &&
		    !sample_event_is_running(cpu->event))
			sample_source_close(cpu, state);
	}
	return sum_ns;
}

static struct count estimate(double part, uint64_t total, uint64_t least)
{
	if (total < least)
		return count_unknown(VALUE_NOT_COUNTED, 0);
	return (struct count){ .number = part / (double)total, .state = VALUE_ESTIMATED, .may_be_high = true };
}

/* Fills in the shares of `used` that the samples could not see. The event was on for `covered_ns` of it. */
static void set_unseen_shares(struct cpu_time used, double covered_ns, const struct sampling *sampling,
                              struct sampling_status *status)
{
	enum event_scope scope = sampling->event.scope;

	status->missed = estimate(fmax((double)used.ns - fmax(covered_ns, 0), 0), used.ns, MIN_TICKS * PROC_TICK_NS);
	if (scope == SCOPE_BOTH || sampling->off_cpu)
		status->unsampleable = count_exact(0, 0);
	else if (sampling_measures_time(sampling))
		status->unsampleable = estimate((double)(scope == SCOPE_USER ? used.ticks.kernel : used.ticks.user),
		                                used.ticks.user + used.ticks.kernel, MIN_TICKS_TO_SPLIT);
	else /* The time in the excluded mode says nothing of how many such events happened in it. */
		status->unsampleable = count_unknown(VALUE_NOT_COUNTED, 0);
}

/* The CPU time in pauses that no window stands for yet. */
static double unscaled_ns(const struct sampler_state *state)
{
	double sum_ns = state->unscaled_ns;

	VECTOR_EACH (const struct sampled_process, process, &state->processes.all)
		sum_ns += sampled_process_unscaled_ns(process);
	return sum_ns;
}

static void update_coverage(struct sampled_time *time, struct sampler_state *state, uint64_t wall_of_cpus_ns)
{
	const struct sampling *sampling = &state->sampling;
	struct cpu_time used = sampled_process_total_time(&state->processes);
	double running_ns = (double)(state->status.counts.running_ns - time->running_ns);

	used.ns = state->method == METHOD_CPUS ? time->used_ns + wall_of_cpus_ns : max_u64(used.ns, time->tree_ns);
	if (state->method == METHOD_TARGET_ON_CPUS)
		running_ns = ((double)used.ns - (double)time->used_ns) *
		             fmin(running_ns / fmax((double)wall_of_cpus_ns, 1), 1);
	/* A task's clock starts with a whole period, so half a period of each short life goes unsampled. */
	if (sampling->event.is_clock)
		running_ns -= (double)(state->inherited_exits * sampling_period(sampling)) / 2;
	/*
	 * The event is off during a part of each context switch, so half of its overhead there is not in its running
	 * time.
	 */
	running_ns += state->switching_ns / 2;
	state->inherited_exits = 0;
	state->switching_ns = 0;
	time->covered_ns += running_ns;
	time->used_ns = used.ns;
	time->running_ns = state->status.counts.running_ns;
	set_unseen_shares(used, time->covered_ns, sampling, &state->status);
	if (sampling->of_syscalls)
		state->status.unsampleable = estimate(fmin(unscaled_ns(state), (double)used.ns), used.ns, 1);
}

void sampler_status_update(struct sampler_state *state, struct sampled_time *time, uint64_t wall_ns)
{
	struct sampling_status *status = &state->status;
	uint64_t sizes[] = { status->smallest_buffer, status->largest_buffer };

	status->largest_buffer = status->places_left = status->places_stopped = 0;
	VECTOR_EACH (const struct sampled_process, process, &state->processes.all)
		VECTOR_EACH (struct sample_event, event, &process->inherited_events)
			sample_event_read(event);
	VECTOR_EACH (struct sample_source, source, &state->threads)
		read_source(state, source);
	update_coverage(time, state, read_cpus(state, wall_ns));
	if (!status->largest_buffer) {
		status->smallest_buffer = sizes[0];
		status->largest_buffer = sizes[1];
	}
	status->dropped = state->queue.dropped;
}

static bool may_hide_losses(const struct vector *sources)
{
	VECTOR_EACH (const struct sample_source, source, sources)
		if (source->event && sample_event_may_hide_losses(source->event))
			return true;
	return false;
}

char *sampler_status_next_notice(struct notices_sent *sent, const struct sampler_state *state, bool has_paused)
{
	struct error why;

	if (state->open_errno && !sent->open_failure) {
		sent->open_failure = true;
		diagnosis_no_samples(&state->sampling.event, state->open_errno, &why);
		return alloc_format("some %s are not sampled: %s", state->method != METHOD_THREADS ? "CPUs" : "threads",
		                    why.message);
	}
	if (has_paused && !sent->windows) {
		sent->windows = true;
		return alloc_format("sampling all the time would slow the target by more than its budget, so it is "
		                    "sampled in windows; %sraise --budget, or give --budget off",
		                    state->method == METHOD_THREADS && !state->setup.may_open_cpus
		                            ? "run as root or with CAP_PERFMON to sample on the CPUs instead, "
		                            : "");
	}
	/* The process's row in the task list includes the CPU time of its exited children. */
	if (state->left_out_children && !sent->children) {
		sent->children = true;
		if (state->sampling.focus.kind == ROW_GROUP)
			return alloc_format("the processes that %s starts are sampled only while they have its name; "
			                    "profile its tree to include the others",
			                    state->sampling.focus.name);
		return alloc_format(
			"the processes that %s starts are not sampled; run pfmtop profile -p %d to include them",
			state->sampling.focus.name, state->sampling.focus.pid);
	}
	if (!sent->losses &&
	    (state->may_hide_losses || may_hide_losses(&state->threads) || may_hide_losses(&state->cpus))) {
		sent->losses = true;
		return alloc_string(
			"more samples may be lost than are shown, because a buffer was full and this kernel tells of "
			"that only with the next sample; give a larger --buffer, or use Linux 6.0 or later");
	}
	if (!sent->lost_copies && state->status.counts.lost_copies >= MANY_LOST_COPIES) {
		sent->lost_copies = true;
		return alloc_format(
			"samples came faster than their copies of the stack could be read, so some have only "
			"the callers that frame pointers give; sample less often with -c%s",
			state->setup.locked_memory->is_limited ? ", or raise ulimit -l" : "");
	}
	if (!state->lacked_user_stacks || sent->user_stacks)
		return NULL;
	sent->user_stacks = true;
	return alloc_format(
		"some buffers have no room for copies of the stack, so stacks end where code lacks frame pointers; %s",
		state->sampling.buffer_bytes ? "give a larger --buffer, which needs 9K for each entry"
		: state->sampling.entries    ? "ask for fewer --entries"
					     : "raise ulimit -l, or sample fewer threads");
}
