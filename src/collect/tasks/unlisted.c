#include "src/collect/tasks/unlisted.h"

#include <stdlib.h>

#include "src/base/alloc.h"

void unlisted_add(struct unlisted *unlisted, const struct unlisted_process *process)
{
	struct unlisted_process *copy = alloc_copy(process, sizeof *process);

	vector_push(&unlisted->processes, copy);
	id_map_put(&unlisted->by_id, copy->pid, copy);
}

void unlisted_forget(struct unlisted *unlisted, struct unlisted_process *process)
{
	id_map_remove(&unlisted->by_id, process->pid, process);
	process->pid = 0;
}

void unlisted_sweep(struct unlisted *unlisted)
{
	size_t kept = 0;

	VECTOR_EACH (struct unlisted_process, process, &unlisted->processes) {
		if (process->pid)
			unlisted->processes.items[kept++] = process;
		else
			free(process);
	}
	unlisted->processes.count = kept;
}

void unlisted_free(struct unlisted *unlisted)
{
	VECTOR_EACH (struct unlisted_process, process, &unlisted->processes)
		unlisted_forget(unlisted, process);
	vector_free_items(&unlisted->processes);
}
