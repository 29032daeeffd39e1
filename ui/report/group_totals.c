#include "ui/report/group_totals.h"

#include <math.h>
#include <string.h>

/* A row like `group` without members, with the figures of `from` rearranged for other events; or with none. */
static struct row *copy_row(const struct row *group, const struct event_list *from, const struct event_list *to)
{
	struct figure figures[SLOT_LIMIT] = { 0 };

	for (size_t slot = 0; from && slot < row_slots(to); slot++)
		if (row_slot_in(from, to, slot) >= 0)
			figures[slot] = group->figures[row_slot_in(from, to, slot)];
	struct row *copy = row_create(&group->task, figures, row_slots(to));

	copy->process = row_copy_process_info(group->process);
	return copy;
}

/* NULL if there is no room for another group. */
static struct row *find_sum(struct group_totals *totals, const struct row *group)
{
	uint32_t found = key_map_find(&totals->sums_by_serial, group->task.serial);

	if (found)
		return totals->sums.items[found - 1];
	if (totals->sums.count >= GROUP_TOTALS_LIMIT && !task_groups_is_sum(group)) {
		totals->is_full = true;
		return NULL;
	}
	struct row *sum = copy_row(group, NULL, totals->latest->events);

	sum->task.life = ROW_LINGERING;
	sum->process->members = (struct member_counts){ 0 };
	sum->process->threads = 0;
	vector_push(&totals->sums, sum);
	key_map_add(&totals->sums_by_serial, group->task.serial, totals->sums.count);
	return sum;
}

/* A size that is not known makes the peak a lower bound. `cpu_ns` is the CPU time that the size stands for. */
static void raise_peak(struct count *peak, struct count size, uint64_t cpu_ns)
{
	double highest = fmax(peak->number, size.number);

	if (size.state != VALUE_NONE)
		*peak = count_add(*peak, size.state == VALUE_EXACT ? count_exact(size.number, cpu_ns)
		                         : count_is_known(size)    ? size
		                                                   : count_unknown(size.state, cpu_ns + 1));
	peak->number = highest;
}

/* A group's peak is at least any size that it has had, and at least the peak of any member. */
static void raise_peaks(struct row *sum, const struct row *row, const struct event_list *events)
{
	for (size_t slot = SLOT_FIRST_EVENT; slot < row_slots(events); slot++) {
		int size_slot = task_groups_peak_source(events, slot);

		if (size_slot >= 0 && row->task.kind == ROW_GROUP)
			raise_peak(&sum->figures[slot].total, row->figures[size_slot].total, 0);
		else if (size_slot >= 0)
			raise_peak(&sum->figures[slot].total, row->figures[slot].total,
			           (uint64_t)row->figures[SLOT_CPU].total.number);
	}
}

/* Adds the members with this life to their groups' sums. */
static void take_members(struct group_totals *totals, enum row_life life)
{
	const struct event_list *events = totals->latest->events;

	VECTOR_EACH (const struct row, group, &totals->latest->processes) {
		struct row *sum = find_sum(totals, group);

		if (!sum)
			continue;
		memcpy(sum->task.name, group->task.name, TASK_NAME_SIZE);
		sum->process->ppid = group->process->ppid;
		sum->process->parent_group = group->process->parent_group;
		sum->process->depth = group->process->depth;
		for (size_t i = 0; (life == ROW_LIVE || group->process->members.live < group->process->rows.count) &&
		                   i < group->process->rows.count;
		     i++) {
			const struct row *member = group->process->rows.items[i];

			if (member->task.life != life)
				continue;
			task_groups_add(sum, member, events);
			raise_peaks(sum, member, events);
		}
		raise_peaks(sum, group, events);
	}
}

static void drop_sums(struct group_totals *totals)
{
	VECTOR_EACH (struct row, sum, &totals->sums)
		row_release(sum);
	vector_free(&totals->sums);
	key_map_free(&totals->sums_by_serial);
}

const struct snapshot *group_totals_add(struct group_totals *totals, const struct snapshot *snapshot)
{
	struct snapshot *before = totals->latest;

	if (before && before->totals_begin_ns != snapshot->totals_begin_ns)
		drop_sums(totals);
	for (size_t i = 0; before && before->events != snapshot->events && i < totals->sums.count; i++) {
		struct row *old = totals->sums.items[i];

		totals->sums.items[i] = copy_row(old, before->events, snapshot->events);
		row_release(old);
	}
	totals->latest = task_groups_make(snapshot, &(struct group_query){ totals->by, .for_report = true }, before);
	snapshot_release(before);
	take_members(totals, ROW_JUST_ENDED);
	return totals->latest;
}

/* What a process's row lacks may be known to be in another row, such as "(unattributed)". */
static void finish_sum_of_all(struct row *sum, const struct snapshot *snapshot)
{
	sum->task =
		(struct task){ sum->task.serial, ROW_GROUP, .since_ns = snapshot->totals_begin_ns, .name = "(all)" };
	for (size_t slot = 0; slot < row_slots(snapshot->events); slot++) {
		struct count *total = &sum->figures[slot].total;

		if (snapshot->complete_sums >> row_source_slot(snapshot->events, slot) & 1 &&
		    total->state == VALUE_ESTIMATED && !total->may_be_high &&
		    !figure_is_level(row_slot_figure(snapshot->events, slot)))
			*total = count_exact(total->number, 0);
	}
}

struct snapshot *group_totals_finish(struct group_totals *totals)
{
	struct snapshot *finished = snapshot_create(totals->latest->events);

	snapshot_copy_header(finished, totals->latest);
	take_members(totals, ROW_LIVE);
	VECTOR_EACH (struct row, sum, &totals->sums) {
		if (task_groups_is_sum(sum))
			finish_sum_of_all(sum, finished);
		/* A group that all its members have left has nothing. */
		if (sum->task.life != ROW_LINGERING)
			vector_push(&finished->processes, row_retain(sum));
	}
	row_sort(finished->processes.items, finished->processes.count);
	drop_sums(totals);
	return finished;
}

void group_totals_free(struct group_totals *totals)
{
	drop_sums(totals);
	snapshot_release(totals->latest);
}
