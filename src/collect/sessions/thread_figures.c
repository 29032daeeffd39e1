#include "src/collect/sessions/thread_figures.h"

#include <math.h>
#include <string.h>

static void remember(struct thread *thread, struct thread_baseline *last, const struct thread_reading *reading)
{
	struct task *task = &thread->row.task;

	last->read_ns = reading->time_ns;
	last->acct = reading->acct;
	last->runnable = reading->runnable;
	if (reading->is_present) {
		memcpy(task->name, reading->status.name, sizeof task->name);
		task->state = reading->status.state;
		task->processor = reading->status.processor;
	}
}

/* How far the scheduler's CPU time for the thread can be behind. */
static uint64_t accounting_lag_ns(const struct thread_reading *reading)
{
	return reading->status.state == 'R' ? reading->tick_ns + (reading->is_tickless ? NS_PER_SECOND : 0) : 0;
}

void thread_figures_start_from(struct thread *thread, struct thread_baseline *last,
                               const struct thread_reading *reading)
{
	remember(thread, last, reading);
	last->cpu_ns = reading->acct.amounts[FIGURE_CPU_NS];
	last->possibly_earlier_ns = reading->is_tickless ? accounting_lag_ns(reading) : 0;
	last->wait_advance_ns = 0;
	thread->row.wait_doubt = (struct wait_doubt){ 0 };
	thread->is_busy = reading->status.state == 'R' || !reading->is_present || reading->status.exiting;
}

void thread_figures_begin(struct thread *thread, const struct event_list *events, const struct thread_reading *reading)
{
	struct count zero = count_exact(0, 0);
	struct count unsupported = count_unknown(VALUE_UNSUPPORTED, 0);
	bool has_schedstat = task_acct_has(&reading->acct, FIGURE_CPU_NS);

	row_builder_add(&thread->row, SLOT_CPU, has_schedstat || reading->has_session ? zero : unsupported);
	row_builder_add(&thread->row, SLOT_WAIT, has_schedstat ? zero : unsupported);
	for (size_t i = 0; i < events->count; i++) {
		bool has_source = reading->session.counts[i].state != VALUE_NONE ||
		                  task_acct_has(&reading->acct, events->events[i].figure);

		row_builder_add(&thread->row, SLOT_FIRST_EVENT + i,
		                has_source ? zero : count_unknown(reading->no_counter_reason, 0));
	}
}

void thread_figures_credit_birth(struct thread *thread, struct thread_baseline *last,
                                 const struct thread_reading *reading, const struct session_reading *later,
                                 uint64_t now_ns, const struct context *context)
{
	const struct task_acct *acct = &reading->acct;
	uint64_t cpu_ns = acct->amounts[FIGURE_CPU_NS];
	bool has_run = !context->target->follow_exact && (acct->amounts[FIGURE_TIMESLICES] > 0 || !reading->is_present);

	last->possibly_earlier_ns = 0;
	if (has_run && (reading->status.state == 'R' || !reading->is_present)) {
		uint64_t age_ns = delta_u64(thread->row.task.since_ns, now_ns);

		last->unaccounted_ns =
			min_u64(delta_u64(cpu_ns + acct->amounts[FIGURE_WAIT_NS], age_ns), reading->tick_ns);
	}
	uint64_t before_ns = has_run ? max_u64(cpu_ns + last->unaccounted_ns, 1) : 0;

	row_builder_add(&thread->row, SLOT_CPU, task_acct_since_birth(acct, FIGURE_CPU_NS, before_ns));
	row_builder_add(&thread->row, SLOT_WAIT, task_acct_since_birth(acct, FIGURE_WAIT_NS, before_ns));
	for (size_t i = 0; i < context->events->count; i++) {
		struct count count = task_acct_since_birth(acct, context->events->events[i].figure, before_ns);
		bool happened_meanwhile = later->counts[i].number > 0;

		if (!count_is_known(count) || (happened_meanwhile && !has_run))
			count = count_add(count_unknown(VALUE_NOT_COUNTED, before_ns),
			                  count_add(reading->session.counts[i], later->counts[i]));
		else if (happened_meanwhile)
			count = count_add(count, count_unknown(VALUE_NOT_COUNTED, max_u64(later->clock_ns, 1)));
		if (count_is_known(count) || count.missed_ns > 0)
			row_builder_add(&thread->row, SLOT_FIRST_EVENT + i, count);
	}
}

void thread_figures_drop_birth_credit(struct thread *thread, const struct event_list *events,
                                      const struct thread_reading *reading)
{
	struct figure *figures = row_builder_edit(&thread->row);

	if (!reading->has_session)
		figures[SLOT_CPU] = (struct figure){ 0 };
	figures[SLOT_WAIT] = (struct figure){ 0 };
	for (size_t i = 0; i < events->count; i++)
		if (reading->session.counts[i].state == VALUE_NONE && events->events[i].figure != FIGURE_NONE)
			figures[SLOT_FIRST_EVENT + i] = (struct figure){ 0 };
}

static bool got_a_cpu(const struct thread_baseline *last, const struct thread_reading *reading)
{
	return !reading->is_present ||
	       reading->acct.amounts[FIGURE_TIMESLICES] != last->acct.amounts[FIGURE_TIMESLICES];
}

/* Moves the baseline past accounted time that the thread cannot have used since then. */
static void skip_earlier_time(struct thread_baseline *last, const struct thread_reading *reading, uint64_t uncounted_ns)
{
	uint64_t most_ns = reading->has_session ? reading->session.clock_ns + uncounted_ns : reading->wall_ns;
	uint64_t earlier_ns = min_u64(delta_u64(last->cpu_ns + most_ns, reading->acct.amounts[FIGURE_CPU_NS]),
	                              last->possibly_earlier_ns);

	last->cpu_ns += earlier_ns;
	last->earlier_ns += earlier_ns;
	last->possibly_earlier_ns = reading->status.state == 'R' ? last->possibly_earlier_ns - earlier_ns : 0;
}

/*
 * CPU time is the scheduler's own figure, so that threads add up to their process. That figure lags while a thread runs
 * and is gone once it exits; the session's clock fills in both. So does the wall clock, for a thread that has kept its
 * CPU.
 */
static struct count measure_cpu(struct thread_baseline *last, const struct thread_reading *reading)
{
	bool has_kept_cpu = last->runnable.is_on_cpu && reading->runnable.is_on_cpu && !got_a_cpu(last, reading);
	uint64_t clock_ns = reading->session.clock_ns;
	uint64_t before_ns = last->cpu_ns;
	uint64_t accounted_ns = reading->acct.amounts[FIGURE_CPU_NS];
	uint64_t clocked_ns = before_ns + (has_kept_cpu && !reading->has_session ? reading->wall_ns : clock_ns);
	uint64_t unaccounted_ns = last->unaccounted_ns;

	last->unaccounted_ns = 0;
	if (task_acct_has(&reading->acct, FIGURE_CPU_NS) && task_acct_has(&last->acct, FIGURE_CPU_NS)) {
		uint64_t ceiling_ns = accounted_ns + accounting_lag_ns(reading);

		last->cpu_ns = max_u64(max_u64(before_ns, accounted_ns), min_u64(clocked_ns, ceiling_ns));
		return count_exact((double)(last->cpu_ns - before_ns), last->cpu_ns - before_ns);
	}
	last->cpu_ns = task_acct_has(&reading->acct, FIGURE_CPU_NS) ? accounted_ns : clocked_ns;
	if (!reading->has_session)
		return count_unknown(VALUE_NOT_COUNTED, max_u64(reading->wall_ns, 1));
	return count_add(count_exact((double)clock_ns, clock_ns), count_unknown(VALUE_NOT_COUNTED, unaccounted_ns));
}

/*
 * A session's clock goes on while a hypervisor has the CPU. It also swings around the scheduler's figure, which is read
 * a moment later, so only a lead that the clock has not had before counts as stolen time.
 */
static uint64_t measure_stolen(struct thread_baseline *last, uint64_t clock_ns, uint64_t cpu_ns)
{
	uint64_t explained_ns = cpu_ns + last->lead_slack_ns;

	last->lead_slack_ns = delta_u64(clock_ns, explained_ns);
	return delta_u64(explained_ns, clock_ns);
}

/*
 * How much of `off_cpu_ns` is known to belong to a wait for a CPU that is still under way. If the thread has slept too,
 * the moment at which it woke is not known, and all of that time is in doubt.
 */
static uint64_t measure_open_wait(struct wait_doubt *doubt, const struct thread_baseline *last,
                                  const struct thread_reading *reading, uint64_t off_cpu_ns, uint64_t interval_ns)
{
	if (!reading->runnable.is_known || reading->runnable.is_on_cpu)
		return 0;
	if (last->runnable.is_known && last->runnable.sleeps == reading->runnable.sleeps)
		return off_cpu_ns;
	if (off_cpu_ns > interval_ns / 100)
		doubt->interval_ns = doubt->total_ns = (float)off_cpu_ns;
	return 0;
}

static struct count measure_wait(struct row_builder *row, struct thread_baseline *last,
                                 const struct thread_reading *reading, uint64_t ran_ns, uint64_t interval_ns)
{
	struct count wait = task_acct_between(&last->acct, &reading->acct, FIGURE_WAIT_NS, ran_ns);
	struct wait_doubt *doubt = &row->wait_doubt;

	if (!count_is_known(wait))
		return wait;
	/* The kernel accounts a wait when it ends, including the part that was reported in advance. */
	uint64_t repaid_ns = min_u64(last->wait_advance_ns, (uint64_t)wait.number);
	uint64_t ended_ns = (uint64_t)wait.number - repaid_ns;

	last->wait_advance_ns -= repaid_ns;
	if (got_a_cpu(last, reading)) {
		last->wait_advance_ns = 0;
		*doubt = (struct wait_doubt){ .is_late = doubt->is_late || doubt->total_ns > doubt->interval_ns };
	}
	uint64_t open_ns =
		measure_open_wait(doubt, last, reading, delta_u64(ran_ns + ended_ns, reading->wall_ns), interval_ns);

	last->wait_advance_ns += open_ns;
	/* A wait that began before the totals did is accounted whole, but only its end belongs to them. */
	double room_ns = (double)delta_u64(row->task.since_ns, reading->time_ns) - row->figures[SLOT_CPU].total.number -
	                 row->figures[SLOT_WAIT].total.number;

	return count_exact(fmin((double)(ended_ns + open_ns), fmax(room_ns, 0)), ran_ns);
}

uint64_t thread_figures_add(struct thread *thread, struct thread_baseline *last, const struct thread_reading *reading,
                            uint64_t uncounted_ns, const struct context *context)
{
	skip_earlier_time(last, reading, uncounted_ns);
	struct count cpu = measure_cpu(last, reading);
	uint64_t ran_ns = max_u64((uint64_t)(cpu.counted_ns + cpu.missed_ns), got_a_cpu(last, reading));

	row_builder_add(&thread->row, SLOT_CPU, cpu);
	struct count wait = measure_wait(&thread->row, last, reading, ran_ns, context->interval_ns);

	row_builder_add(&thread->row, SLOT_WAIT, wait);
	if (!count_is_known(wait))
		thread->row.task.unsplit_ns += delta_u64((uint64_t)cpu.number, reading->wall_ns);
	for (size_t i = 0; i < context->events->count; i++) {
		const struct event *event = &context->events->events[i];
		struct count count = reading->session.counts[i];

		if (count.state != VALUE_NONE)
			count = count_add(count, count_unknown(VALUE_NOT_COUNTED, uncounted_ns));
		else if (event->via_perf && thread->is_exiting)
			continue;
		else if (event->figure != FIGURE_NONE)
			count = task_acct_between(&last->acct, &reading->acct, event->figure, ran_ns);
		else
			count = count_unknown(reading->no_counter_reason, ran_ns);
		row_builder_add(&thread->row, SLOT_FIRST_EVENT + i, count);
	}
	remember(thread, last, reading);
	thread->is_busy =
		ran_ns > 0 || reading->session.clock_ns > 0 || reading->status.state == 'R' || reading->status.exiting;
	return reading->has_session ? measure_stolen(last, reading->session.clock_ns, (uint64_t)cpu.number) : 0;
}

bool thread_figures_resolve_wait(struct thread *thread, struct thread_baseline *last,
                                 const struct thread_reading *reading)
{
	const uint64_t *before = last->acct.amounts;
	const uint64_t *now = reading->acct.amounts;
	struct wait_doubt *doubt = &thread->row.wait_doubt;

	if (reading->status.state == 'R' && !got_a_cpu(last, reading) && now[FIGURE_CPU_NS] == before[FIGURE_CPU_NS])
		return false;
	uint64_t accounted_ns = delta_u64(before[FIGURE_WAIT_NS], now[FIGURE_WAIT_NS]);
	uint64_t open_ns = min_u64(delta_u64(delta_u64(last->read_ns, reading->time_ns), accounted_ns),
	                           (uint64_t)doubt->interval_ns);

	last->wait_advance_ns += open_ns;
	row_builder_add(&thread->row, SLOT_WAIT, count_exact((double)open_ns, 0));
	doubt->interval_ns = doubt->total_ns = 0;
	return true;
}
