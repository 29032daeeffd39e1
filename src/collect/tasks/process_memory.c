#include "src/collect/tasks/process_memory.h"

static const uint64_t idle_period_ns = 30 * NS_PER_SECOND;
static const uint64_t reclaim_period_ns = 5 * NS_PER_SECOND;

static void read_process(struct process *process, const struct context *context, unsigned figures)
{
	struct row_builder *row = &process->row;
	bool is_newborn = !row->published && !process->joined_late;
	/* A kernel thread has no memory, and nor has a process that has exited. */
	bool has_memory = process->stat.resident_bytes > 0 && row->task.state != STATE_EXITED;
	struct task_acct acct = { 0 };

	task_acct_set(&acct, FIGURE_RSS, process->stat.resident_bytes);
	if (has_memory)
		task_acct_read_more(row->task.pid, 0, figures, &acct);
	for (enum figure_id figure = FIGURE_NONE; figure < FIGURE_COUNT; figure++) {
		/* If the process has gone since its stat file was read, the last size stands until its row ends. */
		if (!(figures & FIGURE_BIT(figure)) || (has_memory && !task_acct_has(&acct, figure)))
			continue;
		row_builder_set_level(row, context->events, figure,
		                      count_exact(has_memory ? (double)acct.amounts[figure] : 0, 0), is_newborn);
	}
}

void process_memory_read(struct process_memory *levels, struct process_table *table)
{
	const struct context *context = table->context;
	unsigned figures = event_list_figures(context->events, FIGURE_KIND_LEVEL);

	/* Before its exec, a started command has the memory of pfmtop itself. */
	if (!figures || context->awaiting_exec)
		return;
	uint64_t now_ns = clock_now();
	uint64_t reclaims = levels->reclaims;

	if (now_ns >= levels->reclaims_due_ns) {
		reclaims = machine_stat_read_reclaims(&levels->machine);
		levels->reclaims_due_ns = now_ns + reclaim_period_ns / 2;
	}

	/* One interval more than a whole rotation, so that every process is read after the last reclaim. */
	if (reclaims != levels->reclaims)
		levels->hurry_until_ns = now_ns + reclaim_period_ns + context->interval_ns;
	uint64_t period_ns = now_ns < levels->hurry_until_ns ? reclaim_period_ns : idle_period_ns;
	uint64_t readings_per_turn = max_u64(period_ns / context->interval_ns, 1);
	uint64_t turn = levels->readings++;

	VECTOR_EACH (struct process, process, &table->processes) {
		const struct task *task = &process->row.task;
		bool is_due = task->life == ROW_LIVE && turn++ % readings_per_turn == 0;
		struct process_stat stat;

		if (task->life == ROW_LINGERING || !(process->row.changed || is_due))
			continue;
		if (!process->row.changed && levels->read_idle)
			levels->read_idle(table->engine, process);
		else if (!process->row.changed && proc_stat_read(task->pid, &stat) &&
		         stat.start_ticks == task->start_ticks)
			process->stat.resident_bytes = stat.resident_bytes;
		read_process(process, context, figures);
	}
	levels->reclaims = reclaims;
}
