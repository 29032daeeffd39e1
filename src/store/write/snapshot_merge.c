#include "src/store/write/snapshot_merge.h"

#include <math.h>
#include <string.h>

/* For the row that sums the tasks without room. No task has it, and it sorts last. */
#define SERIAL_OF_SUM UINT64_MAX

struct merge_pass {
	struct snapshot_merge *merge;
	size_t slots;
	uint64_t begin_ns, end_ns;
};

bool snapshot_merge_is_possible(const struct snapshot *earlier, const struct snapshot *later)
{
	return earlier->events == later->events && earlier->totals_begin_ns == later->totals_begin_ns;
}

static void add_to_sum(const struct merge_pass *pass, struct row **sum, const struct row *row)
{
	if (!*sum) {
		struct task task = { .serial = SERIAL_OF_SUM,
			             .kind = row->process ? ROW_UNATTRIBUTED_IN_TARGET : ROW_UNATTRIBUTED_IN_PROCESS,
			             .life = ROW_JUST_ENDED,
			             .pid = row->process ? 0 : row->task.pid,
			             .since_ns = pass->begin_ns,
			             .until_ns = pass->end_ns,
			             .name = UNATTRIBUTED_NAME };

		*sum = row_create(&task, row->figures, pass->slots);
		(*sum)->process = row->process ? row_copy_process_info(&(struct process_info){ 0 }) : NULL;
		return;
	}
	for (size_t slot = 0; slot < pass->slots; slot++) {
		struct figure *figure = &(*sum)->figures[slot];

		figure->interval = count_add(figure->interval, row->figures[slot].interval);
		figure->total = count_add(figure->total, row->figures[slot].total);
	}
}

static void merge_rows(const struct merge_pass *pass, const struct vector *earlier, const struct vector *later,
                       struct vector *merged);

/* `earlier` is NULL for a new task. */
static struct row *merge_row(const struct merge_pass *pass, const struct row *earlier, struct row *later)
{
	static const struct vector none = { 0 };
	bool is_idle = earlier == later && later->figures[SLOT_CPU].interval.number == 0;

	if (is_idle || (!earlier && !later->process))
		return row_retain(later);
	struct row *row = row_create(&later->task, later->figures, pass->slots);

	for (size_t slot = 0; earlier && slot < pass->slots; slot++)
		row->figures[slot].interval = count_add(earlier->figures[slot].interval, later->figures[slot].interval);
	if (later->process) {
		row->process = row_copy_process_info(later->process);
		merge_rows(pass, earlier ? &earlier->process->rows : &none, &later->process->rows, &row->process->rows);
	}
	return row;
}

/* Puts the row into `merged`, or adds it to `sum` and releases it. */
static void add_merged_row(const struct merge_pass *pass, struct row *row, struct vector *merged, struct row **sum)
{
	bool has_ended = row->task.life == ROW_JUST_ENDED;

	if (!has_ended || pass->merge->room) {
		pass->merge->room -= has_ended;
		vector_push(merged, row);
		return;
	}
	pass->merge->summed++;
	add_to_sum(pass, sum, row);
	row_release(row);
}

/*
 * An exited task keeps its row from the interval in which it exited. Later rows that only repeat its totals, alone or
 * in the (exited earlier) row, are left out: they would count it twice.
 */
static void merge_rows(const struct merge_pass *pass, const struct vector *earlier, const struct vector *later,
                       struct vector *merged)
{
	struct row *const *earlier_rows = (struct row *const *)earlier->items;
	struct row *sum = NULL;
	size_t next = 0;

	VECTOR_EACH (struct row, row, later) {
		if (row_ended_earlier(row))
			continue;
		for (; next < earlier->count && earlier_rows[next]->task.serial < row->task.serial; next++)
			vector_push(merged, row_retain(earlier_rows[next]));
		bool is_known = next < earlier->count && earlier_rows[next]->task.serial == row->task.serial;

		add_merged_row(pass, merge_row(pass, is_known ? earlier_rows[next++] : NULL, row), merged, &sum);
	}
	for (; next < earlier->count; next++) {
		if (earlier_rows[next]->task.serial == SERIAL_OF_SUM)
			add_to_sum(pass, &sum, earlier_rows[next]);
		else
			vector_push(merged, row_retain(earlier_rows[next]));
	}
	if (sum)
		vector_push(merged, sum);
}

struct snapshot *snapshot_merge_join(struct snapshot_merge *merge, const struct snapshot *earlier,
                                     const struct snapshot *later)
{
	struct merge_pass pass = { merge, row_slots(later->events), earlier->begin_ns, later->end_ns };
	struct snapshot *merged = snapshot_create(later->events);
	size_t bytes = row_bytes(pass.slots);

	snapshot_copy_header(merged, later);
	merged->begin_ns = earlier->begin_ns;
	merged->own_cpu_ns += earlier->own_cpu_ns;
	merged->overhead.cpu_ns += earlier->overhead.cpu_ns;
	merged->overhead.worst_share = fmax(earlier->overhead.worst_share, later->overhead.worst_share);
	machine_join(&merged->machine, &earlier->machine, snapshot_seconds(earlier) / snapshot_seconds(merged));
	cgroup_limits_join(&merged->cgroups, &earlier->cgroups, snapshot_seconds(earlier) / snapshot_seconds(merged));
	waits_join(&merged->waits, earlier->waits, snapshot_seconds(earlier) / snapshot_seconds(merged));
	merge_rows(&pass, &earlier->processes, &later->processes, &merged->processes);
	VECTOR_EACH (const struct row, process, &merged->processes)
		merged->fresh_bytes +=
			(1 + process->process->rows.count) * bytes + row_process_info_bytes(process->process);
	return merged;
}
