#include "src/store/read/replay_range.h"

#include "src/base/u64.h"

/*
 * A total since the range began. It is the difference of two totals where those are exact, since the kernel's final
 * accounting can add to a total what no interval had. Otherwise it is `sum`, that of the range's intervals.
 */
static struct count total_since(const struct replay_range *range, const struct snapshot *snapshot, struct row_key key,
                                size_t slot, struct count sum)
{
	const struct row *row = snapshot_find(snapshot, key);
	const struct row *first = snapshot_find(range->first, key);
	struct count total = row->figures[slot].total;

	if (range->has_restarted || (range->is_narrowed && !first))
		return sum;
	if (!first)
		return total;
	const struct figure *then = &first->figures[slot];

	return total.state == VALUE_EXACT && then->total.state == VALUE_EXACT && then->interval.state == VALUE_EXACT
	               ? count_exact(total.number - then->total.number + then->interval.number,
	                             (uint64_t)sum.counted_ns)
	               : sum;
}

/*
 * A level's size is the same in any range. Its peak, which was `before` an interval earlier, begins with the range: so
 * if the task `was_there` already, only its sizes tell, and the 0 of an exited task is none.
 */
static struct count level_in_range(const struct event_list *events, const struct row *row, size_t slot,
                                   struct count before, bool was_there)
{
	unsigned peak_of = events->events[slot - SLOT_FIRST_EVENT].copy_of;
	int position = peak_of ? event_list_find(events, peak_of) : -1;

	if (position < 0)
		return row->figures[slot].total;
	struct count peak = row->figures[was_there ? SLOT_FIRST_EVENT + (size_t)position : slot].total;

	if (was_there && row->task.state == STATE_EXITED && peak.state == VALUE_EXACT && peak.number == 0)
		peak = count_unknown(VALUE_NOT_COUNTED, 0);
	return count_is_known(before) && (before.number > peak.number || !count_is_known(peak)) ? before : peak;
}

/*
 * A task that is no longer listed although it has not ended, as after a gap, ends with the totals that it had. What it
 * did in this interval is not known.
 */
static struct row *end_row(const struct snapshot *last, const struct snapshot *snapshot, const struct row *row)
{
	struct row *copy = row_create(&row->task, NULL, row_slots(snapshot->events));

	copy->task.life = ROW_JUST_ENDED;
	copy->task.until_ns = last->end_ns;
	for (size_t slot = 0; slot < row_slots(snapshot->events); slot++)
		if (row_slot_in(last->events, snapshot->events, slot) >= 0)
			copy->figures[slot].total =
				row->figures[row_slot_in(last->events, snapshot->events, slot)].total;
	if (!row->process)
		return copy;
	copy->process = row_copy_process_info(row->process);
	VECTOR_EACH (const struct row, thread, &row->process->rows)
		if (thread->task.life == ROW_LIVE)
			vector_push(&copy->process->rows, end_row(last, snapshot, thread));
	return copy;
}

static void end_missing_rows(const struct snapshot *last, const struct snapshot *snapshot, const struct vector *olds,
                             struct vector *rows)
{
	size_t present = rows->count;

	VECTOR_EACH (const struct row, old, olds)
		if (old->task.life == ROW_LIVE &&
		    !row_find(&(struct vector){ rows->items, present, 0 }, old->task.serial))
			vector_push(rows, end_row(last, snapshot, old));
	if (rows->count > present)
		row_sort(rows->items, rows->count);
}

static struct row *rebase_row(const struct replay_range *range, const struct snapshot *snapshot, const struct row *row,
                              uint64_t process)
{
	struct row_key key = { process, row->task.serial };
	struct row *last = range->last ? snapshot_find(range->last, key) : NULL;

	if (last && row == snapshot_find(range->last_original, key)) /* It has been idle since. */
		return row_retain(last);
	struct row *copy = row_create(&row->task, row->figures, row_slots(snapshot->events));
	uint64_t begin_ns = last ? last->task.since_ns : range->is_narrowed ? snapshot->begin_ns : 0;
	bool was_there = row->task.since_ns < max_u64(begin_ns, range->first->begin_ns);

	for (size_t slot = 0; slot < row_slots(snapshot->events); slot++) {
		int origin = last ? row_slot_in(range->last->events, snapshot->events, slot) : -1;
		struct count before = origin < 0 ? (struct count){ 0 } : last->figures[origin].total;

		copy->figures[slot].total = figure_is_level(row_slot_figure(snapshot->events, slot))
		                                    ? level_in_range(snapshot->events, row, slot, before, was_there)
		                                    : total_since(range, snapshot, key, slot,
		                                                  count_add(before, row->figures[slot].interval));
	}
	if (last || (was_there && row->task.since_ns))
		copy->task.since_ns = last ? begin_ns : max_u64(begin_ns, range->first->begin_ns);
	/* The file has how much time off the CPU is unsplit, but not when. An exact wait shows that none is here. */
	if (row->task.unsplit_ns && was_there && copy->figures[SLOT_WAIT].total.state == VALUE_EXACT)
		copy->task.unsplit_ns = 0;
	if (!row->process)
		return copy;
	copy->process = row_copy_process_info(row->process);
	VECTOR_EACH (const struct row, thread, &row->process->rows)
		if (!row_ended_earlier(thread))
			vector_push(&copy->process->rows, rebase_row(range, snapshot, thread, process));
	if (last && last->process)
		end_missing_rows(range->last, snapshot, &last->process->rows, &copy->process->rows);
	return copy;
}

static struct snapshot *rebase_snapshot(struct replay_range *range, struct snapshot *original)
{
	struct snapshot *snapshot = snapshot_create(original->events);

	snapshot_copy_header(snapshot, original);
	if (!range->first)
		range->first = snapshot_retain(original);
	snapshot->totals_begin_ns = range->first->begin_ns;
	snapshot->fresh_bytes = original->fresh_bytes; /* The same rows are new. */
	range->has_restarted |= original->events != range->first->events;
	for (size_t i = 0; i < original->events->count; i++) {
		int origin = range->last ? event_list_find(range->last->events, original->events->events[i].id) : -1;

		snapshot->counted_since_ns[i] = origin < 0 ? original->begin_ns : range->last->counted_since_ns[origin];
	}
	VECTOR_EACH (const struct row, process, &original->processes)
		if (!row_ended_earlier(process))
			vector_push(&snapshot->processes, rebase_row(range, original, process, process->task.serial));
	if (range->last)
		end_missing_rows(range->last, snapshot, &range->last->processes, &snapshot->processes);
	snapshot_release(range->last);
	snapshot_release(range->last_original);
	range->last = snapshot_retain(snapshot);
	range->last_original = snapshot_retain(original);
	return snapshot;
}

struct snapshot *replay_range_apply(struct replay_range *range, struct snapshot *original)
{
	struct snapshot *snapshot = rebase_snapshot(range, original);

	snapshot_release(original);
	return snapshot;
}

void replay_range_free(struct replay_range *range)
{
	snapshot_release(range->last);
	snapshot_release(range->last_original);
	snapshot_release(range->first);
}
