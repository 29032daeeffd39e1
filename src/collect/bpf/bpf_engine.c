#include "src/collect/bpf/bpf_engine.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "src/base/alloc.h"
#include "src/collect/bpf/brief_threads.h"
#include "src/collect/bpf/cpu_counters.h"
#include "src/collect/bpf/lost_exits.h"
#include "src/collect/bpf/proc_texts.h"
#include "src/collect/tasks/process_memory.h"
#include "src/collect/tasks/process_rows.h"
#include "src/perf/diagnosis.h"

struct hooked_engine {
	struct engine base;
	struct hook_listener listener;
	struct context *context;
	struct hooks *hooks;
	struct hook_memory *memory;
	struct cpu_counters *counters;
	struct task_updates updates;
	struct lost_exits gaps;
	struct brief_threads brief;
	struct proc_texts texts;
	struct process_memory levels;
	uint64_t lost_activity, lost_io_waits; /* As in the shared memory, at the last round. */
	bool is_detached;
	bool must_list; /* The last listing has failed. */
	unsigned spared; /* Threads in this interval. */
};

/* How a round ends. These are bits. */
enum round_flags {
	ROUND_LISTS = 1, /* All threads are read, and not only those that have run. */
	ROUND_STOPS = 2, /* The hooks are about to be detached. */
	ROUND_RESUMES = 4, /* They have been, until now. */
};

static struct hooked_engine *engine_of(struct engine *base)
{
	return (struct hooked_engine *)base;
}

static struct hooked_engine *owner_of(struct hook_listener *listener)
{
	return (struct hooked_engine *)((char *)listener - offsetof(struct hooked_engine, listener));
}

static void take_activity(struct hook_listener *listener, const struct activity_record *record)
{
	task_updates_note_activity(&owner_of(listener)->updates, &record->name, (uint32_t)record->epoch);
}

static void take_exit(struct hook_listener *listener, const struct exit_record *record)
{
	struct hooked_engine *engine = owner_of(listener);

	task_updates_take_exit(&engine->updates, record);
	brief_threads_note_exit(&engine->brief, &engine->updates, record);
}

/* The threads that have been asked for, and are not read yet. */
struct batch {
	struct booked_thread *threads[HOOK_BATCH];
	size_t count;
	bool is_listing;
};

static void read_batch(struct hooked_engine *engine, struct batch *batch)
{
	hooks_read_batch(engine->hooks, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		if (batch->is_listing)
			lost_exits_add_listed(&engine->gaps, &engine->memory->batch[i]);
		task_updates_take_sample(&engine->updates, batch->threads[i], &engine->memory->batch[i]);
	}
	batch->count = 0;
}

static void prefetch(const void *start, size_t bytes)
{
	const size_t line_bytes = 64;

	for (size_t offset = 0; start && offset < bytes; offset += line_bytes)
		__builtin_prefetch((const char *)start + offset, true);
}

static void ask_for(struct hooked_engine *engine, struct batch *batch, struct booked_thread *thread,
                    struct thread_name name)
{
	struct task_sample *sample = &engine->memory->batch[batch->count];

	sample->thread.name = name;
	sample->wants_process = batch->is_listing || !thread || thread->process->asked_epoch != engine->memory->epoch;
	sample->is_for_listing = batch->is_listing;
	if (thread) {
		thread->process->asked_epoch = engine->memory->epoch;
		/* They are needed as soon as the batch has been read. */
		prefetch(thread, sizeof *thread);
		prefetch(thread->base.row.figures, thread->base.row.slots * sizeof(struct figure));
		prefetch(thread->base.row.published, 1);
	}
	batch->threads[batch->count++] = thread;
	if (batch->count == HOOK_BATCH)
		read_batch(engine, batch);
}

static void read_strangers(struct hooked_engine *engine, struct batch *batch)
{
	struct thread_names *strangers = &engine->updates.strangers;

	for (size_t i = 0; i < strangers->all.count; i++)
		ask_for(engine, batch, NULL, strangers->all.items[i]);
	read_batch(engine, batch);
	free(strangers->all.items);
	*strangers = (struct thread_names){ 0 };
}

/* Makes every thread due, also those that have gone without a word. */
static void list_all(struct hooked_engine *engine)
{
	struct task_updates *updates = &engine->updates;
	struct thread_names names = { 0 };

	/* One that is at the end of its exit is in no list any more. */
	read_strangers(engine, &(struct batch){ 0 });
	engine->must_list = !hooks_list_threads(engine->hooks, &names);
	for (size_t i = 0; i < names.all.count; i++)
		task_updates_note_activity(updates, &names.all.items[i], 0);
	free(names.all.items);
	VECTOR_EACH (struct process, process, &updates->table->processes)
		VECTOR_EACH (struct booked_thread, thread, &process->threads)
			if (!thread->exit_epoch)
				task_updates_make_due(updates, thread);
	memset(engine->gaps.listed, 0, sizeof engine->gaps.listed);
}

static void read_due_threads(struct hooked_engine *engine, bool is_listing)
{
	struct task_updates *updates = &engine->updates;
	struct vector due = updates->due;
	struct batch batch = { .is_listing = is_listing };

	updates->due = (struct vector){ 0 };
	VECTOR_EACH (struct booked_thread, thread, &due) {
		thread->is_due = false;
		/* The hook does not report it again in this epoch. */
		if (thread->activity_epoch == engine->memory->epoch)
			task_updates_make_due(updates, thread);
		if (thread->exit_epoch)
			task_updates_touch(updates, thread);
		else
			ask_for(engine, &batch, thread, task_updates_name_of(thread));
	}
	read_strangers(engine, &batch);
	vector_free(&due);
}

static void mark_io_wait(struct row_builder *row, const struct event_list *events, uint64_t missed_ns)
{
	for (size_t slot = SLOT_FIRST_EVENT; slot < row->slots; slot++)
		if (row_slot_figure(events, slot) == FIGURE_IO_WAIT_NS)
			row_builder_add(row, slot, count_unknown(VALUE_NOT_COUNTED, missed_ns));
}

/* Adds the per-CPU counters' gains to the threads that were read or have exited, and ends those that have exited. */
static void finish_threads(struct hooked_engine *engine, bool lacks_io_waits)
{
	struct task_updates *updates = &engine->updates;
	/* A thread that has exited since the round began to end has a part of its counts in the next turn. */
	uint32_t open_epoch = cpu_counters_are_on(engine->counters) ? engine->memory->epoch : 0;
	size_t kept = 0;

	VECTOR_EACH (struct booked_thread, thread, &updates->touched_threads) {
		struct row_builder *row = &thread->base.row;
		/* The counters are not read for a thread while it may turn out to be brief. */
		bool was_unreported = thread->process->has_brief_sums && thread->round_cpu_ns &&
		                      thread->round_cpu_ns == thread->reported.of[AMOUNT_CPU_NS];
		struct booked_counts booked = cpu_counters_book(engine->counters, thread->address + thread->birth_ns,
		                                                thread->round_cpu_ns, was_unreported, row);

		if (lacks_io_waits && (thread->round_cpu_ns || row->task.state == 'D'))
			mark_io_wait(row, engine->context->events, max_u64(thread->round_cpu_ns, 1));
		thread->process->cost_ns += booked.cost_ns;
		engine->spared += booked.is_spared;
		row->task.is_spared = booked.is_spared;
		/* A thread that stops running must be read once more, to lose its mark. */
		if (booked.is_spared)
			task_updates_make_due(updates, thread);
		thread->round_cpu_ns = 0;
		thread->is_touched = false;
		if (thread->exit_epoch && thread->exit_epoch != open_epoch)
			task_updates_end_thread(updates, thread);
		else if (thread->exit_epoch)
			task_updates_make_due(updates, thread);
	}
	updates->touched_threads.count = 0;
	VECTOR_EACH (struct booked_thread, thread, &updates->due)
		if (row_builder_is_live(&thread->base.row))
			updates->due.items[kept++] = thread;
	updates->due.count = kept;
}

/* Brings the rows of all threads up to date. Returns 0, or the errno with which a CPU has refused counters. */
static int end_round(struct hooked_engine *engine, unsigned flags)
{
	struct hook_memory *memory = engine->memory;
	struct task_updates *updates = &engine->updates;
	bool lacks_io_waits = flags & ROUND_RESUMES || memory->lost_io_waits != engine->lost_io_waits;

	hooks_report_run_queues(engine->hooks);
	bool is_listing = lost_exits_take_losses(&engine->gaps, memory, updates) || flags & ROUND_LISTS ||
	                  memory->lost_activity != engine->lost_activity || engine->must_list;

	engine->lost_activity = memory->lost_activity;
	engine->lost_io_waits = memory->lost_io_waits;
	memory->epoch++;
	int refusal = cpu_counters_next_turn(engine->counters, id_map_count(&updates->table->live_threads),
	                                     flags & ROUND_STOPS);

	/* In the first round, the records wait until their threads have rows, which they then make due. */
	if (updates->began_ns)
		hooks_drain(engine->hooks);
	is_listing |= engine->brief.count > 0;
	if (is_listing)
		list_all(engine);
	read_due_threads(engine, is_listing);
	hooks_drain(engine->hooks);
	brief_threads_book(&engine->brief, updates, delta_u64(engine->context->interval_begin_ns, clock_now()));
	lost_exits_settle(&engine->gaps, updates);
	finish_threads(engine, lacks_io_waits);
	brief_threads_sweep(&engine->brief);
	return refusal;
}

static bool wants_io_waits(const struct event_list *events)
{
	return event_list_figures(events, FIGURE_KIND_COUNT) & FIGURE_BIT(FIGURE_IO_WAIT_NS);
}

static bool serves(const struct target *target)
{
	return target->kind == TARGET_ALL;
}

static bool can_count(const struct event_list *events, struct error *err)
{
	for (size_t i = 0; i < events->count; i++)
		if (!cpu_counters_can_count(&events->events[i]))
			return error_set(
				err,
				"only a thread's own counter gets %s right; leave the event out, or leave out --engine",
				events->events[i].name);
	return true;
}

static void close_engine(struct engine *base)
{
	struct hooked_engine *engine = engine_of(base);
	struct process_table *table = engine->updates.table;
	uint64_t now_ns = clock_now();

	epoll_ctl(engine->context->epoll_fd, EPOLL_CTL_DEL, hooks_ring_fd(engine->hooks), NULL);
	hooks_close(engine->hooks);
	cpu_counters_close(engine->counters);
	VECTOR_EACH (struct process, process, &table->processes) {
		VECTOR_EACH (struct thread, thread, &process->threads)
			if (row_builder_is_live(&thread->row))
				process_table_end_thread(table, thread, false, now_ns);
		row_builder_end(&process->row, false, now_ns);
	}
	task_updates_free(&engine->updates);
	lost_exits_zero(&engine->gaps);
	proc_texts_free(&engine->texts);
	machine_stat_close(&engine->levels.machine);
	free(engine);
}

static void untouch_processes(struct task_updates *updates)
{
	VECTOR_EACH (struct booked_process, process, &updates->touched_processes) {
		process->cost_ns = 0;
		process->brief_cpu_ns = process->brief_threads = 0;
		process->is_touched = false;
	}
	updates->touched_processes.count = 0;
}

/* Reports what counting has cost the processes that have run, and returns their CPU time. */
static double settle_overhead(struct hooked_engine *engine, uint64_t wall_ns)
{
	struct overhead_budget *budget = &engine->context->budget;
	double sum_ns = 0;

	VECTOR_EACH (struct booked_process, process, &engine->updates.touched_processes) {
		double cpu_ns = process->base.row.figures[SLOT_CPU].interval.number;

		overhead_budget_add_cost(budget, COST_COUNTING, process->cost_ns,
		                         overhead_budget_slowdown(process->cost_ns, cpu_ns, wall_ns));
		sum_ns += cpu_ns;
	}
	budget->interval.spared = engine->spared;
	budget->total.spared = (unsigned)max_u64(budget->total.spared, engine->spared);
	untouch_processes(&engine->updates);
	engine->updates.short_threads = engine->spared = 0;
	return sum_ns;
}

/* Reads the memory of an idle process for a tenth of what its stat file would take. */
static void read_idle_process(struct engine *base, struct process *process)
{
	struct hooked_engine *engine = engine_of(base);
	struct task_sample *sample = engine->memory->batch;

	VECTOR_EACH (const struct booked_thread, thread, &process->threads) {
		if (thread->base.is_exiting)
			continue;
		*sample = (struct task_sample){ .thread.name = task_updates_name_of(thread), .wants_process = true };
		hooks_read_batch(engine->hooks, 1);
		if (!sample->thread.is_gone && !sample->thread.is_exiting)
			process->stat.resident_bytes = task_updates_resident_bytes(&sample->process);
		return;
	}
}

static void describe(struct hooked_engine *engine)
{
	struct task_updates *updates = &engine->updates;

	proc_texts_update(&engine->texts, updates->table, &updates->touched_processes, engine->memory->epoch);
	process_memory_read(&engine->levels, updates->table);
}

static void zero_totals(struct engine *base, uint64_t now_ns)
{
	struct hooked_engine *engine = engine_of(base);
	struct task_updates *updates = &engine->updates;

	untouch_processes(updates);
	process_rows_zero(updates->table, now_ns);
	lost_exits_zero(&engine->gaps);
}

static void restart(struct engine *base)
{
	struct hooked_engine *engine = engine_of(base);
	uint64_t now_ns = clock_now();

	end_round(engine, 0);
	process_memory_read(&engine->levels, engine->updates.table);
	zero_totals(base, now_ns);
	engine->spared = 0;
	engine->context->interval_begin_ns = now_ns;
}

static struct engine *open_engine(struct context *context, struct process_table *table, pid_t command,
                                  struct error *err)
{
	struct hooked_engine *engine = alloc_zeroed(1, sizeof *engine);
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET };

	*engine = (struct hooked_engine){
		{ &bpf_engine }, { take_activity, take_exit }, context, .updates.table = table
	};
	engine->hooks = hooks_open(&engine->listener, err);
	if (!engine->hooks) {
		free(engine);
		return NULL;
	}
	uint64_t attached_ns = clock_now();

	engine->levels.read_idle = read_idle_process;
	engine->memory = engine->brief.memory = hooks_memory(engine->hooks);
	engine->memory->times_io_waits = wants_io_waits(context->events);
	engine->counters = cpu_counters_open(engine->hooks, context);
	epoll_ctl(context->epoll_fd, EPOLL_CTL_ADD, hooks_ring_fd(engine->hooks), &interest);
	table->engine = &engine->base;
	int refusal = end_round(engine, ROUND_LISTS);

	if (refusal || engine->must_list) {
		if (refusal)
			diagnosis_no_cpus(refusal, err);
		else
			error_set(err, "there are too few descriptors to list the threads; raise ulimit -n");
		close_engine(&engine->base);
		return NULL;
	}
	engine->updates.began_ns = attached_ns;
	describe(engine);
	/* Listing many threads takes time. Starting afresh gives them all the same beginning. */
	restart(&engine->base);
	return &engine->base;
}

static struct interval_totals end_interval(struct engine *base, struct snapshot *snapshot,
                                           const struct task_acct *reaped)
{
	struct hooked_engine *engine = engine_of(base);
	struct process_table *table = engine->updates.table;
	struct interval_totals totals = { 0 };
	struct publishing publishing = { .snapshot = snapshot };

	/* If the hooks could not be attached again, listings still give the figures of the threads that live. */
	if (engine->is_detached)
		base->ops->suspend(base, false);
	end_round(engine, 0);
	describe(engine);
	VECTOR_EACH (struct process, process, &table->processes)
		process_rows_sum_threads(process, engine->context, false, &publishing);
	totals.cpu_ns = settle_overhead(engine, snapshot->end_ns - snapshot->begin_ns);
	lost_exits_publish(&engine->gaps, &engine->updates, snapshot);
	process_rows_publish(table, snapshot);
	process_rows_expire(table, snapshot->end_ns);
	return totals;
}

static long descriptor_growth(const struct engine *base, const struct event_list *to)
{
	return cpu_counters_growth(((const struct hooked_engine *)base)->counters, to);
}

static void switch_events(struct engine *base, const struct event_list *from)
{
	struct hooked_engine *engine = engine_of(base);
	struct process_table *table = engine->updates.table;
	const struct event_list *events = engine->context->events;

	row_builder_switch(&engine->gaps.row, from, events);
	process_rows_switch(table, from);
	engine->memory->times_io_waits = wants_io_waits(events);
	/* Reading every thread gives each new slot its first state. The hooks may know waits for I/O from long ago. */
	end_round(engine, ROUND_LISTS);
	VECTOR_EACH (struct process, process, &table->processes)
		VECTOR_EACH (struct thread, thread, &process->threads)
			for (size_t slot = SLOT_FIRST_EVENT; slot < thread->row.slots; slot++)
				if (row_slot_in(from, events, slot) < 0 && thread->row.figures[slot].total.number > 0)
					row_builder_edit(&thread->row)[slot] =
						(struct figure){ .total = count_exact(0, 0) };
	process_memory_read(&engine->levels, table);
}

static void suspend(struct engine *base, bool is_suspended)
{
	struct hooked_engine *engine = engine_of(base);
	struct error ignored;

	if (is_suspended && !engine->is_detached) {
		end_round(engine, ROUND_LISTS | ROUND_STOPS);
		hooks_detach(engine->hooks);
		lost_exits_note_detaching(&engine->gaps, &engine->updates);
		engine->is_detached = true;
	} else if (!is_suspended && engine->is_detached) {
		engine->is_detached = !hooks_attach(engine->hooks, &ignored);
		hooks_drain(engine->hooks);
		VECTOR_EACH (struct process, process, &engine->updates.table->processes)
			VECTOR_EACH (struct booked_thread, thread, &process->threads)
				thread->reported.of[AMOUNT_IO_WAIT_NS] = 0;
		end_round(engine, ROUND_LISTS | ROUND_RESUMES | (engine->is_detached ? ROUND_STOPS : 0));
		lost_exits_recover_detached(&engine->gaps, &engine->updates);
		if (engine->is_detached)
			lost_exits_note_detaching(&engine->gaps, &engine->updates);
	}
}

static void handle_ready(struct engine *base, uint32_t id, bool has_hung_up)
{
	hooks_drain(engine_of(base)->hooks);
}

static bool is_counted(const struct thread *thread)
{
	return !thread->row.task.is_spared;
}

const struct engine_ops bpf_engine = {
	.serves = serves,
	.can_count = can_count,
	.open = open_engine,
	.close = close_engine,
	.restart = restart,
	.end_interval = end_interval,
	.zero_totals = zero_totals,
	.descriptor_growth = descriptor_growth,
	.switch_events = switch_events,
	.suspend = suspend,
	.handle_ready = handle_ready,
	.is_counted = is_counted,
};

bool bpf_engine_try(struct error *err)
{
	struct hooks *hooks = hooks_open(NULL, err);

	if (hooks)
		hooks_close(hooks);
	return hooks != NULL;
}

bool bpf_engine_may_load(struct error *err)
{
	return hooks_check_requirements(err);
}
