/* What can be read from evidence, and from the rows that it is made of. */
#include <math.h>

#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/table/findings/evidence.h"
#include "ui/table/own_process.h"

enum {
	KTHREADD_PID = 2
};

double evidence_demand_ns(const struct row *row)
{
	return row->figures[SLOT_CPU].interval.number + row->figures[SLOT_WAIT].interval.number;
}

bool evidence_is_judged(const struct snapshot *snapshot, const struct row *process)
{
	const struct process_info *info = process->process;

	return process->task.kind == ROW_PROCESS && !row_ended_earlier(process) &&
	       (info->command_line || process->task.life != ROW_LIVE ||
	        (info->ppid != KTHREADD_PID && process->task.pid != KTHREADD_PID)) &&
	       !own_process_is_bystander(snapshot, process);
}

struct thread_evidence *evidence_find_serial(const struct evidence *evidence, uint64_t serial)
{
	uint32_t position = key_map_find(&evidence->waits.positions, serial);

	return position && position <= evidence->threads.count ? &evidence->threads.items[position - 1] : NULL;
}

double evidence_ns(const struct evidence *evidence)
{
	return (double)(evidence->end_ns - evidence->begin_ns);
}

double evidence_lived_ns(const struct evidence *evidence, uint64_t since_ns, uint64_t until_ns)
{
	return (double)delta_u64(max_u64(since_ns, evidence->begin_ns), until_ns ? until_ns : evidence->end_ns);
}

double evidence_thread_ns(const struct evidence *evidence, const struct thread_evidence *thread)
{
	return fmax(thread->sums->wall_ns,
	            thread->sums->tid ? evidence_lived_ns(evidence, thread->since_ns, thread->until_ns) : 0);
}

double evidence_kind_ns(const struct thread_evidence *thread, enum wait_kind kind)
{
	double ns = 0;

	for (size_t i = 0; i < thread->sums->waits.count; i++)
		ns += thread->sums->waits.items[i].wait->kind == kind ? thread->sums->waits.items[i].ns : 0;
	return ns;
}

double evidence_unknown_ns(const struct thread_evidence *thread)
{
	double ns = 0;

	for (size_t i = 0; i < thread->sums->waits.count; i++) {
		const struct wait_sum *sum = &thread->sums->waits.items[i];

		ns += sum->wait == wait_unread ||
		                      (sum->wait->is_hidden && sum->wait->kind == WAIT_OTHER && !sum->object)
		              ? sum->ns
		              : 0;
	}
	return ns;
}

double evidence_mean(struct mean mean)
{
	return mean.ns > 0 ? mean.sum / mean.ns : NAN;
}

const struct thread_evidence *evidence_find_thread(const struct evidence *evidence, pid_t tid)
{
	const struct thread_sums *sums = id_map_find(&evidence->waits.by_tid, tid);

	return sums ? evidence_find_serial(evidence, sums->key.row) : NULL;
}

static void look_for_go(void *is_found, uint64_t serial, const struct thread_waits *thread)
{
	for (size_t i = 0; thread && i < thread->count; i++) {
		const struct wait_stack *stack = thread->shares[i].wait->stack;

		if (stack && stack->depth && stack->frames[0].function &&
		    text_after(stack->frames[0].function, "runtime.futex"))
			*(bool *)is_found = true;
	}
}

bool evidence_is_of_go(const struct evidence *evidence)
{
	bool is_found = false;

	if (evidence->last->processes.count <= FEW_PROCESSES)
		waits_each_change(NULL, evidence->last->waits, look_for_go, &is_found);
	return is_found;
}

unsigned evidence_count_unread(const struct evidence *evidence)
{
	const struct snapshot *last = evidence->last;
	unsigned unread = 0;

	VECTOR_EACH (const struct row, process, &last->processes)
		if (evidence_is_judged(last, process))
			VECTOR_EACH (const struct row, row, &process->process->rows)
				unread += row->task.kind == ROW_THREAD && row->task.life == ROW_LIVE &&
				          row->task.since_ns <= last->begin_ns && evidence_demand_ns(row) == 0 &&
				          !waits_find(last->waits, row->task.serial);
	for (size_t i = 0; i < evidence->threads.count; i++) {
		const struct thread_sums *thread = evidence->threads.items[i].sums;

		for (const struct wait_sum *sum = thread->waits.items; sum < thread->waits.items + thread->waits.count;
		     sum++)
			unread += thread->tid && sum->wait == wait_unread && sum->ns > evidence_ns(evidence) / 2;
	}
	return unread;
}
