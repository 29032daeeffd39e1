#include "src/live/thread_figures.h"

#include <errno.h>
#include <math.h>

static enum value_state reason_for_no_counter(const struct thread *thread)
{
	int refusal = thread->sheet.task.refusal;

	if (refusal == ESRCH || thread->sheet.task.is_spared)
		return VALUE_NOT_COUNTED;
	return refusal == EACCES || refusal == EPERM ? VALUE_DENIED : VALUE_UNSUPPORTED;
}

void thread_figures_begin(struct thread *thread, const struct event_list *events, const struct look *look)
{
	struct count zero = count_exact(0, 0);
	bool scheduler = usage_has(&look->usage, USAGE_CPU_NS);
	struct count unsupported = count_unknown(VALUE_UNSUPPORTED, 0);

	sheet_add(&thread->sheet, SLOT_CPU, scheduler || thread->session ? zero : unsupported);
	sheet_add(&thread->sheet, SLOT_WAIT, scheduler ? zero : unsupported);
	for (size_t i = 0; i < events->count; i++) {
		bool has_source =
			look->session.counts[i].state != VALUE_NONE || usage_has(&look->usage, events->events[i].usage);

		sheet_add(&thread->sheet, SLOT_FIRST_EVENT + i,
		          has_source ? zero : count_unknown(reason_for_no_counter(thread), 0));
	}
}

void thread_figures_credit_birth(struct thread *thread, const struct watch *watch, const struct look *look,
                                 const struct session_reading *later)
{
	const struct usage at_birth = { .known = ~0U };
	const uint64_t *amounts = look->usage.amounts;
	uint64_t cpu_ns = amounts[USAGE_CPU_NS];
	bool has_run = !watch->target->follow_exact && (amounts[USAGE_TIMESLICES] > 0 || !look->present);

	if (has_run && (look->status.state == 'R' || !look->present)) {
		uint64_t age_ns = clock_span(thread->sheet.task.since_ns, clock_now());

		thread->blind_ns = clock_min(clock_span(cpu_ns + amounts[USAGE_WAIT_NS], age_ns), usage_lag_ns());
	}
	uint64_t before_ns = has_run ? clock_max(cpu_ns + thread->blind_ns, 1) : 0;

	sheet_add(&thread->sheet, SLOT_CPU, usage_between(&at_birth, &look->usage, USAGE_CPU_NS, before_ns));
	sheet_add(&thread->sheet, SLOT_WAIT, usage_between(&at_birth, &look->usage, USAGE_WAIT_NS, before_ns));
	for (size_t i = 0; i < watch->events->count; i++) {
		enum usage_item item = watch->events->events[i].usage;
		struct count count = usage_between(&at_birth, &look->usage, item, before_ns);
		bool straddles = later->counts[i].number > 0;

		if (!count_is_known(count) || (straddles && !has_run))
			count = count_add(count_unknown(VALUE_NOT_COUNTED, before_ns),
			                  count_add(look->session.counts[i], later->counts[i]));
		else if (straddles)
			count = count_add(count, count_unknown(VALUE_NOT_COUNTED, clock_max(later->clock_ns, 1)));
		if (count_is_known(count) || count.missed_ns > 0)
			sheet_add(&thread->sheet, SLOT_FIRST_EVENT + i, count);
	}
}

void thread_figures_drop_birth_credit(struct thread *thread, const struct event_list *events, const struct look *look)
{
	struct figure *figures = thread->sheet.figures;

	if (!thread->session)
		figures[SLOT_CPU] = (struct figure){ 0 };
	figures[SLOT_WAIT] = (struct figure){ 0 };
	for (size_t i = 0; i < events->count; i++)
		if (look->session.counts[i].state == VALUE_NONE && events->events[i].usage != USAGE_NONE)
			figures[SLOT_FIRST_EVENT + i] = (struct figure){ 0 };
}

/*
 * CPU time is the scheduler's own figure, so that threads add up to their process. That figure lags by up to a
 * tick while a thread runs and is gone once it exits; the task clock fills in both.
 */
static struct count measure_cpu(struct thread *thread, const struct look *look)
{
	uint64_t before_ns = thread->cpu_ns;
	uint64_t booked_ns = look->usage.amounts[USAGE_CPU_NS];
	uint64_t clocked_ns = before_ns + look->session.clock_ns;
	uint64_t blind_ns = thread->blind_ns;

	thread->blind_ns = 0;
	if (usage_has(&look->usage, USAGE_CPU_NS) && usage_has(&thread->usage, USAGE_CPU_NS)) {
		uint64_t ceiling_ns = booked_ns + (look->status.state == 'R' ? usage_lag_ns() : 0);

		thread->cpu_ns = clock_max(clock_max(before_ns, booked_ns), clock_min(clocked_ns, ceiling_ns));
		return count_exact((double)(thread->cpu_ns - before_ns), thread->cpu_ns - before_ns);
	}
	thread->cpu_ns = usage_has(&look->usage, USAGE_CPU_NS) ? booked_ns : clocked_ns;
	if (!thread->session)
		return count_unknown(VALUE_NOT_COUNTED, clock_max(look->wall_ns, 1));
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

	thread->lead_slack_ns = clock_span(clock_ns, explained_ns);
	return clock_span(explained_ns, clock_ns);
}

static bool got_a_cpu(const struct thread *thread, const struct look *look)
{
	return !look->present || look->usage.amounts[USAGE_TIMESLICES] != thread->usage.amounts[USAGE_TIMESLICES];
}

static struct count measure_wait(struct thread *thread, const struct look *look, uint64_t ran_ns)
{
	struct count wait = usage_between(&thread->usage, &look->usage, USAGE_WAIT_NS, ran_ns);

	if (!count_is_known(wait))
		return wait;
	/* The kernel books a wait when it ends. A thread that stayed runnable without running waited all along. */
	if (ran_ns == 0 && thread->sheet.task.state == 'R' && look->status.state == 'R') {
		thread->wait_advance_ns += look->wall_ns;
		wait.number += (double)look->wall_ns;
	}
	uint64_t repaid_ns = clock_min(thread->wait_advance_ns,
	                               look->usage.amounts[USAGE_WAIT_NS] - thread->usage.amounts[USAGE_WAIT_NS]);

	thread->wait_advance_ns = got_a_cpu(thread, look) ? 0 : thread->wait_advance_ns - repaid_ns;
	/* A wait that began before the totals did is booked whole, but only its end belongs to them. */
	const struct figure *figures = thread->sheet.figures;
	double room_ns = (double)clock_span(thread->sheet.task.since_ns, thread->read_ns) -
	                 figures[SLOT_CPU].total.number - figures[SLOT_WAIT].total.number;

	return count_exact(fmin(wait.number - (double)repaid_ns, fmax(room_ns, 0)), ran_ns);
}

void thread_figures_add(struct thread *thread, struct watch *watch, const struct look *look, uint64_t uncounted_ns)
{
	const struct event_list *events = watch->events;
	struct count cpu = measure_cpu(thread, look);
	uint64_t ran_ns = clock_max((uint64_t)(cpu.counted_ns + cpu.missed_ns), got_a_cpu(thread, look));

	sheet_add(&thread->sheet, SLOT_CPU, cpu);
	if (thread->session)
		watch->stolen_ns += measure_stolen(thread, look->session.clock_ns, (uint64_t)cpu.number);
	struct count wait = measure_wait(thread, look, ran_ns);

	sheet_add(&thread->sheet, SLOT_WAIT, wait);
	if (!count_is_known(wait))
		thread->sheet.task.unsplit_ns += clock_span((uint64_t)cpu.number, look->wall_ns);
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];
		struct count count = look->session.counts[i];

		if (count.state != VALUE_NONE)
			count = count_add(count, count_unknown(VALUE_NOT_COUNTED, uncounted_ns));
		else if (event->via_perf && thread->counted_to_exit)
			continue;
		else if (event->usage != USAGE_NONE)
			count = usage_between(&thread->usage, &look->usage, event->usage, ran_ns);
		else
			count = count_unknown(reason_for_no_counter(thread), ran_ns);
		sheet_add(&thread->sheet, SLOT_FIRST_EVENT + i, count);
	}
	look_remember(thread, look);
	thread->busy = ran_ns > 0 || look->session.clock_ns > 0 || look->status.state == 'R' || look->status.exiting;
}
