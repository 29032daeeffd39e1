#include "src/model/row.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/array.h"

size_t row_slots(const struct event_list *events)
{
	return SLOT_FIRST_EVENT + events->count;
}

enum figure_id row_slot_figure(const struct event_list *events, size_t slot)
{
	if (slot >= SLOT_FIRST_EVENT)
		return events->events[slot - SLOT_FIRST_EVENT].figure;
	return slot == SLOT_CPU ? FIGURE_CPU_NS : FIGURE_WAIT_NS;
}

size_t row_source_slot(const struct event_list *events, size_t slot)
{
	enum figure_id figure = row_slot_figure(events, slot);

	return figure == FIGURE_CPU_NS ? SLOT_CPU : figure == FIGURE_WAIT_NS ? SLOT_WAIT : slot;
}

int row_slot_in(const struct event_list *other, const struct event_list *events, size_t slot)
{
	if (slot < SLOT_FIRST_EVENT || other == events)
		return (int)slot;
	int position = event_list_find(other, events->events[slot - SLOT_FIRST_EVENT].id);

	return position < 0 ? -1 : SLOT_FIRST_EVENT + position;
}

size_t row_bytes(size_t slots)
{
	return sizeof(struct row) + slots * sizeof(struct figure);
}

/* A row's own figures follow it in memory, so they tell which row owns them. */
static struct row *owner_of(struct figure *figures)
{
	return (struct row *)figures - 1;
}

struct row *row_create(const struct task *task, const struct figure *figures, size_t slots)
{
	struct row *row = alloc_zeroed(1, row_bytes(slots));

	atomic_init(&row->references, 1);
	row->task = *task;
	row->figures = (struct figure *)(row + 1);
	if (figures)
		memcpy(row->figures, figures, slots * sizeof *figures);
	return row;
}

struct row *row_create_like(const struct task *task, const struct row *other)
{
	struct row *row = row_create(task, other->figures, 0);

	row->figures = row_retain(owner_of(other->figures))->figures;
	return row;
}

struct process_info *row_copy_process_info(const struct process_info *info)
{
	struct process_info *copy = alloc_copy(info, sizeof *info);

	shared_text_retain(info->command_line);
	shared_text_retain(info->cgroup);
	copy->rows = (struct vector){ 0 };
	copy->member_pids = NULL;
	return copy;
}

size_t row_process_info_bytes(const struct process_info *info)
{
	const size_t allocator_bytes = 16; /* The least that malloc adds to the two blocks. */

	return allocator_bytes + sizeof *info + info->rows.capacity * sizeof(void *) +
	       shared_text_bytes(info->command_line) + shared_text_bytes(info->cgroup);
}

struct row *row_retain(struct row *row)
{
	atomic_fetch_add(&row->references, 1);
	return row;
}

void row_release(struct row *row)
{
	if (!row || atomic_fetch_sub(&row->references, 1) != 1)
		return;
	if (row->process) {
		VECTOR_EACH (struct row, thread, &row->process->rows)
			row_release(thread);
		vector_free(&row->process->rows);
		if (row->process->member_pids)
			id_list_free(row->process->member_pids);
		free(row->process->member_pids);
		shared_text_release(row->process->command_line);
		shared_text_release(row->process->cgroup);
		free(row->process);
	}
	if (owner_of(row->figures) != row)
		row_release(owner_of(row->figures));
	free(row);
}

bool row_ended_earlier(const struct row *row)
{
	return row->task.life == ROW_LINGERING || row->task.kind == ROW_EXITED_EARLIER;
}

static int compare_serial(const void *key, const void *item)
{
	uint64_t wanted = *(const uint64_t *)key;
	uint64_t serial = (*(struct row *const *)item)->task.serial;

	return (wanted > serial) - (wanted < serial);
}

static int compare_rows(const void *first, const void *second)
{
	return compare_serial(&(*(struct row *const *)first)->task.serial, second);
}

void row_sort(void **rows, size_t count)
{
	array_sort(rows, count, sizeof *rows, compare_rows);
}

struct row *row_find(const struct vector *rows, uint64_t serial)
{
	size_t place = SIZE_MAX;

	return row_find_near(rows, serial, &place);
}

struct row *row_find_near(const struct vector *rows, uint64_t serial, size_t *place)
{
	if (*place < rows->count && compare_serial(&serial, &rows->items[*place]) == 0)
		return rows->items[*place];
	void **found = rows->count ? bsearch(&serial, rows->items, rows->count, sizeof *found, compare_serial) : NULL;

	if (found)
		*place = (size_t)(found - rows->items);
	return found ? *found : NULL;
}
