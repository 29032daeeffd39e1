#include "ui/table/waits/wait_sums.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/model/group.h"

enum {
	/* A thread that has had this many different waits, as on ever new connections, gets no more objects. */
	MAX_WAITS_OF_THREAD = 512
};

static struct thread_sums *sums_of(struct wait_sums *sums, const struct snapshot *snapshot, const struct row *process,
                                   const struct row *row)
{
	uint64_t key = row->task.serial;
	bool is_passing = row->task.life != ROW_LIVE && row->task.since_ns >= snapshot->begin_ns &&
	                  !waits_find(snapshot->waits, key);

	key = is_passing ? group_serial(GROUP_OF_GONE, text_hash(row->task.name)) : key;
	uint32_t position = key_map_find(&sums->positions, key);

	if (!position) {
		vector_push(&sums->threads, alloc_zeroed(1, sizeof(struct thread_sums)));
		position = key_map_add(&sums->positions, key, sums->threads.count);
		if (!is_passing)
			id_map_put(&sums->by_tid, row->task.tid, sums->threads.items[position - 1]);
	}
	struct thread_sums *thread = sums->threads.items[position - 1];

	thread->key = (struct row_key){ is_passing ? key : process->task.serial, key };
	thread->pid = is_passing ? 0 : row->task.pid;
	thread->tid = is_passing ? 0 : row->task.tid;
	memcpy(thread->name, row->task.name, sizeof thread->name);
	memcpy(thread->process_name, process->task.name, sizeof thread->process_name);
	return thread;
}

static bool is_same_text(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

static struct wait_sum *find_sum(struct thread_sums *thread, const struct wait *wait, const char *object)
{
	for (struct wait_sum *sum = thread->waits.items; sum && sum < thread->waits.items + thread->waits.count; sum++)
		if (sum->wait->hash == wait->hash && is_same_text(sum->object, object))
			return sum;
	return NULL;
}

static void add_part(struct thread_sums *thread, const struct wall_part *part)
{
	struct wait_sum *sum = find_sum(thread, part->wait, part->object);

	if (!sum && thread->waits.count >= MAX_WAITS_OF_THREAD && (part->wait->object || part->wait->culprit.role)) {
		const struct wait *wait = part->wait;
		struct wall_part plain = *part;

		plain.object = NULL;
		plain.wait = wait_create(&(struct wait){
			.kind = wait->kind, wait->is_idle, wait->is_hidden, .call = wait->call, .stack = wait->stack });
		add_part(thread, &plain);
		wait_release(plain.wait);
		return;
	}
	if (!sum) {
		ARRAY_PUSH(&thread->waits,
		           (struct wait_sum){ wait_retain(part->wait),
		                              .object = part->object ? shared_text_create(part->object) : NULL });
		sum = &thread->waits.items[thread->waits.count - 1];
	}
	sum->ns += part->ns;
	sum->readings += part->readings;
	sum->is_estimate |= part->is_estimate;
}

struct thread_sums *wait_sums_add_thread(struct wait_sums *sums, const struct snapshot *snapshot,
                                         const struct row *process, const struct row *row)
{
	struct wall_time time;

	wall_time_of_thread(snapshot, process, row, &time);
	if (time.count == 0)
		return NULL;
	struct thread_sums *thread = sums_of(sums, snapshot, process, row);

	thread->wall_ns += time.wall_ns;
	for (size_t i = 0; i < time.count; i++)
		add_part(thread, &time.parts[i]);
	return thread;
}

static void add_process(struct wait_sums *sums, const struct snapshot *snapshot, const struct row *process,
                        const struct task *focus)
{
	VECTOR_EACH (const struct row, row, &process->process->rows)
		if (!focus->serial || focus->kind != ROW_THREAD || row->task.serial == focus->serial)
			wait_sums_add_thread(sums, snapshot, process, row);
}

void wait_sums_add(struct wait_sums *sums, const struct snapshot *snapshot, const struct task *focus)
{
	struct id_list pids = { 0 };
	unsigned processes = 0;

	if (!snapshot->waits)
		return;
	if (focus->serial && focus->kind == ROW_GROUP)
		group_list_members(focus, &snapshot->processes, &pids);
	else
		id_list_push(&pids, focus->pid);
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		if (process->task.kind != ROW_PROCESS || (focus->serial && !id_list_contains(&pids, process->task.pid)))
			continue;
		add_process(sums, snapshot, process, focus);
		processes += process->task.life == ROW_LIVE;
	}
	id_list_free(&pids);
	sums->wall_ns += (double)(snapshot->end_ns - snapshot->begin_ns);
	sums->end_time = fmax(sums->end_time, snapshot->time);
	sums->most_processes = processes > sums->most_processes ? processes : sums->most_processes;
	if (!sums->refusal)
		sums->refusal = shared_text_retain(snapshot->waits->refusal);
}

void wait_sums_add_sample(void *sums, pid_t tid, const struct run_sample *sample)
{
	struct thread_sums *thread = id_map_find(&((struct wait_sums *)sums)->by_tid, tid);

	if (thread)
		run_samples_add(&thread->samples, sample);
}

void wait_sums_drop_samples(struct wait_sums *sums)
{
	VECTOR_EACH (struct thread_sums, thread, &sums->threads)
		run_samples_free(&thread->samples);
}

void wait_sums_free(struct wait_sums *sums)
{
	wait_sums_drop_samples(sums);
	id_map_clear(&sums->by_tid);
	VECTOR_EACH (struct thread_sums, thread, &sums->threads) {
		for (size_t i = 0; i < thread->waits.count; i++) {
			wait_release(thread->waits.items[i].wait);
			shared_text_release(thread->waits.items[i].object);
		}
		free(thread->waits.items);
	}
	vector_free_items(&sums->threads);
	key_map_free(&sums->positions);
	shared_text_release(sums->refusal);
	*sums = (struct wait_sums){ 0 };
}

const struct thread_sums *wait_sums_find(const struct wait_sums *sums, pid_t pid, pid_t tid)
{
	const struct thread_sums *found = NULL;

	VECTOR_EACH (const struct thread_sums, thread, &sums->threads)
		found = thread->pid == pid && (!tid || thread->tid == tid) ? thread : found;
	return found;
}
