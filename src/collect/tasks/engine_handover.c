#include "src/collect/tasks/engine_handover.h"

#include <stdlib.h>

#include "src/base/array.h"
#include "src/collect/tasks/process_rows.h"

void engine_handover_begin(struct engine_handover *handover, struct process_table *table)
{
	*handover = (struct engine_handover){
		{ table->context, .processes = table->processes, .processes_by_id = table->processes_by_id,
		  .observers = table->observers, .exited_earlier = table->exited_earlier,
		  .threads_seen = table->threads_seen, .threads_counted = table->threads_counted },
		table->context->interval_begin_ns
	};
	table->processes = table->observers = (struct vector){ 0 };
	table->processes_by_id = (struct id_map){ 0 };
	table->exited_earlier = (struct exited_sums){ 0 };
}

/* `missed_ns` is how long the task may have run unseen. */
static void carry_row(struct row_builder *to, struct row_builder *from, const struct event_list *events,
                      uint64_t missed_ns)
{
	to->task.serial = from->task.serial;
	to->task.since_ns = from->task.since_ns;
	to->task.unsplit_ns = from->task.unsplit_ns;
	if (!from->figures)
		return;
	row_builder_absorb(to, from, events);
	for (size_t slot = 0; slot < to->slots && missed_ns; slot++)
		if (count_is_known(from->figures[slot].total))
			row_builder_add_to_total(to, slot, count_unknown(VALUE_NOT_COUNTED, missed_ns));
}

/* Processes and threads both start with their row. */
static int compare_serials(const void *a, const void *b)
{
	return ORDER((*(struct row_builder *const *)a)->task.serial, (*(struct row_builder *const *)b)->task.serial);
}

static bool is_same_task(const struct row_builder *row, const struct row_builder *old)
{
	return row && old->task.state != STATE_EXITED && row->task.start_ticks == old->task.start_ticks;
}

static void carry_process(struct process_table *table, struct process *process, struct process *old, uint64_t gap_ns)
{
	const struct event_list *events = table->context->events;
	uint64_t missed_ns = 0;

	process->row.task.serial = old->row.task.serial; /* Those of its extra rows follow from it. */
	for (enum extra_row i = 0; old->extra_rows && i < EXTRA_ROW_COUNT; i++)
		carry_row(process_table_extra_row(process, i), &old->extra_rows[i], events, 0);
	VECTOR_EACH (struct thread, old_thread, &old->threads) {
		struct thread *thread = id_map_find(&table->live_threads, old_thread->row.task.tid);
		uint64_t own_ns = thread_has_run_lately(old_thread) ? gap_ns : 0;

		if (thread && is_same_task(&thread->row, &old_thread->row)) {
			carry_row(&thread->row, &old_thread->row, events, own_ns);
			missed_ns += own_ns;
		} else if (table->context->is_detailed) {
			row_builder_absorb(process_table_extra_row(process, EXTRA_EXITED_EARLIER), &old_thread->row,
			                   events);
		}
	}
	carry_row(&process->row, &old->row, events, missed_ns);
	array_sort(process->threads.items, process->threads.count, sizeof(void *), compare_serials);
}

void engine_handover_finish(struct engine_handover *handover, struct process_table *table,
                            const struct event_list *from)
{
	struct process_table *old = &handover->old;
	const struct context *context = table->context;
	uint64_t gap_ns = delta_u64(handover->began_ns, context->interval_begin_ns);

	process_rows_switch(old, from);
	table->exited_earlier = old->exited_earlier;
	VECTOR_EACH (struct process, old_process, &old->processes) {
		struct process *process = process_table_find(table, old_process->row.task.pid);

		if (process && is_same_task(&process->row, &old_process->row))
			carry_process(table, process, old_process, gap_ns);
		else if (context->is_detailed && old_process->row.published)
			exited_sums_add(&table->exited_earlier, &old_process->row, context->events,
			                &table->next_serial);
		process_table_free_process(old, old_process);
	}
	array_sort(table->processes.items, table->processes.count, sizeof(void *), compare_serials);
	vector_free(&old->processes);
	table->observers = old->observers;
	table->threads_seen = old->threads_seen;
	table->threads_counted = old->threads_counted;
	ID_MAP_EACH (const struct thread, thread, &table->live_threads)
		process_table_announce_start(table, thread, false);
}
