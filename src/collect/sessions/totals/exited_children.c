#include "src/collect/sessions/totals/exited_children.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "src/collect/sessions/counted_process.h"

enum {
	MOST_ANCESTORS = 256, /* A reused id can make a chain of parents into a loop. */
	/* A reaping shows in the parent's next reading. If not by then, the parent does not wait for its children. */
	MOST_INTERVALS_TO_SHOW = 2,
};

/* The children's user and system time are each rounded down to a multiple of this. */
static const double step_ns = PROC_TICK_NS;
static const uint64_t outsiders_period_ns = 5 * NS_PER_SECOND;

static bool is_gone(pid_t pid)
{
	return kill(pid, 0) < 0 && errno == ESRCH; /* Signal 0 sends nothing. */
}

/* No process gets as far as exit without a page fault, so even the shortest child shows in its parent's faults. */
static bool has_reaped(const struct counted_process *process)
{
	const uint64_t *children = process->base.stat.children.amounts;
	const uint64_t *taken = process->reaping.taken.amounts;

	return children[FIGURE_FAULTS] > taken[FIGURE_FAULTS] || children[FIGURE_CPU_NS] > taken[FIGURE_CPU_NS];
}

static bool has_any_reaped(const struct process_table *table)
{
	VECTOR_EACH (const struct counted_process, process, &table->processes)
		if (has_reaped(process))
			return true;
	return false;
}

void exited_children_take_from_totals(struct counted_process *process, const struct event_list *events)
{
	struct residual *residual = &process->residual;
	struct reaping *reaping = &process->reaping;

	for (size_t slot = SLOT_FIRST_EVENT; has_reaped(process) && slot < row_slots(events); slot++) {
		enum figure_id figure = row_slot_figure(events, slot);
		double gain = residual->totals[slot].number + residual->balance[slot];

		if (figure_types[figure].kind != FIGURE_KIND_WITH_CHILDREN || !count_is_known(residual->totals[slot]))
			continue;
		VECTOR_EACH (const struct thread, thread, &process->base.threads)
			gain -= thread->row.figures[slot].interval.number;
		reaping->balance[figure] += gain;
		residual_drop_total(residual, slot);
	}
}

void exited_children_end_reaped(struct session_engine *engine)
{
	if (!has_any_reaped(engine->table))
		return;
	VECTOR_EACH (struct counted_process, process, &engine->table->processes)
		if (counted_process_is_live(process) && is_gone(process->base.row.task.pid))
			counted_process_measure(process, engine, true);
}

/* A process that lives, or has ended in this interval; or NULL. */
static struct counted_process *find_current(const struct process_table *table, pid_t pid)
{
	struct counted_process *process = id_map_find(&table->processes_by_id, pid);

	return process && process->base.row.task.life != ROW_LINGERING ? process : NULL;
}

/* Lists the processes with rows that may reap a child of `pid`: that process, its ancestors, and init. */
static void list_reapers(const struct process_table *table, pid_t pid, struct vector *reapers)
{
	bool has_init = false;

	for (int depth = 0; pid > 0 && depth < MOST_ANCESTORS; depth++) {
		struct counted_process *listed = find_current(table, pid);
		const struct unlisted_process *unlisted = id_map_find(&table->gaps.unlisted.by_id, pid);

		if (listed)
			vector_push(reapers, listed);
		has_init |= pid == 1;
		pid = listed ? listed->base.stat.parent : unlisted ? unlisted->ancestor : 0;
	}
	if (!has_init && find_current(table, 1))
		vector_push(reapers, find_current(table, 1));
}

/* Moves what the kernel has added for the process's children into its balance, and notes what its own row has shown. */
static void update_balance(struct counted_process *process, const struct event_list *events)
{
	const struct process_stat *stat = &process->base.stat;
	struct reaping *reaping = &process->reaping;
	double shown[FIGURE_COUNT] = { 0 };

	for (size_t slot = 0; slot < row_slots(events); slot++)
		shown[row_slot_figure(events, slot)] =
			process->base.row.figures[row_source_slot(events, slot)].interval.number;
	for (enum figure_id figure = FIGURE_CPU_NS; figure < FIGURE_COUNT; figure++) {
		reaping->balance[figure] +=
			(double)delta_u64(reaping->taken.amounts[figure], stat->children.amounts[figure]);
		reaping->shown.amounts[figure] =
			max_u64(reaping->shown.amounts[figure] + (uint64_t)shown[figure], stat->acct.amounts[figure]);
	}
	reaping->taken = stat->children;
}

/* Notes a process whose row has ended, so that what the row has shown is deducted when its parent reaps it. */
static void expect_reaping(struct process_table *table, const struct counted_process *process)
{
	const struct task *task = &process->base.row.task;
	const struct process_stat *stat = &process->base.stat;
	struct unlisted_process ended = { task->state == STATE_EXITED ? UNLISTED_EXITED : UNLISTED_OUTSIDER, task->pid,
		                          stat->parent, .start_ticks = task->start_ticks };
	struct counted_process *parent = find_current(table, stat->parent);

	for (enum figure_id figure = FIGURE_CPU_NS; figure < FIGURE_COUNT; figure++) {
		uint64_t of_children = process->reaping.taken.amounts[figure];

		ended.least.amounts[figure] = stat->acct.amounts[figure] + of_children;
		ended.shown.amounts[figure] = process->reaping.shown.amounts[figure] + of_children;
	}
	unlisted_processes_add(&table->gaps.unlisted, &ended);
	/* A short process cannot pay for its counters by itself, so its parent does. */
	if (parent)
		parent->overhead.credit_ns += process->overhead.credit_ns;
}

/*
 * Deducts a process from the balance of the nearest reaper that has gained enough to have reaped it. False if none has.
 */
static bool deduct(const struct vector *reapers, const struct unlisted_process *reaped)
{
	VECTOR_EACH (struct counted_process, reaper, reapers) {
		double *balance = reaper->reaping.balance;

		if (balance[FIGURE_FAULTS] < (double)reaped->least.amounts[FIGURE_FAULTS] ||
		    balance[FIGURE_CPU_NS] + 4 * step_ns < (double)reaped->least.amounts[FIGURE_CPU_NS])
			continue;
		for (enum figure_id figure = FIGURE_CPU_NS; figure < FIGURE_COUNT; figure++)
			balance[figure] -= (double)reaped->shown.amounts[figure];
		return true;
	}
	return false;
}

static bool was_reaped(const struct unlisted_process *process)
{
	struct task task = { .pid = process->pid, .start_ticks = process->start_ticks };
	struct thread_status status;

	return process->intervals_since_reaped > 0 ||
	       (process->kind == UNLISTED_EXITED ? !task_acct_read_task(&task, &status, NULL) : is_gone(process->pid));
}

static void settle_reaped(struct process_table *table, struct unlisted_process *reaped)
{
	const struct unlisted_process *parent = id_map_find(&table->gaps.unlisted.by_id, reaped->ancestor);
	bool is_deducted = false;
	struct vector reapers = { 0 };

	list_reapers(table, reaped->ancestor, &reapers);
	if (reaped->kind != UNLISTED_OUTSIDER) {
		is_deducted = deduct(&reapers, reaped);
	} else if (!parent || was_reaped(parent) || find_current(table, reaped->ancestor)) {
		/* What it used is in the gain of one of them, and cannot be told from the rest of that. */
		VECTOR_EACH (struct counted_process, reaper, &reapers)
			reaper->reaping.includes_outsider = true;
	}
	vector_free(&reapers);
	reaped->intervals_since_reaped = is_deducted ? MOST_INTERVALS_TO_SHOW : reaped->intervals_since_reaped + 1;
}

/* The nearest ancestor from `pid` on that can still reap anything, or that is not known to have gone. */
static pid_t living_ancestor(const struct process_table *table, pid_t pid)
{
	for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
		const struct unlisted_process *unlisted = id_map_find(&table->gaps.unlisted.by_id, pid);

		if (!unlisted || process_table_find(table, pid) ||
		    (unlisted->kind != UNLISTED_EXITED && !unlisted->intervals_since_reaped))
			break;
		pid = unlisted->ancestor;
	}
	return pid;
}

/* An idle orphan is not read, so nothing else tells of its new parent. */
static void reparent_orphans(struct process_table *table)
{
	VECTOR_EACH (struct process, process, &table->processes) {
		if (!row_builder_is_live(&process->row) && !process->last_parent)
			process->last_parent = process->stat.parent;
		process->stat.parent = living_ancestor(table, process->stat.parent);
	}
	VECTOR_EACH (struct unlisted_process, process, &table->gaps.unlisted.processes)
		process->ancestor = living_ancestor(table, process->ancestor);
}

static void settle_unlisted(struct process_table *table, bool checks_outsiders)
{
	struct unlisted_processes *unlisted = &table->gaps.unlisted;
	bool has_any_exited = false;

	VECTOR_EACH (struct unlisted_process, process, &unlisted->processes) {
		bool has_exited = process->kind == UNLISTED_EXITED || process->intervals_since_reaped;

		if (process->kind != UNLISTED_EXITED && process_table_find(table, process->pid))
			unlisted_processes_forget(unlisted, process); /* It has joined the target. */
		else if ((has_exited || checks_outsiders) && was_reaped(process))
			settle_reaped(table, process);
		else if (process->kind == UNLISTED_EARLIER_CHILD)
			process->kind = UNLISTED_OUTSIDER;
		has_any_exited |= has_exited || process->intervals_since_reaped;
	}
	if (has_any_exited)
		reparent_orphans(table);
	VECTOR_EACH (struct unlisted_process, process, &unlisted->processes)
		if (process->intervals_since_reaped >= MOST_INTERVALS_TO_SHOW)
			unlisted_processes_forget(unlisted, process);
	unlisted_processes_sweep(unlisted);
}

/* More than all CPUs can have done must be the whole life of a child that /proc has hidden. */
static bool is_implausible(double cpu_ns, const struct context *context)
{
	uint64_t wall_ns = delta_u64(context->interval_begin_ns, clock_now()) + context->interval_ns;

	return cpu_ns - 2 * step_ns > (double)sysconf(_SC_NPROCESSORS_CONF) * (double)wall_ns;
}

/* Empties the process's balance into `counts`, by slot. False if there is nothing to show. */
static bool take_balance(struct counted_process *process, const struct process_table *table, struct count *counts)
{
	const struct context *context = table->context;
	struct reaping *reaping = &process->reaping;
	double cpu_ns = reaping->balance[FIGURE_CPU_NS];
	bool has_exact_amount = false;

	for (enum figure_id figure = FIGURE_CPU_NS; figure < FIGURE_COUNT; figure++) {
		reaping->balance[figure] = fmax(reaping->balance[figure], 0);
		has_exact_amount |=
			figure_types[figure].kind == FIGURE_KIND_WITH_CHILDREN && reaping->balance[figure] > 0;
	}
	/* A tree's totals mark what its rows lack. Elsewhere nothing would tell of faults that wait for CPU time. */
	has_exact_amount |= !target_includes_descendants(context->target) && reaping->balance[FIGURE_FAULTS] >= 1;
	/* CPU time below one step may be only the rounding, in either direction, so it stays in the balance. */
	double kept_ns = cpu_ns < step_ns ? fmax(cpu_ns, -2 * step_ns) : 0;

	if (cpu_ns < step_ns && !has_exact_amount && !reaping->includes_outsider) {
		reaping->balance[FIGURE_CPU_NS] = kept_ns;
		return false;
	}
	cpu_ns = reaping->balance[FIGURE_CPU_NS] = cpu_ns < step_ns ? 0 : cpu_ns;
	bool is_known = !reaping->includes_outsider && !is_implausible(cpu_ns, context);
	/* An outsider may have run for much longer than the children that it hides. */
	uint64_t children_ns = (uint64_t)(is_known ? cpu_ns : fmin(cpu_ns, (double)context->interval_ns));

	for (size_t slot = 0; slot < row_slots(context->events); slot++) {
		enum figure_id figure = row_slot_figure(context->events, slot);
		const struct process_stat *stat = &process->base.stat;
		bool is_with_children = figure_types[figure].kind == FIGURE_KIND_WITH_CHILDREN;

		counts[slot] = is_known && task_acct_has(is_with_children ? &stat->acct : &stat->children, figure)
		                       ? count_exact(reaping->balance[figure], children_ns)
		                       : count_unknown(VALUE_NOT_COUNTED, children_ns);
	}
	*reaping =
		(struct reaping){ .taken = reaping->taken, .shown = reaping->shown, .balance[FIGURE_CPU_NS] = kept_ns };
	/* An outsider's time hides that of the target's own unseen children, if there can have been any. */
	return is_known || (cpu_ns >= step_ns && table->gaps.missed_task_ns >= context->interval_begin_ns);
}

static void charge(struct counted_process *process, const struct process_table *table, struct count *sums)
{
	const struct context *context = table->context;
	struct count counts[SLOT_LIMIT];

	if (!take_balance(process, table, counts))
		return;
	counting_credit_earn(&process->overhead, &context->budget, counts[SLOT_CPU].number);
	for (size_t slot = 0; slot < row_slots(context->events); slot++) {
		if (sums) {
			sums[slot] = count_add(sums[slot], counts[slot]);
			continue;
		}
		row_builder_add(&process->base.row, slot, counts[slot]);
		row_builder_add(row_builder_start(process_table_extra_row(&process->base, EXTRA_EXITED_CHILDREN),
		                                  context->events),
		                slot, counts[slot]);
	}
}

void exited_children_settle(struct session_engine *engine, struct count *sums)
{
	struct process_table *table = engine->table;
	struct unlisted_processes *unlisted = &table->gaps.unlisted;
	bool checks_outsiders = has_any_reaped(table) || clock_now() >= unlisted->outsiders_due_ns;

	if (!target_has_whole_processes(engine->context->target))
		return;
	if (checks_outsiders)
		unlisted->outsiders_due_ns = clock_now() + outsiders_period_ns;
	VECTOR_EACH (struct counted_process, process, &table->processes) {
		const struct row_builder *row = &process->base.row;

		if (row->changed && row->task.life != ROW_LINGERING)
			update_balance(process, engine->context->events);
		if (row->task.life == ROW_JUST_ENDED)
			expect_reaping(table, process);
	}
	settle_unlisted(table, checks_outsiders);
	VECTOR_EACH (struct counted_process, process, &table->processes)
		if ((process->base.row.changed || process->reaping.includes_outsider) &&
		    process->base.row.task.life != ROW_LINGERING)
			charge(process, table, sums);
}
