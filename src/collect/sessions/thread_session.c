#include "src/collect/sessions/thread_session.h"

#include <errno.h>
#include <sys/epoll.h>

#include "src/collect/sessions/counting_window.h"
#include "src/perf/switch_overhead.h"

static void set_lacks_task_events(struct counted_thread *thread, struct session_engine *engine, bool lacks)
{
	engine->threads_without_task_events += (unsigned)lacks - (unsigned)thread->session.lacks_task_events;
	thread->session.lacks_task_events = lacks;
}

static void recount_descriptors(struct thread_session *session, struct descriptor_pool *pool)
{
	unsigned descriptors = session->open ? session_descriptors(session->open) : 0;

	pool->held = pool->held - session->descriptors + descriptors;
	session->descriptors = descriptors;
	session->is_mapped = session->open && session_fd(session->open) >= 0;
}

/* After the session was opened or changed. `failure` is the errno of that, or 0. */
static void note_outcome(struct counted_thread *thread, struct session_engine *engine, int failure)
{
	struct session *session = thread->session.open;
	struct context *context = engine->context;
	bool lacks_events = session && session_has_only_clock(session) && counters_in_a_session(context->events);

	failure = lacks_events ? EMFILE : failure;
	thread->base.row.task.open_errno = failure;
	context->shortages.descriptors |= failure == EMFILE;
	recount_descriptors(&thread->session, &engine->descriptors);
	if (session)
		session_take_failures(session, &context->shortages.counters);
}

static unsigned session_flags(const struct context *context)
{
	return (target_includes_descendants(context->target) ? SESSION_TASK_EVENTS : 0) |
	       (context->awaiting_exec ? SESSION_AT_EXEC : 0) |
	       (locked_memory_allows_session(&context->locked_memory) ? 0 : SESSION_UNMAPPED);
}

static struct session *open_as_descriptors_allow(pid_t tid, const struct session_engine *engine, bool is_running)
{
	const struct context *context = engine->context;
	uint64_t held = engine->descriptors.held;
	uint64_t limit = engine->descriptors.limit / 16 * 15;
	uint64_t wanted = (1 + engine->table->gaps.threads_coming) * (1 + counters_in_a_session(context->events));
	bool tries_all = is_running || held + wanted <= (context->shortages.descriptors ? limit / 2 : limit);
	unsigned flags = session_flags(context);
	struct session *session = tries_all ? session_open(perf_on_thread(tid), context->events, flags) : NULL;

	if (session || (tries_all && errno != EMFILE))
		return session;
	errno = EMFILE;
	return held < limit ? session_open(perf_on_thread(tid), &(struct event_list){ 0 }, flags | SESSION_ONLY_CLOCK)
	                    : NULL;
}

/* After the session has got its mapped page, or has failed to. */
static void start_listening(struct counted_thread *thread, struct session_engine *engine)
{
	struct epoll_event interest = { .events = EPOLLIN, .data.u64 = (uint64_t)thread->base.row.task.tid };
	const struct session *session = thread->session.open;
	struct context *context = engine->context;

	set_lacks_task_events(thread, engine, !session || !session_has_task_events(session));
	if (!session)
		return;
	context->locked_memory.for_sessions += session_locked_bytes(session);
	if (session_fd(session) >= 0)
		epoll_ctl(context->epoll_fd, EPOLL_CTL_ADD, session_fd(session), &interest);
	else
		context->shortages.locked_memory = true;
}

/* Before the session loses its mapped page. */
static void stop_listening(const struct session *session, struct context *context)
{
	if (!session || session_fd(session) < 0)
		return;
	epoll_ctl(context->epoll_fd, EPOLL_CTL_DEL, session_fd(session), NULL);
	context->locked_memory.for_sessions -= session_locked_bytes(session);
}

void thread_session_open(struct counted_thread *thread, struct session_engine *engine, bool is_running)
{
	struct thread_session *session = &thread->session;
	const struct task *task = &thread->base.row.task;
	struct context *context = engine->context;

	session->is_paused = engine->pause_reasons;
	if (session->is_paused || thread->policy.is_reduced) {
		set_lacks_task_events(thread, engine, true);
		return;
	}
	session->open = open_as_descriptors_allow(task->tid, engine, is_running);
	note_outcome(thread, engine, session->open ? 0 : errno);
	start_listening(thread, engine);
	if (is_running && task->open_errno == EMFILE)
		engine->descriptors.wanted += 1 + counters_in_a_session(context->events);
	context->shortages.permission |= task->open_errno == EACCES;
	if (!session->open)
		return;
	counting_credit_pay(&thread->process->overhead, is_running && !context->awaiting_exec ? OVERHEAD_OPEN_NS : 0);
	engine->table->threads_counted += !session->was_opened && !task->open_errno;
	session->was_opened |= !task->open_errno;
}

void thread_session_close(struct counted_thread *thread, struct session_engine *engine)
{
	stop_listening(thread->session.open, engine->context);
	session_close(thread->session.open);
	thread->session.open = NULL;
	recount_descriptors(&thread->session, &engine->descriptors);
	set_lacks_task_events(thread, engine, false);
	counting_window_drop(thread, engine);
}

static void read_baseline_from_proc(struct counted_thread *thread, const struct event_list *events)
{
	const struct task *task = &thread->base.row.task;

	task_acct_read_more(task->pid, task->tid, thread_reading_wanted_figures(events, NULL), &thread->last.acct);
}

void thread_session_catch_up(struct counted_thread *thread, const struct event_list *events)
{
	const uint64_t longest_gap_ns = 50 * NS_PER_US;
	const int most_tries = 4;
	const struct task_acct before = thread->last.acct;
	struct session_reading gain;

	/* What happens between the two readings is counted twice, so they are repeated if pfmtop was held up. */
	for (int tries = 0; thread->session.open && tries < most_tries; tries++) {
		uint64_t began_ns = clock_now();
		uint64_t own_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);

		thread->last.acct = before;
		read_baseline_from_proc(thread, events);
		gain = (struct session_reading){ 0 };
		session_read(thread->session.open, events, &gain);
		for (size_t i = 0; gain.clock_ns > 0 && i < events->count; i++)
			if (row_source_slot(events, SLOT_FIRST_EVENT + i) >= SLOT_FIRST_EVENT)
				row_builder_add(&thread->base.row, SLOT_FIRST_EVENT + i, gain.counts[i]);
		own_ns = clock_read(CLOCK_THREAD_CPUTIME_ID) - own_ns;
		if (gain.clock_ns == 0 || clock_now() - began_ns < own_ns + longest_gap_ns)
			return;
	}
}

void thread_session_hand_over_to_proc(struct counted_thread *thread, struct session_engine *engine)
{
	read_baseline_from_proc(thread, engine->context->events);
	thread_session_close(thread, engine);
	set_lacks_task_events(thread, engine, true);
}

void thread_session_switch(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from)
{
	note_outcome(thread, engine, session_switch(thread->session.open, from, engine->context->events) ? 0 : EMFILE);
}

void thread_session_strip(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from,
                          const struct event_list *kept)
{
	struct session **session = &thread->session.open;

	if (kept->count == 0) {
		thread_session_hand_over_to_proc(thread, engine);
		return;
	}
	read_baseline_from_proc(thread, engine->context->events);
	set_lacks_task_events(thread, engine, true);
	stop_listening(*session, engine->context);
	if (!*session)
		*session = session_open(perf_on_thread(thread->base.row.task.tid), kept, SESSION_UNMAPPED);
	note_outcome(thread, engine, !*session ? errno : session_strip(*session, from, kept) ? 0 : EMFILE);
}

void thread_session_restore(struct counted_thread *thread, struct session_engine *engine)
{
	struct session *session = thread->session.open;
	struct context *context = engine->context;

	if (session && session_restore(session, context->events, session_flags(context))) {
		note_outcome(thread, engine, 0);
		start_listening(thread, engine);
		return;
	}
	if (session) /* If it has got a page, closing will subtract that, so it must be added first. */
		context->locked_memory.for_sessions += session_locked_bytes(session);
	thread_session_close(thread, engine);
	thread_session_open(thread, engine, thread->base.is_busy);
}

bool thread_session_may_have_run(const struct counted_thread *thread, bool process_ran)
{
	const struct thread_policy *policy = &thread->policy;
	const struct task *task = &thread->base.row.task;

	/* A reduced thread is also read to end its counting window, or to get its counters back. */
	if (thread->base.is_busy || (policy->is_reduced && (policy->window || clock_now() >= policy->reduced_until_ns)))
		return true;
	if (thread->session.is_mapped)
		return session_unread_timeslices(thread->session.open) > 0;
	if (!process_ran)
		return false;
	/* A main thread's session cannot tell, since the thread can outlive it at exec. */
	if (thread->session.open && task->tid != task->pid)
		return session_is_ticking(thread->session.open);
	struct task_acct acct = { 0 };

	task_acct_read_more(task->pid, task->tid, SCHEDSTAT_FIGURES, &acct);
	return !task_acct_has(&acct, FIGURE_TIMESLICES) ||
	       acct.amounts[FIGURE_TIMESLICES] != thread->last.acct.amounts[FIGURE_TIMESLICES];
}
