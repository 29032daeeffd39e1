#include "src/collect/sessions/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/collect/sessions/counter_policy.h"
#include "src/collect/sessions/process_totals.h"
#include "src/os/cgroup.h"
#include "src/os/procfs.h"

static bool has_ended(const struct process_stat *facts)
{
	return (facts->state == 'Z' || facts->state == STATE_EXITED) && facts->threads <= 1;
}

/* In the old hierarchies, whatever is exiting seems to be in the root. */
static char *read_cgroup(const struct task *task)
{
	char *cgroup = cgroup_of(task->pid);
	struct thread_status status;

	if (!cgroup || strcmp(cgroup, "/") != 0 ||
	    (task_acct_read_status(task->pid, task->pid, &status, NULL) && !status.exiting))
		return cgroup;
	free(cgroup);
	return NULL;
}

/* Takes over `fresh`, and keeps the old text if that is NULL or the same. Returns whether there was one. */
static bool update_text(const char **text, char *fresh)
{
	bool was_read = fresh != NULL;

	if (fresh && (!*text || strcmp(*text, fresh) != 0)) {
		shared_text_release(*text);
		*text = shared_text_create(fresh);
	}
	free(fresh);
	return was_read;
}

/* Only a thread that runs, or waits uninterruptibly, can hold its process's memory lock. */
static bool is_asleep(const struct process *process)
{
	VECTOR_EACH (const struct thread, thread, &process->threads)
		if (thread->sheet.task.state == 'R' || thread->sheet.task.state == 'D')
			return false;
	return process->threads.count >= process->facts.threads;
}

/*
 * Servers rewrite their command lines as they work, and processes are moved between cgroups. False if the command line
 * could not be read this time.
 */
static bool refresh_description(struct process *process, const struct context *watch)
{
	/* A kernel thread has no memory. Nor has one that is exiting, which is leaving its cgroup too. */
	bool has_memory = process->facts.resident_bytes > 0;

	if (watch->reads_cgroups && (has_memory || !process->cgroup))
		update_text(&process->cgroup, read_cgroup(&process->sheet.task));
	return !watch->is_detailed || !has_memory ||
	       update_text(&process->command_line,
	                   proc_stat_read_command_line(watch->facts, process->sheet.task.pid, is_asleep(process)));
}

static void take_name(struct process *process, const struct thread *thread)
{
	const struct task *task = &thread->sheet.task;

	if (task->tid != task->pid || strcmp(process->sheet.task.name, task->name) == 0)
		return;
	memcpy(process->sheet.task.name, task->name, sizeof task->name);
	shared_text_release(process->command_line);
	process->command_line = NULL;
}

void process_rename_thread(struct process *process, struct thread *thread, const char *name)
{
	memcpy(thread->sheet.task.name, name, sizeof thread->sheet.task.name);
	thread->sheet.changed = true;
	take_name(process, thread);
	process->stirred = true;
}

bool process_adopt_thread(struct process *process, struct context *watch, const struct arrival *arrival)
{
	struct thread *thread = id_map_find(&watch->threads, arrival->tid);

	if (thread && thread->counted_to_exit)
		thread_measure(thread, watch); /* Its id may have passed on. */
	if (thread && thread_is_watched(thread))
		return true;
	thread = thread_adopt(watch, &process->overhead, arrival, process->threads.count == 0);
	if (!thread)
		return false;
	vector_push(&process->threads, thread);
	((struct thread *)process->threads.items[0])->had_siblings |= process->threads.count > 1;
	take_name(process, thread);
	process->stirred = true;
	return true;
}

/* Brings the threads in line with the kernel's list. */
static void rescan(struct process *process, struct context *watch)
{
	pid_t pid = process->sheet.task.pid;
	struct id_list tids = { 0 };

	if (!context_takes_all_threads(watch) || !procfs_list_threads(pid, &tids))
		return;
	VECTOR_EACH (struct thread, thread, &process->threads)
		if (thread_is_watched(thread) && !id_list_contains(&tids, thread->sheet.task.tid))
			thread_measure(thread, watch);
	for (size_t i = 0; i < tids.count; i++)
		process_adopt_thread(process, watch, &(struct arrival){ .pid = pid, .tid = tids.ids[i] });
	id_list_free(&tids);
}

static struct task sibling_row(struct context *watch, const struct task *process, enum row_kind kind, const char *name)
{
	struct task task = { .serial = watch->next_serial++, .kind = kind, .pid = process->pid };

	stpcpy(task.name, name);
	return task;
}

static void read_name(struct task *process)
{
	struct thread_status status;

	if (task_acct_read_status(process->pid, process->pid, &status, NULL))
		memcpy(process->name, status.name, sizeof process->name);
}

/* A setuid exec that came before our session did not hang it up. One that is exiting only looks the same. */
static bool has_raised_itself(const struct thread *main_thread)
{
	const struct task *task = &main_thread->sheet.task;
	struct thread_status status;

	return (task->open_errno == EACCES || procfs_is_guarded(task->pid)) &&
	       task_acct_read_task(task, &status, NULL) && !status.exiting;
}

/* The process's clock is read before its threads' figures, so only exited threads can put it ahead of the living. */
static void look_for_ended_threads(struct process *process)
{
	uint64_t living_ns = 0;

	VECTOR_EACH (const struct thread, thread, &process->threads)
		living_ns += thread_is_watched(thread) ? thread->usage.amounts[FIGURE_CPU_NS] : 0;
	process->overhead.ends_threads |= process->facts.usage.amounts[FIGURE_CPU_NS] > living_ns;
}

/* What it and its children have used so far is not to be shown. */
static void start_reaping_anew(struct process *process)
{
	process->reaping = (struct reaping){ .taken = process->facts.children, .shown = process->facts.usage };
}

struct process *process_adopt(struct context *watch, const struct arrival *arrival, const struct id_map *followed)
{
	struct process_stat facts;

	if (!process_totals_read_facts(watch, arrival->pid, &facts))
		return NULL;
	uint64_t birth_ns = arrival->birth_ns ? arrival->birth_ns : task_acct_start_ns(facts.start_ticks);

	/* A zombie is worth a row only if it cannot have had one already. */
	if (has_ended(&facts) && birth_ns < watch->interval_begin_ns)
		return NULL;
	struct process *process = alloc_zeroed(1, sizeof *process);
	struct task *task = &process->sheet.task;

	*task = (struct task){ .serial = watch->next_serial++,
		               .kind = ROW_PROCESS,
		               .pid = arrival->pid,
		               .start_ticks = facts.start_ticks,
		               .since_ns = clock_now() };
	process->unseen.task = sibling_row(watch, task, ROW_UNATTRIBUTED_IN_PROCESS, UNATTRIBUTED_NAME);
	process->children.task = sibling_row(watch, task, ROW_UNATTRIBUTED_IN_PROCESS, EXITED_CHILDREN_NAME);
	process->former.task = sibling_row(watch, task, ROW_EXITED_EARLIER, EXITED_EARLIER_NAME);
	process->facts = facts;
	process->read_ns = task->since_ns;
	row_builder_start(&process->sheet, watch->events);
	if (facts.state == 'Z' ||
	    !context_takes_all_threads(watch)) /* Its main thread may get no row to take it from. */
		read_name(task);
	if (!context_takes_all_threads(watch))
		return process;

	const struct process *parent = id_map_find(followed, facts.parent);

	/* Short children are paid for by their parent, which inherits their debts. */
	process->overhead.is_over = watch->budget.in_full->count == 0 && parent && parent->overhead.is_over &&
	                            thread_is_newborn(watch, arrival->birth_ns, facts.start_ticks);
	watch->threads_coming = max_u64(watch->threads_coming, facts.threads);
	process_adopt_thread(process, watch, arrival);
	if (facts.threads > 1 || watch->follows_closely)
		rescan(process, watch);
	if (process->threads.count == 0) {
		process_free(process, watch);
		return NULL;
	}
	const struct thread *main_thread = process->threads.items[0];

	watch->lost_inherited_counters |= watch->target->kind == TARGET_COMMAND && has_raised_itself(main_thread);
	look_for_ended_threads(process);
	/* The baseline of the whole comes after those of its parts. */
	if (process_totals_read_facts(watch, arrival->pid, &facts) && facts.start_ticks == task->start_ticks)
		process->facts = facts;
	process_totals_open_tally(process, watch);
	process->joined_late = !thread_is_newborn(watch, arrival->birth_ns, task->start_ticks);
	if (process->joined_late) {
		start_reaping_anew(process);
	} else {
		task->since_ns = main_thread->sheet.task.since_ns;
		process_totals_credit_birth(process, watch);
	}
	refresh_description(process, watch);
	return process;
}

void process_free(struct process *process, struct context *watch)
{
	VECTOR_EACH (struct thread, thread, &process->threads)
		thread_free(thread, watch);
	vector_free(&process->threads);
	process_totals_close_file(process, watch);
	inherited_counters_close(process->tally);
	row_builder_free(&process->sheet);
	row_builder_free(&process->unseen);
	row_builder_free(&process->children);
	row_builder_free(&process->former);
	shared_text_release(process->command_line);
	shared_text_release(process->cgroup);
	free(process);
}

/* Whether anything in it may have run. `*clock_moved` is what threads without a mapped session have to go by. */
static bool may_have_run(const struct process *process, bool *clock_moved)
{
	bool needs_clock = false;
	bool ran = process->stirred;
	uint64_t cpu_ns = 0;

	VECTOR_EACH (const struct thread, thread, &process->threads) {
		if (thread_is_watched(thread)) {
			needs_clock |= !thread->busy && thread_needs_process_clock(thread);
			ran = ran || thread_may_have_run(thread, false);
		}
	}
	*clock_moved = needs_clock && (!task_acct_read_process_cpu(process->sheet.task.pid, &cpu_ns) ||
	                               cpu_ns != process->facts.usage.amounts[FIGURE_CPU_NS]);
	return ran || *clock_moved;
}

static void recover_from_exec(struct process *process, struct context *watch, struct thread *thread)
{
	if (!thread->was_cut_off)
		return;
	thread->was_cut_off = false;
	if (process->tally) {
		watch->lost_inherited_counters = true;
		process_totals_read(process, watch, true);
		process_totals_open_tally(process, watch);
		for (size_t i = 0; i < watch->events->count; i++)
			if (counters_inherit(&watch->events->events[i]))
				residual_add_whole(&process->ledger, SLOT_FIRST_EVENT + i,
				                   count_unknown(VALUE_NOT_COUNTED, 1));
	}
	rescan(process, watch);
}

struct unread_cost process_unread_cost(const struct process *process, const struct context *watch)
{
	/* A thread that has just been born or read may have had its few switches all at once. */
	const uint64_t shortest_judged_ns = 50 * NS_PER_MS;
	struct unread_cost unread = { 0 };

	VECTOR_EACH (const struct thread, thread, &process->threads) {
		double cost_ns = counter_policy_avoidable_cost_ns(thread, watch);

		unread.cost_ns += cost_ns;
		unread.slows_a_thread |=
			cost_ns > 0 &&
			cost_ns > budget_counting_limit(&watch->budget) *
					  (double)max_u64(delta_u64(thread->read_ns, clock_now()), shortest_judged_ns);
		unread.has_spared_thread |= thread->sheet.task.is_spared || thread->is_suspended;
	}
	return unread;
}

/* Between the readings of the process and of its threads, each of which then acts on the verdict. */
static void judge_overhead(struct process *process, struct context *watch)
{
	struct overhead *overhead = &process->overhead;
	struct unread_cost unread = process_unread_cost(process, watch);
	/* Where events are counted in full, a short process is not to lose its tally for the sake of microseconds. */
	const double bearable_in_full_ns = 500.0 * NS_PER_US;
	double bearable_ns = watch->budget.in_full->count > 0 ? bearable_in_full_ns : budget_slack_ns(&watch->budget);

	overhead->is_over = unread.slows_a_thread || unread.cost_ns - overhead->credit_ns > bearable_ns;
	if (overhead->is_over && !process_totals_needs_tally(process, watch))
		process_totals_drop_tally(process, watch);
}

void process_measure(struct process *process, struct context *watch)
{
	bool clock_moved = false;
	bool main_thread_watched = false;
	unsigned watched = 0;

	if (process->sheet.task.life != ROW_LIVE || !may_have_run(process, &clock_moved)) {
		process_totals_close_file(process, watch);
		return;
	}
	uint64_t cpu_before_ns = process->facts.usage.amounts[FIGURE_CPU_NS];
	uint64_t wall_ns = delta_u64(max_u64(process->read_ns, watch->interval_begin_ns), clock_now());
	bool ended = !process_totals_read(process, watch, false) || has_ended(&process->facts);

	process->has_wait_in_doubt = false;
	if (!ended)
		judge_overhead(process, watch);
	VECTOR_EACH (struct thread, thread, &process->threads) {
		if (thread_is_watched(thread) && (ended || thread_may_have_run(thread, clock_moved))) {
			thread_measure(thread, watch);
			take_name(process, thread);
			recover_from_exec(process, watch, thread);
			process->has_wait_in_doubt |= thread->sheet.wait_doubt.interval_ns > 0;
		}
		watched += thread_is_watched(thread);
		main_thread_watched |= thread_is_watched(thread) && thread->sheet.task.tid == thread->sheet.task.pid;
	}
	if (ended || (watched == 0 && !context_takes_all_threads(watch))) {
		process_end(process, watch, true);
		return;
	}
	/* A main thread that has exited stays in the kernel's count until the process ends. */
	if (watched + !main_thread_watched != process->facts.threads ||
	    (!main_thread_watched && process->facts.state != 'Z'))
		rescan(process, watch);
	if (watch->follows_closely)
		look_for_ended_threads(process);
	overhead_settle(&process->overhead, &watch->budget,
	                (double)delta_u64(cpu_before_ns, process->facts.usage.amounts[FIGURE_CPU_NS]), wall_ns);
	process->stirred = watched == 0;
}

void process_describe(struct process *process, const struct context *watch)
{
	if (process->sheet.changed && process->sheet.task.life == ROW_LIVE)
		process->stirred |= !refresh_description(process, watch);
}

bool process_measure_thread(struct process *process, struct context *watch, struct thread *thread, bool hung_up)
{
	if (hung_up)
		thread_measure_hung_up(thread, watch);
	else
		thread_measure(thread, watch);
	take_name(process, thread);
	recover_from_exec(process, watch, thread);
	process->stirred = true;
	if (!process_totals_is_tearing_down(process)) {
		process->overhead.ends_threads |= hung_up;
		return false;
	}
	/* That was the last one: read the process before its parent reaps it. */
	process_measure(process, watch);
	if (process->tally && process->read_after_exit)
		inherited_counters_finish(process->tally);
	return process->sheet.task.life == ROW_LIVE && process_totals_is_tearing_down(process);
}

void process_end(struct process *process, struct context *watch, bool exited)
{
	VECTOR_EACH (struct thread, thread, &process->threads)
		if (thread_is_watched(thread))
			thread_end(thread, watch, exited);
	process_totals_close_file(process, watch);
	inherited_counters_close(process->tally);
	process->tally = NULL;
	row_builder_end(&process->sheet, exited, clock_now());
}

void process_restart(struct process *process, struct context *watch)
{
	VECTOR_EACH (struct thread, thread, &process->threads) {
		if (thread_is_watched(thread))
			thread_restart(thread, watch);
		process->stirred |= !thread_is_watched(thread);
	}
	if (process->sheet.task.life == ROW_LIVE && !process_totals_read(process, watch, true))
		process_end(process, watch, true);
	process->ledger = (struct residual){ 0 };
	start_reaping_anew(process);
}

void process_switch(struct process *process, struct context *watch, const struct event_list *from)
{
	VECTOR_EACH (struct thread, thread, &process->threads)
		thread_switch(thread, watch, from);
	row_builder_switch(&process->sheet, from, watch->events);
	row_builder_switch(&process->unseen, from, watch->events);
	row_builder_switch(&process->children, from, watch->events);
	row_builder_switch(&process->former, from, watch->events);
	residual_switch(&process->ledger, from, watch->events);
	process_totals_switch(process, watch, from);
}
