#include "ui/report/archive.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"

struct kept_thread {
	uint64_t process_serial;
	struct row *row; /* Retained. */
};

void archive_take(struct archive *archive, const struct snapshot *snapshot, bool with_threads)
{
	VECTOR_EACH (struct row, process, &snapshot->processes) {
		if (process->task.life == ROW_JUST_ENDED) {
			vector_push(&archive->processes, row_retain(process));
			continue;
		}
		for (size_t i = 0; with_threads && i < process->process->rows.count; i++) {
			struct kept_thread kept = { process->task.serial, process->process->rows.items[i] };

			if (kept.row->task.life == ROW_JUST_ENDED) {
				row_retain(kept.row);
				vector_push(&archive->threads, alloc_copy(&kept, sizeof kept));
			}
		}
	}
}

size_t archive_size(const struct archive *archive)
{
	return archive->processes.count + archive->threads.count;
}

/* A copy of the process's row, to which more threads can be added. */
static struct row *unshared(const struct row *process, const struct event_list *events)
{
	struct row *copy = row_create(&process->task, process->figures, row_slots(events));

	copy->process = alloc_copy(process->process, sizeof *process->process);
	copy->process->command_line = NULL;
	copy->process->rows = (struct vector){ 0 };
	VECTOR_EACH (struct row, thread, &process->process->rows)
		vector_push(&copy->process->rows, row_retain(thread));
	return copy;
}

static int compare_serials(const void *first, const void *second)
{
	uint64_t a = (*(struct row *const *)first)->task.serial;
	uint64_t b = (*(struct row *const *)second)->task.serial;

	return (a > b) - (a < b);
}

struct snapshot *archive_merge(struct archive *archive, const struct snapshot *latest)
{
	struct snapshot *merged = snapshot_create(latest->events);
	struct vector *processes = &merged->processes;

	merged->time = latest->time;
	merged->begin_ns = latest->begin_ns;
	merged->end_ns = latest->end_ns;
	memcpy(merged->counted_since_ns, latest->counted_since_ns, sizeof merged->counted_since_ns);
	VECTOR_EACH (const struct row, process, &latest->processes)
		vector_push(processes, unshared(process, latest->events));
	VECTOR_EACH (struct row, process, &archive->processes) {
		vector_push(processes, unshared(process, latest->events));
		row_release(process);
	}
	if (processes->count)
		qsort(processes->items, processes->count, sizeof *processes->items, compare_serials);
	VECTOR_EACH (const struct kept_thread, kept, &archive->threads)
		vector_push(&row_find(processes, kept->process_serial)->process->rows, kept->row);
	vector_free(&archive->processes);
	vector_free_items(&archive->threads);
	return merged;
}
