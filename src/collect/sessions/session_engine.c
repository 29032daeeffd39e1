#include "src/collect/sessions/session_engine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/collect/sessions/counted_process.h"
#include "src/collect/sessions/counted_thread.h"
#include "src/collect/sessions/counter_policy.h"
#include "src/collect/sessions/counting_window.h"
#include "src/collect/sessions/overhead_guard.h"
#include "src/collect/sessions/run_queue.h"
#include "src/collect/sessions/task_events.h"
#include "src/collect/sessions/totals/exited_children.h"
#include "src/collect/sessions/totals/inherited_counters.h"
#include "src/collect/sessions/totals/machine_totals.h"
#include "src/collect/sessions/totals/process_totals.h"
#include "src/collect/sessions/totals/tree_totals.h"
#include "src/collect/tasks/discovery.h"
#include "src/collect/tasks/process_memory.h"
#include "src/collect/tasks/process_rows.h"
#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"

static const uint64_t poll_period_ns = 10 * NS_PER_MS;

/* The state that all modules of the engine share, and the parts that only this file drives. */
struct engine_parts {
	struct session_engine shared;
	struct discovery *discovery;
	struct task_events task_events;
	struct tree_totals *tree; /* For a target with descendants; otherwise NULL. */
	struct machine_totals *machine; /* For the whole machine or a cgroup; otherwise NULL. */
	struct process_memory levels;
	size_t run_queue_position;
	uint64_t guard_due_ns;
};

static struct engine_parts *parts_of(struct engine *engine)
{
	return (struct engine_parts *)engine;
}

static bool serves(const struct target *target)
{
	return target->kind != TARGET_CPUS;
}

static void close_engine(struct engine *base)
{
	struct engine_parts *parts = parts_of(base);
	struct session_engine *engine = &parts->shared;

	engine->context->budget.has_sessions = false;
	tree_totals_close(parts->tree);
	machine_totals_close(parts->machine);
	discovery_free(parts->discovery);
	VECTOR_EACH (struct counted_process, process, &engine->table->processes)
		counted_process_end(process, engine, false);
	machine_stat_close(&parts->levels.machine);
	id_list_free(&parts->task_events.exiting);
	vector_free(&engine->threads_in_windows);
	id_list_free(&engine->tickless_cpus);
	free(parts);
}

static void restart(struct engine *base)
{
	struct engine_parts *parts = parts_of(base);
	struct session_engine *engine = &parts->shared;

	discovery_refresh(parts->discovery);
	uint64_t now_ns = clock_now();

	VECTOR_EACH (struct counted_process, process, &engine->table->processes)
		counted_process_restart(process, engine);
	process_memory_read(&parts->levels, engine->table);
	process_rows_zero(engine->table, now_ns);
	engine->context->interval_begin_ns = now_ns;
	if (parts->tree)
		tree_totals_restart(parts->tree, now_ns);
	if (parts->machine)
		machine_totals_restart(parts->machine);
}

static struct engine *open_engine(struct context *context, struct process_table *table, pid_t command,
                                  struct error *err)
{
	struct engine_parts *parts = alloc_zeroed(1, sizeof *parts);
	struct session_engine *engine = &parts->shared;

	*engine = (struct session_engine){ { &session_engine },
		                           context,
		                           table,
		                           .descriptors.limit = fd_limit_for_counters(),
		                           .delays_since_ticks = task_acct_delays_since_ticks() };
	parts->task_events = (struct task_events){ engine, .poll_due_ns = NEVER, .exits_due_ns = NEVER };
	sysfs_list_cpus("nohz_full", &engine->tickless_cpus);
	table->engine = &engine->base;
	context->budget.has_sessions = true;
	parts->discovery = discovery_start(table, command, err);
	if (!parts->discovery) {
		close_engine(&engine->base);
		return NULL;
	}
	process_table_describe(table, &table->processes);
	/* Attaching to many threads takes time. Starting afresh gives them all the same beginning. */
	restart(&engine->base);
	engine->is_open = true;
	if (target_includes_descendants(context->target))
		parts->tree = tree_totals_open(engine, command);
	parts->machine = machine_totals_open(context->target);
	return &engine->base;
}

static void measure_processes(struct engine_parts *parts)
{
	struct session_engine *engine = &parts->shared;

	VECTOR_EACH (struct counted_process, process, &engine->table->processes) {
		counted_process_measure(process, engine, false);
		/* Measuring can use up the readiness of the main thread's descriptor. */
		if (process->base.row.changed && target_includes_descendants(engine->context->target))
			task_events_take(&parts->task_events, process->base.row.task.pid, false);
	}
	VECTOR_EACH (struct counted_process, process, &engine->table->processes)
		for (size_t i = 0; engine->descriptors.wanted && i < process->base.threads.count; i++)
			process->must_be_read |= counter_policy_yield(process->base.threads.items[i], engine);
	engine->descriptors.wanted = 0;
}

static struct interval_totals end_interval(struct engine *base, struct snapshot *snapshot,
                                           const struct task_acct *reaped)
{
	struct engine_parts *parts = parts_of(base);
	struct session_engine *engine = &parts->shared;
	struct process_table *table = engine->table;
	struct count exited_children[SLOT_LIMIT] = { 0 };
	struct interval_totals totals = { 0 };
	struct publishing publishing = { .snapshot = snapshot };

	if (parts->tree)
		tree_totals_read(parts->tree);
	run_queue_find_woken(table, &parts->run_queue_position);
	measure_processes(parts);
	run_queue_resolve(table);
	/* Finding new tasks comes after the reading, so as not to shift it. A newborn task brings its figures along. */
	discovery_refresh(parts->discovery);
	discovery_drop_leavers(parts->discovery);
	exited_children_end_reaped(engine);
	process_memory_read(&parts->levels, table);
	process_table_describe(table, &table->processes);

	if (parts->tree)
		tree_totals_stand_in_for_command(parts->tree);
	VECTOR_EACH (struct counted_process, process, &table->processes) {
		exited_children_take_from_totals(process, engine->context->events);
		process_rows_sum_threads(&process->base, engine->context,
		                         process_totals_saw_all_threads(process, engine), &publishing);
	}
	exited_children_settle(engine, parts->tree ? exited_children : NULL);
	if (parts->tree) {
		totals.missed_child = engine->tree.missed_child;
		totals.tree_cpu_ns = tree_totals_reconcile(parts->tree, exited_children);
		if (reaped)
			tree_totals_complete(parts->tree, reaped);
		tree_totals_publish(parts->tree, snapshot);
	}
	if (parts->machine)
		machine_totals_publish(parts->machine, table, snapshot);
	process_rows_publish(table, snapshot);
	totals.cpu_ns = overhead_guard_end_interval(engine, snapshot->end_ns - snapshot->begin_ns);
	process_rows_expire(table, snapshot->end_ns);
	engine->births = 0;
	table->gaps.threads_coming = 0;
	return totals;
}

static void zero_totals(struct engine *base, uint64_t now_ns)
{
	struct engine_parts *parts = parts_of(base);

	process_rows_zero(parts->shared.table, now_ns);
	if (parts->tree)
		tree_totals_zero(parts->tree, now_ns);
	if (parts->machine)
		row_builder_reset(&parts->machine->unattributed);
}

static long descriptor_growth(const struct engine *base, const struct event_list *to)
{
	const struct session_engine *engine = (const struct session_engine *)base;
	long own = counters_growth(engine->context->events, to, false);
	long inherited = counters_growth(engine->context->events, to, true);
	long growth = 0;

	VECTOR_EACH (const struct counted_process, process, &engine->table->processes) {
		growth += inherited * (long)inherited_counters_threads(process->totals.inherited);
		VECTOR_EACH (const struct counted_thread, thread, &process->base.threads)
			growth += thread->session.open && !session_has_only_clock(thread->session.open) ? own : 0;
	}
	return growth;
}

static void switch_events(struct engine *base, const struct event_list *from)
{
	struct engine_parts *parts = parts_of(base);
	struct session_engine *engine = &parts->shared;

	if (parts->tree)
		tree_totals_switch(parts->tree, from);
	if (parts->machine)
		row_builder_switch(&parts->machine->unattributed, from, engine->context->events);
	process_rows_switch(engine->table, from);
	VECTOR_EACH (struct counted_process, process, &engine->table->processes) {
		VECTOR_EACH (struct counted_thread, thread, &process->base.threads)
			if (counted_thread_is_live(thread))
				counted_thread_switch(thread, engine, from);
		process_totals_switch(process, engine, from);
	}
	process_memory_read(&parts->levels, engine->table);
}

static void suspend(struct engine *base, bool is_suspended)
{
	struct engine_parts *parts = parts_of(base);

	overhead_guard_pause(&parts->shared, PAUSE_SUSPENDED, is_suspended);
	if (is_suspended && parts->tree)
		tree_totals_suspend(parts->tree);
}

static void handle_ready(struct engine *base, uint32_t tid, bool has_hung_up)
{
	task_events_take(&parts_of(base)->task_events, (pid_t)tid, has_hung_up);
}

/* Whether new tasks must be polled for, because no task event would report them. */
static bool must_poll(const struct session_engine *engine)
{
	const struct target *target = engine->context->target;

	return target_includes_descendants(target) &&
	       (target->names.count > 0 || engine->threads_without_task_events > 0);
}

static uint64_t run_timers(struct engine *base)
{
	struct engine_parts *parts = parts_of(base);
	struct session_engine *engine = &parts->shared;
	uint64_t *poll_due_ns = &parts->task_events.poll_due_ns;

	if (clock_now() >= *poll_due_ns) {
		discovery_poll(parts->discovery);
		*poll_due_ns = NEVER;
	}
	if (clock_now() >= parts->guard_due_ns)
		parts->guard_due_ns = overhead_guard_check(engine);
	uint64_t exits_due_ns = task_events_follow_exits(&parts->task_events);

	if (must_poll(engine))
		*poll_due_ns = min_u64(*poll_due_ns, clock_now() + poll_period_ns);
	return min_u64(min_u64(*poll_due_ns, exits_due_ns),
	               min_u64(parts->guard_due_ns, counting_window_end_due(engine)));
}

static bool add_task(struct engine *base, const struct new_task *task)
{
	return counted_process_add_task(&parts_of(base)->shared, task);
}

static void read_task(struct engine *base, pid_t tid)
{
	struct session_engine *engine = &parts_of(base)->shared;

	task_events_take(&parts_of(base)->task_events, tid, false);
	struct counted_thread *thread = id_map_find(&engine->table->live_threads, tid);
	struct counted_process *process = thread ? thread->process : counted_process_find(engine, tid);

	if (process && tid == process->base.row.task.pid)
		counted_process_measure(process, engine, true);
	else if (thread)
		counted_process_measure_thread(thread, engine, false);
}

static void drop_process(struct engine *base, struct process *process)
{
	counted_process_end((struct counted_process *)process, &parts_of(base)->shared, false);
}

static bool is_counted(const struct thread *base)
{
	const struct counted_thread *thread = (const struct counted_thread *)base;

	return base->is_exiting || ((thread->session.open || thread->policy.is_reduced) && !base->row.task.is_spared &&
	                            base->row.task.open_errno != EMFILE);
}

const struct engine_ops session_engine = {
	.serves = serves,
	.open = open_engine,
	.close = close_engine,
	.restart = restart,
	.end_interval = end_interval,
	.zero_totals = zero_totals,
	.descriptor_growth = descriptor_growth,
	.switch_events = switch_events,
	.suspend = suspend,
	.handle_ready = handle_ready,
	.run_timers = run_timers,
	.add_task = add_task,
	.read_task = read_task,
	.drop_process = drop_process,
	.is_counted = is_counted,
};
