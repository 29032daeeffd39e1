#include "src/store/write/ancestor_writer.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/store/read/process_index.h"
#include "src/store/read/recording.h"
#include "src/store/renumbering.h"

enum {
	MAX_ANCESTORS = 100 /* Of one process. If it has more, the oldest are kept. */
};

struct handover {
	struct database *from, *to; /* The earlier segment and the new one. */
	struct process_index processes; /* Of the earlier segment. */
	const struct snapshot *first;
	struct key_map by_pid; /* The position of a process in `first`, from 1. */
};

/* The ancestors of one process, the nearest first. */
struct ancestry {
	ARRAY(struct ancestor_row) rows;
	struct key_map listed; /* By the hash of an ancestor's id and name. */
	struct key_map visited; /* By serial. Reused ids can make the parents form a circle. */
};

/* The entry with which the earlier segment has begun to list a process; or NULL. */
static const struct indexed_process *first_entry(const struct handover *handover, pid_t pid, uint64_t serial)
{
	const struct indexed_process *first = NULL;

	for (const struct indexed_process *entry = process_index_find(&handover->processes, pid, UINT64_MAX); entry;
	     entry = process_index_earlier(&handover->processes, entry))
		first = entry->serial == serial ? entry : first;
	return first;
}

static struct ancestor_row read_ancestor(const struct handover *handover, const struct indexed_process *entry)
{
	struct ancestor_row ancestor = { .pid = entry->pid };
	struct task_row row = { 0 };

	sql_table_first(sql_table_select(handover->from, &schema_tasks, "task = ?1 AND interval = ?2", entry->serial,
	                                 entry->interval),
	                &row);
	memcpy(ancestor.name, row.task.name, sizeof ancestor.name);
	return ancestor;
}

static void add_ancestor(struct ancestry *ancestry, struct ancestor_row ancestor)
{
	uint64_t hash = mix_u64(text_hash(ancestor.name), (uint64_t)ancestor.pid);

	if (key_map_find(&ancestry->listed, hash))
		return;
	key_map_add(&ancestry->listed, hash, 1);
	ARRAY_PUSH(&ancestry->rows, ancestor);
}

/* Adds the ancestors that were handed on to the earlier segment itself. */
static void add_handed_on(const struct handover *handover, uint64_t serial, struct ancestry *ancestry)
{
	struct sql_query query = sql_table_select_key(handover->from, &schema_ancestors, serial);

	for (struct ancestor_row row; sql_table_next(&query, &row);)
		add_ancestor(ancestry, row);
}

static uint64_t stored_serial(const struct handover *handover, const struct row *process)
{
	return renumbering_apply(handover->to->renumbering, SQL_SERIAL, process->task.serial);
}

/* Whether the new segment shows by itself that the process is a child of this parent, under the name of that time. */
static bool has_same_parent(const struct handover *handover, const struct row *process,
                            const struct indexed_process *parent)
{
	uint32_t position = key_map_find(&handover->by_pid, (uint64_t)parent->pid);
	const struct row *listed = position ? handover->first->processes.items[position - 1] : NULL;

	return listed && process->process->ppid == parent->pid && stored_serial(handover, listed) == parent->serial &&
	       strcmp(listed->task.name, read_ancestor(handover, parent).name) == 0;
}

static void find_ancestors(const struct handover *handover, const struct row *process, struct ancestry *ancestry)
{
	const struct indexed_process *entry =
		first_entry(handover, process->task.pid, stored_serial(handover, process));

	if (!entry)
		return;
	const struct indexed_process *parent = process_index_parent(&handover->processes, entry);

	add_handed_on(handover, entry->serial, ancestry);
	if (parent && !ancestry->rows.count && has_same_parent(handover, process, parent))
		return;
	while (parent && !key_map_find(&ancestry->visited, parent->serial)) {
		key_map_add(&ancestry->visited, parent->serial, 1);
		add_ancestor(ancestry, read_ancestor(handover, parent));
		add_handed_on(handover, parent->serial, ancestry);
		parent = process_index_parent(&handover->processes, first_entry(handover, parent->pid, parent->serial));
	}
}

static void write_ancestors(const struct handover *handover, const struct row *process)
{
	struct ancestry ancestry = { 0 };

	find_ancestors(handover, process, &ancestry);
	size_t first = delta_u64(MAX_ANCESTORS, ancestry.rows.count);

	for (size_t i = first; i < ancestry.rows.count && database_ok(handover->from); i++) {
		ancestry.rows.items[i].task = process->task.serial;
		ancestry.rows.items[i].place = i - first;
		sql_table_write(handover->to, &schema_ancestors, &ancestry.rows.items[i]);
	}
	free(ancestry.rows.items);
	key_map_free(&ancestry.listed);
	key_map_free(&ancestry.visited);
}

static void hand_over(struct handover *handover)
{
	/* A later holder of an id has a higher serial, so this is the order of time too, and needs no sorting. */
	struct sql_query query =
		sql_table_select(handover->from, &schema_tasks, "kind = 'process' ORDER BY task, interval", 0, 0);

	for (struct task_row row = { 0 }; sql_table_next(&query, &row);)
		process_index_add(&handover->processes, &row);
	for (size_t i = handover->first->processes.count; i > 0; i--) {
		const struct row *process = handover->first->processes.items[i - 1];

		if (process->task.kind == ROW_PROCESS && !key_map_find(&handover->by_pid, (uint64_t)process->task.pid))
			key_map_add(&handover->by_pid, (uint64_t)process->task.pid, i);
	}
	VECTOR_EACH (const struct row, process, &handover->first->processes)
		if (process->task.kind == ROW_PROCESS)
			write_ancestors(handover, process);
}

void ancestor_writer_add(struct database *database, const struct snapshot *first, const char *earlier_path)
{
	struct recording earlier;
	struct handover handover = { &earlier.database, database, .first = first };

	if (recording_open_segment(&earlier, earlier_path, NULL))
		hand_over(&handover);
	recording_close(&earlier);
	process_index_free(&handover.processes);
	key_map_free(&handover.by_pid);
}
