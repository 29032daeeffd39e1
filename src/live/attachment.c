#include "src/live/attachment.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "src/base/alloc.h"

enum {
	/* That a thread must go through before its session comes or goes, so that bursts do not make it flap. */
	CALM_INTERVALS = 5
};

static const uint64_t shortest_stretch_ns = 200 * NS_PER_US;

/* A part of an interval in which a spared thread is counted. */
struct stretch {
	struct session *session; /* NULL once it has ended. */
	uint64_t end_ns;
	struct session_reading reading;
};

static void set_lacks_news(struct thread *thread, struct watch *watch, bool lacks)
{
	watch->threads_without_news += (unsigned)lacks - (unsigned)thread->lacks_news;
	thread->lacks_news = lacks;
}

static void recount(struct thread *thread, struct watch *watch)
{
	unsigned descriptors = thread->session ? session_descriptors(thread->session) : 0;

	watch->descriptors = watch->descriptors - thread->descriptors + descriptors;
	thread->descriptors = descriptors;
	thread->is_mapped = thread->session && session_fd(thread->session) >= 0;
}

/* After its session was opened or moved. `failure` is the errno of that, or 0. */
static void take_stock(struct thread *thread, struct watch *watch, int failure)
{
	struct task *task = &thread->sheet.task;
	bool is_short =
		thread->session && session_has_only_clock(thread->session) && counters_in_a_session(watch->events);

	task->refusal = is_short ? EMFILE : failure;
	watch->ran_out_of_descriptors |= task->refusal == EMFILE;
	recount(thread, watch);
	if (thread->session)
		session_take_trouble(thread->session, &watch->trouble);
}

/* Where descriptors are short, an idle thread gets only the clock that tells when it runs, and in the end nothing. */
static struct session *open_session(const struct thread *thread, const struct watch *watch, bool is_running,
                                    unsigned flags)
{
	struct perf_place place = perf_on_thread(thread->sheet.task.tid);
	uint64_t limit = watch->descriptor_limit / 16 * 15;
	uint64_t wanted = (1 + watch->threads_coming) * (1 + counters_in_a_session(watch->events));
	bool has_room = watch->descriptors + wanted <= (watch->ran_out_of_descriptors ? limit / 2 : limit);
	struct session *session = is_running || has_room ? session_open(place, watch->events, flags) : NULL;

	if (session || ((is_running || has_room) && errno != EMFILE))
		return session;
	errno = EMFILE;
	return watch->descriptors < limit ? session_open(place, &(struct event_list){ 0 }, flags | SESSION_ONLY_CLOCK)
	                                  : NULL;
}

void attachment_open(struct thread *thread, struct watch *watch, bool is_running)
{
	struct task *task = &thread->sheet.task;
	unsigned flags = (watch->follows_closely ? SESSION_NEWS : 0) | (watch->awaiting_exec ? SESSION_AT_EXEC : 0);
	struct epoll_event interest = { .events = EPOLLIN, .data.u64 = (uint64_t)task->tid };

	if (!lockable_allows_session(&watch->lockable))
		flags |= SESSION_UNMAPPED;
	thread->session = open_session(thread, watch, is_running, flags);
	take_stock(thread, watch, thread->session ? 0 : errno);
	set_lacks_news(thread, watch, !thread->session || !session_gives_news(thread->session));
	if (is_running && task->refusal == EMFILE)
		watch->descriptors_wanted += 1 + counters_in_a_session(watch->events);
	watch->was_denied |= task->refusal == EACCES;
	if (!thread->session)
		return;
	watch->lockable.for_sessions += session_locked_bytes(thread->session);
	watch->threads_counted += !thread->was_counted && !task->refusal;
	thread->was_counted |= !task->refusal;
	if (session_fd(thread->session) >= 0)
		epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, session_fd(thread->session), &interest);
	else
		watch->ran_out_of_locked_memory = true;
}

void attachment_switch(struct thread *thread, struct watch *watch, const struct event_list *from)
{
	if (thread->session)
		take_stock(thread, watch, session_switch(thread->session, from, watch->events) ? 0 : EMFILE);
}

static void end_stretch(struct thread *thread, struct watch *watch)
{
	struct stretch *stretch = thread->stretch;

	if (!stretch || !stretch->session)
		return;
	session_read(stretch->session, watch->events, &stretch->reading);
	session_close(stretch->session);
	stretch->session = NULL;
	vector_remove(&watch->stretching, thread);
}

void attachment_drop_stretch(struct thread *thread, struct watch *watch)
{
	end_stretch(thread, watch);
	free(thread->stretch);
	thread->stretch = NULL;
}

static void set_spared(struct thread *thread, struct watch *watch, bool is_spared)
{
	watch->budget.interval.spared += (unsigned)is_spared - (unsigned)thread->sheet.task.is_spared;
	watch->budget.total.spared += is_spared && !thread->was_spared;
	thread->was_spared |= is_spared;
	thread->sheet.task.is_spared = is_spared;
}

void attachment_close(struct thread *thread, struct watch *watch)
{
	if (thread->session && session_fd(thread->session) >= 0)
		epoll_ctl(watch->epoll_fd, EPOLL_CTL_DEL, session_fd(thread->session), NULL);
	if (thread->session)
		watch->lockable.for_sessions -= session_locked_bytes(thread->session);
	session_close(thread->session);
	thread->session = NULL;
	recount(thread, watch);
	set_lacks_news(thread, watch, false);
	attachment_drop_stretch(thread, watch);
	set_spared(thread, watch, false);
}

/* `ran` is the thread's CPU time in all of the interval. */
static struct count scale_up(struct count count, uint64_t counted_ns, struct count ran, uint64_t wall_ns)
{
	if (!count_is_known(ran))
		return count_add(count, count_unknown(VALUE_NOT_COUNTED, clock_max(wall_ns, 1)));
	if (ran.number == 0 && counted_ns == 0)
		return count_exact(0, 0);
	/* A moment says too little of a time that is many times as long. */
	if (!count_is_known(count) || counted_ns == 0 ||
	    (counted_ns < shortest_stretch_ns / 2 && (double)counted_ns < ran.number / 5))
		return (struct count){ .missed_ns = (float)ran.number,
			               .turnless_ns = (float)ran.number,
			               .state = VALUE_NOT_COUNTED };
	return (struct count){ round(count.number * fmax(ran.number / (double)counted_ns, 1)), count.counted_ns,
		               fmaxf((float)ran.number - count.counted_ns, 1), .state = VALUE_ESTIMATED,
		               .is_guess = true };
}

void attachment_charge(struct thread *thread, struct watch *watch, struct look *look)
{
	struct count ran = usage_between(&thread->usage, &look->usage, USAGE_CPU_NS, 0);
	struct count timeslices = usage_between(&thread->usage, &look->usage, USAGE_TIMESLICES, 0);
	const struct session_reading none = { 0 };

	thread->toll_share = (float)budget_share(&watch->budget, (uint64_t)timeslices.number, look->wall_ns);
	if (thread->session)
		budget_charge(&watch->budget, thread->toll_share, look->wall_ns);
	if (!thread->sheet.task.is_spared)
		return;
	end_stretch(thread, watch);
	const struct session_reading *seen = thread->stretch ? &thread->stretch->reading : &none;

	budget_charge(&watch->budget, thread->toll_share * fmin((double)seen->clock_ns / (ran.number + 1), 1),
	              look->wall_ns);
	for (size_t i = 0; i < watch->events->count; i++)
		if (watch->events->events[i].usage == USAGE_NONE)
			look->session.counts[i] = scale_up(seen->counts[i], seen->clock_ns, ran, look->wall_ns);
	attachment_drop_stretch(thread, watch);
}

/* It spends half the budget. What /proc has needs no stretch. */
static void begin_stretch(struct thread *thread, struct watch *watch)
{
	uint64_t length_ns = (uint64_t)((double)watch->interval_ns * watch->budget.limit / thread->dearest_share / 2);
	struct session *session =
		length_ns >= shortest_stretch_ns && event_list_needs_sessions(watch->events)
			? session_open(perf_on_thread(thread->sheet.task.tid), watch->events, SESSION_UNMAPPED)
			: NULL;

	if (!session)
		return;
	thread->stretch =
		alloc_copy(&(struct stretch){ session, .end_ns = clock_now() + length_ns }, sizeof(struct stretch));
	vector_push(&watch->stretching, thread);
}

/* /proc takes over from where the session was read last. */
static void close_for_now(struct thread *thread, struct watch *watch)
{
	const struct task *task = &thread->sheet.task;

	usage_read_more(task->pid, task->tid, look_wanted_usage(watch->events, NULL), &thread->usage);
	attachment_close(thread, watch);
	set_lacks_news(thread, watch, true);
}

void attachment_review(struct thread *thread, struct watch *watch)
{
	const struct task *task = &thread->sheet.task;
	double limit = watch->budget.limit;
	bool lacks_counters = task->refusal == EMFILE && (!thread->session || session_has_only_clock(thread->session));

	if (limit > 0 && thread->toll_share > (task->is_spared ? limit / 2 : limit) &&
	    (thread->session || task->is_spared || lacks_counters))
		thread->spared_until_ns = clock_now() + CALM_INTERVALS * watch->interval_ns;
	if (clock_now() < thread->spared_until_ns) {
		thread->dearest_share = fmaxf(thread->dearest_share, thread->toll_share);
		close_for_now(thread, watch);
		set_spared(thread, watch, true);
		begin_stretch(thread, watch);
		thread->busy = true; /* So that it comes up for review. */
	} else if (task->is_spared || (lacks_counters && thread->busy)) {
		attachment_close(thread, watch);
		attachment_open(thread, watch, true);
	}
}

bool attachment_yield(struct thread *thread, struct watch *watch)
{
	if (watch->descriptors_wanted == 0 || !thread->session || thread->busy || thread_may_have_run(thread, true))
		return false;
	if (!session_has_only_clock(thread->session) &&
	    clock_now() < thread->read_ns + CALM_INTERVALS * watch->interval_ns)
		return false;
	watch->descriptors_wanted = clock_span(thread->descriptors, watch->descriptors_wanted);
	close_for_now(thread, watch);
	thread->sheet.task.refusal = EMFILE;
	return true;
}

uint64_t attachment_end_stretches(struct watch *watch)
{
	uint64_t next_ns = UINT64_MAX;

	for (size_t i = watch->stretching.count; i-- > 0;) {
		struct thread *thread = watch->stretching.items[i];

		if (thread->stretch->end_ns <= clock_now())
			end_stretch(thread, watch);
		else
			next_ns = clock_min(next_ns, thread->stretch->end_ns);
	}
	return next_ns;
}
