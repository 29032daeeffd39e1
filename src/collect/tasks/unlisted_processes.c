#include "src/collect/tasks/unlisted_processes.h"

#include <stdlib.h>

#include "src/base/alloc.h"

void unlisted_processes_add(struct unlisted_processes *unlisted, const struct unlisted_process *process)
{
	struct unlisted_process *copy = alloc_copy(process, sizeof *process);

	vector_push(&unlisted->processes, copy);
	id_map_put(&unlisted->by_id, copy->pid, copy);
}

void unlisted_processes_forget(struct unlisted_processes *unlisted, struct unlisted_process *process)
{
	id_map_remove(&unlisted->by_id, process->pid, process);
	process->pid = 0;
}

void unlisted_processes_sweep(struct unlisted_processes *unlisted)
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

void unlisted_processes_free(struct unlisted_processes *unlisted)
{
	VECTOR_EACH (struct unlisted_process, process, &unlisted->processes)
		unlisted_processes_forget(unlisted, process);
	vector_free_items(&unlisted->processes);
}
