#include "src/collect/sessions/counted_process.h"

#include <errno.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/collect/sessions/counted_thread.h"
#include "src/collect/sessions/counter_policy.h"
#include "src/collect/sessions/thread_session.h"
#include "src/collect/sessions/totals/process_totals.h"
#include "src/os/procfs.h"

/* Does nothing if the thread is in the table already. False if it is gone. */
static bool add_thread(struct counted_process *process, struct session_engine *engine, const struct new_task *found)
{
	struct counted_thread *thread = id_map_find(&engine->table->live_threads, found->tid);

	if (thread && thread->base.is_exiting) /* Its id may have passed to a new thread. */
		counted_thread_measure(thread, engine, false);
	if (thread && counted_thread_is_live(thread))
		return true;
	thread = counted_thread_add(engine, process, found);
	if (!thread)
		return false;
	process->exited_threads_ns = 0; /* That may have included this thread. */
	process->had_several_threads |= process->base.threads.count > 1;
	process->must_be_read = true;
	process_table_take_name(&process->base, &thread->base);
	return true;
}

/* Brings the process's threads in line with the kernel's list. */
static void list_threads(struct counted_process *process, struct session_engine *engine)
{
	pid_t pid = process->base.row.task.pid;
	struct id_list tids = { 0 };

	if (!target_has_whole_processes(engine->context->target) || !procfs_list_threads(pid, &tids))
		return;
	VECTOR_EACH (struct counted_thread, thread, &process->base.threads)
		if (counted_thread_is_live(thread) && !id_list_contains(&tids, thread->base.row.task.tid))
			counted_thread_measure(thread, engine, false);
	for (size_t i = 0; i < tids.count; i++)
		add_thread(process, engine, &(struct new_task){ .pid = pid, .tid = tids.ids[i] });
	id_list_free(&tids);
}

/* Whether a process ran a setuid program before it got a session. One that is exiting only looks the same. */
static bool has_gained_privileges(const struct task *main_thread)
{
	struct thread_status status;

	return (main_thread->open_errno == EACCES || procfs_is_guarded(main_thread->pid)) &&
	       task_acct_read_task(main_thread, &status, NULL) && !status.exiting;
}

/* The CPU time of the process's living threads, at their last readings. */
static uint64_t sum_cpu_ns(const struct counted_process *process)
{
	uint64_t sum_ns = 0;

	VECTOR_EACH (const struct counted_thread, thread, &process->base.threads)
		sum_ns += counted_thread_is_live(thread) ? thread->last.acct.amounts[FIGURE_CPU_NS] : 0;
	return sum_ns;
}

/*
 * Call when no thread has run unread since the process's CPU clock was read. Only exited threads can then put that
 * clock ahead of the living ones.
 */
static void note_exited_threads(struct counted_process *process)
{
	process->exited_threads_ns =
		max_u64(process->exited_threads_ns,
	                delta_u64(sum_cpu_ns(process), process->base.stat.acct.amounts[FIGURE_CPU_NS]));
	process->ends_threads |= process->exited_threads_ns > 0;
}

/* Keeps what the process and its reaped children have used so far out of all rows. */
static void exclude_past(struct counted_process *process)
{
	process->reaping = (struct reaping){ .taken = process->base.stat.children, .shown = process->base.stat.acct };
}

/* Adds all the threads of a new process, and takes the baseline of its totals. False if no thread is left. */
static bool start_counting(struct counted_process *process, struct session_engine *engine, const struct new_task *found)
{
	const struct context *context = engine->context;
	struct task_gaps *gaps = &engine->table->gaps;
	const struct process_stat stat = process->base.stat;
	const struct counted_process *parent = id_map_find(&engine->table->processes_by_id, stat.parent);
	bool is_newborn = counted_thread_is_newborn(engine, found->birth_ns, stat.start_ticks);

	/* A short child's counters are paid for by its parent, so it starts over the budget if the parent is. */
	process->overhead.is_over =
		context->budget.in_full->count == 0 && parent && parent->overhead.is_over && is_newborn;
	gaps->threads_coming = max_u64(gaps->threads_coming, stat.threads);
	add_thread(process, engine, found);
	if (stat.threads > 1 || target_includes_descendants(context->target))
		list_threads(process, engine);
	if (process->base.threads.count == 0)
		return false;
	const struct task *main_thread = &((const struct thread *)process->base.threads.items[0])->row.task;

	engine->tree.were_lost |= context->target->kind == TARGET_COMMAND && has_gained_privileges(main_thread);
	note_exited_threads(process);
	process_totals_take_baseline(process, context);
	process_totals_open_inherited(process, engine);
	process->base.joined_late = !is_newborn;
	if (is_newborn) {
		process->base.row.task.since_ns = main_thread->since_ns;
		process_totals_credit_birth(process, context);
	} else {
		exclude_past(process);
	}
	/* A descendant is found at its birth, and may be gone by the end of the interval. */
	if (target_includes_descendants(context->target))
		process_table_describe(engine->table, &(struct vector){ (void *[]){ process }, .count = 1 });
	return true;
}

/* Without threads if the target is a list of threads. NULL if the process is gone. */
static struct counted_process *add_process(struct session_engine *engine, const struct new_task *found)
{
	bool takes_all_threads = target_has_whole_processes(engine->context->target);
	struct thread_status status;
	struct process_stat stat;

	if (!proc_stat_read(found->pid, &stat))
		return NULL;
	uint64_t birth_ns = found->birth_ns ? found->birth_ns : task_acct_start_ns(stat.start_ticks);

	/* A zombie is worth a row only if it cannot have had one already. */
	if (proc_stat_has_exited(&stat) && birth_ns < engine->context->interval_begin_ns)
		return NULL;
	struct counted_process *process = alloc_zeroed(1, sizeof *process);
	struct task *task = &process->base.row.task;

	process->base.stat = stat;
	process->base.residual = &process->residual;
	process_table_init_process(engine->table, &process->base, found->pid);
	process->totals.read_ns = task->since_ns;
	/* In these cases its main thread may get no row to take the name from. */
	if ((stat.state == 'Z' || !takes_all_threads) && task_acct_read_status(found->pid, found->pid, &status, NULL))
		memcpy(task->name, status.name, sizeof task->name);
	if (takes_all_threads && !start_counting(process, engine, found)) {
		process_table_free_process(engine->table, &process->base);
		return NULL;
	}
	process_table_add_process(engine->table, &process->base);
	return process;
}

/* Whether the pid still belongs to a process whose exit has been seen. */
static bool is_known_zombie(const struct process_table *table, pid_t pid)
{
	const struct process *process = id_map_find(&table->processes_by_id, pid);
	struct thread_status status;

	return process && process->row.task.state == STATE_EXITED &&
	       task_acct_read_task(&process->row.task, &status, NULL);
}

bool counted_process_add_task(struct session_engine *engine, const struct new_task *found)
{
	struct counted_process *process = counted_process_find(engine, found->pid);
	bool is_main = found->tid == found->pid;

	if (!process && is_known_zombie(engine->table, found->pid))
		return true;
	if (!process)
		process = add_process(engine,
		                      &(struct new_task){ found->pid, found->pid, is_main ? found->birth_ns : 0 });
	return process &&
	       ((is_main && target_has_whole_processes(engine->context->target)) || add_thread(process, engine, found));
}

void counted_process_end(struct counted_process *process, struct session_engine *engine, bool exited)
{
	VECTOR_EACH (struct counted_thread, thread, &process->base.threads)
		if (counted_thread_is_live(thread))
			counted_thread_end(thread, engine, exited);
	process_totals_close(process, engine);
	row_builder_end(&process->base.row, exited, clock_now());
}

/* Whether any thread may have run. Threads without a mapped session must go by the process's CPU clock. */
static bool may_have_run(const struct counted_process *process)
{
	bool needs_clock = false;
	uint64_t cpu_ns = 0;

	if (process->must_be_read)
		return true;
	VECTOR_EACH (const struct counted_thread, thread, &process->base.threads) {
		if (counted_thread_is_live(thread) && thread_session_may_have_run(thread, false))
			return true;
		needs_clock |= counted_thread_is_live(thread) && !thread->session.is_mapped;
	}
	return needs_clock && (!task_acct_read_process_cpu(process->base.row.task.pid, &cpu_ns) ||
	                       cpu_ns != process->base.stat.acct.amounts[FIGURE_CPU_NS]);
}

static void measure_thread(struct counted_thread *thread, struct session_engine *engine, bool has_hung_up)
{
	struct counted_process *process = thread->process;

	counted_thread_measure(thread, engine, has_hung_up);
	process_table_take_name(&process->base, &thread->base);
	if (!process->lost_counters_to_exec)
		return;
	process->lost_counters_to_exec = false;
	process_totals_recover_from_exec(process, engine);
	list_threads(process, engine);
}

struct unread_cost counted_process_unread_cost(const struct counted_process *process,
                                               const struct session_engine *engine)
{
	/* A thread that has just been born or read may have had its few context switches all at once. */
	const uint64_t shortest_judged_ns = 50 * NS_PER_MS;
	struct unread_cost unread = { 0 };

	VECTOR_EACH (const struct counted_thread, thread, &process->base.threads) {
		double cost_ns = counter_policy_avoidable_cost_ns(thread, engine);

		unread.has_uncounted_thread |= thread->base.row.task.is_spared || thread->session.is_paused;
		if (cost_ns == 0)
			continue;
		uint64_t wall_ns = max_u64(delta_u64(thread->last.read_ns, clock_now()), shortest_judged_ns);

		unread.cost_ns += cost_ns;
		unread.slows_a_thread |=
			cost_ns > overhead_budget_counting_limit(&engine->context->budget) * (double)wall_ns;
	}
	return unread;
}

/* Decides whether the process is over the budget. Each thread acts on that at its reading, which follows. */
static void judge_overhead(struct counted_process *process, struct session_engine *engine)
{
	/* Where events are counted in full, a short process is not to lose its inherited counters over microseconds. */
	const double bearable_in_full_ns = 500.0 * NS_PER_US;
	struct overhead_budget *budget = &engine->context->budget;
	struct counting_credit *overhead = &process->overhead;
	struct unread_cost unread = counted_process_unread_cost(process, engine);
	double bearable_ns = budget->in_full->count > 0 ? bearable_in_full_ns : overhead_budget_slack_ns(budget);

	overhead->is_over = unread.slows_a_thread || unread.cost_ns - overhead->credit_ns > bearable_ns;
	if (overhead->is_over && !process_totals_needs_inherited(process, engine->context))
		process_totals_drop_inherited(process, engine->context);
}

/* Whether the threads that have just been read explain all of the process's CPU time, so that no other has run. */
static bool is_cpu_time_explained(const struct counted_process *process)
{
	uint64_t cpu_ns = 0;

	return task_acct_read_process_cpu(process->base.row.task.pid, &cpu_ns) &&
	       cpu_ns == sum_cpu_ns(process) + process->exited_threads_ns;
}

static void measure_in_turn(struct counted_thread *thread, struct session_engine *engine)
{
	measure_thread(thread, engine, false);
	thread->process->has_wait_in_doubt |= thread->base.row.wait_doubt.interval_ns > 0;
}

/* Right after the process's totals. Asking a thread without a mapped page whether it has run takes a system call. */
static void measure_threads(struct counted_process *process, struct session_engine *engine, bool has_exited,
                            bool has_run)
{
	const size_t fewest_to_rule_out = 8;
	size_t unasked = 0;

	process->has_wait_in_doubt = false;
	VECTOR_EACH (struct counted_thread, thread, &process->base.threads) {
		if (counted_thread_is_live(thread) && (has_exited || thread_session_may_have_run(thread, false)))
			measure_in_turn(thread, engine);
		else
			unasked += counted_thread_is_live(thread) && !thread->session.is_mapped;
	}
	if (!has_run || unasked == 0 || (unasked >= fewest_to_rule_out && is_cpu_time_explained(process)))
		return;
	VECTOR_EACH (struct counted_thread, thread, &process->base.threads)
		if (counted_thread_is_live(thread) && !thread->session.is_mapped &&
		    thread->last.read_ns < process->totals.read_ns && thread_session_may_have_run(thread, true))
			measure_in_turn(thread, engine);
}

void counted_process_measure(struct counted_process *process, struct session_engine *engine, bool is_forced)
{
	struct context *context = engine->context;
	const struct process_stat *stat = &process->base.stat;
	bool has_main_thread = false;
	unsigned live_threads = 0;

	process->must_be_read |= is_forced;
	if (!counted_process_is_live(process) || !may_have_run(process)) {
		process_totals_close_file(process, engine);
		return;
	}
	uint64_t cpu_before_ns = stat->acct.amounts[FIGURE_CPU_NS];
	uint64_t wall_ns = delta_u64(max_u64(process->totals.read_ns, context->interval_begin_ns), clock_now());
	bool has_exited = !process_totals_read(process, engine, false) || proc_stat_has_exited(stat);

	if (!has_exited)
		judge_overhead(process, engine);
	measure_threads(process, engine, has_exited, stat->acct.amounts[FIGURE_CPU_NS] != cpu_before_ns);
	process->totals.unchanged_figures = 0;
	VECTOR_EACH (const struct thread, thread, &process->base.threads) {
		live_threads += row_builder_is_live(&thread->row);
		has_main_thread |= row_builder_is_live(&thread->row) && thread->row.task.tid == thread->row.task.pid;
	}
	if (has_exited || (live_threads == 0 && !target_has_whole_processes(context->target))) {
		counted_process_end(process, engine, true);
		return;
	}
	/* A main thread that has exited stays in the kernel's count of threads until the process ends. */
	if (live_threads + !has_main_thread != stat->threads || (!has_main_thread && stat->state != 'Z'))
		list_threads(process, engine);
	if (target_has_whole_processes(context->target))
		note_exited_threads(process);
	counting_credit_settle(&process->overhead, &context->budget,
	                       (double)delta_u64(cpu_before_ns, stat->acct.amounts[FIGURE_CPU_NS]), wall_ns);
	process->must_be_read = live_threads == 0;
}

bool counted_process_measure_thread(struct counted_thread *thread, struct session_engine *engine, bool has_hung_up)
{
	struct counted_process *process = thread->process;

	measure_thread(thread, engine, has_hung_up);
	process->must_be_read = true;
	if (!process_totals_is_exiting(process)) {
		process->ends_threads |= has_hung_up;
		return false;
	}
	/* That was the last thread: read the process before its parent reaps it. */
	counted_process_measure(process, engine, true);
	process_totals_release_finished(process);
	return counted_process_is_live(process) && process_totals_is_exiting(process);
}

void counted_process_restart(struct counted_process *process, struct session_engine *engine)
{
	VECTOR_EACH (struct counted_thread, thread, &process->base.threads) {
		if (counted_thread_is_live(thread))
			counted_thread_restart(thread, engine);
		process->must_be_read |= !counted_thread_is_live(thread);
	}
	if (counted_process_is_live(process) && !process_totals_read(process, engine, true))
		counted_process_end(process, engine, true);
	process->residual = (struct residual){ 0 };
	exclude_past(process);
}
