#include "src/collect/sessions/thread_figures.h"

#include <errno.h>
#include <math.h>

#include "src/base/u64.h"

static enum value_state reason_for_no_counter(const struct thread *thread)
{
	int refusal = thread->sheet.task.open_errno;

	if (refusal == ESRCH || thread->is_lean || thread->is_suspended)
		return VALUE_NOT_COUNTED;
	return refusal == EACCES || refusal == EPERM ? VALUE_DENIED : VALUE_UNSUPPORTED;
}

void thread_figures_begin(struct thread *thread, const struct event_list *events, const struct thread_reading *look)
{
	struct count zero = count_exact(0, 0);
	bool scheduler = task_acct_has(&look->usage, FIGURE_CPU_NS);
	struct count unsupported = count_unknown(VALUE_UNSUPPORTED, 0);

	row_builder_add(&thread->sheet, SLOT_CPU, scheduler || thread->session ? zero : unsupported);
	row_builder_add(&thread->sheet, SLOT_WAIT, scheduler ? zero : unsupported);
	for (size_t i = 0; i < events->count; i++) {
		bool has_source = look->session.counts[i].state != VALUE_NONE ||
		                  task_acct_has(&look->usage, events->events[i].figure);

		row_builder_add(&thread->sheet, SLOT_FIRST_EVENT + i,
		                has_source ? zero : count_unknown(reason_for_no_counter(thread), 0));
	}
}

void thread_figures_credit_birth(struct thread *thread, const struct context *watch, const struct thread_reading *look,
                                 const struct session_reading *later)
{
	const struct task_acct at_birth = { .known = ~0U };
	const uint64_t *amounts = look->usage.amounts;
	uint64_t cpu_ns = amounts[FIGURE_CPU_NS];
	bool has_run = !watch->target->follow_exact && (amounts[FIGURE_TIMESLICES] > 0 || !look->present);

	if (has_run && (look->status.state == 'R' || !look->present)) {
		uint64_t age_ns = delta_u64(thread->sheet.task.since_ns, clock_now());

		thread->blind_ns = min_u64(delta_u64(cpu_ns + amounts[FIGURE_WAIT_NS], age_ns), task_acct_lag_ns());
	}
	uint64_t before_ns = has_run ? max_u64(cpu_ns + thread->blind_ns, 1) : 0;

	row_builder_add(&thread->sheet, SLOT_CPU, task_acct_between(&at_birth, &look->usage, FIGURE_CPU_NS, before_ns));
	row_builder_add(&thread->sheet, SLOT_WAIT,
	                task_acct_between(&at_birth, &look->usage, FIGURE_WAIT_NS, before_ns));
	for (size_t i = 0; i < watch->events->count; i++) {
		enum figure_id item = watch->events->events[i].figure;
		struct count count = task_acct_between(&at_birth, &look->usage, item, before_ns);
		bool straddles = later->counts[i].number > 0;

		if (!count_is_known(count) || (straddles && !has_run))
			count = count_add(count_unknown(VALUE_NOT_COUNTED, before_ns),
			                  count_add(look->session.counts[i], later->counts[i]));
		else if (straddles)
			count = count_add(count, count_unknown(VALUE_NOT_COUNTED, max_u64(later->clock_ns, 1)));
		if (count_is_known(count) || count.missed_ns > 0)
			row_builder_add(&thread->sheet, SLOT_FIRST_EVENT + i, count);
	}
}

void thread_figures_drop_birth_credit(struct thread *thread, const struct event_list *events,
                                      const struct thread_reading *look)
{
	struct figure *figures = thread->sheet.figures;

	if (!thread->session)
		figures[SLOT_CPU] = (struct figure){ 0 };
	figures[SLOT_WAIT] = (struct figure){ 0 };
	for (size_t i = 0; i < events->count; i++)
		if (look->session.counts[i].state == VALUE_NONE && events->events[i].figure != FIGURE_NONE)
			figures[SLOT_FIRST_EVENT + i] = (struct figure){ 0 };
}

static bool got_a_cpu(const struct thread *thread, const struct thread_reading *look)
{
	return !look->present || look->usage.amounts[FIGURE_TIMESLICES] != thread->usage.amounts[FIGURE_TIMESLICES];
}

/* How far the scheduler's figure for a thread can be behind. */
static uint64_t booking_lag_ns(const struct context *watch, const struct thread_reading *look)
{
	if (look->status.state != 'R')
		return 0;
	return task_acct_lag_ns() +
	       (id_list_contains(&watch->tickless_cpus, look->status.processor) ? NS_PER_SECOND : 0);
}

/*
 * CPU time is the scheduler's own figure, so that threads add up to their process. That figure lags while a thread runs
 * and is gone once it exits; the task clock fills in both. So does the wall clock, for a thread that has kept its CPU.
 */
static struct count measure_cpu(struct thread *thread, const struct context *watch, const struct thread_reading *look)
{
	bool has_kept_cpu = thread->runnable.is_on_cpu && look->runnable.is_on_cpu && !got_a_cpu(thread, look);
	uint64_t before_ns = thread->cpu_ns;
	uint64_t booked_ns = look->usage.amounts[FIGURE_CPU_NS];
	uint64_t clocked_ns = before_ns + (has_kept_cpu && !thread->session ? look->wall_ns : look->session.clock_ns);
	uint64_t blind_ns = thread->blind_ns;

	thread->blind_ns = 0;
	if (task_acct_has(&look->usage, FIGURE_CPU_NS) && task_acct_has(&thread->usage, FIGURE_CPU_NS)) {
		uint64_t ceiling_ns = booked_ns + booking_lag_ns(watch, look);

		thread->cpu_ns = max_u64(max_u64(before_ns, booked_ns), min_u64(clocked_ns, ceiling_ns));
		return count_exact((double)(thread->cpu_ns - before_ns), thread->cpu_ns - before_ns);
	}
	thread->cpu_ns = task_acct_has(&look->usage, FIGURE_CPU_NS) ? booked_ns : clocked_ns;
	if (!thread->session)
		return count_unknown(VALUE_NOT_COUNTED, max_u64(look->wall_ns, 1));
	return count_add(count_exact((double)look->session.clock_ns, look->session.clock_ns),
	                 count_unknown(VALUE_NOT_COUNTED, blind_ns));
}

/*
 * A session's clock goes on while a hypervisor has the CPU. It also swings around the scheduler's figure, which is read
 * a moment later, so only a lead that it has not had before counts.
 */
static uint64_t measure_stolen(struct thread *thread, uint64_t clock_ns, uint64_t cpu_ns)
{
	uint64_t explained_ns = cpu_ns + thread->lead_slack_ns;

	thread->lead_slack_ns = delta_u64(clock_ns, explained_ns);
	return delta_u64(explained_ns, clock_ns);
}

/* The part of a wait under way that is known to lie before the reading. The rest of `off_cpu_ns` may be in doubt. */
static uint64_t measure_open_wait(struct thread *thread, const struct context *watch, const struct thread_reading *look,
                                  uint64_t off_cpu_ns)
{
	struct wait_doubt *doubt = &thread->sheet.wait_doubt;

	if (!look->runnable.is_known || look->runnable.is_on_cpu)
		return 0;
	if (thread->runnable.is_known && thread->runnable.sleeps == look->runnable.sleeps)
		return off_cpu_ns;
	/* It has woken at some moment of that time. */
	if (off_cpu_ns > watch->interval_ns / 100)
		doubt->interval_ns = doubt->total_ns = (float)off_cpu_ns;
	return 0;
}

static struct count measure_wait(struct thread *thread, const struct context *watch, const struct thread_reading *look,
                                 uint64_t ran_ns)
{
	struct count wait = task_acct_between(&thread->usage, &look->usage, FIGURE_WAIT_NS, ran_ns);
	struct wait_doubt *doubt = &thread->sheet.wait_doubt;

	if (!count_is_known(wait))
		return wait;
	/* The kernel books a wait when it ends, also the part that was reported in advance. */
	uint64_t repaid_ns = min_u64(thread->wait_advance_ns, (uint64_t)wait.number);
	uint64_t ended_ns = (uint64_t)wait.number - repaid_ns;

	thread->wait_advance_ns -= repaid_ns;
	if (got_a_cpu(thread, look)) {
		thread->wait_advance_ns = 0;
		*doubt = (struct wait_doubt){ .is_late = doubt->is_late || doubt->total_ns > doubt->interval_ns };
	}
	uint64_t open_ns = measure_open_wait(thread, watch, look, delta_u64(ran_ns + ended_ns, look->wall_ns));

	thread->wait_advance_ns += open_ns;
	/* A wait that began before the totals did is booked whole, but only its end belongs to them. */
	const struct figure *figures = thread->sheet.figures;
	double room_ns = (double)delta_u64(thread->sheet.task.since_ns, thread->read_ns) -
	                 figures[SLOT_CPU].total.number - figures[SLOT_WAIT].total.number;

	return count_exact(fmin((double)(ended_ns + open_ns), fmax(room_ns, 0)), ran_ns);
}

void thread_figures_add(struct thread *thread, struct context *watch, const struct thread_reading *look,
                        uint64_t uncounted_ns)
{
	const struct event_list *events = watch->events;
	struct count cpu = measure_cpu(thread, watch, look);
	uint64_t ran_ns = max_u64((uint64_t)(cpu.counted_ns + cpu.missed_ns), got_a_cpu(thread, look));

	row_builder_add(&thread->sheet, SLOT_CPU, cpu);
	if (thread->session)
		watch->stolen_ns += measure_stolen(thread, look->session.clock_ns, (uint64_t)cpu.number);
	struct count wait = measure_wait(thread, watch, look, ran_ns);

	row_builder_add(&thread->sheet, SLOT_WAIT, wait);
	if (!count_is_known(wait))
		thread->sheet.task.unsplit_ns += delta_u64((uint64_t)cpu.number, look->wall_ns);
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];
		struct count count = look->session.counts[i];

		if (count.state != VALUE_NONE)
			count = count_add(count, count_unknown(VALUE_NOT_COUNTED, uncounted_ns));
		else if (event->via_perf && thread->counted_to_exit)
			continue;
		else if (event->figure != FIGURE_NONE)
			count = task_acct_between(&thread->usage, &look->usage, event->figure, ran_ns);
		else
			count = count_unknown(reason_for_no_counter(thread), ran_ns);
		row_builder_add(&thread->sheet, SLOT_FIRST_EVENT + i, count);
	}
	thread_reading_remember(thread, look);
	thread->busy = ran_ns > 0 || look->session.clock_ns > 0 || look->status.state == 'R' || look->status.exiting;
}

bool thread_figures_resolve_wait(struct thread *thread, const struct task_acct *now, char state)
{
	const uint64_t *before = thread->usage.amounts;
	struct wait_doubt *doubt = &thread->sheet.wait_doubt;

	if (state == 'R' && now->amounts[FIGURE_TIMESLICES] == before[FIGURE_TIMESLICES] &&
	    now->amounts[FIGURE_CPU_NS] == before[FIGURE_CPU_NS])
		return false;
	uint64_t booked_ns = delta_u64(before[FIGURE_WAIT_NS], now->amounts[FIGURE_WAIT_NS]);
	uint64_t open_ns =
		min_u64(delta_u64(delta_u64(thread->read_ns, clock_now()), booked_ns), (uint64_t)doubt->interval_ns);

	thread->wait_advance_ns += open_ns;
	row_builder_add(&thread->sheet, SLOT_WAIT, count_exact((double)open_ns, 0));
	doubt->interval_ns = doubt->total_ns = 0;
	return true;
}
