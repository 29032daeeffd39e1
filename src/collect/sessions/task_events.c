#include "src/collect/sessions/task_events.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/array.h"
#include "src/collect/sessions/counted_process.h"

static const uint64_t exits_period_ns = 2 * NS_PER_MS;
/* A new task can create others before its own session is open. They are polled for this long after its birth. */
static const uint64_t poll_after_birth_ns = 2 * NS_PER_MS;

static void rename_thread(struct counted_thread *thread, const char *name)
{
	memcpy(thread->base.row.task.name, name, sizeof thread->base.row.task.name);
	thread->base.row.changed = true;
	process_table_take_name(&thread->process->base, &thread->base);
	thread->process->must_be_read = true;
}

static void add_newborn(struct session_engine *engine, const struct task_event *event)
{
	struct process_table *table = engine->table;
	struct counted_process *process = counted_process_find(engine, event->pid);
	bool is_process = event->tid == event->pid;
	/* It may have been found by other means, and have ended already. */
	bool was_known =
		id_map_find(&table->live_threads, event->tid) || id_map_find(&table->processes_by_id, event->tid);

	table->gaps.saw_child |= is_process;
	if (counted_process_add_task(engine, &(struct new_task){ event->pid, event->tid, event->birth_ns }) ||
	    was_known)
		return;
	engine->tree.missed_child |= is_process;
	if (process)
		process->ends_threads = true;
	process_table_note_missed_task(table, is_process);
}

static void act_on(struct session_engine *engine, const struct task_event *event)
{
	struct counted_thread *thread = id_map_find(&engine->table->live_threads, event->tid);

	if (event->kind == TASK_EVENT_COMM && thread)
		rename_thread(thread, event->name);
	else if (event->kind == TASK_EVENT_FORK && event->tid > 0 && !engine->context->target->follow_exact)
		add_newborn(engine, event);
}

void task_events_take(struct task_events *events, pid_t tid, bool has_hung_up)
{
	struct session_engine *engine = events->engine;
	struct counted_thread *thread = id_map_find(&engine->table->live_threads, tid);
	ARRAY(struct task_event) taken = { 0 };
	bool may_have_forked = false;

	if (!thread || !thread->session.open)
		return;
	/* All are taken out first: a busy target refills the ring faster than new tasks can be added. */
	for (struct task_event event; session_next_task_event(thread->session.open, &event);) {
		ARRAY_PUSH(&taken, event);
		may_have_forked |= event.kind != TASK_EVENT_COMM;
		thread->policy.unread_births += event.kind == TASK_EVENT_FORK;
		if (event.kind == TASK_EVENT_FORK && event.tid == event.pid)
			thread->policy.children = CHILDREN_PROCESSES;
	}
	if (may_have_forked && thread->policy.children == CHILDREN_NONE)
		thread->policy.children = CHILDREN_THREADS;
	for (size_t i = 0; i < taken.count; i++)
		act_on(engine, &taken.items[i]);
	free(taken.items);
	/* Acting on the events can have ended this very session. */
	if (has_hung_up && thread->session.open && counted_process_measure_thread(thread, engine, true))
		id_list_push(&events->exiting, thread->base.row.task.pid);
	if (may_have_forked)
		events->poll_due_ns = min_u64(events->poll_due_ns, clock_now() + poll_after_birth_ns);
}

/* False once the process has ended, or is stuck in its exit and so can wait for the end of the interval. */
static bool read_exiting(struct session_engine *engine, pid_t pid)
{
	struct counted_process *process = counted_process_find(engine, pid);

	if (!process)
		return false;
	const struct count *cpu = &process->residual.totals[SLOT_CPU];
	double before_ns = cpu->number;

	counted_process_measure(process, engine, false);
	return counted_process_is_live(process) && (process->base.stat.state == 'R' || cpu->number > before_ns);
}

uint64_t task_events_follow_exits(struct task_events *events)
{
	struct id_list *exiting = &events->exiting;
	size_t kept = 0;

	if (clock_now() >= events->exits_due_ns) {
		for (size_t i = 0; i < exiting->count; i++)
			if (read_exiting(events->engine, exiting->ids[i]))
				exiting->ids[kept++] = exiting->ids[i];
		exiting->count = kept;
		events->exits_due_ns = NEVER;
	}
	if (exiting->count > 0)
		events->exits_due_ns = min_u64(events->exits_due_ns, clock_now() + exits_period_ns);
	return events->exits_due_ns;
}
