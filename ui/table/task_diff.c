#include "ui/table/task_diff.h"

/* The task's figure in `snapshot`. If that lacks the task, `other` has it. */
static struct count value_in(const struct snapshot *snapshot, const struct snapshot *other,
                             const struct table_column *column, struct row_key key)
{
	struct task_line line = { snapshot, snapshot_find(snapshot, key), row_find(&snapshot->processes, key.process) };

	if (line.row)
		return table_read(column, &line).count;
	bool is_counted = !column->event || event_list_find(snapshot->events, column->event->id) >= 0;
	bool lost_its_totals = column->options.mode == MODE_TOTAL && snapshot->end_ns > other->end_ns;

	return column->metric || !is_counted || lost_its_totals ? (struct count){ 0 } : count_exact(0, 0);
}

struct task_diff task_diff_of(const struct table_column *column, const struct task_line *line,
                              struct snapshot_pair snapshots)
{
	struct row_key key = { line->process->task.serial, line->row->task.serial };
	struct task_diff diff = { value_in(snapshots.shown, snapshots.baseline, column, key),
		                  value_in(snapshots.baseline, snapshots.shown, column, key),
		                  .is_new = !snapshot_find(snapshots.baseline, key),
		                  .is_gone = !snapshot_find(snapshots.shown, key) };

	struct count *earlier = snapshots.shown->end_ns < snapshots.baseline->end_ns ? &diff.shown : &diff.baseline;

	/* If the earlier total was not counted, the later one has only what was counted since: an estimate of the
	 * change. */
	if (column->options.mode == MODE_TOTAL && earlier->state == VALUE_NOT_COUNTED && !column->metric)
		earlier->state = VALUE_ESTIMATED;
	diff.difference = count_derive(diff.shown.number - diff.baseline.number, diff.shown, diff.baseline);
	return diff;
}
