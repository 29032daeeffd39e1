#include "src/collect/sessions/counter_policy.h"

#include <errno.h>
#include <math.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/collect/sessions/counting_window.h"
#include "src/os/procfs.h"
#include "src/perf/switch_overhead.h"

enum {
	/* That a thread must go through before its session comes or goes, so that bursts do not make it flap. */
	CALM_INTERVALS = 5,
	/* That wait doubles each time that a thread has to be made lean again, up to this often. */
	MOST_DOUBLINGS = 10,
};

static void set_lacks_news(struct thread *thread, struct context *watch, bool lacks)
{
	watch->threads_without_news += (unsigned)lacks - (unsigned)thread->lacks_news;
	thread->lacks_news = lacks;
}

static void recount(struct thread *thread, struct context *watch)
{
	unsigned descriptors = thread->session ? session_descriptors(thread->session) : 0;

	watch->descriptors = watch->descriptors - thread->descriptors + descriptors;
	thread->descriptors = descriptors;
	thread->is_mapped = thread->session && session_fd(thread->session) >= 0;
}

/* After its session was opened or moved. `failure` is the errno of that, or 0. */
static void take_stock(struct thread *thread, struct context *watch, int failure)
{
	struct task *task = &thread->sheet.task;
	bool is_short =
		thread->session && session_has_only_clock(thread->session) && counters_in_a_session(watch->events);

	task->open_errno = is_short ? EMFILE : failure;
	watch->ran_out_of_descriptors |= task->open_errno == EMFILE;
	recount(thread, watch);
	if (thread->session)
		session_take_failures(thread->session, &watch->trouble);
}

/* Where descriptors are short, an idle thread gets only the clock that tells when it runs, and in the end nothing. */
static struct session *open_session(const struct thread *thread, const struct context *watch, bool is_running,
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

static unsigned session_flags(const struct context *watch)
{
	return (watch->follows_closely ? SESSION_TASK_EVENTS : 0) | (watch->awaiting_exec ? SESSION_AT_EXEC : 0) |
	       (locked_memory_allows_session(&watch->lockable) ? 0 : SESSION_UNMAPPED);
}

/* After its session has got its page, or has failed to. */
static void listen_to_session(struct thread *thread, struct context *watch)
{
	struct epoll_event interest = { .events = EPOLLIN, .data.u64 = (uint64_t)thread->sheet.task.tid };

	set_lacks_news(thread, watch, !thread->session || !session_has_task_events(thread->session));
	if (!thread->session)
		return;
	watch->lockable.for_sessions += session_locked_bytes(thread->session);
	if (session_fd(thread->session) >= 0)
		epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, session_fd(thread->session), &interest);
	else
		watch->ran_out_of_locked_memory = true;
}

/* Before its session loses its page. */
static void stop_listening(struct thread *thread, struct context *watch)
{
	if (!thread->session || session_fd(thread->session) < 0)
		return;
	epoll_ctl(watch->epoll_fd, EPOLL_CTL_DEL, session_fd(thread->session), NULL);
	watch->lockable.for_sessions -= session_locked_bytes(thread->session);
}

static void set_lean(struct thread *thread, struct context *watch, bool is_lean)
{
	const struct budget *budget = &watch->budget;
	/* To the user it is spared unless all its events are still counted in full. */
	bool is_spared = is_lean && (budget->in_full->count == 0 || budget->in_full->count < budget->events->count);

	watch->budget.interval.spared += (unsigned)is_spared - (unsigned)thread->sheet.task.is_spared;
	watch->budget.total.spared += is_spared && !thread->was_spared;
	thread->was_spared |= is_spared;
	thread->sheet.task.is_spared = is_spared;
	thread->is_lean = is_lean;
}

static uint64_t calm_ns(const struct thread *thread, const struct context *watch)
{
	return (CALM_INTERVALS * watch->interval_ns) << (thread->times_lean - 1);
}

/* Whether its life so far shows that a session would cost it too much. */
static bool has_been_costly(const struct thread *thread, const struct context *watch)
{
	const double fewest_timeslices = 100;
	const double longest_mean_pause_ns = 200.0 * NS_PER_MS;
	const struct task *task = &thread->sheet.task;
	struct task_acct usage = { 0 };

	task_acct_read_more(task->pid, task->tid, SCHEDSTAT_FIGURES, &usage);
	struct activity life = { (double)usage.amounts[FIGURE_TIMESLICES],
		                 .wall_ns = delta_u64(task_acct_start_ns(task->start_ticks), clock_now()) };

	return life.timeslices >= fewest_timeslices && (double)life.wall_ns < life.timeslices * longest_mean_pause_ns &&
	       overhead_cost_ns(&watch->budget, &life, 1 + counters_in_a_session(watch->events), 0) >
	               budget_counting_limit(&watch->budget) * (double)usage.amounts[FIGURE_CPU_NS];
}

void counter_policy_screen(struct thread *thread, struct context *watch, bool is_newborn)
{
	const struct budget *budget = &watch->budget;
	uid_t owner = 0;

	if (budget->in_full->count > 0 || thread->sheet.task.pid == watch->own_pid)
		return;
	/* Windows would leave it a residue anyway. */
	if (is_newborn ? !thread->overhead->is_over : budget->windowed->count > 0 || !has_been_costly(thread, watch))
		return;
	/* Another user's thread would get no counters anyway, and its row must give that as the reason. */
	if (!is_newborn && geteuid() != 0 && procfs_owner(thread->sheet.task.pid, &owner) && owner != geteuid())
		return;
	set_lean(thread, watch, true);
	thread->times_lean = 1;
	thread->lean_until_ns = is_newborn ? 0 : clock_now() + calm_ns(thread, watch);
	thread->overhead->is_over = true;
}

void counter_policy_open(struct thread *thread, struct context *watch, bool is_running)
{
	struct task *task = &thread->sheet.task;

	thread->is_suspended = context_bars_counters(watch);
	if (thread->is_suspended || thread->is_lean) {
		set_lacks_news(thread, watch, true);
		return;
	}
	thread->session = open_session(thread, watch, is_running, session_flags(watch));
	take_stock(thread, watch, thread->session ? 0 : errno);
	listen_to_session(thread, watch);
	if (is_running && task->open_errno == EMFILE)
		watch->descriptors_wanted += 1 + counters_in_a_session(watch->events);
	watch->was_denied |= task->open_errno == EACCES;
	if (!thread->session)
		return;
	overhead_pay(thread->overhead, is_running && !watch->awaiting_exec ? OVERHEAD_OPEN_NS : 0);
	watch->threads_counted += !thread->was_counted && !task->open_errno;
	thread->was_counted |= !task->open_errno;
}

static void close_session(struct thread *thread, struct context *watch)
{
	stop_listening(thread, watch);
	session_close(thread->session);
	thread->session = NULL;
	recount(thread, watch);
	counting_window_drop(thread, watch);
}

void counter_policy_close(struct thread *thread, struct context *watch)
{
	close_session(thread, watch);
	set_lacks_news(thread, watch, false);
	set_lean(thread, watch, false);
}

/* /proc takes over from where the session was read last, and polling from the session's news. */
static void hand_over_to_proc(struct thread *thread, struct context *watch)
{
	const struct task *task = &thread->sheet.task;

	task_acct_read_more(task->pid, task->tid, thread_reading_wanted_usage(watch->events, NULL), &thread->usage);
	set_lacks_news(thread, watch, true);
}

/* Leaves the thread only the counters that it cannot do without. */
static void strip(struct thread *thread, struct context *watch, const struct event_list *from)
{
	const struct budget *budget = &watch->budget;
	/* /proc lacks only a thread's last moments, and a tally has those for the process's totals. */
	const struct event_list *kept =
		thread->overhead->tally_counters ? budget->in_full_beyond_proc : budget->in_full;

	hand_over_to_proc(thread, watch);
	set_lean(thread, watch, true);
	if (kept->count == 0) {
		close_session(thread, watch);
		return;
	}
	stop_listening(thread, watch);
	if (!thread->session)
		thread->session = session_open(perf_on_thread(thread->sheet.task.tid), kept, SESSION_UNMAPPED);
	take_stock(thread, watch, !thread->session ? errno : session_strip(thread->session, from, kept) ? 0 : EMFILE);
}

static void restore(struct thread *thread, struct context *watch)
{
	/* An idle process earns nothing to repay its debt with. The wait that the thread has served stands for that. */
	thread->overhead->credit_ns = fmax(thread->overhead->credit_ns, 0);
	thread->overhead->is_over = false;
	set_lean(thread, watch, false);
	if (thread->session && session_restore(thread->session, watch->events, session_flags(watch))) {
		take_stock(thread, watch, 0);
		listen_to_session(thread, watch);
	} else {
		if (thread->session) /* Its page, if it has got one, is not in the books. */
			watch->lockable.for_sessions += session_locked_bytes(thread->session);
		counter_policy_close(thread, watch);
		counter_policy_open(thread, watch, thread->busy);
	}
}

void counter_policy_switch(struct thread *thread, struct context *watch, const struct event_list *from)
{
	if (thread->is_lean)
		strip(thread, watch, from);
	else if (thread->session)
		take_stock(thread, watch, session_switch(thread->session, from, watch->events) ? 0 : EMFILE);
}

static unsigned inherited_counters(const struct thread *thread, const struct context *watch)
{
	return thread->overhead->tally_counters + watch->family_counters;
}

/*
 * Where events are counted in full, a thread that starts short tasks stays as it is, so that its news tells of them in
 * time. That is of no use if they follow each other too fast to get sessions.
 */
static bool may_become_lean(const struct thread *thread, const struct context *watch, bool has_rapid_births)
{
	bool starts_short_tasks = thread->has_forked || (thread->has_offspring && thread->overhead->ends_threads);

	return thread->sheet.task.pid != watch->own_pid &&
	       (watch->budget.in_full->count == 0 || !starts_short_tasks || has_rapid_births);
}

static bool are_births_rapid(const struct activity *activity)
{
	const double fewest_births = 50;
	const double shortest_useful_life_ns = 300.0 * NS_PER_US;

	return activity->births >= fewest_births &&
	       (double)activity->wall_ns < activity->births * shortest_useful_life_ns;
}

double counter_policy_avoidable_cost_ns(const struct thread *thread, const struct context *watch)
{
	if (!thread->is_mapped)
		return 0;
	struct activity activity = { session_unread_timeslices(thread->session), .births = thread->unread_births };

	if (activity.timeslices + activity.births == 0)
		return 0;
	activity.wall_ns = delta_u64(thread->read_ns, clock_now());
	if (!may_become_lean(thread, watch, are_births_rapid(&activity)))
		return 0;
	return overhead_cost_ns(&watch->budget, &activity, thread->descriptors, inherited_counters(thread, watch));
}

static double tracepoint_hits(const struct event_list *events, const struct session_reading *reading)
{
	double hits = 0;

	/* A few tracepoints add nanoseconds to their count; they have a unit. */
	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].code.type == PERF_TYPE_TRACEPOINT && !*events->events[i].unit)
			hits += reading->counts[i].number;
	return hits;
}

void counter_policy_charge(struct thread *thread, struct context *watch, struct thread_reading *look)
{
	const struct budget *budget = &watch->budget;
	struct count ran = task_acct_between(&thread->usage, &look->usage, FIGURE_CPU_NS, 0);
	struct count timeslices = task_acct_between(&thread->usage, &look->usage, FIGURE_TIMESLICES, 0);
	double coverage = thread->is_lean ? counting_window_take(thread, watch, ran, look) : 0;
	struct activity activity = { count_is_known(timeslices) ? timeslices.number : look->timeslices,
		                     thread->unread_births, tracepoint_hits(watch->events, &look->session),
		                     look->wall_ns };
	unsigned inherited = inherited_counters(thread, watch);

	/* Without its news, it is taken to go on creating tasks as it did. */
	if (!thread->lacks_news)
		thread->births_per_timeslice = (float)(activity.births / fmax(activity.timeslices, 1));
	else if (inherited > 0)
		activity.births = thread->births_per_timeslice * activity.timeslices;
	double cpu_ns = fmax(ran.number, (double)look->session.clock_ns);
	double window_ns =
		coverage * overhead_cost_ns(budget, &activity, 1 + counters_in_a_session(budget->windowed), 0);
	double whole_ns = overhead_cost_ns(budget, &activity, 1 + counters_in_a_session(watch->events), inherited);
	double residue_ns = thread->was_counted ? overhead_residue_ns(&activity) : 0;
	bool has_counters = thread->descriptors + inherited > 0;
	bool has_neighbours =
		!watch->has_shed_all || watch->prober || (watch->sampler && sampler_is_on_threads(watch->sampler));

	thread->unread_births = 0;
	thread->has_rapid_births = are_births_rapid(&activity);
	thread->overhead->residue_ns += thread->is_lean || thread->overhead->is_over ? residue_ns : 0;
	overhead_pay(thread->overhead, !has_counters && has_neighbours ? residue_ns : 0);
	thread->toll_share = (float)(whole_ns / fmax(fmax(cpu_ns, whole_ns), 1));
	thread->window_credit_ns -= (float)window_ns;
	if (!context_takes_all_threads(watch))
		overhead_earn(thread->overhead, budget, cpu_ns);
	if (thread->sheet.task.pid != watch->own_pid)
		overhead_pay(thread->overhead,
		             window_ns + overhead_cost_ns(budget, &activity, thread->descriptors, inherited));
}

void counter_policy_review(struct thread *thread, struct context *watch, double cpu_ns, uint64_t wall_ns)
{
	const struct task *task = &thread->sheet.task;
	bool lacks_counters =
		task->open_errno == EMFILE && (!thread->session || session_has_only_clock(thread->session));
	/* Half the limit, so that the threads which keep their counters bring the process out of debt. */
	bool is_costly = thread->toll_share > budget_counting_limit(&watch->budget) / 2;

	if (context_bars_counters(watch))
		return;
	if (is_costly && !thread->is_lean && thread->overhead->is_over &&
	    may_become_lean(thread, watch, thread->has_rapid_births) && (thread->session || lacks_counters)) {
		if (lacks_counters)
			close_session(thread, watch);
		if (thread->times_lean <= MOST_DOUBLINGS)
			thread->times_lean++;
		strip(thread, watch, watch->events);
	}
	if (is_costly && thread->is_lean)
		thread->lean_until_ns = clock_now() + calm_ns(thread, watch);
	if (thread->is_lean && clock_now() < thread->lean_until_ns) {
		counting_window_begin(thread, watch, cpu_ns, wall_ns);
	} else if (thread->is_lean) {
		restore(thread, watch);
	} else if (lacks_counters && thread->busy) {
		counter_policy_close(thread, watch);
		counter_policy_open(thread, watch, true);
	}
}

bool counter_policy_yield(struct thread *thread, struct context *watch)
{
	if (watch->descriptors_wanted == 0 || !thread->session || thread->busy || thread_may_have_run(thread, true))
		return false;
	if (!session_has_only_clock(thread->session) &&
	    clock_now() < thread->read_ns + CALM_INTERVALS * watch->interval_ns)
		return false;
	watch->descriptors_wanted = delta_u64(thread->descriptors, watch->descriptors_wanted);
	counter_policy_close(thread, watch);
	hand_over_to_proc(thread, watch);
	thread->sheet.task.open_errno = EMFILE;
	return true;
}

void counter_policy_suspend(struct thread *thread, struct context *watch)
{
	thread->is_suspended |= thread->session != NULL;
	if (thread->session)
		hand_over_to_proc(thread, watch);
	close_session(thread, watch);
}

void counter_policy_resume(struct thread *thread, struct context *watch)
{
	if (!thread->is_suspended)
		return;
	thread->is_suspended = false;
	if (thread->is_lean)
		strip(thread, watch, watch->events);
	else
		counter_policy_open(thread, watch, thread->busy);
}
