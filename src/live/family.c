#include "src/live/family.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/live/process_rows.h"

struct family {
	struct roster *roster;
	pid_t command;
	struct session *session; /* Inherited by all of them; NULL if refused. */
	struct session_reading reading; /* Of this interval. */
	struct ledger ledger;
	struct sheet unseen;
	struct usage at_exec; /* Without the items whose totals have not run since then. */
	double reported[USAGE_ITEM_COUNT]; /* In all rows together. */
};

static void set_session(struct family *family, struct session *session)
{
	family->session = session;
	family->roster->watch.family_counters = session ? session_descriptors(session) : 0;
}

/* For good: the living tasks could not inherit new counters. */
static void close_session(struct family *family)
{
	session_close(family->session);
	set_session(family, NULL);
	family->ledger = (struct ledger){ 0 };
}

struct family *family_open(struct roster *roster, pid_t command)
{
	struct family *family = alloc_zeroed(1, sizeof *family);
	struct thread_status status;

	family->roster = roster;
	family->command = command;
	family->unseen.task = (struct task){ .serial = SERIAL_UNSEEN_PROCESSES,
		                             .kind = ROW_UNSEEN_PROCESSES,
		                             .name = UNATTRIBUTED_NAME };
	if (!command)
		return family;
	/* They could not be taken off one process, as the budget may demand. */
	if (roster->watch.budget.in_full->count > 0)
		set_session(family, session_open(perf_on_thread(command), roster->watch.events,
		                                 SESSION_WITH_DESCENDANTS | SESSION_AT_EXEC));
	usage_read_status(command, command, &status, &family->at_exec);
	usage_read_more(command, command, USAGE_SCHEDULER_BITS | USAGE_BIT(USAGE_SWITCHES), &family->at_exec);
	return family;
}

void family_close(struct family *family)
{
	if (!family)
		return;
	session_close(family->session);
	sheet_free(&family->unseen);
	free(family);
}

void family_measure(struct family *family)
{
	const struct event_list *events = family->roster->watch.events;
	struct session_reading reading = { 0 };

	if (!family->session)
		return;
	session_read(family->session, events, &reading);
	ledger_add_whole(&family->ledger, SLOT_CPU, count_exact((double)reading.clock_ns, reading.clock_ns));
	for (size_t i = 0; i < events->count; i++)
		ledger_add_whole(&family->ledger, SLOT_FIRST_EVENT + i, reading.counts[i]);
	family->reading = reading;
}

void family_stand_in_for_tally(struct family *family)
{
	struct process *command = id_map_find(&family->roster->by_id, family->command);

	if (family->session && command && command->has_dropped_tally && !family->roster->saw_child)
		for (size_t i = 0; i < family->roster->watch.events->count; i++)
			if (command->ledger.whole[SLOT_FIRST_EVENT + i].state == VALUE_NONE)
				ledger_add_whole(&command->ledger, SLOT_FIRST_EVENT + i, family->reading.counts[i]);
}

/* The item of the kernel's accounting that a slot stands for, or USAGE_NONE. */
static enum usage_item item_of(const struct family *family, size_t slot)
{
	enum usage_item item = row_slot_usage(family->roster->watch.events, slot);

	/* The task clock is a copy of the CPU time. */
	return slot == SLOT_WAIT || (item == USAGE_CPU_NS && slot != SLOT_CPU) ? USAGE_NONE : item;
}

double family_settle(struct family *family, const struct count *exited)
{
	struct roster *roster = family->roster;
	const struct event_list *events = roster->watch.events;
	struct count parts[SLOT_LIMIT] = { 0 };
	struct settlement settlement;
	unsigned added = 0;

	VECTOR_EACH (const struct process, process, &roster->processes)
		for (size_t slot = 0; slot < row_slots(events); slot++)
			parts[slot] = count_add(parts[slot], process->sheet.figures[slot].interval);
	/* Unlike a process's, this whole is a perf clock. */
	ledger_discount(&family->ledger, SLOT_CPU, (double)roster->watch.stolen_ns);
	roster->watch.stolen_ns = 0;
	/* Without children the whole is the command's own process, which knows itself better. */
	if (!roster->saw_child)
		family->ledger = (struct ledger){ 0 };
	/* A setuid program sheds the counters for itself and its descendants, so they no longer cover the tree. */
	if (family->session && roster->watch.lost_inherited_counters)
		close_session(family);
	if (!family->session && roster->missed_child)
		ledger_add_whole(&family->ledger, SLOT_CPU, count_unknown(VALUE_NOT_COUNTED, 1));
	roster->missed_child = false;
	ledger_settle(&family->ledger, events, parts, &settlement);
	/* Without counters of its own, the family goes by what the parents have reaped. */
	for (size_t slot = 0; !family->session && count_is_known(exited[SLOT_CPU]) && slot < row_slots(events);
	     slot++) {
		settlement.has_rest = roster->saw_child = true;
		settlement.rests[slot] = exited[slot];
		settlement.sums[slot] = count_add(parts[slot], exited[slot]);
	}
	for (size_t slot = 0; slot < row_slots(events); slot++) {
		enum usage_item item = item_of(family, slot);

		if (!(added & USAGE_BIT(item))) /* Two events can stand for one item. */
			family->reported[item] += settlement.sums[slot].number;
		added |= USAGE_BIT(item);
		if (settlement.has_rest)
			sheet_add(sheet_started(&family->unseen, events), slot, settlement.rests[slot]);
	}
	return settlement.sums[SLOT_CPU].number;
}

void family_complete(struct family *family, const struct usage *reaped)
{
	const struct watch *watch = &family->roster->watch;
	struct process *command = id_map_find(&family->roster->by_id, family->command);

	if (!command)
		return;
	/* No process gets as far as exit without a fault, so this tells whether it waited for any child. */
	bool had_children = reaped->amounts[USAGE_FAULTS] > command->facts.usage.amounts[USAGE_FAULTS];

	for (size_t slot = 0; slot < row_slots(watch->events); slot++) {
		enum usage_item item = item_of(family, slot);
		struct count used = usage_between(&family->at_exec, reaped, item, 0);
		bool has_counter = slot >= SLOT_FIRST_EVENT && family->session &&
		                   session_holds(family->session, watch->events->events[slot - SLOT_FIRST_EVENT].id);

		if (!count_is_known(used) || has_counter)
			continue;
		if (!had_children && !family->roster->saw_child) {
			process_rows_complete_total(command, watch, slot, used.number);
		} else if (used.number > family->reported[item] ||
		           (used.number == family->reported[item] && family->unseen.figures)) {
			struct count *total = &sheet_started(&family->unseen, watch->events)->figures[slot].total;

			*total = count_exact(total->number + used.number - family->reported[item], 0);
			family->unseen.changed = true;
		}
	}
}

void family_suspend(struct family *family)
{
	struct thread_status status;
	/* Ctrl-Z stops a command that shares our terminal, and then its counters cost nothing. */
	bool is_stopped = usage_read_status(family->command, family->command, &status, NULL) && status.state == 'T';

	if (family->session && !is_stopped)
		close_session(family);
}

void family_publish(struct family *family, struct snapshot *snapshot)
{
	sheet_publish_among_processes(&family->unseen, snapshot);
}

void family_zero(struct family *family, uint64_t now_ns)
{
	family->at_exec.known = 0;
	sheet_zero(&family->unseen, now_ns);
}

void family_restart(struct family *family, uint64_t now_ns)
{
	family_measure(family);
	family->roster->watch.stolen_ns = 0;
	family->ledger = (struct ledger){ 0 };
	family_zero(family, now_ns);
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

void family_switch(struct family *family, const struct event_list *to)
{
	const struct event_list *from = family->roster->watch.events;

	if (family->session)
		drop_counters(family->session, from, to);
	set_session(family, family->session);

	for (size_t i = 0; i < to->count; i++)
		if (event_list_find(from, to->events[i].id) < 0 && to->events[i].usage != USAGE_CPU_NS)
			family->at_exec.known &= ~USAGE_BIT(to->events[i].usage);
	sheet_switch(&family->unseen, from, to);
	ledger_switch(&family->ledger, from, to);
}
