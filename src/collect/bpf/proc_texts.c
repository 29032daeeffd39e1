#include "src/collect/bpf/proc_texts.h"

#include <stdlib.h>
#include <string.h>

enum {
	/* Servers rewrite their command lines as they work. About this many are read again in each interval. */
	REREAD_AT_ONCE = 4,
	/* The BPF programs report a move to another cgroup, but not that a cgroup was renamed. */
	TURNS_PER_CGROUP = 8,
	MOST_KNOWN_CGROUPS = 4096,
};

static struct known_cgroup *find_cgroup(const struct proc_texts *texts, uint64_t cgroups)
{
	for (size_t i = texts->known.count; i-- > 0;)
		if (texts->known.items[i].cgroups == cgroups)
			return &texts->known.items[i];
	return NULL;
}

static void take_cgroup(struct booked_process *process, const struct known_cgroup *known)
{
	shared_text_release(process->base.cgroup);
	process->base.cgroup = shared_text_retain(known->path);
}

/* Reads /proc for only one of the processes that are in the same cgroups in this epoch. */
static void read_cgroup(struct proc_texts *texts, const struct process_table *table, struct booked_process *process,
                        uint32_t epoch)
{
	struct known_cgroup *known = find_cgroup(texts, process->cgroups);

	if (known && known->epoch == epoch) {
		take_cgroup(process, known);
		return;
	}
	if (!process_table_read_cgroup(table, &process->base) || !process->cgroups)
		return;
	if (!known && texts->known.count == MOST_KNOWN_CGROUPS)
		proc_texts_free(texts);
	if (!known) {
		ARRAY_PUSH(&texts->known, (struct known_cgroup){ .cgroups = process->cgroups });
		known = &texts->known.items[texts->known.count - 1];
	}
	shared_text_release(known->path);
	*known = (struct known_cgroup){ process->cgroups, shared_text_retain(process->base.cgroup), epoch };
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

void proc_texts_update(struct proc_texts *texts, struct process_table *table, const struct vector *processes,
                       uint32_t epoch)
{
	uint32_t period = 1 + (uint32_t)processes->count / REREAD_AT_ONCE;
	struct vector due = { 0 };

	VECTOR_EACH (struct booked_process, process, processes) {
		uint64_t turn = epoch + process->base.row.task.serial / (1 + EXTRA_ROW_COUNT);
		bool is_new = process->has_other_texts || process->base.lacks_command_line;

		if (process->has_exited || !row_builder_is_live(&process->base.row) || !(is_new || turn % period == 0))
			continue;
		vector_push(&due, process);
		if (process->is_kernel_thread)
			name_kernel_thread(process);
		if (is_new || turn / period % TURNS_PER_CGROUP == 0)
			read_cgroup(texts, table, process, epoch);
		process->has_other_texts = false;
	}
	process_table_read_command_lines(table, &due);
	VECTOR_EACH (struct booked_process, process, processes) {
		const struct known_cgroup *known =
			process->has_other_texts || !process->base.cgroup ? find_cgroup(texts, process->cgroups) : NULL;

		if (known)
			take_cgroup(process, known);
	}
	vector_free(&due);
}

void proc_texts_free(struct proc_texts *texts)
{
	for (size_t i = 0; i < texts->known.count; i++)
		shared_text_release(texts->known.items[i].path);
	free(texts->known.items);
	*texts = (struct proc_texts){ 0 };
}
