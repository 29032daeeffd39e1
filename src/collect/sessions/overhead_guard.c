#include "src/collect/sessions/overhead_guard.h"

#include <math.h>

#include "src/collect/sessions/counted_process.h"
#include "src/collect/sessions/counter_policy.h"
#include "src/collect/sessions/totals/process_totals.h"

enum {
	FEW_THREADS = 4
};

/* A named target is checked this often at first, and for a second after it was costly. */
static const uint64_t urgent_period_ns = 20 * NS_PER_MS;
static const uint64_t usual_period_ns = 100 * NS_PER_MS;
/* These keep the checks of mapped pages to under a thousandth of a CPU, and the readings to five thousandths. */
static const uint64_t period_per_page_ns = 200 * NS_PER_US;
static const uint64_t period_per_reading_ns = 10 * NS_PER_MS;

/* The sums of one pass over all processes. */
struct guard_pass {
	double slack_ns; /* What the processes so far have left of the budget's slack. */
	size_t threads;
	double empty_context_load;
	bool is_costly; /* Some process is over the budget, or has a spared thread. */
	uint64_t period_ns; /* Until the next pass, so that the passes stay cheap. */
};

/* The CPU time that a process has used since its last reading. The clock is kept, in case no reading follows. */
static double peek_cpu_ns(struct counted_process *process, const struct target *target)
{
	struct process_totals *totals = &process->totals;

	if (!target_has_whole_processes(target) ||
	    !task_acct_read_process_cpu(process->base.row.task.pid, &totals->peeked_cpu_ns))
		return 0;
	totals->peeked_ns = clock_now();
	return (double)delta_u64(process->base.stat.acct.amounts[FIGURE_CPU_NS], totals->peeked_cpu_ns);
}

static void check_process(struct counted_process *process, struct session_engine *engine, struct guard_pass *pass)
{
	const struct context *context = engine->context;
	struct unread_cost unread = counted_process_unread_cost(process, engine);
	double excess_ns = unread.cost_ns - fmax(process->overhead.credit_ns, 0);
	/* Without counters, a process that is reaped takes all that it did since its last reading with it. */
	bool may_lose_figures = target_includes_descendants(context->target) && !process->totals.inherited &&
	                        unread.has_uncounted_thread;
	double cpu_ns = excess_ns > 0 || may_lose_figures ? peek_cpu_ns(process, context->target) : 0;
	bool is_due = may_lose_figures && cpu_ns > 0 && process->base.stat.threads <= FEW_THREADS;

	excess_ns -= overhead_budget_counting_limit(&context->budget) * cpu_ns;
	pass->is_costly |= excess_ns > 0 || unread.slows_a_thread || unread.has_uncounted_thread;
	if (excess_ns > pass->slack_ns || unread.slows_a_thread || is_due)
		counted_process_measure(process, engine, false);
	else if (excess_ns > 0)
		pass->slack_ns -= excess_ns;
	pass->threads += process->base.threads.count;
	pass->empty_context_load += process->overhead.empty_context_load;
	pass->period_ns += process->base.threads.count * period_per_page_ns +
	                   (is_due ? process->base.stat.threads * period_per_reading_ns : 0);
}

void overhead_guard_pause(struct session_engine *engine, enum pause_reason reason, bool holds)
{
	const struct vector *processes = &engine->table->processes;

	/* Counters must change right after a reading, and that reading must not open any. */
	engine->pause_reasons |= reason;
	VECTOR_EACH (struct counted_process, process, processes) {
		counted_process_measure(process, engine, true);
		process_totals_drop_inherited(process, engine->context);
		VECTOR_EACH (struct counted_thread, thread, &process->base.threads)
			counter_policy_pause(thread, engine);
	}
	if (!holds)
		engine->pause_reasons &= ~(unsigned)reason;
	VECTOR_EACH (struct counted_process, process, processes)
		VECTOR_EACH (struct counted_thread, thread, &process->base.threads)
			if (!engine->pause_reasons && counted_thread_is_live(thread))
				counter_policy_resume(thread, engine);
}

static void review_pause(struct session_engine *engine, const struct guard_pass *pass)
{
	/* The most that reading a thread without a session takes pfmtop in each interval. */
	const double polling_ns = 8.0 * NS_PER_US;
	const uint64_t calm_intervals = 5;
	const struct context *context = engine->context;
	bool loses_nothing = context->budget.in_full->count == 0 && context->budget.windowed->count == 0;
	bool pays = 2 * pass->empty_context_load * (double)context->interval_ns > polling_ns * (double)pass->threads;

	if (loses_nothing && pays)
		engine->budget_pause_end_ns = clock_now() + calm_intervals * context->interval_ns;
	bool pauses = loses_nothing && clock_now() < engine->budget_pause_end_ns;

	if (pauses != (bool)(engine->pause_reasons & PAUSE_FOR_BUDGET))
		overhead_guard_pause(engine, PAUSE_FOR_BUDGET, pauses);
}

uint64_t overhead_guard_check(struct session_engine *engine)
{
	struct guard_pass pass = { .slack_ns = overhead_budget_slack_ns(&engine->context->budget) };

	VECTOR_EACH (struct counted_process, process, &engine->table->processes)
		if (counted_process_is_live(process))
			check_process(process, engine, &pass);
	review_pause(engine, &pass);
	uint64_t now_ns = clock_now();

	if (pass.is_costly || !engine->last_costly_ns)
		engine->last_costly_ns = now_ns;
	bool is_urgent = target_is_named(engine->context->target) && now_ns < engine->last_costly_ns + NS_PER_SECOND;

	/*
	 * A wake-up costs tens of microseconds, so the usual checks fall on the same moments as the sampler's timers.
	 */
	uint64_t due_ns = is_urgent ? now_ns + urgent_period_ns : now_ns + usual_period_ns - now_ns % usual_period_ns;
	uint64_t end_ns = engine->context->interval_begin_ns + engine->context->interval_ns;

	if (engine->context->budget.samples_threads_in_full && !is_urgent && end_ns > due_ns)
		due_ns = min_u64(end_ns, now_ns + NS_PER_SECOND);
	if (now_ns + pass.period_ns <= due_ns)
		return due_ns;
	/* A pass over many threads costs a fraction right after an interval's end, which has them in the caches. */
	return end_ns > now_ns && end_ns < now_ns + pass.period_ns * 4 / 3 ? end_ns : now_ns + pass.period_ns;
}

double overhead_guard_end_interval(struct session_engine *engine, uint64_t wall_ns)
{
	struct overhead_budget *budget = &engine->context->budget;
	double all_cost_ns = 0;
	double all_cpu_ns = 0;

	VECTOR_EACH (struct counted_process, process, &engine->table->processes) {
		double cpu_ns = process->base.row.published->figures[SLOT_CPU].interval.number;
		double cost_ns = process->overhead.cost_ns;

		if (cost_ns > 0)
			overhead_budget_add_cost(budget, COST_COUNTING, cost_ns,
			                         overhead_budget_slowdown(cost_ns, cpu_ns, wall_ns));
		all_cost_ns += cost_ns;
		all_cpu_ns += cpu_ns;
		process->overhead.cost_ns = 0;
		process_totals_review_inherited(process, engine);
	}
	/* Processes that are each too small to judge count together. */
	overhead_budget_add_cost(budget, COST_COUNTING, 0, overhead_budget_slowdown(all_cost_ns, all_cpu_ns, wall_ns));
	return all_cpu_ns;
}
