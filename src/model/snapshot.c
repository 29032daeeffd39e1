#include "src/model/snapshot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"

struct snapshot *snapshot_create(struct event_list *events)
{
	struct snapshot *snapshot = alloc_zeroed(1, sizeof *snapshot);

	atomic_init(&snapshot->references, 1);
	snapshot->events = event_list_retain(events);
	snapshot->machine = machine_unknown();
	return snapshot;
}

struct snapshot *snapshot_retain(struct snapshot *snapshot)
{
	atomic_fetch_add(&snapshot->references, 1);
	return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
	if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) != 1)
		return;
	VECTOR_EACH (struct row, process, &snapshot->processes)
		row_release(process);
	vector_free(&snapshot->processes);
	cgroup_limits_free(&snapshot->cgroups);
	waits_release(snapshot->waits);
	event_list_release(snapshot->events);
	machine_free(&snapshot->machine);
	free(snapshot);
}

void snapshot_copy_header(struct snapshot *to, const struct snapshot *from)
{
	to->number = from->number;
	to->time = from->time;
	to->begin_ns = from->begin_ns;
	to->end_ns = from->end_ns;
	to->totals_begin_ns = from->totals_begin_ns;
	memcpy(to->counted_since_ns, from->counted_since_ns, sizeof to->counted_since_ns);
	to->complete_sums = from->complete_sums;
	to->threads = from->threads;
	to->threads_counted = from->threads_counted;
	machine_copy(&to->machine, &from->machine);
	cgroup_limits_copy(&to->cgroups, &from->cgroups);
	waits_release(to->waits);
	to->waits = waits_retain(from->waits);
	to->own_cpu_ns = from->own_cpu_ns;
	to->overhead = from->overhead;
}

struct row *snapshot_find(const struct snapshot *snapshot, struct row_key key)
{
	struct row *process = row_find(&snapshot->processes, key.process);

	return !process || key.row == key.process ? process : row_find(&process->process->rows, key.row);
}

double snapshot_seconds(const struct snapshot *snapshot)
{
	return (double)(snapshot->end_ns - snapshot->begin_ns) / NS_PER_SECOND;
}

double snapshot_totals_time(const struct snapshot *snapshot)
{
	return snapshot->time - (double)delta_u64(snapshot->totals_begin_ns, snapshot->end_ns) / NS_PER_SECOND;
}

uint64_t snapshot_settled_ns(const struct snapshot *snapshot, const struct snapshot *next)
{
	return min_u64(snapshot->end_ns + (snapshot->end_ns - snapshot->begin_ns) / 2,
	               next ? next->end_ns - 1 : UINT64_MAX);
}

struct count snapshot_count(const struct row *row, size_t slot, enum period period)
{
	return period == PERIOD_TOTAL ? row->figures[slot].total : row->figures[slot].interval;
}

/*
 * User and system time come in steps, so together they can miss the exact CPU time. If they miss it by much they are
 * estimates, and unknown if they have none of it.
 */
static struct count mark_rounding(const struct snapshot *snapshot, const struct row *row, struct count count,
                                  enum period period)
{
	const double unmarked_share = 0.05;
	double cpu_ns = snapshot_count(row, SLOT_CPU, period).number;
	unsigned processes = row->process ? row->process->members.live + row->process->members.gone : 0;
	struct count modes[2] = { 0 };

	for (size_t slot = SLOT_FIRST_EVENT; slot < row_slots(snapshot->events); slot++) {
		enum figure_id figure = row_slot_figure(snapshot->events, slot);

		if (figure_types[figure].kind == FIGURE_KIND_ROUNDED)
			modes[figure == FIGURE_SYSTEM_NS] = snapshot_count(row, slot, period);
	}
	/* One of them alone may lack a step for each process, unless it is a command's, which has no steps. */
	double doubt_ns = count_is_known(modes[0]) && count_is_known(modes[1])
	                          ? fabs(cpu_ns - modes[0].number - modes[1].number)
	                  : fmod(count.number, FIGURE_STEP_NS) == 0 ? fmax(processes, 1) * FIGURE_STEP_NS
	                                                            : 0;

	if (!count_is_known(count) || cpu_ns == 0 || doubt_ns <= unmarked_share * cpu_ns)
		return count;
	if (count.number == 0 && doubt_ns >= cpu_ns)
		return count_unknown(VALUE_NOT_COUNTED, (uint64_t)cpu_ns);
	return (struct count){ count.number, (float)fmax(cpu_ns - doubt_ns, count.number), (float)doubt_ns,
		               .state = VALUE_ESTIMATED, .may_be_high = true };
}

struct count snapshot_event_count(const struct snapshot *snapshot, const struct row *row, unsigned event_id,
                                  enum period period)
{
	int position = event_list_find(snapshot->events, event_id);

	if (position < 0)
		return (struct count){ 0 };
	enum figure_kind kind = figure_types[snapshot->events->events[position].figure].kind;
	bool is_level = kind == FIGURE_KIND_LEVEL;
	int source = is_level && period == PERIOD_TOTAL ? event_list_find_copy(snapshot->events, event_id) : position;

	if (source < 0)
		return (struct count){ 0 };
	struct count count = snapshot_count(row, SLOT_FIRST_EVENT + (size_t)source, is_level ? PERIOD_TOTAL : period);
	struct count cpu = row->figures[SLOT_CPU].total;
	uint64_t joined_ns = snapshot->counted_since_ns[position];
	uint64_t before_ns = delta_u64(max_u64(row->task.since_ns, snapshot->totals_begin_ns), joined_ns);
	double after_ns = (double)delta_u64(joined_ns, row->task.until_ns ? row->task.until_ns : snapshot->end_ns);

	if (period != PERIOD_TOTAL || !before_ns || !count_is_known(count) ||
	    (cpu.state == VALUE_EXACT && cpu.number == 0 && (!is_level || count.number == 0)))
		return kind == FIGURE_KIND_ROUNDED ? mark_rounding(snapshot, row, count, period) : count;
	/* How much it had run by then is not kept, so the coverage goes by wall time. */
	double counted_ns = after_ns * count_coverage(count);

	return (struct count){ count.number, (float)counted_ns, (float)((double)before_ns + after_ns - counted_ns),
		               .state = VALUE_ESTIMATED, .may_be_high = count.may_be_high };
}

struct count snapshot_event_gain(const struct snapshot *snapshot, const struct row *row, unsigned event_id)
{
	int position = event_list_find(snapshot->events, event_id);

	return position < 0 ? (struct count){ 0 } : row->figures[SLOT_FIRST_EVENT + position].interval;
}

static double lived_ns(const struct snapshot *snapshot, const struct task *task, enum period period)
{
	bool from_birth = period == PERIOD_TOTAL || task->since_ns > snapshot->begin_ns;

	return (double)delta_u64(from_birth ? task->since_ns : snapshot->begin_ns,
	                         task->until_ns ? task->until_ns : snapshot->end_ns);
}

struct time_split snapshot_time_split(const struct snapshot *snapshot, const struct row *row, enum period period)
{
	struct time_split split = { .running = snapshot_count(row, SLOT_CPU, period),
		                    .waiting = snapshot_count(row, SLOT_WAIT, period) };

	if (row->task.kind != ROW_THREAD)
		return split;
	/* The kernel books time a little late, so an interval can be handed more than it had room for. */
	if (period == PERIOD_INTERVAL)
		split.running.number = fmin(split.running.number, (double)(snapshot->end_ns - snapshot->begin_ns));
	split.wall_ns = lived_ns(snapshot, &row->task, period);
	double off_cpu = fmax(split.wall_ns - split.running.number, 0);

	if (period == PERIOD_INTERVAL)
		split.waiting.number = fmin(split.waiting.number, off_cpu);
	split.blocked = split.running.state > split.waiting.state ? split.running : split.waiting;
	/* What may have been waiting is not put down as blocked. Only the totals know how much that is. */
	if (period == PERIOD_INTERVAL && split.waiting.state == VALUE_ESTIMATED)
		split.blocked.state = VALUE_NOT_COUNTED;
	if (period == PERIOD_TOTAL)
		off_cpu -= (double)row->task.unsplit_ns;
	split.blocked.number = count_is_known(split.blocked) ? fmax(off_cpu - split.waiting.number, 0) : 0;
	return split;
}

struct count snapshot_blocked_time(const struct snapshot *snapshot, const struct row *process, enum period period)
{
	const struct vector *threads = &process->process->rows;
	struct count cpu = snapshot_count(process, SLOT_CPU, period);
	struct count wait = snapshot_count(process, SLOT_WAIT, period);
	struct count sum = { 0 };

	/* If all threads lived throughout, which the youngest tells, thousands of idle ones need not be looked at. */
	if (period == PERIOD_INTERVAL && threads->count && threads->count == process->process->threads &&
	    cpu.state == VALUE_EXACT && wait.state == VALUE_EXACT &&
	    ((const struct row *)threads->items[threads->count - 1])->task.since_ns <= snapshot->begin_ns)
		return count_exact(fmax((double)threads->count * (double)(snapshot->end_ns - snapshot->begin_ns) -
		                                cpu.number - wait.number,
		                        0),
		                   0);
	VECTOR_EACH (const struct row, thread, threads) {
		if (thread->task.kind != ROW_THREAD || (period == PERIOD_INTERVAL && row_ended_earlier(thread)))
			continue;
		struct count blocked = snapshot_time_split(snapshot, thread, period).blocked;
		uint64_t ns = (uint64_t)lived_ns(snapshot, &thread->task, period);

		/* How much of the sum is known goes by wall time here, and not by CPU time. */
		sum = count_add(sum, blocked.state == VALUE_EXACT ? count_exact(blocked.number, ns)
		                     : count_is_known(blocked)    ? blocked
		                                                  : count_unknown(blocked.state, ns));
	}
	return sum;
}
