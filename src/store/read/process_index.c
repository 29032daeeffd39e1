#include "src/store/read/process_index.h"

#include <stdlib.h>

void process_index_free(struct process_index *index)
{
	free(index->entries.items);
	key_map_free(&index->by_pid);
	free(index->latest.items);
}

void process_index_add(struct process_index *index, const struct task_row *row)
{
	uint32_t position = key_map_find(&index->by_pid, (uint64_t)row->task.pid);

	if (!position) {
		ARRAY_PUSH(&index->latest, 0);
		position = key_map_add(&index->by_pid, (uint64_t)row->task.pid, index->latest.count);
	}
	struct indexed_process entry = { row->interval, row->task.serial, row->task.pid,
		                         .earlier = index->latest.items[position - 1] };
	const struct indexed_process *earlier = process_index_earlier(index, &entry);

	if (!earlier || earlier->serial != entry.serial)
		entry.ppid = row->info.ppid;
	ARRAY_PUSH(&index->entries, entry);
	index->latest.items[position - 1] = (uint32_t)index->entries.count;
}

const struct indexed_process *process_index_earlier(const struct process_index *index,
                                                    const struct indexed_process *entry)
{
	return entry->earlier ? &index->entries.items[entry->earlier - 1] : NULL;
}

const struct indexed_process *process_index_find(const struct process_index *index, pid_t pid, uint64_t interval)
{
	uint32_t position = key_map_find(&index->by_pid, (uint64_t)pid);
	const struct indexed_process *entry =
		position ? &index->entries.items[index->latest.items[position - 1] - 1] : NULL;

	while (entry && entry->interval > interval && entry->earlier)
		entry = process_index_earlier(index, entry);
	return entry;
}

const struct indexed_process *process_index_parent(const struct process_index *index,
                                                   const struct indexed_process *entry)
{
	return entry->ppid > 0 ? process_index_find(index, entry->ppid, entry->interval) : NULL;
}
