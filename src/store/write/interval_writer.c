#include "src/store/write/interval_writer.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/store/stored_machine.h"
#include "src/store/write/event_writer.h"

static bool is_keyframe(const struct interval_writer *writer)
{
	return writer->current.keyframe == writer->current.id;
}

static struct task_row make_task_row(const struct interval_writer *writer, const struct row *row, uint64_t process)
{
	struct task_row stored = { writer->current.id, process, row->task, .life = row->task.life,
		                   .state = { row->task.state } };

	if (row->process) {
		stored.info = *row->process;
		stored.user = row->process->user;
		stored.command_line = row->process->command_line;
		stored.cgroup = row->process->cgroup;
	}
	return stored;
}

static void write_names(struct interval_writer *writer, struct task_row row)
{
	char *program = writer->omits_arguments && row.command_line
	                        ? text_trimmed(row.command_line, strcspn(row.command_line, " "))
	                        : NULL;

	row.command_line = program ? program : row.command_line;
	sql_table_write(writer->database, &schema_tasks, &row);
	free(program);
}

/* Here and below, `old` is the task's row in the snapshot before, or NULL. */
static void write_task(struct interval_writer *writer, const struct row *row, const struct row *old, uint64_t process)
{
	struct task_row now = make_task_row(writer, row, process);
	struct task_row before = make_task_row(writer, old ? old : row, process);

	now.is_described = !old || !sql_table_rows_equal(&schema_tasks, &now, &before);
	if (now.is_described)
		write_names(writer, now);
	if (is_keyframe(writer) || !sql_table_rows_equal(&schema_states, &now, &before))
		sql_table_write(writer->database, &schema_states, &now);
}

static void write_counts(struct interval_writer *writer, const struct row *row, const struct row *old, uint64_t process,
                         size_t slots)
{
	bool has_run = row->figures[SLOT_CPU].interval.number > 0;
	bool is_active = false;

	for (size_t slot = 0; slot < slots; slot++) {
		struct count count = row->figures[slot].interval;
		struct stored_count total = stored_count_of(row->figures[slot].total);
		struct stored_count total_before = old && !is_keyframe(writer)
		                                           ? stored_count_of(old->figures[slot].total)
		                                           : (struct stored_count){ 0 };
		struct count_row stored = { writer->current.id,     row->task.serial, slot,
			                    stored_count_of(count), count.counted_ns, count.missed_ns,
			                    count.unscheduled_ns };

		/* The unknown count of a task that ran gets a row too, so that a query does not take it for 0. */
		if (!stored_count_equals(stored.value, stored_count_when_idle(total)) ||
		    (has_run && count.state != VALUE_EXACT)) {
			sql_table_write(writer->database, &schema_counts, &stored);
			if (count.state != VALUE_EXACT && count.counted_ns + count.missed_ns > 0)
				sql_table_write(writer->database, &schema_times, &stored);
			is_active = true;
		}
		if (!stored_count_equals(total, stored_count_next_total(total_before, stored.value))) {
			stored.value = total;
			sql_table_write(writer->database, &schema_totals, &stored);
		}
	}
	if (is_active)
		ARRAY_PUSH(&writer->active.keys, (struct row_key){ process, row->task.serial });
}

static void write_removal(struct interval_writer *writer, const struct row *row)
{
	sql_table_write(writer->database, &schema_states,
	                &(struct task_row){ writer->current.id, .task.serial = row->task.serial, .life = LIFE_GONE });
}

/* `process` is the serial of the rows' process, or 0 for processes. Removing a process removes its threads too. */
static void write_rows(struct interval_writer *writer, const struct vector *rows, const struct vector *olds,
                       uint64_t process, size_t slots)
{
	static const struct vector none = { 0 };
	const struct row *const *old = (const struct row *const *)olds->items;
	size_t left = olds->count;

	VECTOR_EACH (const struct row, row, rows) {
		/* An idle task has the same row object as before, which shows without reading the row. */
		for (; left > 0 && *old != row && (*old)->task.serial < row->task.serial; left--)
			write_removal(writer, *old++);
		const struct row *before = NULL;

		if (left > 0 && (*old == row || (*old)->task.serial == row->task.serial)) {
			before = *old++;
			left--;
		}
		if (before == row && !is_keyframe(writer))
			continue;
		write_task(writer, row, before, process ? process : row->task.serial);
		write_counts(writer, row, before, process ? process : row->task.serial, slots);
		if (row->process)
			write_rows(writer, &row->process->rows, before ? &before->process->rows : &none,
			           row->task.serial, slots);
	}
	for (; left > 0; left--)
		write_removal(writer, *old++);
}

static void write_snapshot(struct interval_writer *writer, const struct snapshot *snapshot)
{
	struct row_keys active = writer->active;
	size_t slots = row_slots(snapshot->events);

	writer->active = (struct row_keys){ 0 };
	write_rows(writer, &snapshot->processes, writer->last ? &writer->last->processes : &(struct vector){ 0 }, 0,
	           slots);
	/* write_rows() has passed over unchanged rows, but those with counts have them again. */
	for (size_t i = 0; !is_keyframe(writer) && i < active.keys.count; i++) {
		const struct row *row = snapshot_find(snapshot, active.keys.items[i]);

		if (row == snapshot_find(writer->last, active.keys.items[i]))
			write_counts(writer, row, row, active.keys.items[i].process, slots);
	}
	free(active.keys.items);
}

/* Writes the limits that have changed, or in a keyframe all. */
static void write_quotas(struct interval_writer *writer, const struct cgroup_limits *now)
{
	const struct cgroup_limits *before =
		is_keyframe(writer) ? &(struct cgroup_limits){ .is_known = true } : &writer->last->cgroups;
	uint64_t place = 0;

	for (size_t i = 0; i < now->limited.count; i++) {
		const struct cgroup_limit *limit = &now->limited.items[i];
		struct cgroup_limit old = cgroup_limits_find(before, limit->path);

		if (!old.path || !cgroup_limit_equals(limit, &old))
			sql_table_write(writer->database, &schema_quotas,
			                &(struct quota_row){ writer->current.id, place++, *limit });
	}
	for (size_t i = 0; i < before->limited.count; i++) {
		const char *path = before->limited.items[i].path;

		if (!cgroup_limits_find(now, path).path)
			sql_table_write(writer->database, &schema_quotas,
			                &(struct quota_row){ writer->current.id, place++, .limit.path = path });
	}
}

void interval_writer_add(struct interval_writer *writer, struct snapshot *snapshot, uint64_t entries, uint64_t metrics)
{
	struct interval_row *current = &writer->current;
	const struct snapshot *last = writer->last;
	bool has_new_list =
		!last || last->events != snapshot->events ||
		memcmp(last->counted_since_ns, snapshot->counted_since_ns, sizeof last->counted_since_ns) != 0;

	current->id++;
	current->entries = entries;
	current->metrics = metrics;
	snapshot_copy_header(&current->snapshot, snapshot);
	if (has_new_list)
		current->list = event_writer_add(writer->database, snapshot->events, snapshot);
	if (has_new_list || schema_keyframe_is_due(writer->rows, writer->keyframe_rows)) {
		current->keyframe = current->id;
		writer->rows = 0;
	}
	uint64_t rows_before = writer->database->rows_written;

	write_snapshot(writer, snapshot);
	write_quotas(writer, &snapshot->cgroups);
	wait_writer_add(&writer->waits, writer->database, current->id, is_keyframe(writer) ? NULL : last->waits,
	                snapshot->waits);
	writer->rows += writer->database->rows_written - rows_before;
	if (is_keyframe(writer))
		writer->keyframe_rows = writer->rows;
	stored_machine_write(writer->database, current->id, &snapshot->machine);
	pack_write(writer->database, PACK_OF_INTERVAL, current->id);
	current->cpu_percent = strip_piece_of(snapshot).peak_cpu_percent;
	current->details_checksum = sql_table_take_checksum(writer->database);
	sql_table_write(writer->database, &schema_intervals, current);
	snapshot_release(writer->last);
	writer->last = snapshot_retain(snapshot);
}

void interval_writer_free(struct interval_writer *writer)
{
	cgroup_limits_free(&writer->current.snapshot.cgroups);
	waits_release(writer->current.snapshot.waits);
	snapshot_release(writer->last);
	machine_free(&writer->current.snapshot.machine);
	free(writer->active.keys.items);
	wait_writer_free(&writer->waits);
}
