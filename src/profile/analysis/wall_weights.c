#include "src/profile/analysis/wall_weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/model/group.h"
#include "src/profile/analysis/thread_symbols.h"

enum {
	/*
	 * A thread that runs briefly gets a sample only in some intervals. Up to this many periods of its CPU time
	 * wait for a later sample, before they count as not sampled.
	 */
	PERIODS_OF_PATIENCE = 3
};

struct held_sample {
	uint32_t stack;
	double samples, ns;
};

struct wall_thread {
	pid_t pid, tid;
	uint32_t symbol; /* Kept here too, since the task table forgets a thread soon after its exit. */
	double unexplained_ns; /* CPU time that no stack has got yet. Below 0, samples have come before their time. */
	uint64_t settled_ns; /* The end of the last interval that had its row. */
	bool is_cpu_time_estimated;
	ARRAY(struct held_sample) held;
};

static struct call_tree *tree_of(const struct wall_weights *wall)
{
	return wall->frames.symbolizer->tree;
}

static void forget_thread(struct wall_weights *wall, struct wall_thread *thread)
{
	id_map_remove(&wall->threads, thread->tid, thread);
	free(thread->held.items);
	free(thread);
}

void wall_weights_free(struct wall_weights *wall)
{
	ID_MAP_EACH (struct wall_thread, thread, &wall->threads)
		forget_thread(wall, thread);
	key_map_free(&wall->held_positions);
	wait_frames_free(&wall->frames);
	snapshot_release(wall->snapshot);
}

static struct wall_thread *thread_for(struct wall_weights *wall, pid_t pid, pid_t tid)
{
	struct wall_thread *thread = id_map_find(&wall->threads, tid);

	if (!thread) {
		thread = alloc_copy(&(struct wall_thread){ pid, .tid = tid }, sizeof *thread);
		id_map_put(&wall->threads, tid, thread);
	}
	return thread;
}

void wall_weights_hold_sample(struct wall_weights *wall, const struct thread_entry *entry, uint32_t stack, double ns)
{
	struct wall_thread *thread = thread_for(wall, entry->pid, entry->tid);
	uint64_t key = key_map_pair((uint32_t)entry->tid, stack);
	uint32_t position = key_map_find(&wall->held_positions, key);

	if (!position) {
		ARRAY_PUSH(&thread->held, (struct held_sample){ .stack = stack });
		position = key_map_add(&wall->held_positions, key, thread->held.count);
	}
	thread->symbol = tree_of(wall)->profile->stacks.items[stack].thread;
	thread->held.items[position - 1].samples++;
	thread->held.items[position - 1].ns += ns;
}

/* Adds the thread's held samples to the profile, scaled down to `most_ns` if they stand for more. */
static void release_samples(struct wall_weights *wall, struct wall_thread *thread, double most_ns)
{
	double held_ns = 0;

	for (size_t i = 0; i < thread->held.count; i++)
		held_ns += thread->held.items[i].ns;
	double released_ns = fmin(held_ns, fmax(most_ns, 0));

	for (size_t i = 0; released_ns > 0 && i < thread->held.count; i++) {
		const struct held_sample *held = &thread->held.items[i];

		call_tree_add_weights(tree_of(wall), held->stack,
		                      (struct weights){ held->samples, .total = held->ns * released_ns / held_ns });
	}
	tree_of(wall)->profile->estimated_ns += released_ns;
	thread->unexplained_ns -= released_ns;
	thread->held.count = 0;
}

static void release_unsampled(struct wall_weights *wall, struct wall_thread *thread, double kept_ns)
{
	bool is_exact = tree_of(wall)->profile->sampling.has_no_event && !thread->is_cpu_time_estimated;
	struct wall_part part = { wait_running, NULL, thread->unexplained_ns - kept_ns, .is_estimate = !is_exact };

	if (part.ns < 1 || !thread->symbol)
		return;
	wait_frames_add(&wall->frames, NULL, thread->symbol, &part);
	thread->unexplained_ns = kept_ns;
}

/* The thread's entry in the task table, under the name that the snapshot has for it. */
static struct thread_entry *named_entry(struct wall_weights *wall, const struct task *task, pid_t tid)
{
	struct thread_entry *entry = task_table_thread(wall->tasks, task->pid, tid);

	memcpy(entry->name, task->name, sizeof entry->name);
	return entry;
}

static void find_symbol(struct wall_weights *wall, struct wall_thread *thread, const struct row *process,
                        const struct row *row)
{
	const struct profile *profile = tree_of(wall)->profile;

	if (!id_map_find(&wall->tasks->threads_by_id, process->task.pid))
		named_entry(wall, &process->task, process->task.pid);
	struct thread_entry *entry = named_entry(wall, &row->task, row->task.tid);

	if (!entry->symbol && profile->symbols.items[thread->symbol].tid == entry->tid)
		entry->symbol = thread->symbol;
	thread->symbol = thread_symbols_find(tree_of(wall), wall->tasks, entry, wall->snapshot->end_ns);
}

/* The process's maps, if they are known or can still be read. */
static struct process_entry *process_for(struct wall_weights *wall, const struct task *thread)
{
	if (thread->life != ROW_LIVE)
		return id_map_find(&wall->tasks->processes_by_id, thread->pid);
	return task_table_process(
		wall->tasks,
		&(struct perf_record){ .pid = thread->pid, .tid = thread->tid, .time_ns = wall->snapshot->end_ns });
}

static bool is_blocked(const struct wall_part *part)
{
	return part->wait->kind > WAIT_THROTTLED;
}

/* Takes the time before the profile's start out of the parts. False if none is left. */
static bool trim_to_start(const struct wall_weights *wall, const struct task *task, struct wall_time *time)
{
	uint64_t begin_ns = max_u64(wall->snapshot->begin_ns, task->since_ns);
	uint64_t end_ns = task->until_ns ? min_u64(task->until_ns, wall->snapshot->end_ns) : wall->snapshot->end_ns;
	double before_ns = (double)delta_u64(begin_ns, wall->bounds.start_ns);
	double shared_ns = 0;

	for (const struct wall_part *part = time->parts; part < time->parts + time->count; part++)
		shared_ns += is_blocked(part) || !wall->bounds.is_of_command ? part->ns : 0;
	for (struct wall_part *part = time->parts; before_ns > 0 && part < time->parts + time->count; part++) {
		if (is_blocked(part) || !wall->bounds.is_of_command) {
			part->ns *= fmax(1 - before_ns / shared_ns, 0);
			part->is_estimate |= time->count > 1;
		}
	}
	return time->count && end_ns > wall->bounds.start_ns;
}

static void settle_thread(struct wall_weights *wall, const struct row *process, const struct row *row)
{
	const struct sampling *sampling = &tree_of(wall)->profile->sampling;
	struct wall_time time;

	wall_time_of_thread(wall->snapshot, process, row, &time);
	if (!trim_to_start(wall, &row->task, &time))
		return;
	struct wall_thread *thread = thread_for(wall, row->task.pid, row->task.tid);

	find_symbol(wall, thread, process, row);
	for (const struct wall_part *part = time.parts; part < time.parts + time.count; part++) {
		if (sampling->wall && part->wait->kind == WAIT_RUNNING) {
			thread->unexplained_ns += part->ns;
			thread->is_cpu_time_estimated = part->is_estimate;
		} else if (part->ns >= 1 && (sampling->wall || is_blocked(part))) {
			wait_frames_add(&wall->frames, part->wait->stack ? process_for(wall, &row->task) : NULL,
			                thread->symbol, part);
		}
	}
	bool expects_samples = !sampling->has_no_event && row->task.life == ROW_LIVE;

	release_samples(wall, thread, thread->unexplained_ns);
	release_unsampled(wall, thread, expects_samples ? PERIODS_OF_PATIENCE * (double)sampling_period(sampling) : 0);
	thread->settled_ns = wall->snapshot->end_ns;
	if (row->task.life != ROW_LIVE)
		forget_thread(wall, thread);
}

static void settle_focus(struct wall_weights *wall, const struct task *focus)
{
	struct id_list pids = { 0 };

	if (focus->serial && focus->kind == ROW_GROUP)
		group_list_members(focus, &wall->snapshot->processes, &pids);
	else
		id_list_push(&pids, focus->pid);
	VECTOR_EACH (const struct row, process, &wall->snapshot->processes) {
		if (process->task.kind != ROW_PROCESS || process->task.pid == wall->bounds.own_pid ||
		    (focus->serial && !id_list_contains(&pids, process->task.pid)))
			continue;
		VECTOR_EACH (const struct row, row, &process->process->rows)
			if (!focus->serial || focus->kind != ROW_THREAD || row->task.serial == focus->serial)
				settle_thread(wall, process, row);
	}
	id_list_free(&pids);
}

static void settle_interval(struct wall_weights *wall)
{
	const struct snapshot *snapshot = wall->snapshot;

	settle_focus(wall, &tree_of(wall)->profile->sampling.focus);
	/* A thread without a row was too brief to be seen, or is newer than the snapshot. Its samples stand for it. */
	ID_MAP_EACH (struct wall_thread, thread, &wall->threads) {
		if (thread->settled_ns == snapshot->end_ns)
			continue;
		bool has_samples = thread->held.count;

		release_samples(wall, thread, INFINITY);
		release_unsampled(wall, thread, 0);
		if (!has_samples)
			forget_thread(wall, thread);
	}
	key_map_free(&wall->held_positions);
	wait_frames_note_refusal(&wall->frames, snapshot->waits ? snapshot->waits->refusal : NULL);
	snapshot_release(wall->snapshot);
	wall->snapshot = NULL;
}

void wall_weights_add_interval(struct wall_weights *wall, struct snapshot *snapshot, struct wall_bounds bounds)
{
	wall_weights_settle(wall, false);
	wall->snapshot = snapshot;
	wall->bounds = bounds;
}

void wall_weights_settle(struct wall_weights *wall, bool is_final)
{
	if (wall->snapshot)
		settle_interval(wall);
	if (!is_final)
		return;
	ID_MAP_EACH (struct wall_thread, thread, &wall->threads)
		release_unsampled(wall, thread, 0);
}
