#include "src/collect/sessions/exited_children.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "src/base/u64.h"

enum {
	MOST_ANCESTORS = 256, /* A reused id can make a chain of parents into a loop. */
	/* A reaping shows in the parent's next reading. If not by then, the parent does not wait for its children. */
	MOST_INTERVALS_TO_SHOW = 2,
};

/* The children's user and system time are each rounded down to a step. */
static const double step_ns = PROC_TICK_NS;
static const uint64_t outsiders_period_ns = 5 * NS_PER_SECOND;

static bool has_gone(pid_t pid)
{
	return kill(pid, 0) < 0 && errno == ESRCH; /* Signal 0 sends nothing. */
}

/* No process gets as far as exit without a fault. */
static bool has_reaped(const struct process *process)
{
	return process->facts.children.amounts[FIGURE_FAULTS] > process->reaping.taken.amounts[FIGURE_FAULTS] ||
	       process->facts.children.amounts[FIGURE_CPU_NS] > process->reaping.taken.amounts[FIGURE_CPU_NS];
}

static bool has_any_reaped(const struct process_table *roster)
{
	VECTOR_EACH (const struct process, process, &roster->processes)
		if (has_reaped(process))
			return true;
	return false;
}

void exited_children_catch_up(struct process_table *roster)
{
	if (!has_any_reaped(roster))
		return;
	VECTOR_EACH (struct process, process, &roster->processes) {
		if (process->sheet.task.life == ROW_LIVE && has_gone(process->sheet.task.pid)) {
			process->stirred = true;
			process_measure(process, &roster->watch);
		}
	}
}

/* Also one that has ended in this interval. */
static struct process *find_followed(const struct process_table *roster, pid_t pid)
{
	struct process *process = id_map_find(&roster->by_id, pid);

	return process && process->sheet.task.life != ROW_LINGERING ? process : NULL;
}

/* The followed processes that may reap an orphan are its ancestors, and init. `pid` is the one to start from. */
static void list_reapers(const struct process_table *roster, pid_t pid, struct vector *reapers)
{
	bool has_init = false;

	for (int depth = 0; pid > 0 && depth < MOST_ANCESTORS; depth++) {
		struct process *followed = find_followed(roster, pid);
		const struct unlisted_process *unlisted = id_map_find(&roster->unlisted.by_id, pid);

		if (followed)
			vector_push(reapers, followed);
		has_init |= pid == 1;
		pid = followed ? followed->facts.parent : unlisted ? unlisted->ancestor : 0;
	}
	if (!has_init && find_followed(roster, 1))
		vector_push(reapers, find_followed(roster, 1));
}

/* Moves what the kernel has added for its children into the balance, and notes what its own row has shown. */
static void take_reading(struct process *process, const struct event_list *events)
{
	struct reaping *reaping = &process->reaping;
	double shown[FIGURE_COUNT] = { 0 };

	for (size_t i = 0; i < events->count; i++)
		shown[events->events[i].figure] = process->sheet.figures[SLOT_FIRST_EVENT + i].interval.number;
	shown[FIGURE_CPU_NS] = process->sheet.figures[SLOT_CPU].interval.number;
	for (enum figure_id item = FIGURE_CPU_NS; item < FIGURE_COUNT; item++) {
		reaping->balance[item] +=
			(double)delta_u64(reaping->taken.amounts[item], process->facts.children.amounts[item]);
		reaping->shown.amounts[item] = max_u64(reaping->shown.amounts[item] + (uint64_t)shown[item],
		                                       process->facts.usage.amounts[item]);
	}
	reaping->taken = process->facts.children;
}

static void expect_reaping(struct process_table *roster, const struct process *process)
{
	const struct task *task = &process->sheet.task;
	struct unlisted_process ended = { task->pid, process->facts.parent, task->start_ticks,
		                          .was_followed = task->state == STATE_EXITED };
	struct process *parent = find_followed(roster, process->facts.parent);

	for (enum figure_id item = FIGURE_CPU_NS; item < FIGURE_COUNT; item++) {
		uint64_t of_children = process->reaping.taken.amounts[item];

		ended.least.amounts[item] = process->facts.usage.amounts[item] + of_children;
		ended.shown.amounts[item] = process->reaping.shown.amounts[item] + of_children;
	}
	unlisted_add(&roster->unlisted, &ended);
	/* A short process cannot pay for its counters by itself, so its parent does. */
	if (parent)
		parent->overhead.credit_ns += process->overhead.credit_ns;
}

/* Takes it out of the balance of the nearest ancestor that has gained enough to have reaped it. False if none has. */
static bool deduct(const struct vector *reapers, const struct unlisted_process *reaped)
{
	VECTOR_EACH (struct process, reaper, reapers) {
		double *balance = reaper->reaping.balance;

		if (balance[FIGURE_FAULTS] < (double)reaped->least.amounts[FIGURE_FAULTS] ||
		    balance[FIGURE_CPU_NS] + 4 * step_ns < (double)reaped->least.amounts[FIGURE_CPU_NS])
			continue;
		for (enum figure_id item = FIGURE_CPU_NS; item < FIGURE_COUNT; item++)
			balance[item] -= (double)reaped->shown.amounts[item];
		return true;
	}
	return false;
}

static bool was_reaped(const struct unlisted_process *process)
{
	struct task task = { .pid = process->pid, .start_ticks = process->start_ticks };
	struct thread_status status;

	return process->intervals_since_reaped > 0 ||
	       (process->was_followed ? !task_acct_read_task(&task, &status, NULL) : has_gone(process->pid));
}

static void settle_reaped(struct process_table *roster, struct unlisted_process *reaped)
{
	const struct unlisted_process *parent = id_map_find(&roster->unlisted.by_id, reaped->ancestor);
	bool is_deducted = false;
	struct vector reapers = { 0 };

	list_reapers(roster, reaped->ancestor, &reapers);
	if (reaped->was_followed) {
		is_deducted = deduct(&reapers, reaped);
	} else if (!parent || was_reaped(parent) || find_followed(roster, reaped->ancestor)) {
		/* What it used is in the gain of one of them, and cannot be told from the rest. */
		VECTOR_EACH (struct process, reaper, &reapers)
			reaper->reaping.is_spoilt = true;
	}
	vector_free(&reapers);
	reaped->intervals_since_reaped = is_deducted ? MOST_INTERVALS_TO_SHOW : reaped->intervals_since_reaped + 1;
}

/* The nearest ancestor that can still reap anything, or that is not known to have gone. */
static pid_t living_ancestor(const struct process_table *roster, pid_t pid)
{
	for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
		const struct unlisted_process *unlisted = id_map_find(&roster->unlisted.by_id, pid);

		if (!unlisted || process_table_find(roster, pid) ||
		    (!unlisted->was_followed && !unlisted->intervals_since_reaped))
			break;
		pid = unlisted->ancestor;
	}
	return pid;
}

static void settle_unlisted(struct process_table *roster, bool checks_outsiders)
{
	struct unlisted *unlisted = &roster->unlisted;
	bool has_changed = false;

	VECTOR_EACH (struct unlisted_process, process, &unlisted->processes) {
		if (!process->was_followed && process_table_find(roster, process->pid))
			unlisted_forget(unlisted, process); /* It has joined the target. */
		else if ((process->was_followed || process->intervals_since_reaped || checks_outsiders) &&
		         was_reaped(process))
			settle_reaped(roster, process);
		has_changed |= process->was_followed || process->intervals_since_reaped;
	}
	/* An idle orphan is not read, so nothing else tells of its new parent. */
	for (size_t i = 0; has_changed && i < roster->processes.count; i++) {
		struct process *process = roster->processes.items[i];

		process->facts.parent = living_ancestor(roster, process->facts.parent);
	}
	for (size_t i = 0; has_changed && i < unlisted->processes.count; i++) {
		struct unlisted_process *process = unlisted->processes.items[i];

		process->ancestor = living_ancestor(roster, process->ancestor);
	}
	VECTOR_EACH (struct unlisted_process, process, &unlisted->processes)
		if (process->intervals_since_reaped >= MOST_INTERVALS_TO_SHOW)
			unlisted_forget(unlisted, process);
	unlisted_sweep(unlisted);
}

/* Empties the balance into `counts`, by slot. False if it has nothing to show yet. */
static bool take_balance(struct process *process, const struct context *watch, struct count *counts)
{
	struct reaping *reaping = &process->reaping;
	double cpu_ns = reaping->balance[FIGURE_CPU_NS];
	bool is_spoilt = reaping->is_spoilt;

	reaping->is_spoilt = false;
	for (enum figure_id item = FIGURE_CPU_NS; item < FIGURE_COUNT; item++)
		reaping->balance[item] = fmax(reaping->balance[item], item == FIGURE_CPU_NS ? -2 * step_ns : 0);
	if (cpu_ns < step_ns && !is_spoilt)
		return false;
	/* More than all CPUs can have done is the whole life of a child that /proc has hidden from us. */
	is_spoilt |= cpu_ns - 2 * step_ns >
	             (double)sysconf(_SC_NPROCESSORS_CONF) *
	                     (double)(delta_u64(watch->interval_begin_ns, clock_now()) + watch->interval_ns);
	for (size_t slot = 0; !is_spoilt && slot < process->sheet.slots; slot++) {
		enum figure_id item = row_slot_figure(watch->events, slot);

		counts[slot] = task_acct_has(&process->facts.children, item)
		                       ? count_exact(reaping->balance[item], (uint64_t)cpu_ns)
		                       : count_unknown(VALUE_NOT_COUNTED, (uint64_t)cpu_ns);
	}
	for (enum figure_id item = FIGURE_CPU_NS; item < FIGURE_COUNT; item++)
		reaping->balance[item] = 0;
	return !is_spoilt;
}

static void charge(struct process *process, struct context *watch, struct count *sums)
{
	struct count counts[SLOT_LIMIT];

	if (!take_balance(process, watch, counts))
		return;
	overhead_earn(&process->overhead, &watch->budget, counts[SLOT_CPU].number);
	for (size_t slot = 0; slot < process->sheet.slots; slot++) {
		if (sums) {
			sums[slot] = count_add(sums[slot], counts[slot]);
		} else {
			row_builder_add(&process->sheet, slot, counts[slot]);
			row_builder_add(row_builder_started(&process->children, watch->events), slot, counts[slot]);
		}
	}
}

void exited_children_settle(struct process_table *roster, struct count *sums)
{
	struct context *watch = &roster->watch;
	bool checks_outsiders = has_any_reaped(roster) || clock_now() >= roster->outsiders_due_ns;

	if (!context_takes_all_threads(watch))
		return;
	if (checks_outsiders)
		roster->outsiders_due_ns = clock_now() + outsiders_period_ns;
	VECTOR_EACH (struct process, process, &roster->processes) {
		if (process->sheet.changed && process->sheet.task.life != ROW_LINGERING)
			take_reading(process, watch->events);
		if (process->sheet.task.life == ROW_JUST_ENDED)
			expect_reaping(roster, process);
	}
	settle_unlisted(roster, checks_outsiders);
	VECTOR_EACH (struct process, process, &roster->processes)
		if ((process->sheet.changed || process->reaping.is_spoilt) && process->sheet.task.life != ROW_LINGERING)
			charge(process, watch, sums);
}
