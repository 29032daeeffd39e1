#include "src/live/guard.h"

#include <math.h>

static const uint64_t named_period_ns = 20 * NS_PER_MS;
static const uint64_t other_period_ns = 100 * NS_PER_MS;
/* Keeps the looks at many threads' pages to about a thousandth of a CPU. */
static const uint64_t period_for_a_thread_ns = 50 * NS_PER_US;

/* The CPU time that a process has used since its last reading. Its clock is kept, in case no reading follows. */
static double unread_cpu_ns(struct process *process, const struct watch *watch)
{
	if (!watch_takes_all_threads(watch) ||
	    !usage_read_process_cpu(process->sheet.task.pid, &process->glimpsed_cpu_ns))
		return 0;
	process->glimpsed_ns = clock_now();
	return (double)clock_span(process->facts.usage.amounts[USAGE_CPU_NS], process->glimpsed_cpu_ns);
}

/* `*slack_ns` is what the processes before it have left of the budget's slack. */
static void check_process(struct process *process, struct watch *watch, double *slack_ns)
{
	struct unread_cost unread = process_unread_cost(process, watch);
	double excess_ns = unread.cost_ns - fmax(process->overhead.credit_ns, 0);
	/* Without inherited counters, a process that is reaped takes the time since its last reading with it. */
	bool may_lose_time = watch->follows_closely && !process->tally && unread.has_busy_lean_thread;

	if (excess_ns > 0 || may_lose_time)
		excess_ns -= budget_counting_limit(&watch->budget) * unread_cpu_ns(process, watch);
	if (excess_ns > *slack_ns || unread.slows_a_thread) {
		process_measure(process, watch);
	} else if (excess_ns > 0) {
		*slack_ns -= excess_ns;
	}
}

uint64_t guard_check(struct roster *roster)
{
	struct watch *watch = &roster->watch;
	double slack_ns = budget_slack_ns(&watch->budget);
	uint64_t threads = 0;

	VECTOR_EACH (struct process, process, &roster->processes) {
		if (process->sheet.task.life == ROW_WATCHED)
			check_process(process, watch, &slack_ns);
		threads += process->threads.count;
	}
	return clock_now() + clock_max(target_is_named(watch->target) ? named_period_ns : other_period_ns,
	                               threads * period_for_a_thread_ns);
}
