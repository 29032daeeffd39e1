#include "src/store/write/interval_writer.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/u64.h"
#include "src/store/read/event_reader.h"

/*
 * A jump reads on from the last interval that has every task. One is written only after this many times its rows have
 * gone to changes, so that it costs a twentieth of the space, and nothing while all is idle.
 */
enum {
	ROWS_PER_WHOLE_ROW = 20,
	FEWEST_ROWS_BETWEEN = 20000,
};

static void write_row(struct interval_writer *writer, const struct sql_table *table, const void *row)
{
	sql_table_write(writer->database, table, row);
	writer->rows++;
}

static bool is_same_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool is_described_alike(const struct row *a, const struct row *b)
{
	return a->task.pid == b->task.pid && a->task.tid == b->task.tid && a->task.start_ticks == b->task.start_ticks &&
	       a->task.since_ns == b->task.since_ns && strcmp(a->task.name, b->task.name) == 0 &&
	       (!a->process || (a->process->uid == b->process->uid && strcmp(a->process->user, b->process->user) == 0 &&
	                        is_same_text(a->process->command_line, b->process->command_line) &&
	                        is_same_text(a->process->cgroup, b->process->cgroup)));
}

static void describe(struct interval_writer *writer, const struct row *row, uint64_t process)
{
	const struct process_info *part = row->process;
	struct task_row described = { writer->head.id, process, .task = row->task };

	if (part) {
		described.uid = part->uid;
		described.user = part->user;
		described.command_line = part->command_line;
		described.cgroup = part->cgroup;
	}
	write_row(writer, &schema_tasks, &described);
}

/* With its padding cleared, for memcmp(). */
static void take_state(struct state_row *state, const struct row *row)
{
	memset(state, 0, sizeof *state);
	state->task = row->task.serial;
	state->life = row->task.life;
	*state->state = row->task.state;
	state->processor = row->task.processor;
	state->refusal = row->task.open_errno;
	state->offline = row->task.offline;
	state->is_spared = row->task.is_spared;
	state->until_ns = row->task.until_ns;
	state->unsplit_ns = row->task.unsplit_ns;
	if (row->process) {
		state->resident_bytes = row->process->resident_bytes;
		state->threads = row->process->threads;
		state->threads_counted = row->process->threads_counted;
	}
}

static bool is_whole(const struct interval_writer *writer)
{
	return writer->head.keyframe == writer->head.id;
}

static void write_state(struct interval_writer *writer, const struct row *row, const struct row *old, uint64_t process)
{
	bool needs_description = !old || !is_described_alike(row, old);
	struct state_row states[2];

	take_state(&states[0], row);
	take_state(&states[1], old ? old : row);
	if (needs_description)
		describe(writer, row, process);
	else if (!is_whole(writer) && memcmp((char *)&states[0], (char *)&states[1], sizeof *states) == 0)
		return;
	states->interval = writer->head.id;
	states->is_described = needs_description;
	write_row(writer, &schema_states, states);
}

static void write_count(struct interval_writer *writer, const struct count_row *row, struct count count)
{
	write_row(writer, &schema_counts, row);
	if (count.state != VALUE_EXACT && count.counted_ns + count.missed_ns > 0)
		write_row(writer, &schema_times,
		          &(struct times_row){ row->interval, row->task, row->slot, count.counted_ns, count.missed_ns,
		                               count.unscheduled_ns });
}

static void write_figures(struct interval_writer *writer, const struct row *row, const struct row *old,
                          uint64_t process, size_t slots)
{
	bool has_run = row->figures[SLOT_CPU].interval.number > 0;
	bool is_restless = false;

	for (size_t slot = 0; slot < slots; slot++) {
		struct stored_count before = old && !is_whole(writer) ? stored_count_of(old->figures[slot].total)
		                                                      : (struct stored_count){ 0 };
		struct count_row count = { writer->head.id, row->task.serial, slot,
			                   stored_count_of(row->figures[slot].interval) };
		struct count_row total = { writer->head.id, row->task.serial, slot,
			                   stored_count_of(row->figures[slot].total) };

		/* That nothing is known of a task that ran must not look like 0 in a query. */
		if (!stored_count_equals(count.value, stored_count_when_idle(total.value)) ||
		    (has_run && count.value.quality != QUALITY_EXACT)) {
			write_count(writer, &count, row->figures[slot].interval);
			is_restless = true;
		}
		if (!stored_count_equals(total.value, stored_count_next_total(before, count.value)))
			write_row(writer, &schema_totals, &total);
	}
	if (is_restless)
		ARRAY_PUSH(&writer->restless.keys, (struct row_key){ process, row->task.serial });
}

static void write_departure(struct interval_writer *writer, const struct row *row)
{
	write_row(writer, &schema_states, &(struct state_row){ writer->head.id, row->task.serial, .life = LIFE_GONE });
}

/* `process` is the serial of the one that the rows stand under, or 0. A process that goes takes its rows with it. */
static void write_rows(struct interval_writer *writer, const struct vector *rows, const struct vector *olds,
                       uint64_t process, size_t slots)
{
	static const struct vector none = { 0 };
	const struct row *const *old = (const struct row *const *)olds->items;
	size_t left = olds->count;

	VECTOR_EACH (const struct row, row, rows) {
		/* The usual case is told without touching the row. */
		for (; left > 0 && *old != row && (*old)->task.serial < row->task.serial; left--)
			write_departure(writer, *old++);
		const struct row *before = NULL;

		if (left > 0 && (*old == row || (*old)->task.serial == row->task.serial)) {
			before = *old++;
			left--;
		}
		if (before == row && !is_whole(writer))
			continue;
		write_state(writer, row, before, process ? process : row->task.serial);
		write_figures(writer, row, before, process ? process : row->task.serial, slots);
		if (row->process)
			write_rows(writer, &row->process->rows, before ? &before->process->rows : &none,
			           row->task.serial, slots);
	}
	for (; left > 0; left--)
		write_departure(writer, *old++);
}

static void write_tasks(struct interval_writer *writer, const struct snapshot *snapshot)
{
	struct row_keys restless = writer->restless;
	size_t slots = row_slots(snapshot->events);

	writer->restless = (struct row_keys){ 0 };
	write_rows(writer, &snapshot->processes, writer->last ? &writer->last->processes : &(struct vector){ 0 }, 0,
	           slots);
	for (size_t i = 0; !is_whole(writer) && i < restless.keys.count; i++) {
		const struct row *row = snapshot_find(snapshot, restless.keys.items[i]);

		if (row == snapshot_find(writer->last, restless.keys.items[i]))
			write_figures(writer, row, row, restless.keys.items[i].process, slots);
	}
	free(restless.keys.items);
}

void interval_writer_add(struct interval_writer *writer, struct snapshot *snapshot, uint64_t entries, uint64_t metrics)
{
	struct interval_row *head = &writer->head;
	const struct snapshot *last = writer->last;
	bool has_new_list =
		!last || last->events != snapshot->events ||
		memcmp(last->counted_since_ns, snapshot->counted_since_ns, sizeof last->counted_since_ns) != 0;

	head->id++;
	head->entries = entries;
	head->metrics = metrics;
	snapshot_copy_header(&head->snapshot, snapshot);
	if (has_new_list)
		head->list = event_reader_write(writer->database, snapshot->events, snapshot);
	if (has_new_list || writer->rows > max_u64(FEWEST_ROWS_BETWEEN, ROWS_PER_WHOLE_ROW * writer->whole_rows)) {
		head->keyframe = head->id;
		writer->rows = 0;
	}
	write_tasks(writer, snapshot);
	if (is_whole(writer))
		writer->whole_rows = writer->rows;
	head->details_checksum = sql_table_take_checksum(writer->database);
	sql_table_write(writer->database, &schema_intervals, head);
	snapshot_release(writer->last);
	writer->last = snapshot_retain(snapshot);
}

void interval_writer_free(struct interval_writer *writer)
{
	snapshot_release(writer->last);
	free(writer->restless.keys.items);
}
