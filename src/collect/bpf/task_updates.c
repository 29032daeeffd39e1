#include "src/collect/bpf/task_updates.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

enum {
	/* Bounds the memory that the rows of one long interval can take. */
	MOST_SHORT_THREADS = 50000
};

void task_updates_free(struct task_updates *updates)
{
	vector_free(&updates->due);
	free(updates->strangers.all.items);
	vector_free(&updates->touched_threads);
	vector_free(&updates->touched_processes);
	vector_free(&updates->missing);
	vector_free(&updates->displaced);
}

struct thread_name task_updates_name_of(const struct booked_thread *thread)
{
	const struct task *task = &thread->base.row.task;

	return (struct thread_name){ thread->address, thread->birth_ns, task->pid, task->tid };
}

uint64_t task_updates_resident_bytes(const struct process_sample *sample)
{
	return (uint64_t)sample->resident_pages * (unsigned)getpagesize();
}

static bool is_named(const struct booked_thread *thread, const struct thread_name *name)
{
	return thread && thread->address == name->address && thread->birth_ns == name->birth_ns;
}

static struct booked_thread *find_thread(const struct task_updates *updates, const struct thread_name *name)
{
	struct booked_thread *found = id_map_find(&updates->table->live_threads, name->tid);

	if (is_named(found, name))
		return found;
	VECTOR_EACH (struct booked_thread, thread, &updates->displaced)
		if (is_named(thread, name))
			return thread;
	return NULL;
}

struct booked_process *task_updates_find_process(const struct task_updates *updates, const struct thread_sample *sample)
{
	struct booked_process *process = id_map_find(&updates->table->processes_by_id, sample->name.pid);

	return process && process->birth_ns == sample->process_birth.ns && row_builder_is_live(&process->base.row)
	               ? process
	               : NULL;
}

void task_updates_make_due(struct task_updates *updates, struct booked_thread *thread)
{
	if (!thread->is_due)
		vector_push(&updates->due, thread);
	thread->is_due = true;
}

void task_updates_note_activity(struct task_updates *updates, const struct thread_name *name, uint32_t epoch)
{
	struct booked_thread *thread = find_thread(updates, name);

	if (!thread) {
		/* Past the limit, one that lives on is found when it next runs. */
		if (updates->short_threads < MOST_SHORT_THREADS ||
		    updates->strangers.all.count / 2 < MOST_SHORT_THREADS)
			ARRAY_PUSH(&updates->strangers.all, *name);
	} else if (!thread->exit_epoch) {
		thread->activity_epoch = epoch ? epoch : thread->activity_epoch;
		task_updates_make_due(updates, thread);
	}
}

void task_updates_touch_process(struct task_updates *updates, struct booked_process *process)
{
	if (!process->is_touched)
		vector_push(&updates->touched_processes, process);
	process->is_touched = process->base.row.changed = true;
}

void task_updates_touch(struct task_updates *updates, struct booked_thread *thread)
{
	if (!thread->is_touched)
		vector_push(&updates->touched_threads, thread);
	thread->is_touched = true;
	task_updates_touch_process(updates, thread->process);
}

static void copy_name(char *name, const char *comm)
{
	char text[HOOK_NAME_SIZE] = "";

	if (strncmp(name, comm, sizeof text) == 0)
		return;
	memcpy(text, comm, sizeof text - 1);
	text_copy_clean(name, TASK_NAME_SIZE, text);
}

static void name_process(struct booked_process *process, const char *comm)
{
	char *name = process->base.row.task.name;
	char before[TASK_NAME_SIZE];

	memcpy(before, name, sizeof before);
	copy_name(name, comm);
	if (strcmp(before, name) == 0)
		return;
	process->has_other_texts = true;
	shared_text_release(process->base.command_line);
	process->base.command_line = NULL;
}

/* As /proc gives it. */
static uint64_t start_ticks(uint64_t boot_birth_ns)
{
	return clock_from_kernel_boot(boot_birth_ns) / (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static uint64_t counted_since_ns(const struct task_updates *updates, uint64_t birth_ns)
{
	return max_u64(clock_from_perf(birth_ns), updates->table->context->interval_begin_ns);
}

static struct booked_process *add_process(struct task_updates *updates, const struct thread_sample *sample)
{
	struct booked_process *process = alloc_zeroed(1, sizeof *process);

	process->birth_ns = sample->process_birth.ns;
	process->is_kernel_thread = sample->is_kernel_thread;
	process->has_other_texts = true;
	process->base.stat.start_ticks = start_ticks(sample->process_birth.boot_ns);
	process_table_init_process(updates->table, &process->base, sample->name.pid);
	process->base.row.task.since_ns = counted_since_ns(updates, process->birth_ns);
	copy_name(process->base.row.task.name, sample->comm);
	process_table_add_process(updates->table, &process->base);
	return process;
}

/* The thread that has become the main one by exec, if it has a row under its earlier id. */
static struct booked_thread *find_before_exec(const struct booked_process *process, const struct thread_name *name)
{
	if (name->tid != name->pid)
		return NULL;
	VECTOR_EACH (struct booked_thread, thread, &process->base.threads)
		if (thread->address == name->address && !thread->exit_epoch)
			return thread;
	return NULL;
}

/* NULL for a thread that was exiting when counting began. */
static struct booked_thread *add_thread(struct task_updates *updates, const struct thread_sample *sample)
{
	struct process_table *table = updates->table;
	const struct thread_name *name = &sample->name;
	struct booked_process *process = task_updates_find_process(updates, sample);

	if (clock_from_perf(name->birth_ns) < updates->began_ns && sample->is_exiting &&
	    !(process && name->tid == name->pid))
		return NULL;
	struct booked_thread *earlier = process ? find_before_exec(process, name) : NULL;
	struct booked_thread *holder = id_map_find(&table->live_threads, name->tid);
	struct booked_thread *thread = alloc_zeroed(1, sizeof *thread);

	process = process ? process : add_process(updates, sample);
	*thread = (struct booked_thread){ .process = process, .address = name->address, .birth_ns = name->birth_ns };
	if (holder && !holder->exit_epoch)
		vector_push(&updates->displaced, holder);
	if (earlier) {
		thread->reported = earlier->reported;
		earlier->reported = (struct amounts){ 0 };
		task_updates_note_exit(updates, earlier, 1, clock_now());
	}
	process_table_add_thread(table, &process->base, &thread->base,
	                         (struct task){ .pid = name->pid,
	                                        .tid = name->tid,
	                                        .start_ticks = start_ticks(sample->boot_birth_ns),
	                                        .since_ns = counted_since_ns(updates, name->birth_ns) });
	table->threads_counted++;
	process->live_threads++;
	copy_name(thread->base.row.task.name, sample->comm);
	return thread;
}

static void book(struct task_updates *updates, struct booked_thread *thread, const struct thread_sample *sample)
{
	/* What the hook's report that a thread has run typically takes, in a virtual machine. */
	const double report_ns = 600;
	struct row_builder *row = &thread->base.row;
	struct amounts gain = amounts_advance(&thread->reported, sample->amounts);

	/* What was used before counting began goes to no row, so that idle threads can share their figures. */
	if (!updates->began_ns)
		gain = (struct amounts){ 0 };
	bool has_run = gain.of[AMOUNT_CPU_NS] > 0;

	amounts_add_to_row(&gain, AMOUNT_COUNT, row, updates->table->context->events);
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++)
		updates->booked[i] += gain.of[i];
	thread->round_cpu_ns += gain.of[AMOUNT_CPU_NS];
	thread->process->cost_ns += HOOK_SWITCH_NS * (double)gain.of[AMOUNT_SWITCHES] + (has_run ? report_ns : 0);
	thread->base.is_busy = has_run;
	thread->base.is_exiting = sample->is_exiting;
	row->task.state = sample->state;
	row->task.processor = sample->processor;
	/* /proc has longer names for kernel threads, which the engine reads. */
	if (!sample->is_kernel_thread)
		copy_name(row->task.name, sample->comm);
	task_updates_touch(updates, thread);
}

static void take_identity(struct booked_process *process, const struct process_identity *identity)
{
	process->has_other_texts |= process->cgroups != identity->cgroups;
	process->cgroups = identity->cgroups;
	process->base.stat.uid = identity->uid;
	process->base.stat.parent = identity->parent;
}

static void take_process_sample(struct booked_process *process, const struct task_sample *both)
{
	const struct process_sample *sample = &both->process;

	take_identity(process, &sample->identity);
	process->has_other_texts |= process->program != sample->program;
	process->program = sample->program;
	process->has_sample = true;
	process->base.stat.resident_bytes = task_updates_resident_bytes(sample);
	memcpy(process->exited_threads, sample->exited_threads, sizeof process->exited_threads);
	if (both->is_for_listing)
		memcpy(process->reaped_children, sample->reaped_children, sizeof process->reaped_children);
	if (!process->is_kernel_thread)
		name_process(process, sample->comm);
}

void task_updates_take_sample(struct task_updates *updates, struct booked_thread *thread,
                              const struct task_sample *both)
{
	const struct thread_sample *sample = &both->thread;

	if (sample->is_gone) {
		if (thread && !thread->is_missing)
			vector_push(&updates->missing, thread);
		if (thread)
			thread->is_missing = true;
		return;
	}
	bool is_new = !is_named(thread, &sample->name) && !(thread = find_thread(updates, &sample->name));

	if ((is_new && !(thread = add_thread(updates, sample))) || thread->exit_epoch)
		return;
	book(updates, thread, sample);
	if (both->wants_process && !sample->is_exiting)
		take_process_sample(thread->process, both);
	else if (is_new && both->wants_process && thread->process->live_threads == 1)
		take_identity(thread->process, &both->process.identity);
	/* The epoch of a new thread's activity record is not kept, so it is read once more. */
	if (sample->is_active || (is_new && updates->began_ns))
		task_updates_make_due(updates, thread);
	if (is_new && !sample->is_exiting)
		process_table_announce_start(updates->table, &thread->base, updates->began_ns != 0);
}

void task_updates_take_exit(struct task_updates *updates, const struct exit_record *record)
{
	/* What the two hooks take for an exit. */
	const double exit_ns = 2000;
	const struct thread_sample *sample = &record->thread;
	struct booked_thread *thread = find_thread(updates, &sample->name);

	if (!thread && ++updates->short_threads > MOST_SHORT_THREADS &&
	    clock_from_perf(sample->name.birth_ns) > updates->began_ns) {
		for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++)
			updates->unbooked[i] += sample->amounts[i];
		updates->table->threads_seen++;
		return;
	}
	if ((!thread && !(thread = add_thread(updates, sample))) || thread->exit_epoch)
		return;
	struct booked_process *process = thread->process;

	book(updates, thread, sample);
	task_updates_note_exit(updates, thread, record->epoch, clock_from_perf(record->time_ns));
	process->cost_ns += exit_ns;
	process->has_exited |= record->ends_process;
	if (sample->name.tid == sample->name.pid || !process->cgroups)
		take_identity(process, &record->identity);
	if (sample->name.tid == sample->name.pid && !process->is_kernel_thread)
		name_process(process, sample->comm);
}

void task_updates_note_exit(struct task_updates *updates, struct booked_thread *thread, uint32_t epoch,
                            uint64_t time_ns)
{
	const struct task *task = &thread->base.row.task;
	struct booked_process *process = thread->process;

	thread->exit_epoch = epoch;
	thread->base.is_exiting = true;
	thread->base.row.task.until_ns = max_u64(time_ns, task->since_ns);
	vector_remove(&updates->displaced, thread);
	task_updates_touch(updates, thread);
	/* A main thread stays in the kernel's list, with its figures, until its process is reaped. */
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT && task->tid != task->pid; i++)
		process->booked_exits[i] += thread->reported.of[i];
}

void task_updates_end_thread(struct task_updates *updates, struct booked_thread *thread)
{
	struct booked_process *process = thread->process;
	uint64_t end_ns = thread->base.row.task.until_ns;

	process_table_end_thread(updates->table, &thread->base, true, end_ns);
	if (--process->live_threads == 0 && process->has_exited) {
		process->base.stat.resident_bytes = 0;
		row_builder_end(&process->base.row, true, end_ns);
	}
}
