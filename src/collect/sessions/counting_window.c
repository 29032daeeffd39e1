#include "src/collect/sessions/counting_window.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"

/* In the thread's CPU time. */
static const double shortest_window_ns = 200.0 * NS_PER_US;

struct counting_window {
	struct session *session; /* NULL once the window has ended. */
	uint64_t end_ns;
	struct session_reading seen;
};

void counting_window_begin(struct counted_thread *thread, struct session_engine *engine, double cpu_ns,
                           uint64_t wall_ns)
{
	const struct overhead_budget *budget = &engine->context->budget;
	struct thread_policy *policy = &thread->policy;

	if (budget->windowed->count == 0 || cpu_ns == 0)
		return;
	double busy_share = fmin(cpu_ns / (double)max_u64(wall_ns, 1), 1);
	double cost_share = fmax(policy->overhead_share, 1e-6);
	double most_cpu_ns = fmax(busy_share * (double)engine->context->interval_ns, shortest_window_ns);
	double credit_ns = policy->window_credit_ns + overhead_budget_counting_limit(budget) / 2 * cpu_ns;
	double counted_ns = fmin(credit_ns / cost_share, most_cpu_ns);

	policy->window_credit_ns = (float)(counted_ns * cost_share);
	if (counted_ns < shortest_window_ns)
		return;
	struct session *session =
		session_open(perf_on_thread(thread->base.row.task.tid), budget->windowed, SESSION_UNMAPPED);
	struct counting_window window = { session, .end_ns = clock_now() + (uint64_t)(counted_ns / busy_share) };

	if (!session)
		return;
	policy->window = alloc_copy(&window, sizeof window);
	vector_push(&engine->threads_in_windows, thread);
}

static void end_window(struct counted_thread *thread, struct session_engine *engine)
{
	struct counting_window *window = thread->policy.window;

	if (!window || !window->session)
		return;
	session_read(window->session, engine->context->events, &window->seen);
	session_close(window->session);
	window->session = NULL;
	vector_remove(&engine->threads_in_windows, thread);
}

uint64_t counting_window_end_due(struct session_engine *engine)
{
	uint64_t next_ns = NEVER;

	for (size_t i = engine->threads_in_windows.count; i-- > 0;) {
		struct counted_thread *thread = engine->threads_in_windows.items[i];

		if (thread->policy.window->end_ns <= clock_now())
			end_window(thread, engine);
		else
			next_ns = min_u64(next_ns, thread->policy.window->end_ns);
	}
	return next_ns;
}

void counting_window_drop(struct counted_thread *thread, struct session_engine *engine)
{
	end_window(thread, engine);
	free(thread->policy.window);
	thread->policy.window = NULL;
}

struct count counting_window_scale(struct count seen, uint64_t counted_ns, struct count ran, uint64_t wall_ns)
{
	if (!count_is_known(ran))
		return count_add(seen, count_unknown(VALUE_NOT_COUNTED, max_u64(wall_ns, 1)));
	if (ran.number == 0 && counted_ns == 0)
		return count_exact(0, 0);
	/* A very short window says too little of a time that is many times as long. */
	if (!count_is_known(seen) || counted_ns == 0 ||
	    ((double)counted_ns < shortest_window_ns / 2 && (double)counted_ns < ran.number / 5))
		return (struct count){ .missed_ns = (float)ran.number,
			               .unscheduled_ns = (float)ran.number,
			               .state = VALUE_NOT_COUNTED };
	return (struct count){ round(seen.number * fmax(ran.number / (double)counted_ns, 1)), seen.counted_ns,
		               fmaxf((float)ran.number - seen.counted_ns, 1), .state = VALUE_ESTIMATED,
		               .may_be_high = true };
}

double counting_window_take(struct counted_thread *thread, struct session_engine *engine,
                            struct thread_reading *reading)
{
	static const struct session_reading nothing = { 0 };
	const struct event_list *events = engine->context->events;
	struct count ran = task_acct_between(&thread->last.acct, &reading->acct, FIGURE_CPU_NS, 0);

	end_window(thread, engine);
	const struct session_reading *seen = thread->policy.window ? &thread->policy.window->seen : &nothing;
	double coverage = fmin((double)seen->clock_ns / (ran.number + 1), 1);

	for (size_t i = 0; i < events->count; i++)
		if (event_list_find(engine->context->budget.windowed, events->events[i].id) >= 0)
			reading->session.counts[i] =
				counting_window_scale(seen->counts[i], seen->clock_ns, ran, reading->wall_ns);
	counting_window_drop(thread, engine);
	return coverage;
}
