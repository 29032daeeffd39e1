#include "src/store/renumbering.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/model/group.h"

/* What tells a row from all others in any run of one boot. `owner` is that of its process, or 0. */
static uint64_t identity_of(const struct task *task, uint64_t owner)
{
	bool is_task = task->kind == ROW_PROCESS || task->kind == ROW_THREAD;
	uint64_t ids = mix_u64(mix_u64(owner, task->kind), key_map_pair((uint32_t)task->pid, (uint32_t)task->tid));

	return mix_u64(ids, is_task                 ? task->start_ticks
	                    : task->kind == ROW_CPU ? (uint64_t)task->processor
	                                            : text_hash(task->name));
}

static void list_old_rows(struct renumbering *renumbering, struct key_map *positions, const struct vector *rows,
                          uint64_t owner)
{
	VECTOR_EACH (const struct row, row, rows) {
		uint64_t identity = identity_of(&row->task, owner);

		if (row->task.life != ROW_LIVE || row_ended_earlier(row) || key_map_find(positions, identity))
			continue;
		ARRAY_PUSH(&renumbering->old_serials, row->task.serial);
		key_map_add(positions, identity, renumbering->old_serials.count);
		if (row->process)
			list_old_rows(renumbering, positions, &row->process->rows, identity);
	}
}

static void match_rows(struct renumbering *renumbering, const struct key_map *positions, struct key_map *taken,
                       const struct vector *rows, uint64_t owner)
{
	VECTOR_EACH (const struct row, row, rows) {
		uint64_t identity = identity_of(&row->task, owner);
		uint32_t position = key_map_find(positions, identity);

		if (!position || key_map_find(taken, position))
			continue;
		key_map_add(taken, position, position);
		key_map_add(&renumbering->survivors, row->task.serial, position);
		if (row->process)
			match_rows(renumbering, positions, taken, &row->process->rows, identity);
	}
}

void renumbering_match(struct renumbering *renumbering, const struct snapshot *last, const struct snapshot *first)
{
	struct key_map positions = { 0 };
	struct key_map taken = { 0 };

	list_old_rows(renumbering, &positions, &last->processes, 0);
	match_rows(renumbering, &positions, &taken, &first->processes, 0);
	key_map_free(&positions);
	key_map_free(&taken);
}

uint64_t renumbering_apply(const struct renumbering *renumbering, enum sql_scope scope, uint64_t number)
{
	if (number == 0 || (scope == SQL_SERIAL && group_kind(number) != GROUP_NONE))
		return number;
	if (scope == SQL_CLOCK)
		return number + renumbering->clock_shift_ns;
	uint32_t position = key_map_find(&renumbering->survivors, number);

	return position ? renumbering->old_serials.items[position - 1] : number + renumbering->serial_shift;
}

void renumbering_free(struct renumbering *renumbering)
{
	free(renumbering->old_serials.items);
	key_map_free(&renumbering->survivors);
}
