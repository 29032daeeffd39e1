#include "src/collect/bpf/lost_exits.h"

#include <math.h>
#include <string.h>

/* Less CPU time than this is the difference between the moments at which two figures were read. */
static const double least_shown_ns = 200.0 * NS_PER_US;

bool lost_exits_take_losses(struct lost_exits *gaps, const struct hook_memory *memory, struct task_updates *updates)
{
	uint64_t lost_exits = memory->lost_exits - gaps->lost_exits;

	gaps->lost_exits += lost_exits;
	gaps->is_open |= lost_exits > 0;
	updates->table->threads_seen += lost_exits;
	updates->table->context->shortages.exit_records |= lost_exits > 0;
	for (size_t i = 0; lost_exits && i < AMOUNT_KEPT_COUNT; i++) {
		uint64_t lost = memory->lost_amounts[i] - gaps->lost_amounts[i];

		gaps->lost_amounts[i] += lost;
		gaps->balance[i] += (double)lost;
	}
	return lost_exits > 0;
}

void lost_exits_add_listed(struct lost_exits *gaps, const struct task_sample *sample)
{
	const struct thread_sample *thread = &sample->thread;
	const struct process_sample *process = &sample->process;

	for (size_t i = 0; i < AMOUNT_KEPT_COUNT && thread->is_listed; i++) {
		gaps->listed[i] += thread->amounts[i];
		if (thread->name.tid == thread->name.pid)
			gaps->listed[i] += process->exited_threads[i] + process->reaped_children[i];
	}
}

static void end_unreported(struct lost_exits *gaps, struct task_updates *updates, struct booked_thread *thread)
{
	struct row_builder *row = &thread->base.row;

	for (size_t slot = 0; slot < row->slots; slot++)
		row_builder_add(row, slot, count_unknown(VALUE_NOT_COUNTED, 1));
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT && gaps->is_open; i++)
		gaps->balance[i] -= (double)thread->reported.of[i];
	task_updates_note_exit(updates, thread, 1, clock_now());
}

static void settle_process(struct lost_exits *gaps, struct task_updates *updates, struct booked_process *process)
{
	const struct event_list *events = updates->table->context->events;
	struct amounts unbooked = { 0 };

	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++) {
		unbooked.of[i] = delta_u64(process->booked_exits[i], process->exited_threads[i]);
		process->booked_exits[i] = process->exited_threads[i];
	}
	if (!gaps->is_open || (double)unbooked.of[AMOUNT_CPU_NS] < least_shown_ns)
		return;
	amounts_add_to_row(&unbooked, AMOUNT_KEPT_COUNT, &process->base.row, events);
	amounts_add_to_row(&unbooked, AMOUNT_KEPT_COUNT,
	                   row_builder_start(process_table_extra_row(&process->base, EXTRA_UNATTRIBUTED), events),
	                   events);
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++) {
		gaps->balance[i] -= (double)unbooked.of[i];
		updates->booked[i] += unbooked.of[i];
	}
}

static bool has_living_thread(const struct booked_process *process)
{
	VECTOR_EACH (const struct booked_thread, thread, &process->base.threads)
		if (!thread->exit_epoch)
			return true;
	return false;
}

/* What a process takes with it to a parent outside the PID namespace is missing from the listing, but is not lost. */
static void end_unreported_process(struct lost_exits *gaps, struct booked_process *process)
{
	process->has_exited = true;
	if (process->base.stat.parent)
		return;
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++) {
		gaps->listed[i] += process->booked_exits[i] + process->reaped_children[i];
		VECTOR_EACH (const struct booked_thread, thread, &process->base.threads)
			gaps->listed[i] +=
				thread->base.row.task.tid == thread->base.row.task.pid ? thread->reported.of[i] : 0;
	}
}

void lost_exits_settle(struct lost_exits *gaps, struct task_updates *updates)
{
	bool has_unreported = gaps->is_open;

	VECTOR_EACH (struct booked_thread, thread, &updates->missing) {
		has_unreported |= !thread->exit_epoch;
		if (!thread->exit_epoch)
			end_unreported(gaps, updates, thread);
	}
	updates->missing.count = 0;
	VECTOR_EACH (struct booked_process, process, &updates->touched_processes) {
		if (process->has_sample)
			settle_process(gaps, updates, process);
		else if (has_unreported && !process->has_exited && !has_living_thread(process))
			end_unreported_process(gaps, process);
		process->has_sample = false;
	}
	/* A process can be left without any thread that has a row. */
	for (size_t i = 0; gaps->is_open && i < updates->table->processes.count; i++) {
		struct booked_process *process = updates->table->processes.items[i];

		if (!process->live_threads && row_builder_is_live(&process->base.row))
			row_builder_end(&process->base.row, true, clock_now());
	}
	gaps->is_open = false;
}

void lost_exits_note_detaching(struct lost_exits *gaps, const struct task_updates *updates)
{
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++)
		gaps->unbooked_at_detach[i] = (double)gaps->listed[i] - (double)updates->booked[i] - gaps->balance[i];
	gaps->is_open = true;
}

void lost_exits_recover_detached(struct lost_exits *gaps, const struct task_updates *updates)
{
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++)
		gaps->balance[i] =
			fmax((double)gaps->listed[i] - (double)updates->booked[i] - gaps->unbooked_at_detach[i], 0);
	/* The kernel keeps nothing of a child whose parent ignores SIGCHLD. */
	gaps->is_lower_bound = true;
}

void lost_exits_publish(struct lost_exits *gaps, struct task_updates *updates, struct snapshot *snapshot)
{
	struct amounts shown = { 0 };

	updates->table->context->shortages.exit_records |= updates->unbooked[AMOUNT_CPU_NS] > 0;
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++) {
		gaps->balance[i] += (double)updates->unbooked[i];
		updates->unbooked[i] = 0;
		/* A debt stays: it is of a thread whose loss is reported in the next round. */
		shown.of[i] = (uint64_t)fmax(gaps->balance[i], 0);
		gaps->balance[i] -= (double)shown.of[i];
	}
	if ((double)shown.of[AMOUNT_CPU_NS] >= least_shown_ns) {
		gaps->row.task = (struct task){ .serial = SERIAL_UNATTRIBUTED,
			                        .kind = ROW_UNATTRIBUTED_IN_TARGET,
			                        .name = UNATTRIBUTED_NAME };
		amounts_add_to_row(&shown, AMOUNT_KEPT_COUNT, row_builder_start(&gaps->row, snapshot->events),
		                   snapshot->events);
		for (size_t slot = 0; slot < gaps->row.slots && gaps->is_lower_bound; slot++)
			row_builder_add(&gaps->row, slot, count_unknown(VALUE_NOT_COUNTED, 1));
	}
	gaps->is_lower_bound = false;
	row_builder_publish_at_top(&gaps->row, snapshot);
}

void lost_exits_zero(struct lost_exits *gaps)
{
	row_builder_reset(&gaps->row);
	memset(gaps->balance, 0, sizeof gaps->balance);
}
