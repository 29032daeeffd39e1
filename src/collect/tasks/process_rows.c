#include "src/collect/tasks/process_rows.h"

#include <errno.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/collect/sessions/process_totals.h"
#include "src/collect/tasks/linger.h"

/* Returns whether that marks the interval. */
static bool add_wait_doubt(struct wait_doubt *sum, struct wait_doubt more)
{
	sum->interval_ns += more.interval_ns;
	sum->total_ns += more.total_ns;
	sum->is_late |= more.is_late;
	return more.interval_ns > 0 || more.is_late;
}

size_t process_rows_settle(struct process *process, const struct context *watch)
{
	struct count parts[SLOT_LIMIT] = { 0 };
	struct settlement settlement;
	size_t bytes = 0;

	if (!row_builder_is_due(&process->sheet) && !row_builder_is_due(&process->unseen))
		return 0;
	process->sheet.wait_doubt = (struct wait_doubt){ 0 };
	VECTOR_EACH (struct thread, thread, &process->threads) {
		if (!row_builder_is_due(&thread->sheet))
			continue;
		struct count wait = thread->sheet.figures[SLOT_WAIT].interval;
		bool is_in_doubt = add_wait_doubt(&process->sheet.wait_doubt, thread->sheet.wait_doubt);

		bytes += row_builder_publish(&thread->sheet, watch->events);
		/* The process's row is marked by its own doubt, which does not stick to its total. */
		for (size_t slot = 0; slot < process->sheet.slots; slot++)
			parts[slot] = count_add(parts[slot], slot == SLOT_WAIT && is_in_doubt
			                                             ? wait
			                                             : thread->sheet.row->figures[slot].interval);
	}
	/* Any unattributed CPU time is then only the difference between perf's clock and the scheduler's. */
	for (size_t slot = SLOT_FIRST_EVENT;
	     slot < process->sheet.slots && process_totals_is_sum_of_threads(process, watch); slot++)
		if (process->ledger.whole[slot].state == VALUE_NONE)
			residual_add_whole(&process->ledger, slot, parts[slot]);
	residual_settle(&process->ledger, watch->events, parts, &settlement);
	/* A rest of which nothing is known marks the sums, but is not worth a row of its own. */
	bool shows_rest = settlement.has_rest && process->unseen.figures;

	for (size_t slot = 0; slot < process->sheet.slots; slot++)
		shows_rest |= settlement.rests[slot].number > 0;
	for (size_t slot = 0; slot < process->sheet.slots; slot++) {
		struct count sum = settlement.sums[slot];

		row_builder_add_to_interval(&process->sheet, slot, sum);
		/* The totals of a process that we joined late begin there; they do not lack its first interval. */
		if (process->joined_late) {
			row_builder_add_to_interval(&process->sheet, slot,
			                            context_missed_so_far(watch, process->sheet.task.since_ns));
			sum = sum.state <= VALUE_NOT_COUNTED ? count_exact(sum.number, 0) : count_unknown(sum.state, 0);
		}
		row_builder_add_to_total(&process->sheet, slot, sum);
		if (shows_rest)
			row_builder_add(row_builder_started(&process->unseen, watch->events), slot,
			                settlement.rests[slot]);
	}
	process->joined_late = false;
	return bytes;
}

void process_rows_complete_total(struct process *process, const struct context *watch, size_t slot, double number)
{
	struct count *total = &process->sheet.figures[slot].total;

	if (total->state == VALUE_EXACT || number < total->number)
		return;
	struct count *unseen = &row_builder_started(&process->unseen, watch->events)->figures[slot].total;

	*unseen = count_exact(unseen->number + number - total->number, 0);
	*total = count_exact(number, 0);
	process->unseen.changed = true;
}

static void add_thread(struct process_info *part, struct task *process, const struct thread *thread)
{
	char state = thread->sheet.task.state;

	vector_push(&part->rows, row_retain(thread->sheet.row));
	if (!thread_is_watched(thread))
		return;
	/* A process is as busy as its busiest thread. */
	if (part->threads == 0 || state == 'R' || (state == 'D' && process->state != 'R'))
		process->state = state;
	part->threads++;
	part->threads_counted +=
		thread->counted_to_exit || ((thread->session || thread->is_lean) && !thread->sheet.task.is_spared &&
	                                    thread->sheet.task.open_errno != EMFILE);
	if (part->threads == 1 || thread->sheet.task.open_errno)
		process->open_errno = thread->sheet.task.open_errno;
}

size_t process_rows_publish(struct process *process, const struct context *watch)
{
	struct row_builder *extras[] = { &process->unseen, &process->children, &process->former };
	size_t bytes = 0;

	if (!row_builder_is_due(&process->sheet))
		return 0;
	struct process_info *part = row_copy_process_info(
		&(struct process_info){ .command_line = process->command_line, .cgroup = process->cgroup });

	for (size_t i = 0; i < COUNT_OF(extras); i++) {
		extras[i]->task.life = process->sheet.task.life;
		extras[i]->task.until_ns = process->sheet.task.until_ns;
		if (extras[i]->figures) {
			bytes += row_builder_publish(extras[i], watch->events);
			vector_push(&part->rows, row_retain(extras[i]->row));
		}
	}
	VECTOR_EACH (const struct thread, thread, &process->threads)
		add_thread(part, &process->sheet.task, thread);
	memcpy(part->user, process->facts.user, sizeof part->user);
	part->uid = process->facts.uid;
	part->resident_bytes = process->facts.resident_bytes;
	bytes += row_builder_publish(&process->sheet, watch->events);
	process->sheet.row->process = part;
	VECTOR_EACH (const struct thread, thread, &process->threads)
		process->sheet.row_is_busy |= thread->sheet.row_is_busy;
	return bytes + row_process_info_bytes(part);
}

void process_rows_expire(struct process *process, struct context *watch, uint64_t now_ns)
{
	struct vector ended = { 0 };
	size_t kept = 0;

	if (process->threads.count == process->sheet.row->process->threads)
		return;
	VECTOR_EACH (struct thread, thread, &process->threads)
		if (!thread_is_watched(thread))
			vector_push(&ended, &thread->sheet);
	linger_choose(&ended, watch->is_detailed, now_ns);
	vector_free(&ended);
	VECTOR_EACH (struct thread, thread, &process->threads) {
		process->sheet.changed |= thread->sheet.changed || thread->sheet.expired;
		if (!thread->sheet.expired) {
			process->threads.items[kept++] = thread;
			continue;
		}
		/* Reports have had the thread's totals; the screen keeps them so that its rows still add up. */
		if (watch->is_detailed)
			row_builder_absorb(&process->former, &thread->sheet, watch->events);
		thread_free(thread, watch);
	}
	process->threads.count = kept;
}

void process_rows_zero(struct process *process, struct context *watch, uint64_t now_ns)
{
	size_t kept = 0;

	VECTOR_EACH (struct thread, thread, &process->threads) {
		if (!thread_is_watched(thread)) {
			thread_free(thread, watch);
			continue;
		}
		row_builder_zero(&thread->sheet, now_ns);
		process->threads.items[kept++] = thread;
	}
	process->threads.count = kept;
	process->joined_late = false;
	row_builder_zero(&process->sheet, now_ns);
	row_builder_forget(&process->unseen);
	row_builder_forget(&process->children);
	row_builder_forget(&process->former);
}
