#include "src/collect/tasks/process_rows.h"

#include <stdlib.h>

#include "src/base/array.h"

enum {
	/* How many exited processes stay listed, and how many exited threads in each process. */
	MOST_RECENT_LISTED = 100,
	MOST_HEAVY_LISTED = 50
};

/* Returns whether `more` marks the interval's waiting time. */
static bool add_wait_doubt(struct wait_doubt *sum, struct wait_doubt more)
{
	sum->interval_ns += more.interval_ns;
	sum->total_ns += more.total_ns;
	sum->is_late |= more.is_late;
	return more.interval_ns > 0 || more.is_late;
}

static void publish_threads(struct process *process, struct count *sums, struct publishing *publishing)
{
	struct snapshot *snapshot = publishing->snapshot;

	process->row.wait_doubt = (struct wait_doubt){ 0 };
	VECTOR_EACH (struct thread, thread, &process->threads) {
		if (!row_builder_is_due(&thread->row))
			continue;
		struct count wait = thread->row.figures[SLOT_WAIT].interval;
		bool is_in_doubt = add_wait_doubt(&process->row.wait_doubt, thread->row.wait_doubt);

		snapshot->fresh_bytes += row_builder_publish(&thread->row, snapshot->events, publishing->idle);
		if (!thread->row.published_activity)
			publishing->idle = &thread->row;
		/* The process takes the unmarked waiting time, since a mark would stay on its total for good. */
		for (size_t slot = 0; slot < process->row.slots; slot++)
			sums[slot] = count_add(sums[slot], slot == SLOT_WAIT && is_in_doubt
			                                           ? wait
			                                           : thread->row.published->figures[slot].interval);
	}
}

void process_rows_sum_threads(struct process *process, const struct context *context, bool saw_all_threads,
                              struct publishing *publishing)
{
	struct row_builder *row = &process->row;
	const struct row_builder *unattributed = process->extra_rows ? &process->extra_rows[EXTRA_UNATTRIBUTED] : NULL;

	if (!row_builder_is_due(row) && !(unattributed && row_builder_is_due(unattributed)))
		return;
	struct count parts[SLOT_LIMIT] = { 0 };
	struct residual *residual = process->residual ? process->residual : &(struct residual){ 0 };
	struct reconciled result;

	publish_threads(process, parts, publishing);
	/* Unattributed CPU time is then only the difference between perf's clock and the scheduler's. */
	for (size_t slot = SLOT_FIRST_EVENT; slot < row->slots && saw_all_threads; slot++)
		if (residual->totals[slot].state == VALUE_NONE)
			residual_add_total(residual, slot, parts[slot]);
	residual_reconcile(residual, context->events, parts, &result);
	/* A residual of which nothing is known marks the sums, but is not worth a row of its own. */
	bool shows_unattributed = result.has_unattributed && unattributed && unattributed->figures;

	for (size_t slot = 0; slot < row->slots; slot++)
		shows_unattributed |= result.unattributed[slot].number > 0;
	for (size_t slot = 0; slot < row->slots; slot++) {
		struct count sum = result.sums[slot];

		row_builder_add_to_interval(row, slot, sum);
		/* A process that was found late lacks a part of this interval, but its totals only begin there. */
		if (process->joined_late) {
			row_builder_add_to_interval(row, slot, context_missed_until(context, row->task.since_ns));
			sum = sum.state <= VALUE_NOT_COUNTED ? count_exact(sum.number, 0) : count_unknown(sum.state, 0);
		}
		row_builder_add_to_total(row, slot, sum);
		if (shows_unattributed)
			row_builder_add(row_builder_start(process_table_extra_row(process, EXTRA_UNATTRIBUTED),
			                                  context->events),
			                slot, result.unattributed[slot]);
	}
	process->joined_late = false;
}

void process_rows_complete_total(struct process *process, const struct event_list *events, size_t slot, double number)
{
	struct count total = process->row.figures[slot].total;

	if (total.state == VALUE_EXACT || number < total.number)
		return;
	struct figure *unattributed =
		row_builder_edit(row_builder_start(process_table_extra_row(process, EXTRA_UNATTRIBUTED), events));

	unattributed[slot].total = count_exact(unattributed[slot].total.number + number - total.number, 0);
	row_builder_edit(&process->row)[slot].total = count_exact(number, 0);
}

static void add_thread_row(struct process_info *info, struct task *process, const struct thread *thread,
                           const struct engine *engine)
{
	const struct task *task = &thread->row.task;

	vector_push(&info->rows, row_retain(thread->row.published));
	if (task->life != ROW_LIVE)
		return;
	/* A process has the state of its busiest thread. */
	if (info->threads == 0 || task->state == 'R' || (task->state == 'D' && process->state != 'R'))
		process->state = task->state;
	info->threads++;
	info->threads_counted += engine->ops->is_counted(thread);
	if (info->threads == 1 || task->open_errno)
		process->open_errno = task->open_errno;
}

/* Returns the size of the new rows in bytes. */
static size_t publish_process(struct process_table *table, struct process *process)
{
	const struct event_list *events = table->context->events;
	struct process_info *info = row_copy_process_info(
		&(struct process_info){ .uid = process->stat.uid,
	                                .command_line = process->command_line,
	                                .cgroup = process->cgroup,
	                                .resident_bytes = process->stat.resident_bytes,
	                                .ppid = process->last_parent ? process->last_parent : process->stat.parent });
	size_t bytes = 0;
	size_t rows = process->threads.count;

	for (size_t i = 0; process->extra_rows && i < EXTRA_ROW_COUNT; i++)
		rows += process->extra_rows[i].figures != NULL;
	vector_reserve(&info->rows, rows);
	user_names_copy(&table->user_names, info->uid, info->user);
	for (size_t i = 0; process->extra_rows && i < EXTRA_ROW_COUNT; i++) {
		struct row_builder *extra = &process->extra_rows[i];

		extra->task.life = process->row.task.life;
		extra->task.until_ns = process->row.task.until_ns;
		if (extra->figures) {
			bytes += row_builder_publish(extra, events, NULL);
			vector_push(&info->rows, row_retain(extra->published));
		}
	}
	bool has_activity = false;

	/* Retaining a row stalls the CPU until the row is in its cache, so all are fetched side by side first. */
	VECTOR_EACH (const struct thread, thread, &process->threads) {
		__builtin_prefetch(thread->row.published, true);
		has_activity |= thread->row.published_activity;
	}
	VECTOR_EACH (const struct thread, thread, &process->threads)
		add_thread_row(info, &process->row.task, thread, table->engine);
	bytes += row_builder_publish(&process->row, events, NULL);
	process->row.published->process = info;
	process->threads_shown = info->threads;
	process->threads_counted = info->threads_counted;
	process->row.published_activity |= has_activity;
	return bytes + row_process_info_bytes(info);
}

void process_rows_publish(struct process_table *table, struct snapshot *snapshot)
{
	size_t next_sum = 0;

	VECTOR_EACH (struct process, process, &table->processes) {
		if (row_builder_is_due(&process->row))
			snapshot->fresh_bytes += publish_process(table, process);
		__builtin_prefetch(process->row.published, true);
		snapshot->threads += process->threads_shown;
		snapshot->threads_counted += process->threads_counted;
	}
	VECTOR_EACH (const struct process, process, &table->processes) {
		exited_sums_publish(&table->exited_earlier, &next_sum, process->row.task.serial, snapshot);
		vector_push(&snapshot->processes, row_retain(process->row.published));
	}
	exited_sums_publish(&table->exited_earlier, &next_sum, UINT64_MAX, snapshot);
	snapshot->fresh_bytes += snapshot->processes.capacity * sizeof(void *);
}

static int compare_by_falling_cpu_time(const void *a, const void *b)
{
	return ORDER((*(struct row_builder *const *)b)->figures[SLOT_CPU].total.number,
	             (*(struct row_builder *const *)a)->figures[SLOT_CPU].total.number);
}

/*
 * Sets `expired` on those of the ended `tasks` that are to go. Each is a process or a thread, which start with a row.
 */
static void choose_expired(const struct vector *tasks, bool is_detailed, uint64_t now_ns)
{
	struct vector ended = { 0 };
	size_t recent = 0;

	VECTOR_EACH (struct row_builder, row, tasks)
		if (!row_builder_is_live(row))
			vector_push(&ended, row);
	for (size_t i = ended.count; i-- > 0;) {
		struct row_builder *row = ended.items[i];

		row->expired = delta_u64(row->task.until_ns, now_ns) >= ROW_LINGER_NS || ++recent > MOST_RECENT_LISTED;
	}
	if (is_detailed && ended.count > MOST_HEAVY_LISTED)
		qsort(ended.items, ended.count, sizeof *ended.items, compare_by_falling_cpu_time);
	for (size_t i = 0; i < ended.count; i++) {
		struct row_builder *row = ended.items[i];

		/* A task that has only left the target has no final figures to show. */
		row->expired =
			!is_detailed || row->task.state != STATE_EXITED || (row->expired && i >= MOST_HEAVY_LISTED);
		row->changed |= row->task.life != ROW_LINGERING;
		row->task.life = ROW_LINGERING;
	}
	vector_free(&ended);
}

static void expire_threads(struct process *process, const struct context *context, uint64_t now_ns)
{
	size_t kept = 0;

	if (process->threads.count == process->threads_shown)
		return;
	choose_expired(&process->threads, context->is_detailed, now_ns);
	VECTOR_EACH (struct thread, thread, &process->threads) {
		process->row.changed |= thread->row.changed || thread->row.expired;
		if (!thread->row.expired) {
			process->threads.items[kept++] = thread;
			continue;
		}
		/* Reports have had the thread's totals. The screen keeps them, so that its rows still add up. */
		if (context->is_detailed)
			row_builder_absorb(process_table_extra_row(process, EXTRA_EXITED_EARLIER), &thread->row,
			                   context->events);
		process_table_free_thread(thread);
	}
	process->threads.count = kept;
}

void process_rows_expire(struct process_table *table, uint64_t now_ns)
{
	const struct context *context = table->context;
	size_t kept = 0;

	choose_expired(&table->processes, context->is_detailed, now_ns);
	VECTOR_EACH (struct process, process, &table->processes) {
		if (!process->row.expired) {
			expire_threads(process, context, now_ns);
			table->processes.items[kept++] = process;
			continue;
		}
		if (context->is_detailed && process->row.task.state == STATE_EXITED)
			exited_sums_add(&table->exited_earlier, &process->row, context->events, &table->next_serial);
		process_table_free_process(table, process);
	}
	table->processes.count = kept;
}

static void zero_process(struct process *process, const struct event_list *events, uint64_t now_ns)
{
	size_t kept = 0;

	VECTOR_EACH (struct thread, thread, &process->threads) {
		if (row_builder_is_live(&thread->row)) {
			row_builder_zero(&thread->row, events, now_ns);
			row_builder_share(&thread->row, kept ? process->threads.items[kept - 1] : NULL);
			process->threads.items[kept++] = thread;
		} else {
			process_table_free_thread(thread);
		}
	}
	process->threads.count = kept;
	process->joined_late = false;
	row_builder_zero(&process->row, events, now_ns);
	process_table_free_extra_rows(process);
}

void process_rows_zero(struct process_table *table, uint64_t now_ns)
{
	size_t kept = 0;

	VECTOR_EACH (struct process, process, &table->processes) {
		if (row_builder_is_live(&process->row)) {
			zero_process(process, table->context->events, now_ns);
			table->processes.items[kept++] = process;
		} else {
			process_table_free_process(table, process);
		}
	}
	table->processes.count = kept;
	exited_sums_free(&table->exited_earlier);
}

void process_rows_switch(struct process_table *table, const struct event_list *from)
{
	const struct event_list *to = table->context->events;

	exited_sums_switch(&table->exited_earlier, from, to);
	VECTOR_EACH (struct process, process, &table->processes) {
		VECTOR_EACH (struct thread, thread, &process->threads)
			row_builder_switch(&thread->row, from, to);
		row_builder_switch(&process->row, from, to);
		for (size_t i = 0; process->extra_rows && i < EXTRA_ROW_COUNT; i++)
			row_builder_switch(&process->extra_rows[i], from, to);
		if (process->residual)
			residual_switch(process->residual, from, to);
	}
}
