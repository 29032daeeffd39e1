#include "src/profile/sampling/sample_cost.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/profile/sampling/attach.h"
#include "src/profile/sampling/syscall_windows.h"

/* For how long the sampled CPUs have been busy since boot, from their lines in /proc/stat. */
static uint64_t busy_time_of_cpus_ns(const struct sampler_state *state)
{
	enum {
		COLUMN_IDLE = 3,
		COLUMN_IO_WAIT,
		COLUMN_STOLEN = 7,
		MAX_STAT_BYTES = 1 << 20,
	};
	char *text = procfs_read_whole(MAX_STAT_BYTES, "stat");
	struct id_list cpus = { 0 };
	uint64_t ticks = 0;

	VECTOR_EACH (const struct sample_source, cpu, &state->cpus)
		id_list_push(&cpus, cpu->place.cpu);
	id_list_sort(&cpus);
	for (char *at = text; at && (at = strstr(at, "\ncpu"));) {
		bool is_listed = id_list_contains(&cpus, (pid_t)strtol(at + strlen("\ncpu"), &at, 10));

		for (int column = 0; is_listed && column < COLUMN_STOLEN; column++) {
			uint64_t value = strtoull(at, &at, 10);

			ticks += column == COLUMN_IDLE || column == COLUMN_IO_WAIT ? 0 : value;
		}
	}
	id_list_free(&cpus);
	free(text);
	return ticks * PROC_TICK_NS;
}

/* The CPU time that the process, or the CPUs, have used since the last review. */
static double take_cpu_ns(struct sampler_state *state, struct sampled_process *process)
{
	uint64_t before_ns = process->reviewed_cpu_ns;
	uint64_t now_ns = process == &state->all_cpus ? busy_time_of_cpus_ns(state)
	                                              : sampled_process_cpu_ns(&state->processes, process);
	double used_ns = (double)delta_u64(before_ns, now_ns);

	process->reviewed_cpu_ns = max_u64(before_ns, now_ns);
	if (process != &state->all_cpus)
		return used_ns;
	/* The ticks in /proc/stat can miss light threads, but each sample of a clock stands for a period of work. */
	double sampled_ns = state->sampling.event.is_clock
	                            ? process->counts.samples * (double)sampling_period(&state->sampling)
	                            : 0;

	return sampled_ns > 0 ? sampled_ns : before_ns ? used_ns : 0;
}

static double cost_of_switches_ns(struct sampler_state *state, struct sampled_process *process, double cpu_ns)
{
	const struct sample_overhead *cost = &state->cost;
	double sum_ns = 0;
	double counted_cpu_ns = 0;
	bool has_events = false;

	VECTOR_EACH (struct sample_source, source, &process->sources) {
		bool is_on = source->event ? !sample_event_is_full(source->event) : attach_is_sampled(source, state);
		double each_ns = is_on ? cost->switch_ns : cost->context_ns;

		if (state->sampling.off_cpu)
			each_ns += cost->sample_ns + 2 * cost->record_ns;
		if (is_on || source->event)
			sum_ns += each_ns * sample_source_take_timeslices(source, state, &counted_cpu_ns);
		has_events |= source->event != NULL;
	}
	double share = sum_ns / cpu_ns;

	/* Threads that have exited are taken to have switched like the others, or like the process did before. */
	if (process->counts.has_lost_threads && process->duty_cycle.phase != PHASE_PAUSE)
		sum_ns = !has_events && counted_cpu_ns > cpu_ns / 10 ? sum_ns * fmax(cpu_ns / counted_cpu_ns, 1)
		                                                     : fmax(sum_ns, process->switching_share * cpu_ns);
	process->switching_share = fmin(share, 1);
	state->switching_ns += sum_ns;
	return sum_ns;
}

double sample_cost_of_samples_ns(const struct sample_overhead *cost, const struct record_counts *counts)
{
	return counts->samples * cost->sample_ns + counts->hits * cost->hit_ns +
	       counts->deep_bytes / COPIED_BYTES_PER_NS;
}

struct sampling_usage sample_cost_take(struct sampler_state *state, struct sampled_process *process, double limit,
                                       uint64_t now_ns)
{
	const struct sample_overhead *cost = &state->cost;
	bool on_cpus = process == &state->all_cpus;

	if (process->window) {
		VECTOR_EACH (struct sample_source, source, &process->sources)
			sample_source_drain_buffer(source, state);
		VECTOR_EACH (struct sample_source, cpu, &state->cpus)
			sample_source_drain_buffer(cpu, state);
	}
	struct sampling_usage usage = { (double)delta_u64(process->reviewed_ns, now_ns),
		                        .cpu_ns = take_cpu_ns(state, process) };
	const struct record_counts *counts = &process->counts;
	/* A new task inherits two events for each CPU, and gets a CPU at least once before its switches are counted. */
	double fork_ns = 2 * (double)state->cpus.count * cost->inherit_ns + cost->switch_ns;

	usage.cost_ns =
		sample_cost_of_samples_ns(cost, counts) + counts->records * cost->record_ns + counts->forks * fork_ns;
	if (!on_cpus && usage.cpu_ns > 0)
		usage.cost_ns += cost_of_switches_ns(state, process, usage.cpu_ns);
	if (state->sampling.of_syscalls && process->duty_cycle.phase != PHASE_PAUSE)
		syscall_windows_note_usage(process, cost, usage, limit);
	process->counts = (struct record_counts){ 0 };
	process->reviewed_ns = now_ns;
	process->is_idle = usage.cpu_ns == 0;
	return usage;
}
