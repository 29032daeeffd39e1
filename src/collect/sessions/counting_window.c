#include "src/collect/sessions/counting_window.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

/* In the thread's CPU time. */
static const double shortest_window_ns = 200.0 * NS_PER_US;

struct range_totals {
	struct session *session; /* NULL once it has ended. */
	uint64_t end_ns;
	struct session_reading reading;
};

void counting_window_begin(struct thread *thread, struct context *watch, double cpu_ns, uint64_t wall_ns)
{
	const struct budget *budget = &watch->budget;

	if (budget->windowed->count == 0 || cpu_ns == 0)
		return;
	double busy_share = fmin(cpu_ns / (double)max_u64(wall_ns, 1), 1);
	double cost_share = fmax(thread->toll_share, 1e-6);
	double most_cpu_ns = fmax(busy_share * (double)watch->interval_ns, shortest_window_ns);
	double credit_ns = thread->window_credit_ns + budget_counting_limit(budget) / 2 * cpu_ns;
	double counted_ns = fmin(credit_ns / cost_share, most_cpu_ns);

	thread->window_credit_ns = (float)(counted_ns * cost_share);
	struct session *session =
		counted_ns >= shortest_window_ns
			? session_open(perf_on_thread(thread->sheet.task.tid), budget->windowed, SESSION_UNMAPPED)
			: NULL;

	if (!session)
		return;
	struct range_totals window = { session, .end_ns = clock_now() + (uint64_t)(counted_ns / busy_share) };

	thread->window = alloc_copy(&window, sizeof window);
	vector_push(&watch->open_windows, thread);
}

static void end_window(struct thread *thread, struct context *watch)
{
	struct range_totals *window = thread->window;

	if (!window || !window->session)
		return;
	session_read(window->session, watch->events, &window->reading);
	session_close(window->session);
	window->session = NULL;
	vector_remove(&watch->open_windows, thread);
}

uint64_t counting_window_end_due(struct context *watch)
{
	uint64_t next_ns = UINT64_MAX;

	for (size_t i = watch->open_windows.count; i-- > 0;) {
		struct thread *thread = watch->open_windows.items[i];

		if (thread->window->end_ns <= clock_now())
			end_window(thread, watch);
		else
			next_ns = min_u64(next_ns, thread->window->end_ns);
	}
	return next_ns;
}

void counting_window_drop(struct thread *thread, struct context *watch)
{
	end_window(thread, watch);
	free(thread->window);
	thread->window = NULL;
}

static struct count scale_up(struct count count, uint64_t counted_ns, struct count ran, uint64_t wall_ns)
{
	if (!count_is_known(ran))
		return count_add(count, count_unknown(VALUE_NOT_COUNTED, max_u64(wall_ns, 1)));
	if (ran.number == 0 && counted_ns == 0)
		return count_exact(0, 0);
	/* A moment says too little of a time that is many times as long. */
	if (!count_is_known(count) || counted_ns == 0 ||
	    ((double)counted_ns < shortest_window_ns / 2 && (double)counted_ns < ran.number / 5))
		return (struct count){ .missed_ns = (float)ran.number,
			               .unscheduled_ns = (float)ran.number,
			               .state = VALUE_NOT_COUNTED };
	return (struct count){ round(count.number * fmax(ran.number / (double)counted_ns, 1)), count.counted_ns,
		               fmaxf((float)ran.number - count.counted_ns, 1), .state = VALUE_ESTIMATED,
		               .may_be_high = true };
}

double counting_window_take(struct thread *thread, struct context *watch, struct count ran, struct thread_reading *look)
{
	static const struct session_reading none = { 0 };

	end_window(thread, watch);
	const struct session_reading *seen = thread->window ? &thread->window->reading : &none;
	double coverage = fmin((double)seen->clock_ns / (ran.number + 1), 1);

	for (size_t i = 0; i < watch->events->count; i++)
		if (event_list_find(watch->budget.windowed, watch->events->events[i].id) >= 0)
			look->session.counts[i] = scale_up(seen->counts[i], seen->clock_ns, ran, look->wall_ns);
	counting_window_drop(thread, watch);
	return coverage;
}
