#include "ui/table/peaks.h"

#include <stdlib.h>

void peaks_begin(struct peaks *peaks, const struct table_column *column, const struct task_settings *settings,
                 uint64_t only_row)
{
	peaks_free(peaks);
	*peaks = (struct peaks){ table_column_in_mode(column, MODE_RATE), .settings = *settings, .only_row = only_row };
	peaks->settings.mode = MODE_RATE;
	peaks->settings.baseline = NULL;
	if (column->event) {
		peaks->event = *column->event;
		peaks->column = table_column_make(column->spec, peaks->column.options, &peaks->event, NULL);
	}
}

static void weigh(const struct peaks *peaks, struct task_line line, struct peak *best)
{
	if (peaks->only_row ? line.row->task.serial != peaks->only_row : line.row->task.kind == ROW_ALL_CPUS)
		return;
	struct count value = table_read(&peaks->column, &line).count;

	if (count_is_known(value) && value.number > best->value && line.row->task.life != ROW_LINGERING &&
	    (peaks->only_row || task_list_includes(line, &peaks->settings)))
		*best = (struct peak){ line.snapshot->end_ns, line.snapshot->number, task_list_key(&line),
			               value.number };
}

void peaks_add_snapshot(struct peaks *peaks, const struct snapshot *ungrouped)
{
	struct snapshot *snapshot = task_groups_make(ungrouped, &peaks->settings.groups, peaks->grouped);
	/* Only processes have levels, such as their memory. */
	bool of_threads = peaks->settings.nesting != NESTING_PROCESSES && !figure_is_level(peaks->event.figure);
	struct peak best = { 0 };

	snapshot_release(peaks->grouped);
	peaks->grouped = snapshot;
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		if (!of_threads || peaks->only_row)
			weigh(peaks, (struct task_line){ snapshot, process, process }, &best);
		for (size_t i = 0; (of_threads || peaks->only_row) && process->task.kind != ROW_GROUP &&
		                   i < process->process->rows.count;
		     i++)
			weigh(peaks, (struct task_line){ snapshot, process->process->rows.items[i], process }, &best);
	}
	if (best.value > 0)
		ARRAY_PUSH(&peaks->found, best);
}

static int compare_heights(const void *first, const void *second)
{
	const struct peak *a = first;
	const struct peak *b = second;

	return a->value != b->value ? ORDER(b->value, a->value) : ORDER(b->end_ns, a->end_ns);
}

void peaks_sort(struct peaks *peaks)
{
	ARRAY_SORT(&peaks->found, compare_heights);
}

void peaks_free(struct peaks *peaks)
{
	snapshot_release(peaks->grouped);
	free(peaks->found.items);
	*peaks = (struct peaks){ 0 };
}
