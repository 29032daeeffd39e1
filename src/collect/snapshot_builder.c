#include "src/collect/snapshot_builder.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/calls/probe_rounds.h"
#include "src/collect/engine_choice.h"
#include "src/collect/tasks/engine_handover.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"
#include "src/os/tracepoints.h"
#include "src/perf/diagnosis.h"

static void begin_totals(struct snapshot_builder *builder)
{
	builder->totals_begin_ns = builder->context.interval_begin_ns;
	for (size_t i = 0; i < EVENT_LIMIT; i++)
		builder->counted_since_ns[i] = builder->totals_begin_ns;
}

static void begin_quotas(struct snapshot_builder *builder)
{
	const struct context *context = &builder->context;

	quota_watch_close(&builder->quotas);
	if (!context->reads_cgroups || !builder->table.engine)
		return;
	quota_watch_open(&builder->quotas,
	                 context->target->kind == TARGET_ALL && procfs_sees_whole_machine() && !procfs_hides_tasks());
	VECTOR_EACH (const struct process, process, &builder->table.processes)
		quota_watch_add(&builder->quotas, process->cgroup, process->row.task.pid, context->interval_begin_ns);
}

static void begin_first_interval(struct snapshot_builder *builder)
{
	begin_quotas(builder);
	if (builder->reads_machine)
		machine_stat_begin(&builder->machine);
	begin_totals(builder);
	builder->own_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

/*
 * Holds the tracepoints that are counted now, and no others. Where the budget may take all counters off a named target,
 * those of system calls are not held, since they slow it down even without a counter.
 */
static void hold_tracepoints(struct snapshot_builder *builder)
{
	const struct context *context = &builder->context;
	struct event_list *held = event_list_create();

	for (size_t i = 0; i < context->events->count; i++) {
		const struct event *event = &context->events->events[i];

		if (!tracepoints_slow_all_calls(event->name) || !target_is_named(context->target) ||
		    event_list_find(context->budget.in_full, event->id) >= 0)
			held->events[held->count++] = *event;
	}
	tracepoint_hold_add_all(&builder->tracepoints, held);
	tracepoint_hold_keep_only(&builder->tracepoints, held);
	event_list_release(held);
}

static bool needs_no_tasks(const struct live_setup *setup)
{
	return setup->sampling && !setup->is_detailed && !setup->events->count && !setup->call_request &&
	       !setup->wait_request.id && profiling_takes_machine(setup->target, setup->sampling);
}

bool snapshot_builder_open(struct snapshot_builder *builder, const struct live_setup *setup, int epoll_fd,
                           struct error *err)
{
	pid_t command = setup->launch ? setup->launch->pid : 0;

	builder->context = (struct context){
		.target = setup->target,
		.events = event_list_retain(setup->events),
		.is_attaching = true,
		.awaiting_exec = command != 0,
		.is_detailed = setup->is_detailed,
		.reads_cgroups = setup->reads_cgroups,
		.may_fetch = setup->may_fetch,
		.needs_no_tasks = needs_no_tasks(setup),
		.own_pid = getpid(),
		.epoll_fd = epoll_fd,
		.interval_begin_ns = clock_now(),
		.interval_ns = setup->timing.interval_ns,
		.locked_memory = locked_memory_init(),
		.budget.target = setup->target,
	};
	builder->reads_machine = setup->is_detailed || setup->reads_machine;
	overhead_budget_set_events(&builder->context.budget, setup->events);
	hold_tracepoints(builder);
	process_table_init(&builder->table, &builder->context);
	profiling_init(&builder->profiling, &builder->table, &builder->waiting);
	probing_init(&builder->probing, &builder->table);
	waiting_init(&builder->waiting, &builder->table);
	builder->waiting.watches_stalls = setup->watches_stalls;
	builder->engine = engine_choice_open(&builder->context, &builder->table, command, err);
	builder->context.is_attaching = false;
	begin_first_interval(builder);
	bool reads_waits = setup->wait_request.id || (setup->is_detailed && builder->table.engine);

	if (!builder->engine || (reads_waits && !waiting_begin(&builder->waiting, &setup->wait_request, err)))
		return false;
	/* Otherwise the first interval would be an estimate, and so would every sum that includes it. */
	if (waiting_await_timing(&builder->waiting))
		snapshot_builder_restart(builder);
	return true;
}

void snapshot_builder_close(struct snapshot_builder *builder)
{
	tracepoint_hold_add_all(&builder->tracepoints, builder->context.events);
	probing_flush_profile(&builder->probing);
	profiling_end(&builder->profiling);
	probing_end(&builder->probing);
	waiting_end(&builder->waiting);
	if (builder->engine)
		builder->engine->ops->close(builder->engine);
	process_table_free(&builder->table);
	quota_watch_close(&builder->quotas);
	machine_stat_close(&builder->machine);
	overhead_budget_free(&builder->context.budget);
	tracepoint_hold_release(&builder->tracepoints);
	event_list_release(builder->context.events);
}

void snapshot_builder_restart(struct snapshot_builder *builder)
{
	builder->engine->ops->restart(builder->engine);
	begin_first_interval(builder);
}

struct snapshot *snapshot_builder_end_interval(struct snapshot_builder *builder, uint64_t now_ns,
                                               const struct task_acct *reaped)
{
	struct context *context = &builder->context;
	struct snapshot *snapshot = snapshot_create(context->events);
	uint64_t own_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);

	snapshot->time = clock_unix_seconds() - (double)(clock_now() - now_ns) / NS_PER_SECOND;
	snapshot->begin_ns = context->interval_begin_ns;
	snapshot->end_ns = now_ns;
	snapshot->totals_begin_ns = builder->totals_begin_ns;
	memcpy(snapshot->counted_since_ns, builder->counted_since_ns, sizeof snapshot->counted_since_ns);
	snapshot->own_cpu_ns = own_cpu_ns - builder->own_cpu_ns;
	builder->own_cpu_ns = own_cpu_ns;
	struct interval_totals totals = builder->engine->ops->end_interval(builder->engine, snapshot, reaped);

	if (builder->reads_machine)
		snapshot->machine = machine_stat_read(&builder->machine);
	quota_watch_end_interval(&builder->quotas, snapshot);
	waiting_end_interval(&builder->waiting, snapshot, &totals);
	probing_flush_profile(&builder->probing);
	profiling_end_interval(&builder->profiling, snapshot, &totals);
	probing_end_interval(&builder->probing, now_ns);
	snapshot->overhead = overhead_budget_end_interval(&context->budget, totals.cpu_ns);
	context->interval_begin_ns = now_ns;
	return snapshot;
}

uint64_t snapshot_builder_run_timers(struct snapshot_builder *builder)
{
	const struct engine_ops *engine = builder->engine->ops;
	uint64_t due_ns = engine->run_timers ? engine->run_timers(builder->engine) : NEVER;

	if (builder->profiling.sampler)
		due_ns = min_u64(due_ns, sampler_run_timers(builder->profiling.sampler));
	if (builder->probing.prober)
		due_ns = min_u64(due_ns, probe_rounds_run_timers(builder->probing.prober));
	return min_u64(due_ns, tracepoint_hold_run_timers(&builder->tracepoints));
}

void snapshot_builder_suspend(struct snapshot_builder *builder, bool is_suspended)
{
	const struct engine_ops *engine = builder->engine->ops;
	struct sampler *sampler = builder->profiling.sampler;

	/* The costliest goes first, and comes back last. */
	if (is_suspended)
		probing_suspend(&builder->probing);
	if (is_suspended && sampler)
		sampler_suspend(sampler);
	waiting_suspend(&builder->waiting, is_suspended);
	if (engine->suspend)
		engine->suspend(builder->engine, is_suspended);
	if (!is_suspended && sampler)
		sampler_resume(sampler);
	if (!is_suspended && builder->probing.prober)
		prober_resume(builder->probing.prober);
}

void snapshot_builder_zero_totals(struct snapshot_builder *builder)
{
	builder->engine->ops->zero_totals(builder->engine, builder->context.interval_begin_ns);
	begin_totals(builder);
}

static void switch_counted_since(struct snapshot_builder *builder, const struct event_list *from,
                                 const struct event_list *to)
{
	uint64_t old[EVENT_LIMIT];

	memcpy(old, builder->counted_since_ns, sizeof old);
	for (size_t i = 0; i < to->count; i++) {
		int old_position = event_list_find(from, to->events[i].id);

		builder->counted_since_ns[i] =
			old_position < 0 ? builder->context.interval_begin_ns : old[old_position];
		/* CPU time and waiting time are measured whether or not they are asked for. */
		if (row_source_slot(to, SLOT_FIRST_EVENT + i) < SLOT_FIRST_EVENT)
			builder->counted_since_ns[i] = builder->totals_begin_ns;
	}
}

/* Opening an engine for the whole machine cannot fail, since the session engine takes whatever tasks it can get. */
static void replace_engine(struct snapshot_builder *builder, const struct event_list *from)
{
	struct engine_handover handover;
	struct error ignored;

	engine_handover_begin(&handover, &builder->table);
	builder->context.is_attaching = true;
	builder->engine = engine_choice_open(&builder->context, &builder->table, 0, &ignored);
	builder->context.is_attaching = false;
	engine_handover_finish(&handover, &builder->table, from);
}

bool snapshot_builder_switch_events(struct snapshot_builder *builder, struct event_list *events, struct error *err)
{
	struct context *context = &builder->context;
	struct event_list *from = context->events;
	bool changes_engine = engine_choice_changes(builder->engine, context, events);
	long growth = changes_engine ? 0 : builder->engine->ops->descriptor_growth(builder->engine, events);

	if (!engine_choice_check(context->target, events, err))
		return false;
	if (growth > 0 && (uint64_t)growth > fd_limit_left())
		return diagnosis_no_session(EMFILE, err);
	tracepoint_hold_add_all(&builder->tracepoints, from);
	if (changes_engine)
		builder->engine->ops->close(builder->engine);
	switch_counted_since(builder, from, events);
	overhead_budget_set_events(&context->budget, events);
	context->events = event_list_retain(events);
	tracepoint_hold_add_all(&builder->tracepoints, events);
	if (changes_engine)
		replace_engine(builder, from);
	else
		builder->engine->ops->switch_events(builder->engine, from);
	hold_tracepoints(builder);
	event_list_release(from);
	return true;
}

bool snapshot_builder_target_has_ended(const struct snapshot_builder *builder)
{
	const struct target *target = builder->context.target;

	return target->ids.count > 0 && target->names.count == 0 && process_table_named_have_ended(&builder->table);
}
