#include "src/collect/sessions/totals/process_totals.h"

#include <unistd.h>

#include "src/collect/sessions/totals/inherited_counters.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"

/* A gap that cannot be more than this share of a process's CPU time does not make that an estimate. */
static const double unmarked_exit_share = 0.01;

void process_totals_close_file(struct counted_process *process, struct session_engine *engine)
{
	if (!process->totals.stat_fd)
		return;
	close(process->totals.stat_fd);
	process->totals.stat_fd = 0;
	engine->descriptors.held--;
}

void process_totals_close(struct counted_process *process, struct session_engine *engine)
{
	process_totals_close_file(process, engine);
	inherited_counters_close(process->totals.inherited);
	process->totals.inherited = NULL;
}

/* False if the process is gone, or its pid has passed to another. */
static bool read_stat(struct counted_process *process, struct session_engine *engine, struct process_stat *stat)
{
	const struct context *context = engine->context;
	const struct task *task = &process->base.row.task;
	int *fd = &process->totals.stat_fd;

	if (!descriptor_pool_has_spare(&engine->descriptors)) {
		process_totals_close_file(process, engine);
	} else if (!*fd && context->is_detailed && context->target->kind == TARGET_ALL) {
		int opened = fd_limit_admit(procfs_open("%d/stat", task->pid));

		*fd = opened > 0 ? opened : 0;
		engine->descriptors.held += opened > 0;
	}
	if (!(*fd ? proc_stat_read_fd(task->pid, *fd, stat) : proc_stat_read(task->pid, stat)) ||
	    stat->start_ticks != task->start_ticks)
		return false;
	task_acct_read_more(task->pid, 0, event_list_figures(context->events, FIGURE_KIND_WITH_CHILDREN), &stat->acct);
	return true;
}

void process_totals_take_baseline(struct counted_process *process, const struct context *context)
{
	const struct task *task = &process->base.row.task;
	struct process_stat stat;

	if (proc_stat_read(task->pid, &stat) && stat.start_ticks == task->start_ticks)
		process->base.stat = stat;
	task_acct_read_more(task->pid, 0, event_list_figures(context->events, FIGURE_KIND_WITH_CHILDREN),
	                    &process->base.stat.acct);
}

/* Of the figures that need a file of their own, those that are denied or the same as before. */
static unsigned find_unchanged(const struct task_acct *before, const struct task_acct *now,
                               const struct event_list *events)
{
	unsigned unchanged = now->denied;

	for (enum figure_id figure = FIGURE_NONE; figure < FIGURE_COUNT; figure++)
		if (task_acct_has(before, figure) && task_acct_has(now, figure) &&
		    before->amounts[figure] == now->amounts[figure])
			unchanged |= FIGURE_BIT(figure);
	return unchanged & event_list_figures(events, FIGURE_KIND_WITH_CHILDREN);
}

bool process_totals_is_exiting(const struct counted_process *process)
{
	VECTOR_EACH (const struct counted_thread, thread, &process->base.threads)
		if (counted_thread_is_live(thread) && !thread->base.is_exiting)
			return false;
	return true;
}

bool process_totals_needs_inherited(const struct counted_process *process, const struct context *context)
{
	return context->budget.in_full->count > 0 && process->ends_threads;
}

void process_totals_open_inherited(struct counted_process *process, const struct session_engine *engine)
{
	const struct context *context = engine->context;
	struct process_totals *totals = &process->totals;

	if (!target_includes_descendants(context->target))
		return;
	inherited_counters_close(totals->inherited);
	totals->has_dropped_inherited = engine->pause_reasons || (process->overhead.is_over &&
	                                                          !process_totals_needs_inherited(process, context));
	totals->inherited = totals->has_dropped_inherited
	                            ? NULL
	                            : inherited_counters_open(process->base.row.task.pid, context->events,
	                                                      context->awaiting_exec ? SESSION_AT_EXEC : 0);
}

void process_totals_drop_inherited(struct counted_process *process, const struct context *context)
{
	if (!process->totals.inherited)
		return;
	inherited_counters_close(process->totals.inherited);
	process->totals.inherited = NULL;
	process->totals.has_dropped_inherited = true;
	/* A total that covers only a part of the interval would pass for all of it. */
	for (size_t i = 0; i < context->events->count; i++)
		if (!task_acct_has(&process->base.stat.acct, context->events->events[i].figure))
			residual_drop_total(&process->residual, SLOT_FIRST_EVENT + i);
}

void process_totals_review_inherited(struct counted_process *process, const struct session_engine *engine)
{
	if (!process->totals.has_dropped_inherited || !counted_process_is_live(process))
		return;
	VECTOR_EACH (const struct counted_thread, thread, &process->base.threads)
		if (thread->policy.is_reduced && !process_totals_needs_inherited(process, engine->context))
			return;
	process_totals_open_inherited(process, engine);
}

void process_totals_release_finished(struct counted_process *process)
{
	if (process->totals.inherited && process->totals.was_read_after_exit)
		inherited_counters_finish(process->totals.inherited);
}

bool process_totals_saw_all_threads(const struct counted_process *process, const struct session_engine *engine)
{
	/* Such a process has a reduced thread, so discovery is polling for new tasks and notices any that it misses. */
	return process->totals.has_dropped_inherited && engine->context->budget.in_full->count > 0 &&
	       engine->table->gaps.missed_task_ns < engine->context->interval_begin_ns;
}

/* The CPU time since its last reading of a process that its parent has reaped. `clock_ns` is the inherited clock's. */
static struct count measure_last_cpu_time(struct counted_process *process, const struct session_engine *engine,
                                          uint64_t clock_ns)
{
	const struct process_totals *totals = &process->totals;
	/* A process that was passed over as idle was as good as read. */
	uint64_t unread_ns = delta_u64(max_u64(totals->read_ns, engine->context->interval_begin_ns), clock_now());

	if (!totals->inherited && !totals->was_read_after_exit && !process_totals_saw_all_threads(process, engine)) {
		/* It may have had threads that were never seen. */
		uint64_t peeked_ns =
			totals->peeked_ns > totals->read_ns
				? delta_u64(process->base.stat.acct.amounts[FIGURE_CPU_NS], totals->peeked_cpu_ns)
				: 0;
		struct count unseen = count_unknown(VALUE_NOT_COUNTED,
		                                    peeked_ns ? delta_u64(totals->peeked_ns, clock_now()) : unread_ns);

		return peeked_ns ? count_add(count_exact((double)peeked_ns, peeked_ns), unseen) : unseen;
	}
	/* Counters stop before the memory is freed. If no reading fell into that time, it was brief. */
	uint64_t exit_ns = totals->was_read_after_exit ? unread_ns : task_acct_lag_ns();
	double cpu_ns = process->base.row.figures[SLOT_CPU].total.number + (double)clock_ns +
	                process->residual.totals[SLOT_CPU].number;

	if ((double)exit_ns > unmarked_exit_share * cpu_ns)
		row_builder_add(&process->base.row, SLOT_CPU, count_unknown(VALUE_NOT_COUNTED, exit_ns));
	return count_exact((double)clock_ns, clock_ns);
}

/* `now` is NULL if the process is gone. */
static void add_totals(struct counted_process *process, const struct session_engine *engine,
                       const struct session_reading *inherited, const struct task_acct *now)
{
	const struct event_list *events = engine->context->events;
	const struct task_acct *before = &process->base.stat.acct;
	struct residual *residual = &process->residual;
	uint64_t cpu_ns = now ? delta_u64(before->amounts[FIGURE_CPU_NS], now->amounts[FIGURE_CPU_NS]) : 0;

	for (size_t i = 0; i < events->count; i++) {
		struct count count = inherited->counts[i];

		if (count.state == VALUE_NONE && now && task_acct_has(now, events->events[i].figure))
			count = task_acct_between(before, now, events->events[i].figure, cpu_ns);
		/* An earlier reading in this interval must not pass for all of it. */
		else if (count.state == VALUE_NONE && count_is_known(residual->totals[SLOT_FIRST_EVENT + i]) &&
		         !process->totals.was_read_after_exit)
			count = count_unknown(VALUE_NOT_COUNTED, max_u64(inherited->clock_ns, 1));
		residual_add_total(residual, SLOT_FIRST_EVENT + i, count);
	}
	residual_add_total(residual, SLOT_CPU,
	                   now ? count_exact((double)cpu_ns, cpu_ns)
	                       : measure_last_cpu_time(process, engine, inherited->clock_ns));
	counting_credit_earn(&process->overhead, &engine->context->budget, (double)cpu_ns);
}

bool process_totals_read(struct counted_process *process, struct session_engine *engine, bool threads_were_read)
{
	struct session_reading inherited = { 0 };
	struct process_stat stat;

	if (process->totals.inherited)
		inherited_counters_read(process->totals.inherited, engine, threads_were_read, &inherited);
	bool is_present = read_stat(process, engine, &stat);

	if (target_has_whole_processes(engine->context->target))
		add_totals(process, engine, &inherited, is_present ? &stat.acct : NULL);
	process->totals.unchanged_figures =
		is_present && !threads_were_read
			? find_unchanged(&process->base.stat.acct, &stat.acct, engine->context->events)
			: 0;
	if (is_present)
		process->base.stat = stat;
	process->totals.read_ns = clock_now();
	process->totals.was_read_after_exit = (!is_present || stat.threads <= 1) && process_totals_is_exiting(process);
	process->base.row.changed = true;
	return is_present;
}

void process_totals_credit_birth(struct counted_process *process, const struct context *context)
{
	const struct task_acct *acct = &process->base.stat.acct;
	struct residual *residual = &process->residual;

	counting_credit_earn(&process->overhead, &context->budget, (double)acct->amounts[FIGURE_CPU_NS]);
	for (size_t slot = 0; slot < process->base.row.slots; slot++) {
		enum figure_id figure = row_slot_figure(context->events, slot);

		if (task_acct_has(acct, figure)) {
			residual_add_total(residual, slot,
			                   task_acct_since_birth(acct, figure, acct->amounts[FIGURE_CPU_NS]));
		} else if (slot >= SLOT_FIRST_EVENT && process->totals.inherited &&
		           counters_inherit(&context->events->events[slot - SLOT_FIRST_EVENT])) {
			VECTOR_EACH (struct thread, thread, &process->base.threads)
				residual_add_total(residual, slot, thread->row.figures[slot].interval);
		}
	}
}

void process_totals_recover_from_exec(struct counted_process *process, struct session_engine *engine)
{
	const struct event_list *events = engine->context->events;

	if (!process->totals.inherited)
		return;
	engine->tree.were_lost = true;
	process_totals_read(process, engine, true);
	process_totals_open_inherited(process, engine);
	for (size_t i = 0; i < events->count; i++)
		if (counters_inherit(&events->events[i]))
			residual_add_total(&process->residual, SLOT_FIRST_EVENT + i,
			                   count_unknown(VALUE_NOT_COUNTED, 1));
}

void process_totals_switch(struct counted_process *process, const struct session_engine *engine,
                           const struct event_list *from)
{
	const struct event_list *events = engine->context->events;
	struct inherited_counters *old = process->totals.inherited;
	struct session_reading last = { 0 };
	bool has_new_event = false;

	if (counted_process_is_live(process))
		task_acct_read_more(process->base.row.task.pid, 0,
		                    event_list_figures(events, FIGURE_KIND_WITH_CHILDREN), &process->base.stat.acct);
	if (!old)
		return;
	for (size_t i = 0; i < events->count; i++)
		has_new_event |=
			counters_inherit(&events->events[i]) && event_list_find(from, events->events[i].id) < 0;
	if (!has_new_event) {
		inherited_counters_drop_events(old, from, events);
		return;
	}
	/* Only threads created afterwards would inherit an added counter, so all threads need new ones. */
	inherited_counters_read(old, engine, true, &last);
	process->totals.inherited = NULL;
	process_totals_open_inherited(process, engine);
	inherited_counters_close(old);
	for (size_t i = 0; i < events->count; i++)
		residual_add_total(&process->residual, SLOT_FIRST_EVENT + i, last.counts[i]);
	process->must_be_read = true;
}
