#include "src/collect/notices.h"

#include <errno.h>

#include "src/base/alloc.h"
#include "src/calls/probe_budget.h"
#include "src/perf/diagnosis.h"

static bool is_untold(bool has_happened, bool *told)
{
	bool is_new = has_happened && !*told;

	*told |= has_happened;
	return is_new;
}

static char *next_counter_failure(struct notices *told, const struct context *context)
{
	const struct counter_failures *failures = &context->shortages.counters;
	int position = event_list_find(context->events, failures->refused_event);
	struct error why;

	if (position >= 0 && failures->refused_event > told->refused_event) {
		const struct event *event = &context->events->events[position];

		told->refused_event = failures->refused_event;
		diagnosis_no_event(event, failures->refusal, &why);
		return alloc_format("%s is not counted on some %s: %s", event->name,
		                    context->target->kind == TARGET_CPUS ? "CPUs" : "threads", why.message);
	}
	if (is_untold(failures->has_split, &told->split_group))
		return alloc_string("a group of events got no turn on the counters and was split, so its ratios are "
		                    "estimates; stop whatever else holds counters, or count fewer events");
	return NULL;
}

char *notices_next(struct notices *told, const struct context *context)
{
	const struct shortages *shortages = &context->shortages;
	struct error why;

	if (is_untold(true, &told->old_kernel) && !diagnosis_check_kernel(&why))
		return alloc_format("some figures and names may be missing: %s", why.message);
	if (is_untold(shortages->descriptors, &told->descriptors)) {
		diagnosis_no_session(EMFILE, &why);
		return alloc_format("some threads have no counters: %s", why.message);
	}
	if (is_untold(shortages->permission && event_list_needs_sessions(context->events), &told->permission)) {
		diagnosis_no_session(EACCES, &why);
		return alloc_format("some threads have no counters: %s", why.message);
	}
	if (is_untold(shortages->locked_memory && target_includes_descendants(context->target), &told->locked_memory)) {
		diagnosis_no_locked_memory(&why);
		return alloc_format("new threads are found by polling, a little later: %s", why.message);
	}
	if (is_untold(shortages->exit_records, &told->exit_records))
		return alloc_string(
			"tasks exited faster than pfmtop could list them, so some are summed up in " UNATTRIBUTED_NAME
			" rows; give pfmtop a higher priority with nice, or a shorter interval");
	if (is_untold(context->budget.total.spared && context->budget.windowed->count, &told->budget))
		return alloc_format("counters would slow some threads by over %g%%, so the events that /proc lacks are "
		                    "scaled up from short windows there; raise --budget, or give --budget off",
		                    100 * overhead_budget_counting_limit(&context->budget));
	return next_counter_failure(told, context);
}

static const char *remedy_for_overhead(const struct context *context, uint64_t exited_threads)
{
	/* A task with less CPU time than this is over before a review, and spends the credit that it began with. */
	const double short_task_ns = 20.0 * NS_PER_MS;
	const uint64_t many_tasks = 20;
	const double lowest_useful_budget = 0.005;
	const struct overhead_budget *budget = &context->budget;
	double limit = context->target->has_budget ? context->target->budget : 0;

	if (budget->probes_ns > budget->total.cpu_ns / 2 && budget->probes_ns < 2 * PROBE_BUDGET_LIMIT_NS)
		return ", mostly by the first quarter second that probes may cost under any budget; a longer run "
		       "spreads that out";
	if (!target_includes_descendants(context->target) || exited_threads < many_tasks ||
	    budget->total_cpu_ns > short_task_ns * (double)exited_threads)
		return limit > 0 ? "; give a lower --budget to make that less" : "; give --budget 2 to make that less";
	if (limit == 0 || limit > lowest_useful_budget)
		return ", and tasks that run so briefly overrun any budget; give --budget 0.5 to make that less";
	return ", and tasks that run so briefly overrun any budget; pfmtop --repeat takes only a command's totals, "
	       "which costs less";
}

char *notices_describe_overhead(const struct context *context, uint64_t exited_threads)
{
	const double noticeable_share = 0.03;
	const double noticeable_ns = 20.0 * NS_PER_MS;
	const struct target_overhead *overhead = &context->budget.total;

	if (overhead->worst_share < noticeable_share || overhead->cpu_ns < noticeable_ns)
		return NULL;
	return alloc_format("measuring has slowed the target by an estimated %.0f%%%s", 100 * overhead->worst_share,
	                    remedy_for_overhead(context, exited_threads));
}
