#include "src/collect/sessions/overhead_guard.h"

#include <math.h>

#include "src/base/u64.h"

enum {
	FEW_THREADS = 4
};

static const uint64_t named_period_ns = 20 * NS_PER_MS;
static const uint64_t other_period_ns = 100 * NS_PER_MS;
/* These keep the looks at threads' pages to under a thousandth of a CPU, and the readings to five thousandths. */
static const uint64_t period_for_a_look_ns = 200 * NS_PER_US;
static const uint64_t period_for_a_reading_ns = 10 * NS_PER_MS;

/* One round over all processes. */
struct round {
	struct context *watch;
	double slack_ns; /* What the processes so far have left of the budget's slack. */
	size_t threads;
	double residue_load;
	uint64_t period_ns; /* That their cost asks for. */
};

/* The CPU time that a process has used since its last reading. Its clock is kept, in case no reading follows. */
static double unread_cpu_ns(struct process *process, const struct context *watch)
{
	if (!context_takes_all_threads(watch) ||
	    !task_acct_read_process_cpu(process->sheet.task.pid, &process->glimpsed_cpu_ns))
		return 0;
	process->glimpsed_ns = clock_now();
	return (double)delta_u64(process->facts.usage.amounts[FIGURE_CPU_NS], process->glimpsed_cpu_ns);
}

static void check_process(struct round *round, struct process *process)
{
	struct context *watch = round->watch;
	struct unread_cost unread = process_unread_cost(process, watch);
	double excess_ns = unread.cost_ns - fmax(process->overhead.credit_ns, 0);
	/* Without counters, a process that is reaped takes all that it did since its last reading with it. */
	bool may_lose_figures = watch->follows_closely && !process->tally && unread.has_spared_thread;
	double cpu_ns = excess_ns > 0 || may_lose_figures ? unread_cpu_ns(process, watch) : 0;
	bool is_due = may_lose_figures && cpu_ns > 0 && process->facts.threads <= FEW_THREADS;

	excess_ns -= budget_counting_limit(&watch->budget) * cpu_ns;
	if (excess_ns > round->slack_ns || unread.slows_a_thread || is_due)
		process_measure(process, watch);
	else if (excess_ns > 0)
		round->slack_ns -= excess_ns;
	round->threads += process->threads.count;
	round->residue_load += process->overhead.residue_load;
	round->period_ns += process->threads.count * period_for_a_look_ns +
	                    (is_due ? process->facts.threads * period_for_a_reading_ns : 0);
}

static void review_shedding(struct process_table *roster, const struct round *round)
{
	/* That reading a thread without a session takes pfmtop in each interval, at most. */
	const double polling_ns = 8.0 * NS_PER_US;
	const uint64_t calm_intervals = 5;
	struct context *watch = &roster->watch;
	bool loses_nothing = watch->budget.in_full->count == 0 && watch->budget.windowed->count == 0;
	bool pays = 2 * round->residue_load * (double)watch->interval_ns > polling_ns * (double)round->threads;

	if (loses_nothing && pays)
		watch->shed_until_ns = clock_now() + calm_intervals * watch->interval_ns;
	bool sheds = loses_nothing && clock_now() < watch->shed_until_ns;

	if (sheds != watch->has_shed_all)
		process_table_bar_counters(roster, &watch->has_shed_all, sheds);
}

uint64_t overhead_guard_check(struct process_table *roster)
{
	struct round round = { &roster->watch, .slack_ns = budget_slack_ns(&roster->watch.budget) };
	uint64_t shortest_ns = target_is_named(roster->watch.target) ? named_period_ns : other_period_ns;

	VECTOR_EACH (struct process, process, &roster->processes)
		if (process->sheet.task.life == ROW_LIVE)
			check_process(&round, process);
	review_shedding(roster, &round);
	return clock_now() + max_u64(shortest_ns, round.period_ns);
}
