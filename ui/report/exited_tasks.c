#include "ui/report/exited_tasks.h"

#include <stdlib.h>

#include "src/base/alloc.h"

struct kept_row {
	uint64_t process_serial;
	struct row *row; /* Retained. */
	struct event_list *events; /* Retained: the events of its figures. */
};

static void keep(struct vector *rows, const struct snapshot *snapshot, const struct row *process, struct row *row)
{
	struct kept_row kept = { process->task.serial, row_retain(row), event_list_retain(snapshot->events) };

	vector_push(rows, alloc_copy(&kept, sizeof kept));
}

void exited_tasks_take(struct exited_tasks *exited, const struct snapshot *snapshot, bool with_threads)
{
	VECTOR_EACH (struct row, process, &snapshot->processes) {
		if (process->task.life == ROW_JUST_ENDED)
			keep(&exited->processes, snapshot, process, process);
		else if (with_threads && process->task.life == ROW_LIVE)
			VECTOR_EACH (struct row, thread, &process->process->rows)
				if (thread->task.life == ROW_JUST_ENDED)
					keep(&exited->threads, snapshot, process, thread);
	}
}

size_t exited_tasks_size(const struct exited_tasks *exited)
{
	return exited->processes.count + exited->threads.count;
}

static int by_falling_cpu_time(const void *first, const void *second)
{
	const struct kept_row *a = *(void *const *)first;
	const struct kept_row *b = *(void *const *)second;

	return ORDER(b->row->figures[SLOT_CPU].total.number, a->row->figures[SLOT_CPU].total.number);
}

static size_t keep_busiest(struct vector *rows, size_t count)
{
	size_t dropped = 0;

	array_sort(rows->items, rows->count, sizeof(void *), by_falling_cpu_time);
	for (; rows->count > count; dropped++) {
		struct kept_row *kept = rows->items[--rows->count];

		row_release(kept->row);
		event_list_release(kept->events);
		free(kept);
	}
	return dropped;
}

size_t exited_tasks_keep_busiest(struct exited_tasks *exited, size_t count)
{
	return keep_busiest(&exited->processes, count) + keep_busiest(&exited->threads, count);
}

static void free_kept_rows(struct vector *rows)
{
	VECTOR_EACH (struct kept_row, kept, rows) {
		row_release(kept->row);
		event_list_release(kept->events);
	}
	vector_free_items(rows);
}

void exited_tasks_free(struct exited_tasks *exited)
{
	free_kept_rows(&exited->processes);
	free_kept_rows(&exited->threads);
}

/* The row with its figures arranged for another event list. A process is always copied, so that it can gain threads. */
static struct row *converted(struct row *row, const struct event_list *from, const struct event_list *to)
{
	struct figure figures[SLOT_LIMIT] = { 0 };

	if (!row->process && from == to)
		return row_retain(row);
	for (size_t slot = 0; slot < row_slots(to); slot++)
		if (row_slot_in(from, to, slot) >= 0)
			figures[slot] = row->figures[row_slot_in(from, to, slot)];
	struct row *copy = row_create(&row->task, figures, row_slots(to));

	if (!row->process)
		return copy;
	copy->process = row_copy_process_info(row->process);
	VECTOR_EACH (struct row, thread, &row->process->rows)
		vector_push(&copy->process->rows, converted(thread, from, to));
	return copy;
}

struct snapshot *exited_tasks_merge(struct exited_tasks *exited, const struct snapshot *latest)
{
	struct snapshot *merged = snapshot_create(latest->events);
	struct vector *processes = &merged->processes;

	snapshot_copy_header(merged, latest);
	VECTOR_EACH (struct row, process, &latest->processes)
		if (!row_ended_earlier(process))
			vector_push(processes, converted(process, latest->events, latest->events));
	VECTOR_EACH (const struct kept_row, kept, &exited->processes)
		vector_push(processes, converted(kept->row, kept->events, latest->events));
	row_sort(processes->items, processes->count);
	VECTOR_EACH (const struct kept_row, kept, &exited->threads) {
		struct row *process = row_find(processes, kept->process_serial);

		if (process) /* A recording with a gap can lack the process's exit. */
			vector_push(&process->process->rows, converted(kept->row, kept->events, latest->events));
	}
	exited_tasks_free(exited);
	return merged;
}
