#include "src/collect/tasks/process_table.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/model/group.h"
#include "src/os/cgroup.h"

enum {
	REREAD_AT_ONCE = 8,
	MOST_GENERATIONS = 256,
};

void process_table_init(struct process_table *table, struct context *context)
{
	*table = (struct process_table){
		.context = context,
		.next_serial = FIRST_TASK_SERIAL,
	};
}

void process_table_free(struct process_table *table)
{
	VECTOR_EACH (struct process, process, &table->processes)
		process_table_free_process(table, process);
	vector_free(&table->processes);
	vector_free(&table->observers);
	unlisted_processes_free(&table->gaps.unlisted);
	exited_sums_free(&table->exited_earlier);
	cmdline_close(&table->command_lines);
	user_names_free(&table->user_names);
}

struct process *process_table_find(const struct process_table *table, pid_t pid)
{
	struct process *process = id_map_find(&table->processes_by_id, pid);

	return process && row_builder_is_live(&process->row) ? process : NULL;
}

bool process_table_named_have_ended(const struct process_table *table)
{
	VECTOR_EACH (const struct process, process, &table->processes)
		if (process->is_named && row_builder_is_live(&process->row))
			return false;
	return true;
}

void process_table_init_process(struct process_table *table, struct process *process, pid_t pid)
{
	process->row.task = (struct task){ .serial = table->next_serial,
		                           .kind = ROW_PROCESS,
		                           .pid = pid,
		                           .start_ticks = process->stat.start_ticks,
		                           .since_ns = clock_now() };
	table->next_serial += 1 + EXTRA_ROW_COUNT;
	row_builder_start(&process->row, table->context->events);
}

struct row_builder *process_table_extra_row(struct process *process, enum extra_row which)
{
	static const struct task tasks[EXTRA_ROW_COUNT] = {
		[EXTRA_UNATTRIBUTED] = { .kind = ROW_UNATTRIBUTED_IN_PROCESS, .name = UNATTRIBUTED_NAME },
		[EXTRA_EXITED_CHILDREN] = { .kind = ROW_UNATTRIBUTED_IN_PROCESS, .name = EXITED_CHILDREN_NAME },
		[EXTRA_EXITED_EARLIER] = { .kind = ROW_EXITED_EARLIER, .name = EXITED_EARLIER_NAME },
	};

	if (process->extra_rows)
		return &process->extra_rows[which];
	process->extra_rows = alloc_zeroed(EXTRA_ROW_COUNT, sizeof *process->extra_rows);
	for (size_t i = 0; i < EXTRA_ROW_COUNT; i++) {
		struct task *task = &process->extra_rows[i].task;

		*task = tasks[i];
		task->serial = process->row.task.serial + 1 + i;
		task->pid = process->row.task.pid;
	}
	return &process->extra_rows[which];
}

void process_table_free_extra_rows(struct process *process)
{
	for (size_t i = 0; process->extra_rows && i < EXTRA_ROW_COUNT; i++)
		row_builder_reset(&process->extra_rows[i]);
	free(process->extra_rows);
	process->extra_rows = NULL;
}

void process_table_add_process(struct process_table *table, struct process *process)
{
	vector_push(&table->processes, process);
	id_map_put(&table->processes_by_id, process->row.task.pid, process);
}

void process_table_free_process(struct process_table *table, struct process *process)
{
	id_map_remove(&table->processes_by_id, process->row.task.pid, process);
	VECTOR_EACH (struct thread, thread, &process->threads)
		process_table_free_thread(thread);
	vector_free(&process->threads);
	row_builder_reset(&process->row);
	process_table_free_extra_rows(process);
	shared_text_release(process->command_line);
	shared_text_release(process->cgroup);
	free(process);
}

void process_table_add_thread(struct process_table *table, struct process *process, struct thread *thread,
                              struct task task)
{
	size_t count = process->threads.count;

	/* The thread before this one has had its first reading by now. */
	if (count >= 2)
		row_builder_share(process->threads.items[count - 1], process->threads.items[count - 2]);
	task.serial = table->next_serial++;
	task.kind = ROW_THREAD;
	thread->row.task = task;
	row_builder_start(&thread->row, table->context->events);
	vector_push(&process->threads, thread);
	id_map_put(&table->live_threads, task.tid, thread);
	table->threads_seen++;
	table->gaps.threads_coming -= table->gaps.threads_coming > 0;
}

void process_table_announce_start(const struct process_table *table, const struct thread *thread, bool is_newborn)
{
	VECTOR_EACH (struct thread_observer, observer, &table->observers)
		observer->on_start(observer, thread, is_newborn);
}

void process_table_announce_end(const struct process_table *table, const struct thread *thread, bool exited)
{
	VECTOR_EACH (struct thread_observer, observer, &table->observers)
		observer->on_end(observer, thread, exited);
}

void process_table_end_thread(struct process_table *table, struct thread *thread, bool exited, uint64_t end_ns)
{
	process_table_announce_end(table, thread, exited);
	id_map_remove(&table->live_threads, thread->row.task.tid, thread);
	row_builder_end(&thread->row, exited, end_ns);
}

void process_table_free_thread(struct thread *thread)
{
	row_builder_reset(&thread->row);
	free(thread);
}

void process_table_note_missed_task(struct process_table *table, bool is_process)
{
	table->threads_seen++;
	table->gaps.missed_task_ns = clock_now();
	VECTOR_EACH (struct thread_observer, observer, &table->observers)
		if (observer->on_missed_task)
			observer->on_missed_task(observer, is_process);
}

bool process_table_has_thread_events(const struct process_table *table)
{
	VECTOR_EACH (const struct thread_observer, observer, &table->observers)
		if (observer->has_thread_events(observer))
			return true;
	return false;
}

void process_table_take_name(struct process *process, const struct thread *thread)
{
	const struct task *task = &thread->row.task;

	if (task->tid != task->pid || strcmp(process->row.task.name, task->name) == 0)
		return;
	memcpy(process->row.task.name, task->name, sizeof task->name);
	shared_text_release(process->command_line);
	process->command_line = NULL;
}

/* NULL for an exiting process that seems to be in the root cgroup, as all exiting ones do in cgroup v1. */
static char *read_cgroup(pid_t pid)
{
	char *cgroup = cgroup_of(pid);
	struct thread_status status;

	if (!cgroup || strcmp(cgroup, "/") != 0 || (task_acct_read_status(pid, pid, &status, NULL) && !status.exiting))
		return cgroup;
	free(cgroup);
	return NULL;
}

/* Takes over `fresh`, but keeps the old text if `fresh` is NULL or the same. Returns whether the text has changed. */
static bool update_text(const char **text, char *fresh)
{
	bool differs = fresh && (!*text || strcmp(*text, fresh) != 0);

	if (differs) {
		shared_text_release(*text);
		*text = shared_text_create(fresh);
	}
	free(fresh);
	return differs;
}

/* A kernel thread has no memory. Nor has a process that is exiting, which is leaving its cgroup too. */
static bool has_memory(const struct process *process)
{
	return process->stat.resident_bytes > 0;
}

bool process_table_read_cgroup(const struct process_table *table, struct process *process)
{
	bool is_wanted = table->context->reads_cgroups && (has_memory(process) || !process->cgroup);
	char *cgroup = is_wanted ? read_cgroup(process->row.task.pid) : NULL;
	bool was_read = cgroup != NULL;

	process->row.changed |= update_text(&process->cgroup, cgroup);
	return was_read;
}

void process_table_read_command_lines(struct process_table *table, const struct vector *processes)
{
	struct vector asked = { 0 };
	struct id_list pids = { 0 };

	VECTOR_EACH (struct process, process, processes) {
		if (table->context->is_detailed && has_memory(process)) {
			vector_push(&asked, process);
			id_list_push(&pids, process->row.task.pid);
		}
	}
	char **lines = alloc_zeroed(pids.count + 1, sizeof *lines);

	cmdline_read(&table->command_lines, pids.ids, pids.count, lines);
	for (size_t i = 0; i < pids.count; i++) {
		struct process *process = asked.items[i];

		process->lacks_command_line = !lines[i];
		process->row.changed |= update_text(&process->command_line, lines[i]);
	}
	free(lines);
	id_list_free(&pids);
	vector_free(&asked);
}

/* Whether the process has all the texts that it can have, be they old. */
static bool has_texts(const struct process *process, const struct context *context)
{
	return process->row.published && !process->lacks_command_line && (process->cgroup || !context->reads_cgroups) &&
	       (process->command_line || !context->is_detailed || !has_memory(process));
}

static void add_next_turns(struct process_table *table, struct vector *due)
{
	for (size_t i = 0, added = 0; i < table->processes.count && added < REREAD_AT_ONCE; i++) {
		struct process *process = table->processes.items[table->text_turn++ % table->processes.count];

		if (process->has_old_texts && row_builder_is_live(&process->row)) {
			vector_push(due, process);
			added++;
		}
		process->has_old_texts = false;
	}
}

void process_table_describe(struct process_table *table, const struct vector *processes)
{
	bool takes_turns = processes == &table->processes;
	struct vector due = { 0 };

	VECTOR_EACH (struct process, process, processes) {
		if (!row_builder_is_live(&process->row) || !(process->row.changed || process->lacks_command_line))
			continue;
		process->has_old_texts = takes_turns && has_texts(process, table->context);
		if (!process->has_old_texts)
			vector_push(&due, process);
	}
	if (takes_turns)
		add_next_turns(table, &due);
	VECTOR_EACH (struct process, process, &due)
		process_table_read_cgroup(table, process);
	process_table_read_command_lines(table, &due);
	vector_free(&due);
}

static bool is_in_group(const struct process_table *table, const struct process *process, uint64_t group)
{
	enum group_by by = group_kind(group);

	for (int generation = 0; process && generation < MOST_GENERATIONS; generation++) {
		struct process_info info = { process->stat.uid, .cgroup = process->cgroup,
			                     .resident_bytes = process->stat.resident_bytes };

		if (group_serial_of(by, &process->row.task, &info) == group)
			return true;
		process = by == GROUP_BY_TREE ? process_table_find(table, process->stat.parent) : NULL;
	}
	return false;
}

bool process_table_is_in_focus(const struct process_table *table, const struct thread *thread, const struct task *focus)
{
	const struct task *task = &thread->row.task;

	if (!focus->serial) /* Unless the user names pfmtop, its work on samples is not to make more of them. */
		return task->pid != table->context->own_pid || table->context->target->ids.count;
	if (focus->kind == ROW_GROUP)
		return task->pid != table->context->own_pid &&
		       is_in_group(table, process_table_find(table, task->pid), focus->serial);
	return task->pid == focus->pid && (focus->kind != ROW_THREAD || task->serial == focus->serial);
}

void process_table_list_threads(const struct process_table *table, const struct task *focus, struct vector *threads)
{
	VECTOR_EACH (const struct process, process, &table->processes) {
		VECTOR_EACH (struct thread, thread, &process->threads) {
			if (row_builder_is_live(&thread->row) && !thread->is_exiting &&
			    process_table_is_in_focus(table, thread, focus))
				(thread_has_run_lately(thread) ? vector_unshift : vector_push)(threads, thread);
		}
	}
}
