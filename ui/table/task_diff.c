#include "ui/table/task_diff.h"

/* `other` has the task, if `snapshot` lacks it. */
static struct count value_in(const struct snapshot *snapshot, const struct snapshot *other, const struct column *column,
                             struct row_key key, enum count_mode mode)
{
	struct task_line line = { snapshot, snapshot_find(snapshot, key), row_find(&snapshot->processes, key.process) };

	if (line.row)
		return column_value(column, &line, mode);
	bool is_counted = !column->event || event_list_find(snapshot->events, column->event->id) >= 0;
	bool lost_its_totals = mode == MODE_TOTAL && snapshot->end_ns > other->end_ns;

	return column->metric || !is_counted || lost_its_totals ? (struct count){ 0 } : count_exact(0, 0);
}

struct task_diff task_diff_of(const struct column *column, const struct task_line *line,
                              struct snapshot_pair comparison, enum count_mode mode)
{
	struct row_key key = { line->process->task.serial, line->row->task.serial };
	struct task_diff change = { value_in(comparison.shown, comparison.baseline, column, key, mode),
		                    value_in(comparison.baseline, comparison.shown, column, key, mode),
		                    .is_new = !snapshot_find(comparison.baseline, key),
		                    .is_gone = !snapshot_find(comparison.shown, key) };

	struct count *earlier =
		comparison.shown->end_ns < comparison.baseline->end_ns ? &change.shown : &change.baseline;

	/* A later total has only what was counted since. */
	if (mode == MODE_TOTAL && earlier->state == VALUE_NOT_COUNTED && !column->metric)
		earlier->state = VALUE_ESTIMATED;
	change.difference = count_derive(change.shown.number - change.baseline.number, change.shown, change.baseline);
	return change;
}
