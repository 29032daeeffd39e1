#include "src/collect/sessions/counter_policy.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "src/collect/sessions/counting_window.h"
#include "src/collect/sessions/thread_session.h"
#include "src/collect/sessions/totals/inherited_counters.h"
#include "src/os/procfs.h"

enum {
	/* For how many intervals a thread must be quiet before its session comes or goes, so that it does not flap. */
	CALM_INTERVALS = 5,
	/* That wait doubles each time that a thread has to be reduced again, up to this often. */
	MOST_DOUBLINGS = 10,
};

static bool is_own_thread(const struct counted_thread *thread, const struct context *context)
{
	return thread->base.row.task.pid == context->own_pid;
}

static void set_reduced(struct counted_thread *thread, struct overhead_budget *budget, bool is_reduced)
{
	struct task *task = &thread->base.row.task;
	bool is_spared = is_reduced && (budget->in_full->count == 0 || budget->in_full->count < budget->events->count);

	budget->interval.spared += (unsigned)is_spared - (unsigned)task->is_spared;
	budget->total.spared += is_spared && !thread->policy.was_spared;
	thread->policy.was_spared |= is_spared;
	thread->policy.is_reduced = is_reduced;
	task->is_spared = is_spared;
}

static uint64_t end_of_calm_ns(const struct thread_policy *policy, const struct context *context)
{
	return clock_now() + ((CALM_INTERVALS * context->interval_ns) << (policy->times_reduced - 1));
}

/* Whether the thread's life so far shows that a session would cost it too much. */
static bool has_been_costly(const struct task *task, const struct context *context)
{
	const double fewest_timeslices = 100;
	const double longest_mean_pause_ns = 200.0 * NS_PER_MS;
	struct task_acct acct = { 0 };

	task_acct_read_more(task->pid, task->tid, SCHEDSTAT_FIGURES, &acct);
	struct thread_activity life = { (double)acct.amounts[FIGURE_TIMESLICES],
		                        .wall_ns = delta_u64(task_acct_start_ns(task->start_ticks), clock_now()) };

	return life.timeslices >= fewest_timeslices && (double)life.wall_ns < life.timeslices * longest_mean_pause_ns &&
	       counting_credit_cost_ns(&context->budget, &life, 1 + counters_in_a_session(context->events), 0) >
	               overhead_budget_counting_limit(&context->budget) * (double)acct.amounts[FIGURE_CPU_NS];
}

static bool starts_reduced(const struct counted_thread *thread, const struct context *context, bool is_newborn)
{
	const struct task *task = &thread->base.row.task;
	uid_t owner = 0;

	if (context->budget.in_full->count > 0 || is_own_thread(thread, context))
		return false;
	if (is_newborn)
		return thread->process->overhead.is_over;
	/* Counting windows would leave it the empty-context overhead anyway. */
	if (context->budget.windowed->count > 0 || !has_been_costly(task, context))
		return false;
	/* Another user's thread would get no counters anyway, and its row must give that as the reason. */
	return geteuid() == 0 || !procfs_owner(task->pid, &owner) || owner == geteuid();
}

void counter_policy_start(struct counted_thread *thread, struct session_engine *engine, bool is_newborn,
                          bool is_running)
{
	if (starts_reduced(thread, engine->context, is_newborn)) {
		set_reduced(thread, &engine->context->budget, true);
		thread->policy.times_reduced = 1;
		thread->policy.reduced_until_ns = is_newborn ? 0 : end_of_calm_ns(&thread->policy, engine->context);
		thread->process->overhead.is_over = true;
	}
	thread_session_open(thread, engine, is_running);
}

void counter_policy_stop(struct counted_thread *thread, struct session_engine *engine)
{
	thread_session_close(thread, engine);
	set_reduced(thread, &engine->context->budget, false);
}

static void reduce(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from)
{
	struct overhead_budget *budget = &engine->context->budget;
	/* /proc lacks only a thread's last moments, and inherited counters have those for the process's totals. */
	bool can_use_proc = inherited_counters_per_thread(thread->process->totals.inherited) > 0;

	set_reduced(thread, budget, true);
	thread_session_strip(thread, engine, from, can_use_proc ? budget->in_full_beyond_proc : budget->in_full);
}

static void restore(struct counted_thread *thread, struct session_engine *engine)
{
	struct counting_credit *overhead = &thread->process->overhead;

	/* An idle process earns nothing to repay its debt with. The wait that the thread has served stands for that. */
	overhead->credit_ns = fmax(overhead->credit_ns, 0);
	overhead->is_over = false;
	set_reduced(thread, &engine->context->budget, false);
	thread_session_restore(thread, engine);
}

void counter_policy_switch(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from)
{
	if (thread->policy.is_reduced)
		reduce(thread, engine, from);
	else if (thread->session.open)
		thread_session_switch(thread, engine, from);
}

static unsigned count_inherited(const struct counted_thread *thread, const struct session_engine *engine)
{
	return inherited_counters_per_thread(thread->process->totals.inherited) + engine->tree.count;
}

/*
 * Where events are counted in full, a thread that starts short tasks keeps its whole session, so that its task events
 * report them in time. That is of no use if they follow each other too fast to get sessions.
 */
static bool may_be_reduced(const struct counted_thread *thread, const struct context *context, bool has_rapid_births)
{
	bool starts_short_tasks = thread->policy.children == CHILDREN_PROCESSES ||
	                          (thread->policy.children == CHILDREN_THREADS && thread->process->ends_threads);

	return !is_own_thread(thread, context) &&
	       (context->budget.in_full->count == 0 || !starts_short_tasks || has_rapid_births);
}

static bool are_births_rapid(const struct thread_activity *activity)
{
	const double fewest_births = 50;
	const double shortest_useful_life_ns = 300.0 * NS_PER_US;

	return activity->births >= fewest_births &&
	       (double)activity->wall_ns < activity->births * shortest_useful_life_ns;
}

double counter_policy_avoidable_cost_ns(const struct counted_thread *thread, const struct session_engine *engine)
{
	if (!thread->session.is_mapped)
		return 0;
	struct thread_activity activity = { session_unread_timeslices(thread->session.open),
		                            .births = thread->policy.unread_births };

	if (activity.timeslices + activity.births == 0)
		return 0;
	activity.wall_ns = delta_u64(thread->last.read_ns, clock_now());
	if (!may_be_reduced(thread, engine->context, are_births_rapid(&activity)))
		return 0;
	return counting_credit_cost_ns(&engine->context->budget, &activity, thread->session.descriptors,
	                               count_inherited(thread, engine));
}

static struct thread_activity measure_activity(struct counted_thread *thread, const struct event_list *events,
                                               const struct thread_reading *reading, bool has_inherited)
{
	struct thread_policy *policy = &thread->policy;
	struct count timeslices = task_acct_between(&thread->last.acct, &reading->acct, FIGURE_TIMESLICES, 0);
	struct thread_activity activity = { timeslices.number, policy->unread_births, .wall_ns = reading->wall_ns };
	double clock_ns = (double)reading->session.clock_ns;

	/* A thread that has gone, and had no mapped page, is taken to have gone on switching as it did. */
	if (!count_is_known(timeslices))
		activity.timeslices =
			thread->session.is_mapped ? reading->timeslices : policy->timeslices_per_ns * clock_ns;
	else if (clock_ns > 0)
		policy->timeslices_per_ns = (float)(timeslices.number / clock_ns);
	/* A few tracepoints add nanoseconds to their count instead of hits; they have a unit. */
	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].code.type == PERF_TYPE_TRACEPOINT && !*events->events[i].unit)
			activity.tracepoint_hits += reading->session.counts[i].number;
	/* Without its task events, the thread is taken to go on creating tasks as it did. */
	if (!thread->session.lacks_task_events)
		policy->births_per_timeslice = (float)(activity.births / fmax(activity.timeslices, 1));
	else if (has_inherited)
		activity.births = policy->births_per_timeslice * activity.timeslices;
	policy->unread_births = 0;
	policy->has_rapid_births = are_births_rapid(&activity);
	return activity;
}

void counter_policy_charge(struct counted_thread *thread, struct session_engine *engine,
                           const struct thread_reading *reading, double window_coverage)
{
	const struct context *context = engine->context;
	const struct overhead_budget *budget = &context->budget;
	struct counting_credit *overhead = &thread->process->overhead;
	unsigned inherited = count_inherited(thread, engine);
	struct thread_activity activity = measure_activity(thread, context->events, reading, inherited > 0);
	double cpu_ns = fmax(task_acct_between(&thread->last.acct, &reading->acct, FIGURE_CPU_NS, 0).number,
	                     (double)reading->session.clock_ns);
	double window_ns = window_coverage *
	                   counting_credit_cost_ns(budget, &activity, 1 + counters_in_a_session(budget->windowed), 0);
	double full_ns =
		counting_credit_cost_ns(budget, &activity, 1 + counters_in_a_session(context->events), inherited);
	double empty_context_ns = thread->session.was_opened ? counting_credit_empty_context_ns(&activity) : 0;
	bool others_have_counters =
		!(engine->pause_reasons & PAUSE_FOR_BUDGET) || process_table_has_thread_events(engine->table);

	if (thread->policy.is_reduced || overhead->is_over)
		overhead->empty_context_ns += empty_context_ns;
	if (thread->session.descriptors + inherited == 0 && others_have_counters)
		counting_credit_pay(overhead, empty_context_ns);
	thread->policy.overhead_share = (float)(full_ns / fmax(fmax(cpu_ns, full_ns), 1));
	thread->policy.window_credit_ns -= (float)window_ns;
	if (!target_has_whole_processes(context->target))
		counting_credit_earn(overhead, budget, cpu_ns);
	if (!is_own_thread(thread, context))
		counting_credit_pay(
			overhead,
			window_ns + counting_credit_cost_ns(budget, &activity, thread->session.descriptors, inherited));
}

void counter_policy_review(struct counted_thread *thread, struct session_engine *engine, double cpu_ns,
                           uint64_t wall_ns)
{
	struct context *context = engine->context;
	struct thread_policy *policy = &thread->policy;
	struct session *session = thread->session.open;
	bool lacks_descriptors =
		thread->base.row.task.open_errno == EMFILE && (!session || session_has_only_clock(session));
	/* Half the limit, so that the threads which keep their counters bring the process out of debt. */
	bool is_costly = policy->overhead_share > overhead_budget_counting_limit(&context->budget) / 2;

	if (session) {
		session_split_starved_groups(session, context->events);
		session_take_failures(session, &context->shortages.counters);
	}
	if (engine->pause_reasons)
		return;
	if (is_costly && !policy->is_reduced && thread->process->overhead.is_over &&
	    may_be_reduced(thread, context, policy->has_rapid_births) && (session || lacks_descriptors)) {
		if (lacks_descriptors)
			thread_session_close(thread, engine);
		if (policy->times_reduced <= MOST_DOUBLINGS)
			policy->times_reduced++;
		thread_session_catch_up(thread, context->events);
		reduce(thread, engine, context->events);
	}
	if (is_costly && policy->is_reduced)
		policy->reduced_until_ns = end_of_calm_ns(policy, context);
	if (policy->is_reduced && clock_now() < policy->reduced_until_ns) {
		counting_window_begin(thread, engine, cpu_ns, wall_ns);
	} else if (policy->is_reduced) {
		restore(thread, engine);
	} else if (lacks_descriptors && thread->base.is_busy) {
		thread_session_close(thread, engine);
		thread_session_open(thread, engine, true);
	}
}

bool counter_policy_yield(struct counted_thread *thread, struct session_engine *engine)
{
	const struct session *session = thread->session.open;

	if (engine->descriptors.wanted == 0 || !session || thread_session_may_have_run(thread, true))
		return false;
	if (!session_has_only_clock(session) &&
	    clock_now() < thread->last.read_ns + CALM_INTERVALS * engine->context->interval_ns)
		return false;
	engine->descriptors.wanted = delta_u64(thread->session.descriptors, engine->descriptors.wanted);
	thread_session_hand_over_to_proc(thread, engine);
	set_reduced(thread, &engine->context->budget, false);
	thread->base.row.task.open_errno = EMFILE;
	return true;
}

void counter_policy_pause(struct counted_thread *thread, struct session_engine *engine)
{
	counting_window_drop(thread, engine);
	if (!thread->session.open)
		return;
	thread->session.is_paused = true;
	thread_session_catch_up(thread, engine->context->events);
	thread_session_hand_over_to_proc(thread, engine);
}

void counter_policy_resume(struct counted_thread *thread, struct session_engine *engine)
{
	if (!thread->session.is_paused)
		return;
	thread->session.is_paused = false;
	if (thread->policy.is_reduced)
		reduce(thread, engine, engine->context->events);
	else
		thread_session_open(thread, engine, thread->base.is_busy);
}
