#include "src/waits/watch_list.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/ptrace.h"

enum {
	/* The most threads that wait for a glance. On a larger machine, the first sweep tops them up as they go. */
	MAX_GLANCES = 1024,
	SWEEP_LOW_WATER = 256,
	MAX_STALLED = 16,
};

/* The shares of a thread that keeps running are dropped if no reading has renewed them for this long. */
static const uint64_t shares_lifetime_ns = 20 * NS_PER_SECOND;
/* A thread is stalled until it has not been held up for this long, or once it waits for a CPU for this share. */
static const uint64_t stall_lifetime_ns = 5 * NS_PER_SECOND;
static const double stalling_cpu_wait = 0.2;
/* Timed waits may differ from the kernel's figure by this share of the interval, and by as much as that can lag. */
static const double most_disagreement = 0.02;
static const double most_accounting_lag_ns = 10.0 * NS_PER_MS;

void watch_queue_push(struct watch_queue *queue, struct watched_thread *thread)
{
	thread->next = NULL;
	*(queue->count++ ? &queue->last->next : &queue->first) = thread;
	queue->last = thread;
}

struct watched_thread *watch_queue_pop(struct watch_queue *queue)
{
	struct watched_thread *thread = queue->count ? queue->first : NULL;

	if (thread) {
		queue->first = thread->next;
		queue->count--;
	}
	return thread;
}

void watch_list_unpark(struct watch_list *list, struct watched_thread *thread)
{
	if (!thread || !thread->is_parked)
		return;
	thread->is_parked = false;
	thread->read_ns = clock_now();
	watch_queue_push(&list->queues[PACE_VARIED], thread);
}

void watch_list_free_thread(struct watch_list *list, struct watched_thread *thread)
{
	list->unread -= thread->is_close && !thread->read_ns;
	thread_poll_reset(&thread->poll);
	wait_weights_free(&thread->weights);
	free(thread);
}

void watch_list_free(struct watch_list *list)
{
	ID_MAP_EACH (struct watched_thread, thread, &list->threads)
		watch_list_unpark(list, thread);
	id_map_clear(&list->threads);
	for (size_t pace = 0; pace < PACE_COUNT; pace++)
		for (struct watched_thread *thread; (thread = watch_queue_pop(&list->queues[pace]));)
			watch_list_free_thread(list, thread);
	waits_release(list->waits);
	snapshot_release(list->last);
	thread_waits_release(list->like);
	free(list->ended.items);
	pthread_mutex_destroy(&list->lock);
}

static void drop(struct watch_list *list, struct watched_thread *thread)
{
	id_map_remove(&list->threads, (pid_t)thread->key.row, thread);
	thread->is_dropped = true;
	watch_list_unpark(list, thread);
}

static struct watched_thread *add(struct watch_list *list, const struct task *task, uint64_t process, enum pace pace)
{
	struct watched_thread *thread = alloc_zeroed(1, sizeof *thread);
	bool is_close = pace != PACE_GLANCE;

	thread->key = (struct row_key){ process, task->serial };
	thread->poll.pid = thread->pid = task->pid;
	thread->poll.tid = thread->tid = task->tid;
	thread->poll.is_close = thread->is_close = is_close;
	thread->is_stalled = pace == PACE_STALLED;
	list->unread += is_close;
	id_map_put(&list->threads, (pid_t)task->serial, thread);
	watch_queue_push(&list->queues[pace], thread);
	return thread;
}

void watch_list_set_request(struct watch_list *list, const struct wait_request *request)
{
	struct waits *waits = waits_edit(&list->waits);

	waits->request = *request;
	shared_text_release(waits->refusal);
	waits->refusal = NULL;
	list->hidden_errno = 0;
	list->swept = (struct row_key){ 0 };
	ID_MAP_EACH (struct watched_thread, thread, &list->threads) {
		if (thread->is_close) {
			waits_put(&list->waits, thread->key.row, NULL);
			drop(list, thread);
		}
	}
}

void watch_list_add_close(struct watch_list *list, const struct task *thread, uint64_t process)
{
	struct watched_thread *known = id_map_find(&list->threads, (pid_t)thread->serial);

	if (known && known->is_close && !known->is_stalled)
		return;
	if (known)
		drop(list, known);
	waits_put(&list->waits, thread->serial, NULL); /* What a glance has seen lacks the object and the stack. */
	add(list, thread, process, PACE_VARIED);
}

static bool has_run(const struct row *thread)
{
	const struct count *cpu = &thread->figures[SLOT_CPU].interval;

	return cpu->number > 0 || cpu->state != VALUE_EXACT || thread->task.state == 'R';
}

static void take_changed_thread(struct watch_list *list, struct snapshot *snapshot, const struct row *row,
                                uint64_t process)
{
	struct watched_thread *thread = id_map_find(&list->threads, (pid_t)row->task.serial);

	if (row->task.life == ROW_JUST_ENDED)
		ARRAY_PUSH(&list->ended, row->task.serial);
	if (!thread && has_run(row) && !row_ended_earlier(row)) {
		bool has_room = list->queues[PACE_GLANCE].count < MAX_GLANCES && row->task.life == ROW_LIVE;

		/* The wait that it was last seen in is over, and is the best guess for the next few seconds. */
		if (has_room)
			(thread = add(list, &row->task, process, PACE_GLANCE))->blocked_ns = snapshot->begin_ns;
		else
			snapshot->fresh_bytes += waits_put(&list->waits, row->task.serial, NULL);
	}
	if (!thread)
		return;
	thread->key.process = process;
	thread->pid = row->task.pid;
	if (thread->tid != row->task.tid || (thread->is_dormant && has_run(row))) /* Exec changes the id. */
		watch_list_unpark(list, thread);
	thread->tid = row->task.tid;
	thread->ran_until_ns = has_run(row) ? snapshot->end_ns : thread->ran_until_ns;
	if (row->figures[SLOT_WAIT].interval.number >
	    stalling_cpu_wait * (double)(snapshot->end_ns - snapshot->begin_ns))
		thread->starved_ns = snapshot->end_ns;
}

/* Looks at the rows that are not the very ones in `olds`. `process` is 0 for rows of processes. */
static void take_changed_rows(struct watch_list *list, struct snapshot *snapshot, const struct vector *rows,
                              const struct vector *olds, uint64_t process)
{
	const struct row *const *old = olds ? (const struct row *const *)olds->items : NULL;
	size_t left = olds ? olds->count : 0;

	VECTOR_EACH (const struct row, row, rows) {
		for (; left > 0 && *old != row && (*old)->task.serial < row->task.serial; left--)
			old++;
		const struct row *before =
			left > 0 && (*old == row || (*old)->task.serial == row->task.serial) ? *old : NULL;

		if (before) {
			old++;
			left--;
		}
		if (before != row && row->task.kind == ROW_PROCESS)
			take_changed_rows(list, snapshot, &row->process->rows, before ? &before->process->rows : NULL,
			                  row->task.serial);
		else if (before != row && row->task.kind == ROW_THREAD)
			take_changed_thread(list, snapshot, row, process);
	}
}

/* How many of the rows have a serial below this one. */
static size_t position_of(const struct vector *rows, uint64_t serial)
{
	size_t low = 0;

	for (size_t high = rows->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (((const struct row *)rows->items[middle])->task.serial < serial)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Queues more of the threads that have never been read because they have never run, such as deadlocked ones. */
static void sweep(struct watch_list *list, const struct snapshot *snapshot)
{
	const struct vector *processes = &snapshot->processes;
	const struct watch_queue *queue = &list->queues[PACE_GLANCE];

	if (queue->count > SWEEP_LOW_WATER && list->swept.process)
		return;
	for (size_t i = position_of(processes, list->swept.process); i < processes->count; i++) {
		const struct row *process = processes->items[i];
		const struct vector *rows = &process->process->rows;

		list->swept.row = process->task.serial == list->swept.process ? list->swept.row : 0;
		list->swept.process = process->task.serial;
		for (size_t k = position_of(rows, list->swept.row + 1); k < rows->count; k++) {
			const struct task *task = &((const struct row *)rows->items[k])->task;

			if (queue->count >= MAX_GLANCES)
				return;
			if (task->kind == ROW_THREAD && task->life == ROW_LIVE &&
			    !waits_find(list->waits, task->serial) && !id_map_find(&list->threads, (pid_t)task->serial))
				add(list, task, process->task.serial, PACE_GLANCE);
			list->swept.row = task->serial;
		}
	}
	list->swept.process = UINT64_MAX;
}

/* The shares are applied to the blocked time of the thread's row, so they are exact only if that is what was timed. */
static bool agrees_with_row(const struct snapshot *snapshot, const struct watched_thread *thread)
{
	const struct row *process = row_find(&snapshot->processes, thread->key.process);
	const struct row *row = process ? row_find(&process->process->rows, thread->key.row) : NULL;
	struct time_split split = row ? snapshot_time_split(snapshot, row, PERIOD_INTERVAL) : (struct time_split){ 0 };

	return !count_is_known(split.blocked) ||
	       fabs(split.blocked.number - wait_weights_blocked_weight(&thread->weights)) <=
	               most_disagreement * split.wall_ns + most_accounting_lag_ns;
}

static void put_waits(struct watch_list *list, struct snapshot *snapshot, struct watched_thread *thread,
                      enum wait_basis basis, const struct thread_waits *earlier)
{
	struct thread_waits *waits = wait_weights_finish(&thread->weights, basis, earlier);

	if (!thread_waits_equal(waits, list->like)) {
		thread_waits_release(list->like);
		list->like = thread_waits_retain(waits);
	}
	snapshot->fresh_bytes += waits_put(&list->waits, thread->key.row, list->like);
	thread_waits_release(waits);
}

static void finish_timed_thread(struct watch_list *list, struct snapshot *snapshot, struct watched_thread *thread)
{
	bool has_waited = wait_weights_blocked_weight(&thread->weights) > 0;
	bool is_exact = has_waited && (thread->ran_until_ns < snapshot->end_ns || agrees_with_row(snapshot, thread));

	put_waits(list, snapshot, thread, is_exact ? BASIS_TIMED : BASIS_SAMPLED, NULL);
	thread->is_timed = false;
}

static bool is_recent(uint64_t ns, const struct snapshot *snapshot)
{
	return ns && ns + stall_lifetime_ns > snapshot->end_ns;
}

static bool is_held_up(const struct watch_list *list, const struct watched_thread *thread,
                       const struct snapshot *snapshot)
{
	return list->watches_stalls && is_recent(max_u64(thread->stalled_ns, thread->starved_ns), snapshot);
}

static void finish_polled_thread(struct watch_list *list, struct snapshot *snapshot, struct watched_thread *thread)
{
	const struct thread_waits *earlier = waits_find(list->waits, thread->key.row);
	bool is_read = wait_weights_blocked_weight(&thread->weights) > 0;
	bool is_unmoved = thread->blocked_ns > thread->ran_until_ns && thread->ran_until_ns < snapshot->end_ns &&
	                  (is_read || (earlier && earlier->basis == BASIS_UNMOVED));
	bool is_expired = !is_unmoved && snapshot->end_ns > thread->blocked_ns + shares_lifetime_ns;
	enum wait_basis basis = is_unmoved ? BASIS_UNMOVED : BASIS_SAMPLED;

	/* On a large machine most threads have no news, and are not worth an allocation. */
	if (thread->weights.waits.count ||
	    (earlier && (is_expired || earlier->basis != basis || earlier->shares->readings)))
		put_waits(list, snapshot, thread, basis, is_expired ? NULL : earlier);
	if (is_unmoved && !thread->is_close && !thread->is_for_lock && !is_held_up(list, thread, snapshot))
		drop(list, thread);
}

static void finish_thread(struct watch_list *list, struct snapshot *snapshot, struct watched_thread *thread,
                          struct timing_costs *costs)
{
	if (thread->cost_ns > 0)
		ARRAY_PUSH(&costs->threads, (struct thread_cost){ thread->key.process, thread->cost_ns });
	thread->cost_ns = 0;
	if (thread->is_timed)
		finish_timed_thread(list, snapshot, thread);
	else
		finish_polled_thread(list, snapshot, thread);
	if (!thread->key.process && !thread->is_dropped)
		drop(list, thread);
}

/* The reading thread may be at the thread, so another takes its place. */
static void change_pace(struct watch_list *list, struct watched_thread *thread, enum pace pace)
{
	struct task task = { thread->key.row, .pid = thread->pid, .tid = thread->tid };

	drop(list, thread);
	struct watched_thread *successor = add(list, &task, thread->key.process, pace);

	successor->ran_until_ns = thread->ran_until_ns;
	successor->blocked_ns = thread->blocked_ns;
	successor->stalled_ns = thread->stalled_ns;
	successor->starved_ns = thread->starved_ns;
}

/* Threads that have been in one wait since they were read closely give way to those that are not known yet. */
static void choose_stalled(struct watch_list *list, const struct snapshot *snapshot)
{
	struct vector stalled = { 0 };
	struct vector candidates = { 0 };

	ID_MAP_EACH (struct watched_thread, thread, &list->threads)
		if (thread->is_stalled || (!thread->is_close && is_held_up(list, thread, snapshot)))
			vector_push(thread->is_stalled ? &stalled : &candidates, thread);
	size_t count = stalled.count;

	VECTOR_EACH (struct watched_thread, thread, &stalled) {
		bool is_known = thread->read_ns && thread->ran_until_ns + stall_lifetime_ns < snapshot->end_ns;

		if (!is_held_up(list, thread, snapshot))
			change_pace(list, thread, PACE_GLANCE);
		else if (is_known && (!thread->is_for_lock || count + candidates.count > MAX_STALLED))
			drop(list, thread);
		count -= thread->is_dropped;
	}
	/* On a busy machine all threads lack a CPU, and must leave room for those that are blocked. */
	VECTOR_EACH (struct watched_thread, thread, &candidates) {
		if (count < (is_recent(thread->stalled_ns, snapshot) ? MAX_STALLED : MAX_STALLED / 2)) {
			change_pace(list, thread, PACE_STALLED);
			count++;
		}
	}
	vector_free(&stalled);
	vector_free(&candidates);
}

static void explain_hidden(struct watch_list *list)
{
	struct error why;

	if (!list->hidden_errno || (list->waits && list->waits->refusal))
		return;
	ptrace_explain_refusal(list->hidden_errno, &why);
	error_prefix(&why, "the system calls, stacks and mutexes of some threads are hidden");
	waits_edit(&list->waits)->refusal = shared_text_create(why.message);
}

void watch_list_end_interval(struct watch_list *list, struct snapshot *snapshot, double cpu_ns,
                             struct timing_costs *costs)
{
	while (list->ended.count)
		waits_put(&list->waits, list->ended.items[--list->ended.count], NULL);
	take_changed_rows(list, snapshot, &snapshot->processes, list->last ? &list->last->processes : NULL, 0);
	ID_MAP_EACH (struct watched_thread, thread, &list->threads)
		finish_thread(list, snapshot, thread, costs);
	for (size_t i = 0; i < list->ended.count; i++) {
		struct watched_thread *thread = id_map_find(&list->threads, (pid_t)list->ended.items[i]);

		if (thread)
			drop(list, thread);
	}
	if (list->watches_stalls)
		choose_stalled(list, snapshot);
	sweep(list, snapshot);
	explain_hidden(list);
	snapshot->waits = waits_retain(list->waits ? list->waits : waits_edit(&list->waits));
	list->target_cpus = cpu_ns / (double)(snapshot->end_ns - snapshot->begin_ns);
	list->interval_begin_ns = snapshot->end_ns;
	snapshot_release(list->last);
	list->last = snapshot_retain(snapshot);
}
