#include "src/collect/sessions/totals/tree_totals.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/collect/tasks/process_rows.h"

struct tree_totals {
	struct session_engine *engine;
	pid_t command;
	struct session *session; /* Inherited by the whole tree; or NULL. */
	struct session_reading reading; /* Of this interval. */
	struct residual residual;
	struct row_builder unattributed;
	struct task_acct at_exec; /* The command's, without the figures whose totals have been restarted since. */
	uint64_t forked_bytes; /* The command's resident memory before its exec. */
	double reported[FIGURE_COUNT]; /* In all rows together. */
	uint64_t inexact_slots; /* A bit for each slot whose sum was not exact in some interval. */
	bool had_orphans; /* What they used is not in what the kernel reports for the command. */
};

static void set_session(struct tree_totals *tree, struct session *session)
{
	tree->session = session;
	tree->engine->tree.count = session ? session_descriptors(session) : 0;
}

static void close_session(struct tree_totals *tree)
{
	session_close(tree->session);
	set_session(tree, NULL);
	tree->residual = (struct residual){ 0 };
}

struct tree_totals *tree_totals_open(struct session_engine *engine, pid_t command)
{
	struct tree_totals *tree = alloc_zeroed(1, sizeof *tree);
	struct thread_status status;
	struct process_stat stat;

	tree->engine = engine;
	tree->command = command;
	tree->unattributed.task = (struct task){ .serial = SERIAL_UNATTRIBUTED,
		                                 .kind = ROW_UNATTRIBUTED_IN_TARGET,
		                                 .name = UNATTRIBUTED_NAME };
	if (!command)
		return tree;
	/* Such counters could not be taken off one process of the tree, as a budget may demand. */
	if (engine->context->budget.in_full->count > 0)
		set_session(tree, session_open(perf_on_thread(command), engine->context->events,
		                               SESSION_WITH_DESCENDANTS | SESSION_AT_EXEC));
	tree->forked_bytes = proc_stat_read(command, &stat) ? stat.resident_bytes : 0;
	task_acct_read_status(command, command, &status, &tree->at_exec);
	task_acct_read_more(command, command,
	                    SCHEDSTAT_FIGURES | FIGURE_BIT(FIGURE_SWITCHES) | FIGURE_BIT(FIGURE_READ_BYTES) |
	                            FIGURE_BIT(FIGURE_WRITE_BYTES),
	                    &tree->at_exec);
	return tree;
}

void tree_totals_close(struct tree_totals *tree)
{
	if (!tree)
		return;
	session_close(tree->session);
	row_builder_reset(&tree->unattributed);
	free(tree);
}

void tree_totals_read(struct tree_totals *tree)
{
	const struct event_list *events = tree->engine->context->events;
	struct session_reading *reading = &tree->reading;

	if (!tree->session)
		return;
	*reading = (struct session_reading){ 0 };
	session_read(tree->session, events, reading);
	residual_add_total(&tree->residual, SLOT_CPU, count_exact((double)reading->clock_ns, reading->clock_ns));
	for (size_t i = 0; i < events->count; i++)
		residual_add_total(&tree->residual, SLOT_FIRST_EVENT + i, reading->counts[i]);
}

void tree_totals_stand_in_for_command(struct tree_totals *tree)
{
	const struct process_table *table = tree->engine->table;
	struct counted_process *command = id_map_find(&table->processes_by_id, tree->command);

	if (!tree->session || !command || !command->totals.has_dropped_inherited || table->gaps.saw_child)
		return;
	for (size_t i = 0; i < table->context->events->count; i++)
		if (command->residual.totals[SLOT_FIRST_EVENT + i].state == VALUE_NONE)
			residual_add_total(&command->residual, SLOT_FIRST_EVENT + i, tree->reading.counts[i]);
}

/* The figure in a slot, if the kernel may report it for a reaped process and the slot is not a copy of another. */
static enum figure_id reaped_figure(const struct event_list *events, size_t slot)
{
	enum figure_id figure = row_slot_figure(events, slot);

	return slot == SLOT_WAIT || row_source_slot(events, slot) != slot || figure_is_level(figure) ? FIGURE_NONE
	                                                                                             : figure;
}

static void reconcile_counters(struct tree_totals *tree, const struct count *parts, struct reconciled *result)
{
	struct tree_counters *counters = &tree->engine->tree;

	/* Unlike a process's CPU time, the tree's is a perf clock, which goes on while a hypervisor has the CPU. */
	tree->residual.balance[SLOT_CPU] -= (double)counters->stolen_ns;
	/* Without children the tree is the command's own process, whose own totals are better. */
	if (!tree->engine->table->gaps.saw_child)
		tree->residual = (struct residual){ 0 };
	/* A setuid program sheds the counters for itself and its descendants, so they no longer cover the tree. */
	if (tree->session && counters->were_lost)
		close_session(tree);
	if (!tree->session && counters->missed_child)
		residual_add_total(&tree->residual, SLOT_CPU, count_unknown(VALUE_NOT_COUNTED, 1));
	counters->stolen_ns = 0;
	counters->missed_child = false;
	residual_reconcile(&tree->residual, tree->engine->context->events, parts, result);
}

double tree_totals_reconcile(struct tree_totals *tree, const struct count *reaped)
{
	struct process_table *table = tree->engine->table;
	const struct event_list *events = table->context->events;
	struct count parts[SLOT_LIMIT] = { 0 };
	struct reconciled result;
	unsigned added = 0;

	VECTOR_EACH (const struct process, process, &table->processes) {
		pid_t parent = process->last_parent ? process->last_parent : process->stat.parent;

		tree->had_orphans |= process->row.task.pid != tree->command && parent == table->context->own_pid;
		for (size_t slot = 0; slot < row_slots(events); slot++)
			parts[slot] = count_add(parts[slot], process->row.figures[slot].interval);
	}
	reconcile_counters(tree, parts, &result);
	for (size_t slot = 0; !tree->session && reaped[SLOT_CPU].state != VALUE_NONE && slot < row_slots(events);
	     slot++) {
		result.has_unattributed = table->gaps.saw_child = true;
		result.unattributed[slot] = reaped[slot];
		result.sums[slot] = count_add(parts[slot], reaped[slot]);
	}
	for (size_t slot = 0; slot < row_slots(events); slot++) {
		enum figure_id figure = reaped_figure(events, slot);

		if (!(added & FIGURE_BIT(figure))) /* Two events can stand for one figure. */
			tree->reported[figure] += result.sums[slot].number;
		added |= FIGURE_BIT(figure);
		tree->inexact_slots |= (uint64_t)(result.sums[slot].state != VALUE_EXACT) << slot;
		if (result.has_unattributed)
			row_builder_add(row_builder_start(&tree->unattributed, events), slot,
			                result.unattributed[slot]);
	}
	return result.sums[SLOT_CPU].number;
}

/* The kernel's peak includes the time before exec, so it is the command's only if it is well above pfmtop's size then.
 */
static void complete_peak(const struct tree_totals *tree, struct process *command, const struct event_list *events,
                          uint64_t peak_bytes)
{
	for (size_t i = 0; i < events->count && peak_bytes > 2 * tree->forked_bytes; i++) {
		struct count *peak = &row_builder_edit(&command->row)[SLOT_FIRST_EVENT + i].total;

		if (events->events[i].figure == FIGURE_RSS && events->events[i].copy_of)
			*peak = count_exact(fmax(peak->number, (double)peak_bytes), 0);
	}
}

void tree_totals_complete(struct tree_totals *tree, const struct task_acct *reaped)
{
	const struct process_table *table = tree->engine->table;
	const struct event_list *events = table->context->events;
	struct process *command = id_map_find(&table->processes_by_id, tree->command);

	if (!command)
		return;
	/* No process gets as far as exit without a page fault, so this tells whether the command reaped any child. */
	bool had_children = reaped->amounts[FIGURE_FAULTS] > command->stat.acct.amounts[FIGURE_FAULTS];

	if (!had_children && !table->gaps.saw_child && task_acct_has(&tree->at_exec, FIGURE_CPU_NS))
		complete_peak(tree, command, events, reaped->amounts[FIGURE_RSS]);
	for (size_t slot = 0; slot < row_slots(events); slot++) {
		enum figure_id figure = reaped_figure(events, slot);
		struct count used = task_acct_between(&tree->at_exec, reaped, figure, 0);
		bool has_counter = slot >= SLOT_FIRST_EVENT && tree->session &&
		                   session_holds(tree->session, events->events[slot - SLOT_FIRST_EVENT].id);
		bool is_rounded = figure_types[figure].kind == FIGURE_KIND_ROUNDED;

		if (!count_is_known(used) || has_counter)
			continue;
		/* Each mode gives up its share of the time before exec, which the rounding hides. */
		if (is_rounded && reaped->amounts[FIGURE_CPU_NS])
			used.number = round(task_acct_between(&tree->at_exec, reaped, FIGURE_CPU_NS, 0).number *
			                    (double)reaped->amounts[figure] / (double)reaped->amounts[FIGURE_CPU_NS]);
		double unreported = used.number - tree->reported[figure];

		if (!tree->had_orphans)
			tree->inexact_slots &= ~(UINT64_C(1) << slot);
		if (!had_children && !table->gaps.saw_child && is_rounded) {
			row_builder_edit(&command->row)[slot].total = count_exact(used.number, 0);
		} else if (!had_children && !table->gaps.saw_child) {
			process_rows_complete_total(command, events, slot, used.number);
		} else if (unreported > 0 || (unreported == 0 && tree->unattributed.figures)) {
			struct count *total =
				&row_builder_edit(row_builder_start(&tree->unattributed, events))[slot].total;

			*total = count_exact(total->number + unreported, 0);
		}
	}
}

void tree_totals_suspend(struct tree_totals *tree)
{
	struct thread_status status;
	/* Ctrl-Z also stops a command that shares pfmtop's terminal, and then its counters cost nothing. */
	bool is_stopped = task_acct_read_status(tree->command, tree->command, &status, NULL) && status.state == 'T';

	if (tree->session && !is_stopped)
		close_session(tree);
}

void tree_totals_publish(struct tree_totals *tree, struct snapshot *snapshot)
{
	row_builder_publish_at_top(&tree->unattributed, snapshot);
	snapshot->complete_sums = tree->session ? ~tree->inexact_slots & ((UINT64_C(1) << SLOT_LIMIT) - 1) : 0;
}

void tree_totals_zero(struct tree_totals *tree, uint64_t now_ns)
{
	tree->at_exec.known = 0;
	row_builder_zero(&tree->unattributed, tree->engine->context->events, now_ns);
}

void tree_totals_restart(struct tree_totals *tree, uint64_t now_ns)
{
	tree_totals_read(tree);
	tree->engine->tree.stolen_ns = 0;
	tree->residual = (struct residual){ 0 };
	tree_totals_zero(tree, now_ns);
}

void tree_totals_switch(struct tree_totals *tree, const struct event_list *from)
{
	const struct event_list *to = tree->engine->context->events;
	struct event_list *kept = event_list_create();

	tree->inexact_slots |= UINT64_MAX << SLOT_FIRST_EVENT;
	for (const struct event *event = to->events; event < to->events + to->count; event++) {
		if (tree->session && session_holds(tree->session, event->id))
			kept->events[kept->count++] = *event;
		if (event_list_find(from, event->id) < 0 && event->figure != FIGURE_CPU_NS)
			tree->at_exec.known &= ~FIGURE_BIT(event->figure);
	}
	if (tree->session)
		session_switch(tree->session, from, kept);
	event_list_release(kept);
	set_session(tree, tree->session);
	row_builder_switch(&tree->unattributed, from, to);
	residual_switch(&tree->residual, from, to);
}
