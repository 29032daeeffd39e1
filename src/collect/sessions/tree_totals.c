#include "src/collect/sessions/tree_totals.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/collect/tasks/process_rows.h"

struct tree_totals {
	struct process_table *roster;
	pid_t command;
	struct session *session; /* Inherited by all of them; NULL if refused. */
	struct session_reading reading; /* Of this interval. */
	struct residual ledger;
	struct row_builder unseen;
	struct task_acct at_exec; /* Without the items whose totals have not run since then. */
	double reported[FIGURE_COUNT]; /* In all rows together. */
};

static void set_session(struct tree_totals *family, struct session *session)
{
	family->session = session;
	family->roster->watch.family_counters = session ? session_descriptors(session) : 0;
}

/* For good: the living tasks could not inherit new counters. */
static void close_session(struct tree_totals *family)
{
	session_close(family->session);
	set_session(family, NULL);
	family->ledger = (struct residual){ 0 };
}

struct tree_totals *tree_totals_open(struct process_table *roster, pid_t command)
{
	struct tree_totals *family = alloc_zeroed(1, sizeof *family);
	struct thread_status status;

	family->roster = roster;
	family->command = command;
	family->unseen.task = (struct task){ .serial = SERIAL_UNSEEN_PROCESSES,
		                             .kind = ROW_UNATTRIBUTED_IN_TARGET,
		                             .name = UNATTRIBUTED_NAME };
	if (!command)
		return family;
	/* They could not be taken off one process, as the budget may demand. */
	if (roster->watch.budget.in_full->count > 0)
		set_session(family, session_open(perf_on_thread(command), roster->watch.events,
		                                 SESSION_WITH_DESCENDANTS | SESSION_AT_EXEC));
	task_acct_read_status(command, command, &status, &family->at_exec);
	task_acct_read_more(command, command, SCHEDSTAT_FIGURES | FIGURE_BIT(FIGURE_SWITCHES), &family->at_exec);
	return family;
}

void tree_totals_close(struct tree_totals *family)
{
	if (!family)
		return;
	session_close(family->session);
	row_builder_free(&family->unseen);
	free(family);
}

void tree_totals_measure(struct tree_totals *family)
{
	const struct event_list *events = family->roster->watch.events;
	struct session_reading reading = { 0 };

	if (!family->session)
		return;
	session_read(family->session, events, &reading);
	residual_add_whole(&family->ledger, SLOT_CPU, count_exact((double)reading.clock_ns, reading.clock_ns));
	for (size_t i = 0; i < events->count; i++)
		residual_add_whole(&family->ledger, SLOT_FIRST_EVENT + i, reading.counts[i]);
	family->reading = reading;
}

void tree_totals_stand_in_for_tally(struct tree_totals *family)
{
	struct process *command = id_map_find(&family->roster->by_id, family->command);

	if (family->session && command && command->has_dropped_tally && !family->roster->saw_child)
		for (size_t i = 0; i < family->roster->watch.events->count; i++)
			if (command->ledger.whole[SLOT_FIRST_EVENT + i].state == VALUE_NONE)
				residual_add_whole(&command->ledger, SLOT_FIRST_EVENT + i, family->reading.counts[i]);
}

/* The item of the kernel's accounting that a slot stands for, or FIGURE_NONE. */
static enum figure_id item_of(const struct tree_totals *family, size_t slot)
{
	enum figure_id item = row_slot_figure(family->roster->watch.events, slot);

	/* The task clock is a copy of the CPU time. */
	return slot == SLOT_WAIT || (item == FIGURE_CPU_NS && slot != SLOT_CPU) ? FIGURE_NONE : item;
}

double tree_totals_settle(struct tree_totals *family, const struct count *exited)
{
	struct process_table *roster = family->roster;
	const struct event_list *events = roster->watch.events;
	struct count parts[SLOT_LIMIT] = { 0 };
	struct settlement settlement;
	unsigned added = 0;

	VECTOR_EACH (const struct process, process, &roster->processes)
		for (size_t slot = 0; slot < row_slots(events); slot++)
			parts[slot] = count_add(parts[slot], process->sheet.figures[slot].interval);
	/* Unlike a process's, this whole is a perf clock. */
	residual_discount(&family->ledger, SLOT_CPU, (double)roster->watch.stolen_ns);
	roster->watch.stolen_ns = 0;
	/* Without children the whole is the command's own process, which knows itself better. */
	if (!roster->saw_child)
		family->ledger = (struct residual){ 0 };
	/* A setuid program sheds the counters for itself and its descendants, so they no longer cover the tree. */
	if (family->session && roster->watch.lost_inherited_counters)
		close_session(family);
	if (!family->session && roster->missed_child)
		residual_add_whole(&family->ledger, SLOT_CPU, count_unknown(VALUE_NOT_COUNTED, 1));
	roster->missed_child = false;
	residual_settle(&family->ledger, events, parts, &settlement);
	/* Without counters of its own, the family goes by what the parents have reaped. */
	for (size_t slot = 0; !family->session && count_is_known(exited[SLOT_CPU]) && slot < row_slots(events);
	     slot++) {
		settlement.has_rest = roster->saw_child = true;
		settlement.rests[slot] = exited[slot];
		settlement.sums[slot] = count_add(parts[slot], exited[slot]);
	}
	for (size_t slot = 0; slot < row_slots(events); slot++) {
		enum figure_id item = item_of(family, slot);

		if (!(added & FIGURE_BIT(item))) /* Two events can stand for one item. */
			family->reported[item] += settlement.sums[slot].number;
		added |= FIGURE_BIT(item);
		if (settlement.has_rest)
			row_builder_add(row_builder_started(&family->unseen, events), slot, settlement.rests[slot]);
	}
	return settlement.sums[SLOT_CPU].number;
}

void tree_totals_complete(struct tree_totals *family, const struct task_acct *reaped)
{
	const struct context *watch = &family->roster->watch;
	struct process *command = id_map_find(&family->roster->by_id, family->command);

	if (!command)
		return;
	/* No process gets as far as exit without a fault, so this tells whether it waited for any child. */
	bool had_children = reaped->amounts[FIGURE_FAULTS] > command->facts.usage.amounts[FIGURE_FAULTS];

	for (size_t slot = 0; slot < row_slots(watch->events); slot++) {
		enum figure_id item = item_of(family, slot);
		struct count used = task_acct_between(&family->at_exec, reaped, item, 0);
		bool has_counter = slot >= SLOT_FIRST_EVENT && family->session &&
		                   session_holds(family->session, watch->events->events[slot - SLOT_FIRST_EVENT].id);

		if (!count_is_known(used) || has_counter)
			continue;
		if (!had_children && !family->roster->saw_child) {
			process_rows_complete_total(command, watch, slot, used.number);
		} else if (used.number > family->reported[item] ||
		           (used.number == family->reported[item] && family->unseen.figures)) {
			struct count *total = &row_builder_started(&family->unseen, watch->events)->figures[slot].total;

			*total = count_exact(total->number + used.number - family->reported[item], 0);
			family->unseen.changed = true;
		}
	}
}

void tree_totals_suspend(struct tree_totals *family)
{
	struct thread_status status;
	/* Ctrl-Z stops a command that shares our terminal, and then its counters cost nothing. */
	bool is_stopped = task_acct_read_status(family->command, family->command, &status, NULL) && status.state == 'T';

	if (family->session && !is_stopped)
		close_session(family);
}

void tree_totals_publish(struct tree_totals *family, struct snapshot *snapshot)
{
	row_builder_publish_among_processes(&family->unseen, snapshot);
}

void tree_totals_zero(struct tree_totals *family, uint64_t now_ns)
{
	family->at_exec.known = 0;
	row_builder_zero(&family->unseen, now_ns);
}

void tree_totals_restart(struct tree_totals *family, uint64_t now_ns)
{
	tree_totals_measure(family);
	family->roster->watch.stolen_ns = 0;
	family->ledger = (struct residual){ 0 };
	tree_totals_zero(family, now_ns);
}

/* The tree's living tasks could not inherit a new counter, but one that is dropped must stop costing them. */
static void drop_counters(struct session *session, const struct event_list *from, const struct event_list *to)
{
	struct event_list *kept = event_list_create();

	for (size_t i = 0; i < to->count; i++)
		if (session_holds(session, to->events[i].id))
			kept->events[kept->count++] = to->events[i];
	session_switch(session, from, kept);
	event_list_release(kept);
}

void tree_totals_switch(struct tree_totals *family, const struct event_list *to)
{
	const struct event_list *from = family->roster->watch.events;

	if (family->session)
		drop_counters(family->session, from, to);
	set_session(family, family->session);

	for (size_t i = 0; i < to->count; i++)
		if (event_list_find(from, to->events[i].id) < 0 && to->events[i].figure != FIGURE_CPU_NS)
			family->at_exec.known &= ~FIGURE_BIT(to->events[i].figure);
	row_builder_switch(&family->unseen, from, to);
	residual_switch(&family->ledger, from, to);
}
