#include "src/live/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"

/* Each thread holds memory until its interval ends. Those born beyond this many are left unattributed. */
enum {
	BIRTHS_LIMIT = 100000
};

/* One look at a thread. */
struct look {
	struct session_reading session;
	bool present;
	struct thread_status status;
	struct usage usage;
	uint64_t wall_ns; /* Since the look before. */
};

static uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void set_lacks_news(struct thread *thread, struct watch *watch, bool lacks)
{
	watch->threads_without_news += (unsigned)lacks - (unsigned)thread->lacks_news;
	thread->lacks_news = lacks;
}

static void open_session(struct thread *thread, struct watch *watch)
{
	struct task *task = &thread->sheet.task;
	unsigned flags = (watch->follows_closely ? SESSION_NEWS : 0) | (watch->awaiting_exec ? SESSION_AT_EXEC : 0);
	struct epoll_event interest = { .events = EPOLLIN, .data.u64 = (uint64_t)task->tid };

	thread->session = session_open(task->tid, watch->events, flags);
	task->refusal = thread->session ? 0 : errno;
	set_lacks_news(thread, watch, !thread->session || !session_gives_news(thread->session));
	watch->ran_out_of_descriptors |= task->refusal == EMFILE;
	watch->was_denied |= task->refusal == EACCES;
	if (!thread->session)
		return;
	watch->threads_counted += !thread->was_counted;
	thread->was_counted = true;
	if (session_fd(thread->session) >= 0)
		epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, session_fd(thread->session), &interest);
	else
		watch->ran_out_of_locked_memory = true;
}

static void close_session(struct thread *thread, struct watch *watch)
{
	if (thread->session && session_fd(thread->session) >= 0)
		epoll_ctl(watch->epoll_fd, EPOLL_CTL_DEL, session_fd(thread->session), NULL);
	session_close(thread->session);
	thread->session = NULL;
	set_lacks_news(thread, watch, false);
}

/* What the accounting must supply: the events that `held` lacks, or all of them if that is NULL. */
static unsigned wanted_usage(const struct event_list *events, const struct session_reading *held)
{
	unsigned wanted = USAGE_SCHEDULER_BITS;

	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].usage != USAGE_NONE && (!held || held->counts[i].state == VALUE_NONE))
			wanted |= USAGE_BIT(events->events[i].usage);
	return wanted;
}

static void take_look(struct thread *thread, const struct watch *watch, bool all_usage, struct look *look)
{
	struct task *task = &thread->sheet.task;
	uint64_t now_ns = clock_now();

	*look = (struct look){ .wall_ns = clock_span(thread->read_ns, now_ns) };
	thread->read_ns = now_ns;
	if (thread->session)
		session_read(thread->session, watch->events, &look->session);
	look->present = usage_read_status(task->pid, task->tid, &look->status, &look->usage) &&
	                look->status.start_ticks == task->start_ticks;
	if (look->present)
		usage_read_more(task->pid, task->tid, wanted_usage(watch->events, all_usage ? NULL : &look->session),
		                &look->usage);
	else
		look->usage = (struct usage){ 0 };
}

/* Makes `look` the point from which the next one is measured. */
static void remember(struct thread *thread, const struct look *look)
{
	struct task *task = &thread->sheet.task;

	thread->usage = look->usage;
	if (look->present) {
		memcpy(task->name, look->status.name, sizeof task->name);
		task->state = look->status.state;
		task->processor = look->status.processor;
	}
}

static void start_from(struct thread *thread, const struct look *look)
{
	remember(thread, look);
	thread->cpu_ns = look->usage.amounts[USAGE_CPU_NS];
	thread->wait_advance_ns = 0;
	thread->busy = look->status.state == 'R' || !look->present || look->status.exiting;
}

static enum value_state reason_for_no_counter(const struct thread *thread)
{
	int refusal = thread->sheet.task.refusal;

	if (refusal == ESRCH)
		return VALUE_NOT_COUNTED;
	return refusal == EACCES || refusal == EPERM ? VALUE_DENIED : VALUE_UNSUPPORTED;
}

/* Gives each figure its first state: a true zero where there is a source, and otherwise the reason. */
static void add_nothing(struct thread *thread, const struct event_list *events, const struct look *look)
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

/*
 * Credits a newborn thread with its life so far. `later` is what the session counted while `look` was taken: the
 * accounting may or may not include it, so it is dropped and marked as missed.
 */
static void credit_birth(struct thread *thread, const struct watch *watch, const struct look *look,
                         const struct session_reading *later)
{
	const struct usage at_birth = { .known = ~0U };
	const uint64_t *amounts = look->usage.amounts;
	uint64_t cpu_ns = amounts[USAGE_CPU_NS];
	bool has_run = !watch->target->follow_exact && (amounts[USAGE_TIMESLICES] > 0 || !look->present);

	if (has_run && (look->status.state == 'R' || !look->present)) {
		uint64_t age_ns = clock_span(thread->sheet.task.since_ns, clock_now());

		thread->blind_ns = smaller(clock_span(cpu_ns + amounts[USAGE_WAIT_NS], age_ns), usage_lag_ns());
	}
	uint64_t before_ns = has_run ? larger(cpu_ns + thread->blind_ns, 1) : 0;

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
			count = count_add(count, count_unknown(VALUE_NOT_COUNTED, larger(later->clock_ns, 1)));
		if (count_is_known(count) || count.missed_ns > 0)
			sheet_add(&thread->sheet, SLOT_FIRST_EVENT + i, count);
	}
}

/* A start time is rounded down. Taking the latest moment that fits invents no time spent blocked. */
static uint64_t latest_birth_ns(uint64_t rounded_ns, const struct look *look)
{
	uint64_t lived_ns = look->usage.amounts[USAGE_CPU_NS] + look->usage.amounts[USAGE_WAIT_NS];

	return smaller(rounded_ns + USAGE_BIRTH_STEP_NS, clock_span(lived_ns, clock_now()));
}

bool thread_is_newborn(const struct watch *watch, uint64_t birth_ns, uint64_t start_ticks)
{
	/* A start time is rounded down, and a task is not visible until a moment after it. */
	return !watch->awaiting_exec &&
	       (birth_ns ? birth_ns : usage_birth_ns(start_ticks)) + 2 * USAGE_BIRTH_STEP_NS > watch->interval_begin_ns;
}

struct thread *thread_adopt(struct watch *watch, const struct arrival *arrival, bool is_first)
{
	struct session_reading later = { 0 };
	struct look look = { 0 };
	bool is_main = arrival->tid == arrival->pid;

	/* A thread that is exiting may be one that we have just closed the books on. */
	if (!usage_read_status(arrival->pid, arrival->tid, &look.status, &look.usage) ||
	    (look.status.exiting && !(is_main && is_first)))
		return NULL;
	/* A second main thread has taken over the id by exec, and its past is counted already. */
	bool newborn = (is_first || !is_main) && thread_is_newborn(watch, arrival->birth_ns, look.status.start_ticks);

	if (newborn && ++watch->births > BIRTHS_LIMIT)
		return NULL;
	struct thread *thread = alloc_zeroed(1, sizeof *thread);
	struct task *task = &thread->sheet.task;
	uint64_t birth_ns = arrival->birth_ns ? arrival->birth_ns : usage_birth_ns(look.status.start_ticks);

	*task = (struct task){ .serial = watch->next_serial++,
		               .kind = ROW_THREAD,
		               .pid = arrival->pid,
		               .tid = arrival->tid,
		               .start_ticks = look.status.start_ticks,
		               .since_ns = newborn ? larger(birth_ns, watch->interval_begin_ns) : clock_now() };
	sheet_start(&thread->sheet, watch->events);
	remember(thread, &look);
	id_map_put(&watch->threads, task->tid, thread);
	watch->threads_seen++;

	open_session(thread, watch);
	take_look(thread, watch, newborn, &look);
	if (newborn && thread->session)
		session_read(thread->session, watch->events, &later);
	start_from(thread, &look);
	add_nothing(thread, watch->events, &look);
	if (newborn) {
		if (!arrival->birth_ns)
			task->since_ns = larger(latest_birth_ns(birth_ns, &look), task->since_ns);
		credit_birth(thread, watch, &look, &later);
		thread->busy = true;
	} else {
		struct count unseen = watch_missed_so_far(watch, task->since_ns);

		for (size_t slot = 0; slot < thread->sheet.slots; slot++)
			sheet_add_to_interval(&thread->sheet, slot, unseen);
	}
	return thread;
}

void thread_free(struct thread *thread, struct watch *watch)
{
	close_session(thread, watch);
	id_map_remove(&watch->threads, thread->sheet.task.tid, thread);
	sheet_free(&thread->sheet);
	free(thread);
}

bool thread_needs_process_clock(const struct thread *thread)
{
	return !thread->session || session_fd(thread->session) < 0;
}

bool thread_may_have_run(const struct thread *thread, bool process_ran)
{
	struct usage usage = { 0 };

	if (thread->busy)
		return true;
	if (!thread_needs_process_clock(thread))
		return session_was_scheduled(thread->session);
	if (!process_ran)
		return false;
	usage_read_more(thread->sheet.task.pid, thread->sheet.task.tid, USAGE_SCHEDULER_BITS, &usage);
	return !usage_has(&usage, USAGE_TIMESLICES) ||
	       usage.amounts[USAGE_TIMESLICES] != thread->usage.amounts[USAGE_TIMESLICES];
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

		thread->cpu_ns = larger(larger(before_ns, booked_ns), smaller(clocked_ns, ceiling_ns));
		return count_exact((double)(thread->cpu_ns - before_ns), thread->cpu_ns - before_ns);
	}
	if (!thread->session)
		return count_unknown(VALUE_NOT_COUNTED, larger(look->wall_ns, 1));
	thread->cpu_ns = clocked_ns;
	return count_add(count_exact((double)look->session.clock_ns, look->session.clock_ns),
	                 count_unknown(VALUE_NOT_COUNTED, blind_ns));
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
	uint64_t repaid_ns = smaller(thread->wait_advance_ns,
	                             look->usage.amounts[USAGE_WAIT_NS] - thread->usage.amounts[USAGE_WAIT_NS]);

	thread->wait_advance_ns = got_a_cpu(thread, look) ? 0 : thread->wait_advance_ns - repaid_ns;
	return count_exact(wait.number - (double)repaid_ns, ran_ns);
}

/* `uncounted_ns` is CPU time during which the session's counters were not on the thread. */
static void add_look(struct thread *thread, const struct event_list *events, const struct look *look,
                     uint64_t uncounted_ns)
{
	struct count cpu = measure_cpu(thread, look);
	uint64_t ran_ns = larger((uint64_t)(cpu.counted_ns + cpu.missed_ns), got_a_cpu(thread, look));

	sheet_add(&thread->sheet, SLOT_CPU, cpu);
	sheet_add(&thread->sheet, SLOT_WAIT, measure_wait(thread, look, ran_ns));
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
	remember(thread, look);
	thread->busy = ran_ns > 0 || look->session.clock_ns > 0 || look->status.state == 'R' || look->status.exiting;
}

/*
 * Whether an exec has come between two looks at a living thread in a way that breaks their chain: a setuid program
 * sheds its counters, and a thread that calls exec takes the main thread's id, with its own accounting.
 */
static bool is_cut_off(const struct thread *thread, const struct look *look, bool hung_up)
{
	uint64_t before_ns = thread->usage.amounts[USAGE_CPU_NS];
	uint64_t booked_ns = look->usage.amounts[USAGE_CPU_NS];

	if (!look->present || look->status.exiting)
		return false;
	if (hung_up || thread->counted_to_exit)
		return true;
	if (thread->sheet.task.tid != thread->sheet.task.pid || !usage_has(&look->usage, USAGE_CPU_NS))
		return false;
	/* A session without a descriptor cannot hang up; it only falls silent. */
	bool silent = thread->session && thread_needs_process_clock(thread) && look->session.clock_ns == 0 &&
	              booked_ns > thread->cpu_ns + 2 * usage_lag_ns();

	return silent || booked_ns < before_ns || booked_ns > before_ns + look->wall_ns + NS_PER_SECOND;
}

static void reconnect(struct thread *thread, struct watch *watch)
{
	struct look look;

	close_session(thread, watch);
	thread->counted_to_exit = false;
	thread->sheet.task.until_ns = 0;
	open_session(thread, watch);
	take_look(thread, watch, false, &look);
	start_from(thread, &look);
	thread->busy = true;
}

static void measure(struct thread *thread, struct watch *watch, bool hung_up)
{
	struct task *task = &thread->sheet.task;
	struct look look;

	take_look(thread, watch, false, &look);
	if (is_cut_off(thread, &look, hung_up)) {
		uint64_t booked_ns = clock_span(thread->cpu_ns, look.usage.amounts[USAGE_CPU_NS]);

		look.usage = (struct usage){ 0 };
		add_look(thread, watch->events, &look,
		         larger(smaller(clock_span(look.session.clock_ns, booked_ns), look.wall_ns), 1));
		reconnect(thread, watch);
		thread->was_cut_off = true;
		return;
	}
	if (look.present || !thread->counted_to_exit)
		add_look(thread, watch->events, &look, 0);
	if (!look.present || task->state == 'Z' || task->state == STATE_EXITED ||
	    (hung_up && watch->target->kind == TARGET_THREADS)) {
		thread_end(thread, watch, true);
	} else if (hung_up) {
		close_session(thread, watch);
		thread->counted_to_exit = true;
		task->until_ns = thread->read_ns;
	} else if (task->refusal == EMFILE && !thread->session && !thread->counted_to_exit && thread->busy) {
		open_session(thread, watch); /* Descriptors that have come free go to threads that run. */
	}
}

void thread_measure(struct thread *thread, struct watch *watch)
{
	measure(thread, watch, false);
}

void thread_measure_hung_up(struct thread *thread, struct watch *watch)
{
	measure(thread, watch, true);
}

void thread_restart(struct thread *thread, struct watch *watch)
{
	struct look look;

	if (thread_may_have_run(thread, true)) {
		take_look(thread, watch, false, &look);
		start_from(thread, &look);
	}
	thread->read_ns = clock_now();
	thread->blind_ns = 0;
}

void thread_switch(struct thread *thread, struct watch *watch, const struct event_list *from)
{
	struct task *task = &thread->sheet.task;
	struct look look = { .usage = thread->usage };

	sheet_switch(&thread->sheet, from, watch->events);
	if (task->life != ROW_WATCHED)
		return;
	if (thread->session) {
		task->refusal = session_switch(thread->session, watch->events) ? 0 : EMFILE;
		watch->ran_out_of_descriptors |= task->refusal == EMFILE;
		for (size_t i = 0; i < watch->events->count; i++)
			if (session_holds(thread->session, watch->events->events[i].id))
				look.session.counts[i] = count_exact(0, 0);
	}
	/* Only the items that are new get a baseline; the others go on without a gap. */
	unsigned fresh = wanted_usage(watch->events, &look.session) & ~thread->usage.known;
	struct usage baseline = { 0 };

	usage_read_more(task->pid, task->tid, fresh, &baseline);
	for (enum usage_item item = USAGE_NONE; item < USAGE_ITEM_COUNT; item++)
		if ((fresh & USAGE_BIT(item)) && usage_has(&baseline, item))
			usage_set(&thread->usage, item, baseline.amounts[item]);
	look.usage = thread->usage;
	add_nothing(thread, watch->events, &look);
}

void thread_end(struct thread *thread, struct watch *watch, bool exited)
{
	close_session(thread, watch);
	id_map_remove(&watch->threads, thread->sheet.task.tid, thread);
	sheet_end(&thread->sheet, exited, thread->read_ns);
}
