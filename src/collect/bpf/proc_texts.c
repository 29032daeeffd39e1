#include "src/collect/bpf/proc_texts.h"

#include <stdlib.h>
#include <string.h>

enum {
	/* Servers rewrite their command lines as they work. About this many are read again in each interval. */
	REREAD_AT_ONCE = 4,
	MOST_KNOWN_CGROUPS = 4096,
};

static struct known_cgroup *find_cgroup(const struct proc_texts *descriptions, uint64_t cgroups)
{
	for (size_t i = descriptions->known.count; i-- > 0;)
		if (descriptions->known.items[i].cgroups == cgroups)
			return &descriptions->known.items[i];
	return NULL;
}

static void remember_cgroup(struct proc_texts *descriptions, const struct booked_process *process)
{
	struct known_cgroup *known = find_cgroup(descriptions, process->cgroups);

	if (!known && descriptions->known.count == MOST_KNOWN_CGROUPS)
		proc_texts_free(descriptions);
	if (!known) {
		ARRAY_PUSH(&descriptions->known, (struct known_cgroup){ .cgroups = process->cgroups });
		known = &descriptions->known.items[descriptions->known.count - 1];
	}
	shared_text_release(known->path);
	known->path = shared_text_retain(process->base.cgroup);
}

static void name_kernel_thread(struct booked_process *process)
{
	struct thread *thread = process->base.threads.items[0];
	struct thread_status status;

	if (!task_acct_read_task(&thread->row.task, &status, NULL))
		return;
	memcpy(thread->row.task.name, status.name, sizeof status.name);
	process_table_take_name(&process->base, thread);
}

void proc_texts_update(struct proc_texts *descriptions, struct process_table *table, const struct vector *processes,
                       uint32_t epoch)
{
	uint32_t period = 1 + (uint32_t)processes->count / REREAD_AT_ONCE;
	struct vector due = { 0 };

	VECTOR_EACH (struct booked_process, process, processes) {
		bool has_its_turn = (epoch + process->base.row.task.serial / (1 + EXTRA_ROW_COUNT)) % period == 0;

		if (process->has_exited ||
		    !(process->has_other_texts || process->base.lacks_command_line || has_its_turn))
			continue;
		vector_push(&due, process);
		if (process->is_kernel_thread)
			name_kernel_thread(process);
	}
	process_table_describe(table, &due);
	VECTOR_EACH (struct booked_process, process, &due) {
		if (process->has_other_texts && process->base.cgroup)
			remember_cgroup(descriptions, process);
		process->has_other_texts = false;
	}
	VECTOR_EACH (struct booked_process, process, processes) {
		const struct known_cgroup *known = process->has_other_texts || !process->base.cgroup
		                                           ? find_cgroup(descriptions, process->cgroups)
		                                           : NULL;

		if (known) {
			shared_text_release(process->base.cgroup);
			process->base.cgroup = shared_text_retain(known->path);
		}
	}
	vector_free(&due);
}

void proc_texts_free(struct proc_texts *descriptions)
{
	for (size_t i = 0; i < descriptions->known.count; i++)
		shared_text_release(descriptions->known.items[i].path);
	free(descriptions->known.items);
	*descriptions = (struct proc_texts){ 0 };
}
