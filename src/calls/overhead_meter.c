#include "src/calls/overhead_meter.h"

#include <math.h>

#include "src/base/u64.h"
#include "src/os/task_acct.h"

static const double tick_ns = 10e6, most_usual_kernel_share = 0.9;

static bool read_thread_cpu(const struct probed_thread *strand, uint64_t *cpu_ns)
{
	struct task_acct usage = { 0 };

	task_acct_read_more(strand->task->pid, strand->task->tid, FIGURE_BIT(FIGURE_CPU_NS), &usage);
	*cpu_ns = task_acct_has(&usage, FIGURE_CPU_NS) ? usage.amounts[FIGURE_CPU_NS] : *cpu_ns;
	return task_acct_has(&usage, FIGURE_CPU_NS);
}

/* Since the last time. Breakpoints cost only the threads that have them, so only those earn them. */
static double take_cpu_ns(struct probed_process *host)
{
	struct process_meter *meter = &host->meter;
	uint64_t before_ns = meter->cpu_ns;
	uint64_t threads_ns = 0;

	task_acct_read_process_cpu(host->pid, &meter->cpu_ns);
	if (!meter->is_partial)
		return (double)delta_u64(before_ns, meter->cpu_ns);
	VECTOR_EACH (struct probed_thread, strand, &host->strands) {
		uint64_t thread_before_ns = strand->meter.cpu_ns;

		read_thread_cpu(strand, &strand->meter.cpu_ns);
		threads_ns += delta_u64(thread_before_ns, strand->meter.cpu_ns);
	}
	return (double)(host->method == PROBE_UPROBE ? delta_u64(before_ns, meter->cpu_ns) : threads_ns);
}

void overhead_meter_begin(struct probed_process *host, bool is_partial)
{
	host->meter.is_partial = is_partial;
	take_cpu_ns(host);
	task_acct_read_modes(host->pid, 0, &host->meter.ticks);
	host->meter.unprobed_ticks = host->meter.ticks;
}

void overhead_meter_add_cost(struct probed_thread *strand, double cost_ns)
{
	struct process_meter *of_process = &strand->host->meter;

	strand->meter.exposure.cost_ns += cost_ns;
	of_process->cost_ns += cost_ns;
	of_process->dearest_ns = fmax(of_process->dearest_ns, cost_ns);
}

void overhead_meter_charge(struct probed_thread *strand, struct prices *prices)
{
	struct thread_meter *meter = &strand->meter;
	struct process_meter *of_process = &strand->host->meter;
	const struct probe_usage *usage = &meter->usage;
	const struct probe_usage *charged = &meter->charged;
	size_t breakpoints = strand->method == PROBE_BREAKPOINT ? strand->host->sites.count : 0;
	/* Hits cannot have taken more time than the thread's clock shows. Half of a switch lies outside that clock. */
	double hits_ns = fmin(prices_of_hits(prices, strand->method, usage->hits),
	                      (double)(usage->cpu_ns + usage->unprobed_cpu_ns));
	double switches_ns = prices_of_switches(prices, breakpoints, delta_u64(charged->switches, usage->switches));
	double cpu_ns =
		(double)delta_u64(charged->cpu_ns + charged->unprobed_cpu_ns, usage->cpu_ns + usage->unprobed_cpu_ns);

	switches_ns = fmin(switches_ns, 1.5 * cpu_ns);
	double cost_ns = fmax(hits_ns - meter->charged_for_hits_ns, 0) + switches_ns;

	meter->exposure.hits += delta_u64(charged->hits, usage->hits);
	meter->exposure.probed_ns += (double)usage->cpu_ns - (double)charged->cpu_ns + switches_ns / 2;
	meter->exposure.missed_ns += (double)usage->unprobed_cpu_ns - (double)charged->unprobed_cpu_ns;
	of_process->hit_threads += usage->hits > charged->hits;
	of_process->threads_cpu_ns += (double)delta_u64(charged->cpu_ns, usage->cpu_ns);
	overhead_meter_add_cost(strand, cost_ns);
	meter->charged_for_hits_ns = fmax(hits_ns, meter->charged_for_hits_ns);
	meter->charged = *usage;
}

/*
 * A uprobe traps in every thread of the process, also in those that count no hits. That shows as kernel time beyond
 * the process's usual share of it. Returns what this adds to the cost that is known from the hits.
 */
static double take_unwatched_cost_ns(struct probed_process *host, bool is_probed, bool has_unwatched, double known_ns)
{
	struct process_meter *meter = &host->meter;
	struct mode_ticks before = meter->ticks;
	struct mode_ticks *usual = &meter->unprobed_ticks;

	task_acct_read_modes(host->pid, 0, &meter->ticks);
	uint64_t user = delta_u64(before.user, meter->ticks.user);
	uint64_t kernel = delta_u64(before.kernel, meter->ticks.kernel);

	if (!is_probed) {
		/* What it has done lately counts most. */
		uint64_t divisor = 1 + (usual->user + usual->kernel) / 200;

		*usual = (struct mode_ticks){ usual->user / divisor + user, usual->kernel / divisor + kernel };
		meter->unexplained_ns = 0;
	}
	if (!is_probed || !has_unwatched)
		return 0;
	double share =
		fmin((double)usual->kernel / fmax((double)(usual->user + usual->kernel), 1), most_usual_kernel_share);

	/* Ticks come by chance, so a shortfall is set against what follows, up to the size of that noise. */
	meter->unexplained_ns =
		fmax(meter->unexplained_ns - known_ns + tick_ns * ((double)kernel - (double)user * share / (1 - share)),
	             -2 * tick_ns / (1 - share));
	double cost_ns = fmax(meter->unexplained_ns, 0);

	meter->unexplained_ns -= cost_ns;
	return cost_ns;
}

struct overhead_meter_reading overhead_meter_read(struct probed_process *host, struct prices *prices,
                                                  bool uprobes_linger)
{
	struct process_meter *meter = &host->meter;
	size_t probed = 0;

	VECTOR_EACH (struct probed_thread, strand, &host->strands) {
		struct thread_meter *of_thread = &strand->meter;

		probed += strand->probes != NULL;
		if (strand->probes &&
		    (of_thread->has_new_hits || of_thread->sequence != probe_group_sequence(strand->probes) ||
		     of_thread->was_running)) {
			uint64_t before_ns = of_thread->usage.cpu_ns;

			of_thread->has_new_hits = false;
			of_thread->sequence = probe_group_sequence(strand->probes);
			probe_group_read_usage(strand->probes, &of_thread->usage);
			of_thread->was_running = of_thread->usage.cpu_ns != before_ns;
		}
		overhead_meter_charge(strand, prices);
	}
	struct overhead_meter_reading reading = { host->is_inherited ? meter->threads_cpu_ns : take_cpu_ns(host),
		                                  meter->cost_ns, meter->dearest_ns, meter->hit_threads };

	if (host->method == PROBE_UPROBE) {
		double unwatched_ns =
			take_unwatched_cost_ns(host, probed || uprobes_linger,
		                               meter->is_partial || probed < host->strands.count, reading.cost_ns);

		reading.cost_ns += unwatched_ns;
		reading.dearest_ns = fmax(reading.dearest_ns, unwatched_ns);
	}
	meter->gaps_cpu_ns += host->window.is_paused && !meter->is_partial ? reading.cpu_ns : 0;
	meter->cost_ns = meter->dearest_ns = meter->threads_cpu_ns = 0;
	meter->hit_threads = 0;
	return reading;
}

void overhead_meter_begin_gap(struct probed_thread *strand, bool is_newborn)
{
	if (!strand->meter.is_in_gap)
		strand->meter.is_in_gap = is_newborn || read_thread_cpu(strand, &strand->meter.gap_cpu_ns);
}

void overhead_meter_follow_gap(struct probed_thread *strand, bool ends)
{
	struct thread_meter *meter = &strand->meter;
	uint64_t before_ns = meter->gap_cpu_ns;

	if (meter->is_in_gap && read_thread_cpu(strand, &meter->gap_cpu_ns)) {
		meter->exposure.missed_ns += (double)delta_u64(before_ns, meter->gap_cpu_ns);
		strand->host->meter.gaps_cpu_ns -= (double)delta_u64(before_ns, meter->gap_cpu_ns);
	}
	meter->is_in_gap &= !ends;
}

void overhead_meter_add_unseen(const struct probed_process *host, struct call_coverage *coverage)
{
	call_coverage_add(coverage, &(struct probed_time){ .missed_ns = fmax(host->meter.gaps_cpu_ns, 0) });
}
