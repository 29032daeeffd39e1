#include "src/collect/bpf/gaps.h"

#include <math.h>
#include <string.h>

/* Less CPU time than this is the difference between the moments at which two figures were read. */
static const double least_shown_ns = 200.0 * NS_PER_US;

bool gaps_take_losses(struct gaps *gaps, const struct hook_memory *memory, struct ledger *ledger)
{
	uint64_t lost_exits = memory->lost_exits - gaps->lost_exits;

	gaps->lost_exits += lost_exits;
	gaps->is_open |= lost_exits > 0;
	ledger->table->threads_seen += lost_exits;
	ledger->table->context->shortages.exit_records |= lost_exits > 0;
	for (size_t i = 0; lost_exits && i < AMOUNT_KEPT_COUNT; i++) {
		uint64_t lost = memory->lost_amounts[i] - gaps->lost_amounts[i];

		gaps->lost_amounts[i] += lost;
		gaps->balance[i] += (double)lost;
	}
	return lost_exits > 0;
}

void gaps_add_listed(struct gaps *gaps, const struct task_sample *sample)
{
	const struct thread_sample *thread = &sample->thread;
	const struct process_sample *process = &sample->process;

	for (size_t i = 0; i < AMOUNT_KEPT_COUNT && (!thread->is_gone || thread->is_zombie); i++) {
		gaps->listed[i] += thread->amounts[i];
		if (thread->name.tid == thread->name.pid)
			gaps->listed[i] += process->exited_threads[i] + process->reaped_children[i];
	}
}

static void end_unreported(struct gaps *gaps, struct ledger *ledger, struct booked_thread *thread)
{
	struct row_builder *row = &thread->base.row;

	for (size_t slot = 0; slot < row->slots; slot++)
		row_builder_add(row, slot, count_unknown(VALUE_NOT_COUNTED, 1));
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT && gaps->is_open; i++)
		gaps->balance[i] -= (double)thread->reported.of[i];
	ledger_note_exit(ledger, thread, 1, clock_now());
}

static void settle_process(struct gaps *gaps, struct ledger *ledger, struct booked_process *process)
{
	const struct event_list *events = ledger->table->context->events;
	struct amounts unbooked = { 0 };

	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++) {
		unbooked.of[i] = delta_u64(process->booked_exits[i], process->exited_threads[i]);
		process->booked_exits[i] = process->exited_threads[i];
	}
	if (!gaps->is_open || (double)unbooked.of[AMOUNT_CPU_NS] < least_shown_ns)
		return;
	amounts_add_to_row(&unbooked, AMOUNT_KEPT_COUNT, &process->base.row, events);
	amounts_add_to_row(&unbooked, AMOUNT_KEPT_COUNT,
	                   row_builder_start(&process->base.extra_rows[EXTRA_UNATTRIBUTED], events), events);
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++) {
		gaps->balance[i] -= (double)unbooked.of[i];
		ledger->booked[i] += unbooked.of[i];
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
static void end_unreported_process(struct gaps *gaps, struct booked_process *process)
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

void gaps_settle(struct gaps *gaps, struct ledger *ledger)
{
	bool has_unreported = gaps->is_open;

	VECTOR_EACH (struct booked_thread, thread, &ledger->missing) {
		has_unreported |= !thread->exit_epoch;
		if (!thread->exit_epoch)
			end_unreported(gaps, ledger, thread);
	}
	ledger->missing.count = 0;
	VECTOR_EACH (struct booked_process, process, &ledger->touched_processes) {
		if (process->has_sample)
			settle_process(gaps, ledger, process);
		else if (has_unreported && !process->has_exited && !has_living_thread(process))
			end_unreported_process(gaps, process);
		process->has_sample = false;
	}
	/* A process can be left without any thread that has a row. */
	for (size_t i = 0; gaps->is_open && i < ledger->table->processes.count; i++) {
		struct booked_process *process = ledger->table->processes.items[i];

		if (!process->live_threads && row_builder_is_live(&process->base.row))
			row_builder_end(&process->base.row, true, clock_now());
	}
	gaps->is_open = false;
}

void gaps_note_detaching(struct gaps *gaps, const struct ledger *ledger)
{
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++)
		gaps->unbooked_at_detach[i] = (double)gaps->listed[i] - (double)ledger->booked[i] - gaps->balance[i];
	gaps->is_open = true;
}

void gaps_recover_detached(struct gaps *gaps, const struct ledger *ledger)
{
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++)
		gaps->balance[i] =
			fmax((double)gaps->listed[i] - (double)ledger->booked[i] - gaps->unbooked_at_detach[i], 0);
	/* The kernel keeps nothing of a child whose parent ignores SIGCHLD. */
	gaps->is_lower_bound = true;
}

void gaps_publish(struct gaps *gaps, struct ledger *ledger, struct snapshot *snapshot)
{
	struct amounts shown = { 0 };

	ledger->table->context->shortages.exit_records |= ledger->unbooked[AMOUNT_CPU_NS] > 0;
	for (size_t i = 0; i < AMOUNT_KEPT_COUNT; i++) {
		gaps->balance[i] += (double)ledger->unbooked[i];
		ledger->unbooked[i] = 0;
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

void gaps_zero(struct gaps *gaps)
{
	row_builder_reset(&gaps->row);
	memset(gaps->balance, 0, sizeof gaps->balance);
}
