#include "src/collect/tasks/process_table.h"

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/collect/sessions/counter_policy.h"
#include "src/collect/sessions/process_totals.h"
#include "src/collect/tasks/linger.h"
#include "src/collect/tasks/process_rows.h"

static bool is_watched(const struct process *process)
{
	return process->sheet.task.life == ROW_LIVE;
}

static void drop(struct process_table *roster, struct process *process)
{
	id_map_remove(&roster->by_id, process->sheet.task.pid, process);
	process_free(process, &roster->watch);
}

void process_table_free(struct process_table *roster)
{
	VECTOR_EACH (struct process, process, &roster->processes)
		drop(roster, process);
	vector_free(&roster->processes);
	id_list_free(&roster->exiting);
	unlisted_free(&roster->unlisted);
	row_builder_free(&roster->former);
}

struct process *process_table_find(const struct process_table *roster, pid_t pid)
{
	struct process *process = id_map_find(&roster->by_id, pid);

	return process && is_watched(process) ? process : NULL;
}

/* Whether the id still belongs to a process that we have seen exit. */
static bool is_known_zombie(const struct process_table *roster, pid_t pid)
{
	const struct process *process = id_map_find(&roster->by_id, pid);
	struct thread_status status;

	return process && process->sheet.task.state == STATE_EXITED &&
	       task_acct_read_task(&process->sheet.task, &status, NULL);
}

bool process_table_adopt(struct process_table *roster, const struct arrival *arrival)
{
	struct process *process = process_table_find(roster, arrival->pid);

	if (!process) {
		struct arrival main_thread = { .pid = arrival->pid,
			                       .tid = arrival->pid,
			                       .birth_ns = arrival->tid == arrival->pid ? arrival->birth_ns : 0 };

		if (is_known_zombie(roster, arrival->pid))
			return true;
		process = process_adopt(&roster->watch, &main_thread, &roster->by_id);
		if (!process)
			return false;
		vector_push(&roster->processes, process);
		id_map_put(&roster->by_id, arrival->pid, process);
	}
	bool whole_process = arrival->tid == arrival->pid && context_takes_all_threads(&roster->watch);

	return whole_process || process_adopt_thread(process, &roster->watch, arrival);
}

static void hear_news(struct process_table *roster, const struct task_event *news)
{
	struct thread *thread = id_map_find(&roster->watch.threads, news->tid);
	struct process *process = process_table_find(roster, news->pid);

	if (news->kind == TASK_EVENT_COMM && thread && process) {
		process_rename_thread(process, thread, news->name);
	} else if (news->kind == TASK_EVENT_FORK && news->tid > 0 && !roster->watch.target->follow_exact) {
		struct arrival arrival = { .pid = news->pid, .tid = news->tid, .birth_ns = news->birth_ns };
		/* It may have been found by other means, and have ended already. */
		bool adopted =
			process_table_adopt(roster, &arrival) || thread || id_map_find(&roster->by_id, news->tid);

		roster->saw_child |= news->tid == news->pid;
		roster->missed_child |= news->tid == news->pid && !adopted;
		roster->watch.threads_seen += !adopted;
		if (!adopted)
			roster->watch.missed_task_ns = clock_now();
		if (!adopted && process)
			process->overhead.ends_threads = true;
		if (!adopted && roster->watch.prober)
			prober_on_missed_task(roster->watch.prober, news->tid == news->pid);
	}
}

bool process_table_hear(struct process_table *roster, pid_t tid, bool hung_up)
{
	struct thread *thread = id_map_find(&roster->watch.threads, tid);
	struct vector items = { 0 };
	bool told_of_birth = false;

	if (!thread || !thread->session)
		return false;
	/* Taken out first: a busy target refills the ring faster than we can adopt. */
	for (struct task_event news; session_next_task_event(thread->session, &news);) {
		vector_push(&items, alloc_copy(&news, sizeof news));
		told_of_birth |= news.kind != TASK_EVENT_COMM;
		thread->unread_births += news.kind == TASK_EVENT_FORK;
		thread->has_forked |= news.kind == TASK_EVENT_FORK && news.tid == news.pid;
	}
	thread->has_offspring |= told_of_birth;
	VECTOR_EACH (const struct task_event, news, &items)
		hear_news(roster, news);
	vector_free_items(&items);
	/* Acting on the news can have ended this very session. */
	struct process *process = thread->session ? process_table_find(roster, thread->sheet.task.pid) : NULL;

	if (hung_up && process && process_measure_thread(process, &roster->watch, thread, true))
		id_list_push(&roster->exiting, process->sheet.task.pid);
	return told_of_birth;
}

void process_table_follow_exits(struct process_table *roster)
{
	size_t kept = 0;

	for (size_t i = 0; i < roster->exiting.count; i++) {
		struct process *process = process_table_find(roster, roster->exiting.ids[i]);

		if (!process)
			continue;
		double before_ns = process->ledger.whole[SLOT_CPU].number;

		process_measure(process, &roster->watch);
		/* One that is stuck in its exit has nothing to add, and can wait for the end of the interval. */
		if (is_watched(process) &&
		    (process->facts.state == 'R' || process->ledger.whole[SLOT_CPU].number > before_ns))
			roster->exiting.ids[kept++] = roster->exiting.ids[i];
	}
	roster->exiting.count = kept;
}

void process_table_measure_task(struct process_table *roster, pid_t tid)
{
	process_table_hear(roster, tid, false);
	struct thread *thread = id_map_find(&roster->watch.threads, tid);
	struct process *process = process_table_find(roster, thread ? thread->sheet.task.pid : tid);

	if (process && tid == process->sheet.task.pid) {
		process->stirred = true;
		process_measure(process, &roster->watch);
	} else if (process) {
		process_measure_thread(process, &roster->watch, thread, false);
	}
}

bool process_table_named_have_ended(const struct process_table *roster)
{
	VECTOR_EACH (const struct process, process, &roster->processes)
		if (process->is_named && is_watched(process))
			return false;
	return true;
}

void process_table_measure(struct process_table *roster)
{
	VECTOR_EACH (struct process, process, &roster->processes) {
		process_measure(process, &roster->watch);
		process_describe(process, &roster->watch);
		/* Measuring can use up the readiness of the main thread's session. */
		if (process->sheet.changed && roster->watch.follows_closely)
			process_table_hear(roster, process->sheet.task.pid, false);
	}
	VECTOR_EACH (struct process, process, &roster->processes)
		for (size_t i = 0; roster->watch.descriptors_wanted && i < process->threads.count; i++)
			process->stirred |= counter_policy_yield(process->threads.items[i], &roster->watch);
	roster->watch.descriptors_wanted = 0;
}

void process_table_settle(struct process_table *roster)
{
	roster->fresh_bytes = 0;
	VECTOR_EACH (struct process, process, &roster->processes)
		roster->fresh_bytes += process_rows_settle(process, &roster->watch);
}

double process_table_book_overhead(struct process_table *roster, uint64_t wall_ns)
{
	struct context *watch = &roster->watch;
	double all_cost_ns = 0;
	double all_cpu_ns = 0;

	VECTOR_EACH (struct process, process, &roster->processes) {
		double cpu_ns = process->sheet.row->figures[SLOT_CPU].interval.number;
		double cost_ns = process->overhead.cost_ns;

		if (cost_ns > 0)
			budget_add_cost(&watch->budget, COST_COUNTING, cost_ns,
			                overhead_slowdown(cost_ns, cpu_ns, wall_ns));
		all_cost_ns += cost_ns;
		all_cpu_ns += cpu_ns;
		process->overhead.cost_ns = 0;
		process_totals_review_tally(process, watch);
	}
	/* Processes that are each too small to judge count together. */
	budget_add_cost(&watch->budget, COST_COUNTING, 0, overhead_slowdown(all_cost_ns, all_cpu_ns, wall_ns));
	return all_cpu_ns;
}

void process_table_bar_counters(struct process_table *roster, bool *reason, bool holds)
{
	struct context *watch = &roster->watch;

	/* Each change comes right after a reading, in which no thread may get counters. */
	*reason = true;
	VECTOR_EACH (struct process, process, &roster->processes) {
		process->stirred = true;
		process_measure(process, watch);
		process_totals_drop_tally(process, watch);
		VECTOR_EACH (struct thread, thread, &process->threads)
			counter_policy_suspend(thread, watch);
	}
	*reason = holds;
	VECTOR_EACH (struct process, process, &roster->processes)
		VECTOR_EACH (struct thread, thread, &process->threads)
			if (!context_bars_counters(watch) && thread_is_watched(thread))
				counter_policy_resume(thread, watch);
}

void process_table_publish(struct process_table *roster, struct snapshot *snapshot)
{
	row_builder_publish_among_processes(&roster->former, snapshot);
	VECTOR_EACH (struct process, process, &roster->processes) {
		roster->fresh_bytes += process_rows_publish(process, &roster->watch);
		vector_push(&snapshot->processes, row_retain(process->sheet.row));
		snapshot->threads += process->sheet.row->process->threads;
		snapshot->threads_counted += process->sheet.row->process->threads_counted;
	}
	snapshot->fresh_bytes += roster->fresh_bytes + snapshot->processes.capacity * sizeof(void *);
}

void process_table_expire(struct process_table *roster, uint64_t now_ns)
{
	struct vector ended = { 0 };
	size_t kept = 0;

	VECTOR_EACH (struct process, process, &roster->processes)
		if (!is_watched(process))
			vector_push(&ended, &process->sheet);
	linger_choose(&ended, roster->watch.is_detailed, now_ns);
	vector_free(&ended);
	VECTOR_EACH (struct process, process, &roster->processes) {
		if (!process->sheet.expired) {
			process_rows_expire(process, &roster->watch, now_ns);
			roster->processes.items[kept++] = process;
			continue;
		}
		if (roster->watch.is_detailed && process->sheet.task.state == STATE_EXITED)
			row_builder_absorb(&roster->former, &process->sheet, roster->watch.events);
		drop(roster, process);
	}
	roster->processes.count = kept;
}

void process_table_zero(struct process_table *roster, uint64_t now_ns)
{
	size_t kept = 0;

	VECTOR_EACH (struct process, process, &roster->processes) {
		if (is_watched(process)) {
			process_rows_zero(process, &roster->watch, now_ns);
			roster->processes.items[kept++] = process;
		} else {
			drop(roster, process);
		}
	}
	roster->processes.count = kept;
	row_builder_forget(&roster->former);
}

void process_table_switch(struct process_table *roster, const struct event_list *from)
{
	VECTOR_EACH (struct process, process, &roster->processes)
		process_switch(process, &roster->watch, from);
	row_builder_switch(&roster->former, from, roster->watch.events);
}

long process_table_descriptor_growth(const struct process_table *roster, const struct event_list *to)
{
	long own = counters_growth(roster->watch.events, to, false);
	long inherited = counters_growth(roster->watch.events, to, true);
	long growth = 0;

	VECTOR_EACH (const struct process, process, &roster->processes) {
		growth += inherited * (long)inherited_counters_size(process->tally);
		VECTOR_EACH (const struct thread, thread, &process->threads)
			growth += thread->session && !session_has_only_clock(thread->session) ? own : 0;
	}
	return growth;
}

uint64_t process_table_restart(struct process_table *roster)
{
	uint64_t now_ns = clock_now();

	VECTOR_EACH (struct process, process, &roster->processes)
		process_restart(process, &roster->watch);
	process_table_zero(roster, now_ns);
	roster->watch.interval_begin_ns = now_ns;
	return now_ns;
}
