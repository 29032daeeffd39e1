#include "src/store/read/interval_reader.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

/* A task as it stands in the interval that the reader has got to. */
struct stored_task {
	struct task task;
	struct stored_task *parent; /* Or NULL. */
	struct vector members; /* That stand under it, by rising serial. */
	struct process_info part; /* Without rows. */
	struct row *row; /* Retained; NULL if it has changed since that was made. */
	uint64_t counted_slots; /* A bit for each slot that has a count. */
	struct {
		struct stored_count interval, total;
		float counted_ns, missed_ns, unscheduled_ns; /* Of the interval, if it has a row in `times`. */
	} figures[];
};

bool interval_reader_find(struct database *database, uint64_t number, struct interval_row *head)
{
	const struct snapshot *heading = &head->snapshot;

	*head = (struct interval_row){ 0 };
	return sql_table_first(database,
	                       sql_table_select(database, &schema_intervals, "id >= ?1 ORDER BY id", number, 0),
	                       head) &&
	       database_expect(database, head->id == number, "an interval is missing") &&
	       database_expect(database,
	                       head->keyframe >= 1 && head->keyframe <= number && heading->begin_ns < heading->end_ns &&
	                               heading->time > 0 && sql_table_is_time(heading->time),
	                       "an interval is out of order");
}

/* Where a member with this serial is, or belongs. */
static size_t place_of(const struct vector *members, uint64_t serial)
{
	size_t least = 0;

	for (size_t most = members->count; least < most;) {
		size_t middle = (least + most) / 2;

		if (((const struct stored_task *)members->items[middle])->task.serial < serial)
			least = middle + 1;
		else
			most = middle;
	}
	return least;
}

static struct stored_task *find(const struct interval_reader *reader, uint64_t serial)
{
	size_t place = place_of(&reader->members, serial);
	struct stored_task *member = place < reader->members.count ? reader->members.items[place] : NULL;

	return member && member->task.serial == serial ? member : NULL;
}

static struct vector *siblings_of(struct interval_reader *reader, const struct stored_task *member)
{
	return member->parent ? &member->parent->members : &reader->processes;
}

static void touch(struct stored_task *member)
{
	for (; member && member->row; member = member->parent) {
		row_release(member->row);
		member->row = NULL;
	}
}

static void dismiss(struct interval_reader *reader, struct stored_task *member)
{
	struct vector *siblings = siblings_of(reader, member);

	touch(member);
	while (member->members.count)
		dismiss(reader, member->members.items[member->members.count - 1]);
	vector_remove_at(siblings, place_of(siblings, member->task.serial));
	vector_remove_at(&reader->members, place_of(&reader->members, member->task.serial));
	vector_free(&member->members);
	shared_text_release(member->part.command_line);
	shared_text_release(member->part.cgroup);
	free(member);
}

static void dismiss_all(struct interval_reader *reader)
{
	while (reader->members.count)
		dismiss(reader, reader->members.items[reader->members.count - 1]);
}

static struct stored_task *admit(struct interval_reader *reader, const struct task_row *row)
{
	struct stored_task *parent = find(reader, row->process);
	bool is_under_one = row->process != row->task.serial;

	if (!database_expect(reader->database,
	                     is_under_one ? parent && !parent->parent && row->task.kind != ROW_PROCESS
	                                  : row->task.kind != ROW_THREAD,
	                     "a thread has no process"))
		return NULL;
	struct stored_task *member =
		alloc_zeroed(1, sizeof *member + row_slots(reader->events) * sizeof *member->figures);

	member->task = row->task;
	member->parent = parent;
	touch(parent);
	vector_insert(&reader->members, place_of(&reader->members, row->task.serial), member);
	vector_insert(siblings_of(reader, member), place_of(siblings_of(reader, member), row->task.serial), member);
	return member;
}

static void replace_text(const char **text, const char *stored)
{
	shared_text_release(*text);
	*text = shared_text_create(stored);
}

/* Admits it if it is new. NULL on failure. */
static struct stored_task *read_description(struct interval_reader *reader, struct stored_task *member,
                                            const struct state_row *state)
{
	struct sql_query query = sql_table_select(reader->database, &schema_tasks,
	                                          "task = ?1 AND interval <= ?2 ORDER BY interval DESC LIMIT 1",
	                                          state->task, reader->head.id);

	for (struct task_row row = { 0 }; sql_table_next(reader->database, &query, &row);) {
		if (!database_expect(reader->database,
		                     row.task.serial == state->task &&
		                             (row.interval == state->interval) == state->is_described,
		                     "a task is missing") ||
		    !(member = member ? member : admit(reader, &row)))
			continue;
		row.task.kind = member->task.kind;
		member->task = row.task;
		member->part.uid = row.uid;
		text_copy_clean(member->part.user, sizeof member->part.user, row.user);
		replace_text(&member->part.command_line, row.command_line);
		replace_text(&member->part.cgroup, row.cgroup);
	}
	return database_expect(reader->database, member, "a task is missing") ? member : NULL;
}

static void take_state(struct interval_reader *reader, const struct state_row *state)
{
	struct stored_task *member = find(reader, state->task);

	if (state->life >= LIFE_GONE) {
		if (member)
			dismiss(reader, member);
		return;
	}
	if ((!member || state->is_described) && !(member = read_description(reader, member, state)))
		return;
	touch(member);
	member->task.life = state->life;
	member->task.state = *state->state;
	member->task.processor = state->processor;
	member->task.open_errno = state->refusal;
	member->task.offline = state->offline;
	member->task.is_spared = state->is_spared;
	member->task.until_ns = state->until_ns;
	member->task.unsplit_ns = state->unsplit_ns;
	member->part.resident_bytes = state->resident_bytes;
	member->part.threads = state->threads;
	member->part.threads_counted = state->threads_counted;
}

static void read_figures(struct interval_reader *reader, const struct sql_table *table)
{
	struct sql_query query = sql_table_select_key(reader->database, table, reader->head.id);

	for (struct count_row row; sql_table_next(reader->database, &query, &row);) {
		struct stored_task *member = find(reader, row.task);

		if (!member || row.slot >= row_slots(reader->events) || !stored_count_is_valid(row.value)) {
			database_expect(reader->database, false, "a count belongs nowhere");
			continue;
		}
		struct stored_count *total = &member->figures[row.slot].total;

		touch(member);
		*total = table == &schema_totals ? row.value : stored_count_next_total(*total, row.value);
		if (table == &schema_totals)
			continue;
		if (!member->counted_slots)
			vector_push(&reader->restless, member);
		member->counted_slots |= UINT64_C(1) << row.slot;
		member->figures[row.slot].interval = row.value;
		member->figures[row.slot].counted_ns = member->figures[row.slot].missed_ns = 0;
	}
}

static void read_times(struct interval_reader *reader)
{
	const double longest_ns = 1e30;
	struct sql_query query = sql_table_select_key(reader->database, &schema_times, reader->head.id);

	for (struct times_row row; sql_table_next(reader->database, &query, &row);) {
		struct stored_task *member = find(reader, row.task);

		if (!member || row.slot >= row_slots(reader->events) ||
		    !(row.counted_ns >= 0 && row.missed_ns >= 0 && row.unscheduled_ns >= 0 &&
		      row.counted_ns + row.missed_ns + row.unscheduled_ns < longest_ns)) {
			database_expect(reader->database, false, "a count belongs nowhere");
			continue;
		}
		member->figures[row.slot].counted_ns = (float)row.counted_ns;
		member->figures[row.slot].missed_ns = (float)row.missed_ns;
		member->figures[row.slot].unscheduled_ns = (float)row.unscheduled_ns;
	}
}

static bool begin_anew(struct interval_reader *reader)
{
	const struct stored_list *list = event_reader_read(reader->event_reader, reader->head.list);

	dismiss_all(reader);
	if (!list)
		return false;
	event_list_release(reader->events);
	reader->events = event_list_retain(list->events);
	reader->totals_begin_ns = list->totals_begin_ns;
	memcpy(reader->counted_since_ns, list->counted_since_ns, sizeof list->counted_since_ns);
	return true;
}

static bool advance(struct interval_reader *reader, const struct interval_row *head)
{
	struct database *database = reader->database;

	VECTOR_EACH (struct stored_task, member, &reader->restless) {
		touch(member);
		member->counted_slots = 0;
	}
	reader->restless.count = 0;
	reader->head = *head;
	if (head->keyframe == head->id ? !begin_anew(reader)
	                               : !database_expect(database, reader->events, "an interval is out of order"))
		return false;
	struct sql_query query = sql_table_select_key(database, &schema_states, head->id);

	for (struct state_row state; sql_table_next(database, &query, &state);)
		take_state(reader, &state);
	read_figures(reader, &schema_counts);
	read_times(reader);
	read_figures(reader, &schema_totals);
	return database_expect(database, sql_table_take_checksum(database) == head->details_checksum,
	                       "an interval's counts have changed");
}

static struct count interval_of(const struct stored_task *member, size_t slot, double cpu_ns)
{
	if (!(member->counted_slots >> slot & 1))
		return stored_count_to_count(stored_count_when_idle(member->figures[slot].total), cpu_ns);
	struct count count = stored_count_to_count(member->figures[slot].interval,
	                                           slot == SLOT_CPU ? member->figures[slot].interval.number : cpu_ns);

	if (member->figures[slot].counted_ns + member->figures[slot].missed_ns > 0) {
		count.counted_ns = member->figures[slot].counted_ns;
		count.missed_ns = member->figures[slot].missed_ns;
		count.unscheduled_ns = member->figures[slot].unscheduled_ns;
	}
	return count;
}

static struct row *row_of(struct stored_task *member, struct snapshot *snapshot)
{
	size_t slots = row_slots(snapshot->events);
	struct figure figures[SLOT_LIMIT] = { 0 };

	if (member->row)
		return row_retain(member->row);
	for (size_t slot = 0; slot < slots; slot++) {
		figures[slot].interval = interval_of(member, slot, figures[SLOT_CPU].interval.number);
		figures[slot].total =
			stored_count_to_count(member->figures[slot].total, figures[SLOT_CPU].total.number);
	}
	member->row = row_create(&member->task, figures, slots);
	snapshot->fresh_bytes += sizeof *member->row + slots * sizeof *figures;
	if (!member->parent) {
		struct process_info *part = member->row->process = row_copy_process_info(&member->part);

		VECTOR_EACH (struct stored_task, thread, &member->members)
			vector_push(&part->rows, row_of(thread, snapshot));
		snapshot->fresh_bytes += row_process_info_bytes(part);
	}
	return row_retain(member->row);
}

struct snapshot *interval_reader_read(struct interval_reader *reader, const struct interval_row *head)
{
	bool continues = reader->head.id >= head->keyframe && reader->head.id < head->id;
	struct interval_row earlier;

	for (uint64_t number = continues ? reader->head.id + 1 : head->keyframe; number < head->id; number++)
		if (!interval_reader_find(reader->database, number, &earlier) || !advance(reader, &earlier))
			return NULL;
	if (!advance(reader, head))
		return NULL;
	struct snapshot *snapshot = snapshot_create(reader->events);

	snapshot_copy_header(snapshot, &head->snapshot);
	snapshot->number = head->id;
	snapshot->totals_begin_ns = reader->totals_begin_ns;
	memcpy(snapshot->counted_since_ns, reader->counted_since_ns, sizeof reader->counted_since_ns);
	VECTOR_EACH (struct stored_task, process, &reader->processes)
		vector_push(&snapshot->processes, row_of(process, snapshot));
	snapshot->fresh_bytes += snapshot->processes.capacity * sizeof(void *);
	return snapshot;
}

void interval_reader_free(struct interval_reader *reader)
{
	dismiss_all(reader);
	vector_free(&reader->members);
	vector_free(&reader->processes);
	vector_free(&reader->restless);
	event_list_release(reader->events);
}
