#include "src/calls/overhead_meter.h"

#include <math.h>

#include "src/base/u64.h"
#include "src/os/task_acct.h"

static const double tick_ns = 10e6, max_usual_kernel_share = 0.9;

static bool read_thread_cpu(const struct probed_thread *thread, uint64_t *cpu_ns)
{
	struct task_acct usage = { 0 };

	task_acct_read_more(thread->task->pid, thread->task->tid, FIGURE_BIT(FIGURE_CPU_NS), &usage);
	*cpu_ns = task_acct_has(&usage, FIGURE_CPU_NS) ? usage.amounts[FIGURE_CPU_NS] : *cpu_ns;
	return task_acct_has(&usage, FIGURE_CPU_NS);
}

/*
 * The CPU time since the last call that earns credit. Breakpoints cost only the threads that have them, so only those
 * earn; uprobes cost the whole process.
 */
static double take_cpu_ns(struct probed_process *process)
{
	struct process_meter *meter = &process->meter;
	uint64_t before_ns = meter->cpu_ns;
	uint64_t threads_ns = 0;

	task_acct_read_process_cpu(process->pid, &meter->cpu_ns);
	if (!meter->measures_some_threads)
		return (double)delta_u64(before_ns, meter->cpu_ns);
	VECTOR_EACH (struct probed_thread, thread, &process->threads) {
		uint64_t thread_before_ns = thread->meter.cpu_ns;

		read_thread_cpu(thread, &thread->meter.cpu_ns);
		threads_ns += delta_u64(thread_before_ns, thread->meter.cpu_ns);
	}
	return (double)(process->method == PROBE_UPROBE ? delta_u64(before_ns, meter->cpu_ns) : threads_ns);
}

void overhead_meter_begin(struct probed_process *process, bool measures_some_threads)
{
	process->meter.measures_some_threads = measures_some_threads;
	take_cpu_ns(process);
	task_acct_read_modes(process->pid, 0, &process->meter.ticks);
	process->meter.unprobed_ticks = process->meter.ticks;
}

void overhead_meter_add_cost(struct probed_thread *thread, double cost_ns)
{
	struct process_meter *of_process = &thread->process->meter;

	thread->meter.time.cost_ns += cost_ns;
	of_process->cost_ns += cost_ns;
	of_process->max_thread_cost_ns = fmax(of_process->max_thread_cost_ns, cost_ns);
}

void overhead_meter_charge(struct probed_thread *thread, struct probe_overhead *overhead)
{
	struct thread_meter *meter = &thread->meter;
	struct process_meter *of_process = &thread->process->meter;
	const struct probe_usage *usage = &meter->usage;
	const struct probe_usage *charged = &meter->charged;
	size_t breakpoints = thread->method == PROBE_BREAKPOINT ? thread->process->sites.count : 0;
	/*
	 * Hits cannot have taken more time than the thread's task clock shows. Half of a switch lies outside that
	 * clock.
	 */
	double hits_ns = fmin(probe_overhead_of_hits(overhead, thread->method, usage->hits),
	                      (double)(usage->cpu_ns + usage->unprobed_cpu_ns));
	double switches_ns =
		probe_overhead_of_switches(overhead, breakpoints, delta_u64(charged->switches, usage->switches));
	double cpu_ns =
		(double)delta_u64(charged->cpu_ns + charged->unprobed_cpu_ns, usage->cpu_ns + usage->unprobed_cpu_ns);

	switches_ns = fmin(switches_ns, 1.5 * cpu_ns);
	double cost_ns = fmax(hits_ns - meter->charged_for_hits_ns, 0) + switches_ns + meter->slowed_ns +
	                 probe_overhead_of_sampling(overhead, cpu_ns);

	meter->time.hits += delta_u64(charged->hits, usage->hits);
	meter->time.probed_ns += (double)usage->cpu_ns - (double)charged->cpu_ns + switches_ns / 2;
	meter->time.missed_ns += (double)usage->unprobed_cpu_ns - (double)charged->unprobed_cpu_ns;
	of_process->hit_threads += usage->hits > charged->hits;
	of_process->threads_cpu_ns += (double)delta_u64(charged->cpu_ns, usage->cpu_ns);
	overhead_meter_add_cost(thread, cost_ns);
	meter->charged_for_hits_ns = fmax(hits_ns, meter->charged_for_hits_ns);
	meter->charged = *usage;
	meter->slowed_ns = 0;
}

/*
 * A uprobe traps in every thread of the process, also in those that have no probe group to count the hits. That shows
 * as kernel time beyond the process's usual share of it. Returns what this adds to the cost that is known from the
 * hits.
 */
static double take_uncounted_cost_ns(struct probed_process *process, bool is_probed, bool has_unprobed_threads,
                                     double known_ns)
{
	struct process_meter *meter = &process->meter;
	struct mode_ticks before = meter->ticks;
	struct mode_ticks *usual = &meter->unprobed_ticks;

	task_acct_read_modes(process->pid, 0, &meter->ticks);
	uint64_t user = delta_u64(before.user, meter->ticks.user);
	uint64_t kernel = delta_u64(before.kernel, meter->ticks.kernel);

	if (!is_probed) {
		/* Learn the usual share, with most weight on the recent past. */
		uint64_t divisor = 1 + (usual->user + usual->kernel) / 200;

		*usual = (struct mode_ticks){ usual->user / divisor + user, usual->kernel / divisor + kernel };
		meter->unexplained_ns = 0;
	}
	if (!is_probed || !has_unprobed_threads)
		return 0;
	double share =
		fmin((double)usual->kernel / fmax((double)(usual->user + usual->kernel), 1), max_usual_kernel_share);

	/*
	 * The kernel samples the split at its ticks, so a shortfall is set against later readings, up to the size of
	 * that noise.
	 */
	meter->unexplained_ns =
		fmax(meter->unexplained_ns - known_ns + tick_ns * ((double)kernel - (double)user * share / (1 - share)),
	             -2 * tick_ns / (1 - share));
	double cost_ns = fmax(meter->unexplained_ns, 0);

	meter->unexplained_ns -= cost_ns;
	return cost_ns;
}

struct overhead_meter_reading overhead_meter_read(struct probed_process *process, struct probe_overhead *overhead)
{
	struct process_meter *meter = &process->meter;
	size_t probed = 0;

	VECTOR_EACH (struct probed_thread, thread, &process->threads) {
		struct thread_meter *of_thread = &thread->meter;

		probed += thread->probes != NULL;
		/* The last reading still holds for a thread that has not run since. */
		if (thread->probes &&
		    (of_thread->has_new_hits || of_thread->sequence != probe_group_sequence(thread->probes) ||
		     of_thread->was_running)) {
			uint64_t before_ns = of_thread->usage.cpu_ns;

			of_thread->has_new_hits = false;
			of_thread->sequence = probe_group_sequence(thread->probes);
			probe_group_read_usage(thread->probes, &of_thread->usage);
			of_thread->was_running = of_thread->usage.cpu_ns != before_ns;
		}
		overhead_meter_charge(thread, overhead);
	}
	struct overhead_meter_reading reading = { process->is_tree ? meter->threads_cpu_ns : take_cpu_ns(process),
		                                  meter->cost_ns, meter->max_thread_cost_ns, meter->hit_threads };

	if (process->method == PROBE_UPROBE) {
		double uncounted_ns = take_uncounted_cost_ns(
			process, probed || process->window.uprobes_linger,
			meter->measures_some_threads || probed < process->threads.count, reading.cost_ns);

		reading.cost_ns += uncounted_ns;
		reading.max_thread_cost_ns = fmax(reading.max_thread_cost_ns, uncounted_ns);
	}
	meter->gaps_cpu_ns += process->window.is_in_gap && !meter->measures_some_threads ? reading.cpu_ns : 0;
	meter->cost_ns = meter->max_thread_cost_ns = meter->threads_cpu_ns = 0;
	meter->hit_threads = 0;
	return reading;
}

void overhead_meter_begin_gap(struct probed_thread *thread, bool is_new)
{
	if (!thread->meter.is_in_gap)
		thread->meter.is_in_gap = is_new || read_thread_cpu(thread, &thread->meter.gap_cpu_ns);
}

void overhead_meter_count_gap(struct probed_thread *thread, bool ends_gap)
{
	struct thread_meter *meter = &thread->meter;
	uint64_t before_ns = meter->gap_cpu_ns;

	if (meter->is_in_gap && read_thread_cpu(thread, &meter->gap_cpu_ns)) {
		meter->time.missed_ns += (double)delta_u64(before_ns, meter->gap_cpu_ns);
		thread->process->meter.gaps_cpu_ns -= (double)delta_u64(before_ns, meter->gap_cpu_ns);
	}
	meter->is_in_gap &= !ends_gap;
}

void overhead_meter_add_unseen(const struct probed_process *process, struct call_coverage *coverage)
{
	call_coverage_add(coverage, &(struct probed_time){ .missed_ns = fmax(process->meter.gaps_cpu_ns, 0) });
}
