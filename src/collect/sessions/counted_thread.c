#include "src/collect/sessions/counted_thread.h"

#include <errno.h>

#include "src/base/alloc.h"
#include "src/collect/sessions/counter_policy.h"
#include "src/collect/sessions/counting_window.h"
#include "src/collect/sessions/thread_session.h"

enum {
	/* Each thread holds memory until its interval ends. Those born beyond this many are left unattributed. */
	MOST_BIRTHS_IN_AN_INTERVAL = 100000
};

static enum value_state no_counter_reason(const struct counted_thread *thread)
{
	int failure = thread->base.row.task.open_errno;

	if (failure == ESRCH || thread->policy.is_reduced || thread->session.is_paused)
		return VALUE_NOT_COUNTED;
	return failure == EACCES || failure == EPERM ? VALUE_DENIED : VALUE_UNSUPPORTED;
}

/* Drops a wait for I/O of 0 if the thread may be older than delay accounting. Any other shows that it is not. */
static void check_io_wait(struct thread_reading *reading, struct session_engine *engine)
{
	if (reading->acct.amounts[FIGURE_IO_WAIT_NS] > 0)
		engine->delays_since_ticks = min_u64(engine->delays_since_ticks, reading->status.start_ticks);
	else if (reading->status.start_ticks < engine->delays_since_ticks)
		reading->acct.known &= ~FIGURE_BIT(FIGURE_IO_WAIT_NS);
}

/* `all_from_proc` also reads from /proc the figures that the session counts. */
static void read_thread(struct counted_thread *thread, struct session_engine *engine, bool all_from_proc,
                        struct thread_reading *reading)
{
	const struct context *context = engine->context;
	struct session *session = thread->session.open;
	uint64_t now_ns = clock_now();

	*reading = (struct thread_reading){
		.time_ns = now_ns,
		.wall_ns = delta_u64(max_u64(thread->last.read_ns, context->interval_begin_ns), now_ns),
		.has_session = session != NULL,
		.no_counter_reason = no_counter_reason(thread),
	};
	/* What the process has not added to need not be read again for each of its threads. */
	task_acct_copy(&reading->acct, &thread->last.acct, thread->process->totals.unchanged_figures);
	if (session) {
		reading->timeslices = session_unread_timeslices(session);
		session_read(session, context->events, &reading->session);
	}
	thread_reading_read_proc(
		reading, &thread->reader, &thread->base.row.task,
		thread_reading_wanted_figures(context->events, all_from_proc ? NULL : &reading->session),
		&thread->last.acct);
	check_io_wait(reading, engine);
	reading->is_tickless = id_list_contains(&engine->tickless_cpus, reading->status.processor);
}

/* Opening a thread's files in /proc is half of what a reading costs, so a busy thread's stay open. */
static void keep_files_open(struct counted_thread *thread, struct descriptor_pool *pool, bool is_wanted)
{
	const struct task *task = &thread->base.row.task;

	if (is_wanted && descriptor_pool_has_spare(pool))
		pool->held += task_acct_open_files(task->pid, task->tid, &thread->reader.files);
	else
		pool->held -= task_acct_close_files(&thread->reader.files);
}

/* A start time is rounded down. Taking the latest moment that fits invents no time spent blocked. */
static uint64_t latest_birth_ns(uint64_t rounded_ns, const struct task_acct *acct)
{
	uint64_t lived_ns = acct->amounts[FIGURE_CPU_NS] + acct->amounts[FIGURE_WAIT_NS];

	return min_u64(rounded_ns + PROC_TICK_NS, delta_u64(lived_ns, clock_now()));
}

bool counted_thread_is_newborn(const struct session_engine *engine, uint64_t birth_ns, uint64_t start_ticks)
{
	const struct context *context = engine->context;

	/* A start time is rounded down, and a task is not visible until a moment after it. */
	return engine->is_open && !context->awaiting_exec &&
	       (birth_ns ? birth_ns : task_acct_start_ns(start_ticks)) + 2 * PROC_TICK_NS > context->interval_begin_ns;
}

static void take_first_reading(struct counted_thread *thread, struct session_engine *engine,
                               const struct new_task *found, bool is_newborn)
{
	const struct context *context = engine->context;
	struct row_builder *row = &thread->base.row;
	struct session_reading later = { 0 };
	struct thread_reading reading;

	read_thread(thread, engine, is_newborn, &reading);
	if (is_newborn && thread->session.open)
		session_read(thread->session.open, context->events, &later);
	thread_figures_start_from(&thread->base, &thread->last, &reading);
	thread_figures_begin(&thread->base, context->events, &reading);
	if (!is_newborn) {
		for (size_t slot = 0; slot < row->slots; slot++)
			row_builder_add_to_interval(row, slot, context_missed_until(context, row->task.since_ns));
		return;
	}
	if (!found->birth_ns)
		row->task.since_ns = max_u64(latest_birth_ns(task_acct_start_ns(row->task.start_ticks), &reading.acct),
		                             row->task.since_ns);
	thread_figures_credit_birth(&thread->base, &thread->last, &reading, &later, clock_now(), context);
	thread->has_only_birth_reading = thread->base.is_busy = true;
}

struct counted_thread *counted_thread_add(struct session_engine *engine, struct counted_process *process,
                                          const struct new_task *found)
{
	const struct context *context = engine->context;
	struct thread_reading first = { .is_present = true };
	bool is_main = found->tid == found->pid;
	bool is_first = process->base.threads.count == 0;

	/* A thread that is exiting may be one whose row has just been ended. */
	if (!task_acct_read_status(found->pid, found->tid, &first.status, &first.acct) ||
	    (first.status.exiting && !(is_main && is_first)))
		return NULL;
	/* A second main thread has taken over the id by exec, and its past is counted already. */
	bool is_newborn =
		(is_first || !is_main) && counted_thread_is_newborn(engine, found->birth_ns, first.status.start_ticks);

	if (is_newborn && ++engine->births > MOST_BIRTHS_IN_AN_INTERVAL)
		return NULL;
	struct counted_thread *thread = alloc_zeroed(1, sizeof *thread);
	uint64_t birth_ns = found->birth_ns ? found->birth_ns : task_acct_start_ns(first.status.start_ticks);

	thread->process = process;
	process_table_add_thread(
		engine->table, &process->base, &thread->base,
		(struct task){ .pid = found->pid,
	                       .tid = found->tid,
	                       .start_ticks = first.status.start_ticks,
	                       .since_ns = is_newborn ? max_u64(birth_ns, context->interval_begin_ns) : clock_now() });
	/* The thread keeps this name and state if it is gone by the next reading. */
	thread_figures_start_from(&thread->base, &thread->last, &first);
	counter_policy_start(thread, engine, is_newborn, is_newborn || first.status.state == 'R');
	take_first_reading(thread, engine, found, is_newborn);
	process_table_announce_start(engine->table, &thread->base, is_newborn);
	return thread;
}

void counted_thread_end(struct counted_thread *thread, struct session_engine *engine, bool exited)
{
	keep_files_open(thread, &engine->descriptors, false);
	counter_policy_stop(thread, engine);
	process_table_end_thread(engine->table, &thread->base, exited, thread->last.read_ns);
}

/* Whether a main thread's accounting is far from what its session counted, as if it were another thread's. */
static bool has_jumped(const struct counted_thread *thread, const struct thread_reading *reading)
{
	const struct task *task = &thread->base.row.task;
	uint64_t accounted_ns = reading->acct.amounts[FIGURE_CPU_NS];

	return task->tid == task->pid && task_acct_has(&reading->acct, FIGURE_CPU_NS) &&
	       (accounted_ns < thread->last.acct.amounts[FIGURE_CPU_NS] ||
	        accounted_ns > thread->last.cpu_ns + reading->session.clock_ns + 2 * reading->tick_ns);
}

/*
 * Whether an exec has come between two readings of a living thread so that they cannot be compared: a setuid program
 * sheds its counters, and a thread that calls exec takes the main thread's id, with its own accounting.
 */
static bool was_cut_off_by_exec(const struct counted_thread *thread, const struct thread_reading *reading,
                                bool has_hung_up)
{
	if (!reading->is_present || reading->status.exiting)
		return false;
	if (has_hung_up || thread->base.is_exiting)
		return true;
	if (!has_jumped(thread, reading))
		return false;
	if (thread->session.is_mapped) /* The reading may have come before epoll reported the hang-up. */
		return session_has_hung_up(thread->session.open);
	if (thread->session.open) /* Without a mapped page a session cannot hang up; it only stops counting. */
		return reading->session.clock_ns == 0;
	uint64_t accounted_ns = reading->acct.amounts[FIGURE_CPU_NS];

	return accounted_ns < thread->last.cpu_ns ||
	       accounted_ns > thread->last.cpu_ns + reading->wall_ns + NS_PER_SECOND;
}

/* The thread that has called exec is among those whose ids are gone, and its session is still counting. */
static void end_vanished_threads(struct counted_thread *survivor, struct session_engine *engine)
{
	VECTOR_EACH (struct counted_thread, thread, &survivor->process->base.threads) {
		struct thread_status status;

		if (thread != survivor && counted_thread_is_live(thread) &&
		    !task_acct_read_task(&thread->base.row.task, &status, NULL))
			counted_thread_measure(thread, engine, false);
	}
}

/* Adds what the old session saw, marks the rest as missed, and starts again with a new session. */
static void recover_from_exec(struct counted_thread *thread, struct session_engine *engine,
                              struct thread_reading *reading)
{
	uint64_t accounted_ns = delta_u64(thread->last.cpu_ns, reading->acct.amounts[FIGURE_CPU_NS]);
	uint64_t uncounted_ns = min_u64(delta_u64(reading->session.clock_ns, accounted_ns), reading->wall_ns);

	reading->acct = (struct task_acct){ 0 };
	engine->tree.stolen_ns +=
		thread_figures_add(&thread->base, &thread->last, reading, max_u64(uncounted_ns, 1), engine->context);
	counter_policy_stop(thread, engine);
	thread->base.is_exiting = false;
	thread->base.row.task.until_ns = 0;
	end_vanished_threads(thread, engine);
	thread_session_open(thread, engine, true);
	read_thread(thread, engine, false, reading);
	thread_figures_start_from(&thread->base, &thread->last, reading);
	thread->base.is_busy = true;
	process_table_announce_end(engine->table, &thread->base, true);
	process_table_announce_start(engine->table, &thread->base, false);
	thread->process->lost_counters_to_exec = true;
}

/* A thread that has taken the main thread's id by exec, and is already exiting, cannot be told from the main thread. */
static bool may_be_another_thread(const struct counted_thread *thread, const struct thread_reading *reading)
{
	return reading->status.exiting && thread->process->had_several_threads && thread->session.was_opened &&
	       !thread->policy.is_reduced && !thread->session.is_paused && thread->base.row.task.open_errno != EMFILE &&
	       has_jumped(thread, reading);
}

void counted_thread_measure(struct counted_thread *thread, struct session_engine *engine, bool has_hung_up)
{
	struct context *context = engine->context;
	struct task *task = &thread->base.row.task;
	uint64_t cpu_before_ns = thread->last.cpu_ns;
	struct thread_reading reading;

	read_thread(thread, engine, false, &reading);
	if (thread->session.open)
		session_take_failures(thread->session.open, &context->shortages.counters);
	if (was_cut_off_by_exec(thread, &reading, has_hung_up)) {
		recover_from_exec(thread, engine, &reading);
		return;
	}
	if (may_be_another_thread(thread, &reading)) /* The process's own totals have the truth. */
		reading.acct = (struct task_acct){ 0 };
	double window_coverage = thread->policy.is_reduced ? counting_window_take(thread, engine, &reading) : 0;

	counter_policy_charge(thread, engine, &reading, window_coverage);
	if (!reading.is_present && thread->has_only_birth_reading && !thread->base.row.published)
		thread_figures_drop_birth_credit(&thread->base, context->events, &reading);
	thread->has_only_birth_reading = false;
	if (reading.is_present || !thread->base.is_exiting)
		engine->tree.stolen_ns += thread_figures_add(&thread->base, &thread->last, &reading, 0, context);
	thread->process->residual.balance[SLOT_CPU] -= (double)thread->last.earlier_ns;
	thread->last.earlier_ns = 0;

	if (!reading.is_present || task->state == 'Z' || task->state == STATE_EXITED ||
	    (has_hung_up && context->target->kind == TARGET_THREADS)) {
		counted_thread_end(thread, engine, true);
	} else if (has_hung_up) {
		counter_policy_stop(thread, engine);
		thread->base.is_exiting = true;
		task->until_ns = reading.time_ns;
	} else if (!thread->base.is_exiting && !reading.status.exiting) {
		counter_policy_review(thread, engine, (double)delta_u64(cpu_before_ns, thread->last.cpu_ns),
		                      reading.wall_ns);
		keep_files_open(thread, &engine->descriptors, thread->base.is_busy);
	}
}

void counted_thread_restart(struct counted_thread *thread, struct session_engine *engine)
{
	struct thread_reading reading;

	if (thread_session_may_have_run(thread, true)) {
		read_thread(thread, engine, false, &reading);
		thread_figures_start_from(&thread->base, &thread->last, &reading);
		if (!reading.is_present)
			counted_thread_end(thread, engine, true);
	}
	thread->last.read_ns = clock_now();
	thread->last.unaccounted_ns = 0;
	counting_window_drop(thread, engine);
}

void counted_thread_switch(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from)
{
	const struct event_list *events = engine->context->events;
	const struct task *task = &thread->base.row.task;
	struct task_acct *baseline = &thread->last.acct;

	counting_window_drop(thread, engine);
	counter_policy_switch(thread, engine, from);
	const struct session *session = thread->session.open;
	struct thread_reading reading = { .has_session = session != NULL,
		                          .no_counter_reason = no_counter_reason(thread) };

	for (size_t i = 0; session && i < events->count; i++)
		if (session_holds(session, events->events[i].id))
			reading.session.counts[i] = count_exact(0, 0);
	/* Only the figures that are new get a baseline; the others go on without a gap. */
	task_acct_read_more(task->pid, task->tid, thread_reading_wanted_figures(events, &reading.session), baseline);
	reading.acct = *baseline;
	thread_figures_begin(&thread->base, events, &reading);
}
