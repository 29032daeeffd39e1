#include "src/collect/sessions/process_totals.h"

#include <unistd.h>

#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"

/* A gap that cannot be more than this share of a process's CPU time does not make it an estimate. */
static const double unmarked_teardown_share = 0.01;

bool process_totals_read_facts(const struct context *watch, pid_t pid, struct process_stat *facts)
{
	uint64_t cpu_ns = 0;

	if (!task_acct_read_process_cpu(pid, &cpu_ns) || !proc_stat_read_process(watch->facts, pid, facts))
		return false;
	task_acct_set(&facts->usage, FIGURE_CPU_NS, cpu_ns);
	return true;
}

void process_totals_close_file(struct process *process, struct context *watch)
{
	if (!process->stat_fd)
		return;
	close(process->stat_fd);
	process->stat_fd = 0;
	watch->descriptors--;
}

/* Through the stat file that is kept open, unless its user has changed. */
static bool read_facts_again(struct process *process, struct context *watch, struct process_stat *facts)
{
	pid_t pid = process->sheet.task.pid;
	uint64_t cpu_ns = 0;
	uid_t uid = 0;

	*facts = process->facts;
	if (process->stat_fd && procfs_owner(pid, &uid) && uid == facts->uid && context_has_spare_descriptors(watch) &&
	    task_acct_read_process_cpu(pid, &cpu_ns) && proc_stat_reread_process(process->stat_fd, facts)) {
		task_acct_set(&facts->usage, FIGURE_CPU_NS, cpu_ns);
		return true;
	}
	process_totals_close_file(process, watch);
	int fd = watch->is_detailed && watch->target->kind == TARGET_ALL && context_has_spare_descriptors(watch)
	                 ? fd_limit_admit(procfs_open("%d/stat", pid))
	                 : -1;

	process->stat_fd = fd > 0 ? fd : 0;
	watch->descriptors += fd > 0;
	*facts = (struct process_stat){ 0 };
	return process_totals_read_facts(watch, pid, facts);
}

bool process_totals_is_tearing_down(const struct process *process)
{
	VECTOR_EACH (const struct thread, thread, &process->threads)
		if (thread_is_watched(thread) && !thread->counted_to_exit)
			return false;
	return true;
}

bool process_totals_needs_tally(const struct process *process, const struct context *watch)
{
	return watch->budget.in_full->count > 0 && process->overhead.ends_threads;
}

void process_totals_open_tally(struct process *process, const struct context *watch)
{
	bool must_wait = context_bars_counters(watch) ||
	                 (process->overhead.is_over && !process_totals_needs_tally(process, watch));

	inherited_counters_close(process->tally);
	process->has_dropped_tally = watch->follows_closely && must_wait;
	process->tally = watch->follows_closely && !must_wait
	                         ? inherited_counters_open(process->sheet.task.pid, watch->events,
	                                                   watch->awaiting_exec ? SESSION_AT_EXEC : 0)
	                         : NULL;
	process->overhead.tally_counters = inherited_counters_counters(process->tally);
}

void process_totals_drop_tally(struct process *process, const struct context *watch)
{
	if (!process->tally)
		return;
	inherited_counters_close(process->tally);
	process->tally = NULL;
	process->has_dropped_tally = true;
	process->overhead.tally_counters = 0;
	/* A whole that covers only a part of the interval would pass for all of it. */
	for (size_t i = 0; i < watch->events->count; i++)
		if (!task_acct_has(&process->facts.usage, watch->events->events[i].figure))
			residual_drop_whole(&process->ledger, SLOT_FIRST_EVENT + i);
}

void process_totals_review_tally(struct process *process, const struct context *watch)
{
	if (!process->has_dropped_tally || process->sheet.task.life != ROW_LIVE)
		return;
	VECTOR_EACH (const struct thread, thread, &process->threads)
		if (thread->is_lean && !process_totals_needs_tally(process, watch))
			return;
	process_totals_open_tally(process, watch);
}

bool process_totals_is_sum_of_threads(const struct process *process, const struct context *watch)
{
	/* Such a process has a lean thread, so new tasks are being polled for. */
	return process->has_dropped_tally && watch->budget.in_full->count > 0 &&
	       watch->missed_task_ns < watch->interval_begin_ns;
}

/* The CPU time of a process that its parent has reaped since the last reading. */
static struct count last_stretch(struct process *process, const struct context *watch,
                                 const struct session_reading *tallied)
{
	/* One that was passed over as idle was as good as read. */
	uint64_t since_ns = max_u64(process->read_ns, watch->interval_begin_ns);
	uint64_t unread_ns = delta_u64(since_ns, clock_now());

	if (!process->tally && !process->read_after_exit && !process_totals_is_sum_of_threads(process, watch)) {
		/* It may have had threads that we never saw. */
		uint64_t seen_ns =
			process->glimpsed_ns > process->read_ns
				? delta_u64(process->facts.usage.amounts[FIGURE_CPU_NS], process->glimpsed_cpu_ns)
				: 0;
		struct count unseen = count_unknown(VALUE_NOT_COUNTED,
		                                    seen_ns ? delta_u64(process->glimpsed_ns, clock_now()) : unread_ns);

		return seen_ns ? count_add(count_exact((double)seen_ns, seen_ns), unseen) : unseen;
	}
	/* Counters stop before the memory is freed. If we saw nothing of that, it was brief. */
	uint64_t teardown_ns = process->read_after_exit ? unread_ns : task_acct_lag_ns();

	if ((double)teardown_ns >
	    unmarked_teardown_share * (process->sheet.figures[SLOT_CPU].total.number + (double)tallied->clock_ns +
	                               process->ledger.whole[SLOT_CPU].number))
		row_builder_add(&process->sheet, SLOT_CPU, count_unknown(VALUE_NOT_COUNTED, teardown_ns));
	return count_exact((double)tallied->clock_ns, tallied->clock_ns);
}

bool process_totals_read(struct process *process, struct context *watch, bool out_of_turn)
{
	struct session_reading tallied = { 0 };
	struct process_stat facts = { 0 };

	if (process->tally)
		inherited_counters_read(process->tally, watch, out_of_turn, &tallied);
	bool present = read_facts_again(process, watch, &facts) && facts.start_ticks == process->sheet.task.start_ticks;
	const struct task_acct *before = &process->facts.usage;
	uint64_t cpu_ns = delta_u64(before->amounts[FIGURE_CPU_NS], facts.usage.amounts[FIGURE_CPU_NS]);

	for (size_t i = 0; i < watch->events->count && context_takes_all_threads(watch); i++) {
		enum figure_id item = watch->events->events[i].figure;
		struct count count = tallied.counts[i];

		if (count.state == VALUE_NONE && present && task_acct_has(&facts.usage, item))
			count = task_acct_between(before, &facts.usage, item, cpu_ns);
		residual_add_whole(&process->ledger, SLOT_FIRST_EVENT + i, count);
	}
	if (context_takes_all_threads(watch))
		residual_add_whole(&process->ledger, SLOT_CPU,
		                   present ? count_exact((double)cpu_ns, cpu_ns)
		                           : last_stretch(process, watch, &tallied));
	if (present && context_takes_all_threads(watch))
		overhead_earn(&process->overhead, &watch->budget, (double)cpu_ns);
	if (present)
		process->facts = facts;
	process->read_ns = clock_now();
	process->read_after_exit = facts.threads <= 1 && process_totals_is_tearing_down(process);
	process->sheet.changed = true;
	return present;
}

void process_totals_credit_birth(struct process *process, const struct context *watch)
{
	const struct task_acct at_birth = { .known = ~0U };
	const struct task_acct *usage = &process->facts.usage;

	overhead_earn(&process->overhead, &watch->budget, (double)usage->amounts[FIGURE_CPU_NS]);
	for (size_t slot = 0; slot < process->sheet.slots; slot++) {
		const struct event *event =
			slot >= SLOT_FIRST_EVENT ? &watch->events->events[slot - SLOT_FIRST_EVENT] : NULL;
		enum figure_id item = event ? event->figure : slot == SLOT_CPU ? FIGURE_CPU_NS : FIGURE_NONE;
		bool tallied = event && process->tally && counters_inherit(event);

		if (task_acct_has(usage, item)) {
			residual_add_whole(&process->ledger, slot,
			                   task_acct_between(&at_birth, usage, item, usage->amounts[FIGURE_CPU_NS]));
		} else if (tallied) {
			VECTOR_EACH (struct thread, thread, &process->threads)
				residual_add_whole(&process->ledger, slot, thread->sheet.figures[slot].interval);
		}
	}
}

void process_totals_switch(struct process *process, const struct context *watch, const struct event_list *from)
{
	bool needs_tally = false;

	if (!process->tally)
		return;
	for (size_t i = 0; i < watch->events->count; i++)
		needs_tally |= counters_inherit(&watch->events->events[i]) &&
		               event_list_find(from, watch->events->events[i].id) < 0;
	if (!needs_tally) {
		inherited_counters_drop_events(process->tally, from, watch->events);
		process->overhead.tally_counters = inherited_counters_counters(process->tally);
		return;
	}
	/* Only threads created afterwards would inherit a new counter, so all of them need a new tally. */
	struct inherited_counters *old = process->tally;
	struct session_reading last = { 0 };

	inherited_counters_read(old, watch, true, &last);
	process->tally = NULL;
	process_totals_open_tally(process, watch);
	inherited_counters_close(old);
	for (size_t i = 0; i < watch->events->count; i++)
		residual_add_whole(&process->ledger, SLOT_FIRST_EVENT + i, last.counts[i]);
	process->stirred = true;
}
