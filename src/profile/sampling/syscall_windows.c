#include "src/profile/sampling/syscall_windows.h"

#include <math.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"

enum {
	MIN_CALLS_TO_JUDGE = 500,
	/* An event misses the calls after its last sample, so each thread needs this many samples in a window. */
	MIN_SAMPLES_IN_WINDOW = 10,
};

static const double shortest_window_ns = 5.0 * NS_PER_MS;
/* The overhead is only an estimate, which must not explain nearly all of the time. */
static const double least_work_share = 0.2;

static double work_ns(double spent_ns, double cost_ns)
{
	return fmax(spent_ns - cost_ns, least_work_share * spent_ns);
}

void syscall_windows_note_usage(struct sampled_process *process, const struct sample_overhead *cost,
                                struct sampling_usage usage, double limit)
{
	double calls = process->counts.hits;

	/* A part of a window can be too short to tell, and then the last verdict stands. */
	if (calls < MIN_CALLS_TO_JUDGE && usage.cpu_ns < shortest_window_ns)
		return;
	process->is_hot = limit > 0 && calls * cost->hit_ns > limit * work_ns(usage.cpu_ns, usage.cost_ns);
	process->calls_per_ns = calls / work_ns(fmax(usage.wall_ns, 1), usage.cost_ns);
}

bool syscall_windows_must_all_pause(const struct sampled_processes *processes)
{
	VECTOR_EACH (const struct sampled_process, process, &processes->all)
		if (process->is_hot && !process->is_idle && process->due_phase == PHASE_PAUSE)
			return true;
	return false;
}

uint64_t syscall_windows_period(const struct sampled_process *process, unsigned long chance)
{
	/* A period that divides the length of a loop sees only some of its calls. Changing primes seldom do. */
	static const uint64_t primes[] = { 17, 19, 23, 29, 31, 37 };
	uint64_t period = primes[chance % COUNT_OF(primes)];
	double calls_of_thread = process->calls_per_ns * shortest_window_ns / (double)process->sources.count;
	/* A short-lived task would be sampled at the same few points of each life, if at all. */
	bool has_short_tasks = process->has_children || process->thread_exits > 0;

	return process->is_hot && !has_short_tasks && calls_of_thread >= (double)(MIN_SAMPLES_IN_WINDOW * period)
	               ? period
	               : 1;
}

struct sampling_usage syscall_windows_without_cost(struct sampling_usage seen, const struct sample_overhead *cost,
                                                   uint64_t period)
{
	double parallelism = fmax(seen.cpu_ns / fmax(seen.wall_ns, 1), 1);
	/*
	 * The CPU may have been slower when the costs were measured, as when its sibling was busy. The share that they
	 * take of a loop of nothing but the quickest calls stays the same, and no program pays more.
	 */
	double call_cost_ns = cost->hit_ns + cost->sample_ns / fmax((double)period, 1);
	double cost_ns = fmin(seen.cost_ns, seen.cpu_ns * call_cost_ns / (call_cost_ns + cost->plain_call_ns));

	return (struct sampling_usage){ work_ns(seen.wall_ns, cost_ns / parallelism),
		                        .cpu_ns = work_ns(seen.cpu_ns, cost_ns) };
}
