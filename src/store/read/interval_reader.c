#include "src/store/read/interval_reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/store/stored_machine.h"

/* A task as it stands in the current interval. */
struct stored_task {
	struct task_row columns; /* Its `info` retains the shared texts. */
	struct stored_task *parent; /* A thread's process; otherwise NULL. */
	struct vector children; /* By rising serial. */
	struct row *row; /* Retained, and shared by snapshots until the task changes; then NULL. */
	uint64_t counted_slots; /* A bit for each slot that has a row in `counts`. */
	struct {
		struct stored_count interval, total;
		float counted_ns, missed_ns, unscheduled_ns; /* Of the interval, if it has a row in `times`. */
	} slots[];
};

bool interval_reader_find(struct database *database, uint64_t number, struct interval_row *interval)
{
	const struct snapshot *header = &interval->snapshot;

	*interval = (struct interval_row){ .snapshot.machine = machine_unknown() };
	return sql_table_first(sql_table_select(database, &schema_intervals, "id >= ?1 ORDER BY id", number, 0),
	                       interval) &&
	       database_expect(database, interval->id == number, "an interval is missing") &&
	       database_expect(database,
	                       interval->keyframe >= 1 && interval->keyframe <= number &&
	                               header->begin_ns < header->end_ns && header->time > 0 &&
	                               sql_table_is_time(header->time),
	                       "an interval is out of order");
}

/* Where the task with this serial is, or belongs. */
static size_t position_of(const struct vector *tasks, uint64_t serial)
{
	size_t low = 0;

	for (size_t high = tasks->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (((const struct stored_task *)tasks->items[middle])->columns.task.serial < serial)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct stored_task *find_task(const struct interval_reader *reader, uint64_t serial)
{
	size_t position = position_of(&reader->tasks, serial);
	struct stored_task *task = position < reader->tasks.count ? reader->tasks.items[position] : NULL;

	return task && task->columns.task.serial == serial ? task : NULL;
}

static void mark_changed(struct stored_task *task)
{
	for (; task && task->row; task = task->parent) {
		row_release(task->row);
		task->row = NULL;
	}
}

static void remove_task(struct interval_reader *reader, struct stored_task *task)
{
	struct vector *siblings = task->parent ? &task->parent->children : &reader->processes;

	mark_changed(task);
	while (task->children.count)
		remove_task(reader, task->children.items[task->children.count - 1]);
	vector_remove_at(siblings, position_of(siblings, task->columns.task.serial));
	vector_remove_at(&reader->tasks, position_of(&reader->tasks, task->columns.task.serial));
	vector_free(&task->children);
	shared_text_release(task->columns.info.command_line);
	shared_text_release(task->columns.info.cgroup);
	free(task);
}

static void clear(struct interval_reader *reader)
{
	while (reader->tasks.count)
		remove_task(reader, reader->tasks.items[reader->tasks.count - 1]);
	cgroup_limits_free(&reader->cgroups);
	wait_reader_clear(&reader->waits);
	event_list_release(reader->list.events);
	reader->list.events = NULL;
}

/* NULL on failure. */
static struct stored_task *add_task(struct interval_reader *reader, const struct task_row *row)
{
	struct stored_task *parent = find_task(reader, row->process);
	struct vector *siblings = parent ? &parent->children : &reader->processes;

	if (!database_expect(reader->database,
	                     row->process != row->task.serial
	                             ? parent && !parent->parent && row->task.kind != ROW_PROCESS
	                             : row->task.kind != ROW_THREAD,
	                     "a thread has no process") ||
	    !database_expect(reader->database, row->task.kind != ROW_GROUP, "a task is of no known kind"))
		return NULL;
	struct stored_task *task = alloc_zeroed(1, sizeof *task + row_slots(reader->list.events) * sizeof *task->slots);

	task->columns.task = row->task;
	task->parent = parent;
	mark_changed(parent);
	vector_insert(&reader->tasks, position_of(&reader->tasks, row->task.serial), task);
	vector_insert(siblings, position_of(siblings, row->task.serial), task);
	return task;
}

static void replace_text(const char **text, const char *stored)
{
	shared_text_release(*text);
	*text = shared_text_create(stored);
}

/* Reads the task's latest row in `tasks`, and adds the task if `task` is NULL. Returns it, or NULL on failure. */
static struct stored_task *read_names(struct interval_reader *reader, struct stored_task *task,
                                      const struct task_row *state)
{
	struct sql_query query = sql_table_select(reader->database, &schema_tasks,
	                                          "task = ?1 AND interval <= ?2 ORDER BY interval DESC LIMIT 1",
	                                          state->task.serial, reader->current.id);

	for (struct task_row row = { .info.ppid = PPID_UNKNOWN }; sql_table_next(&query, &row);) {
		if (!database_expect(reader->database,
		                     row.task.serial == state->task.serial &&
		                             (row.interval == state->interval) == state->is_described,
		                     "a task is missing") ||
		    !(task = task ? task : add_task(reader, &row)))
			continue;
		struct process_info *info = &task->columns.info;

		row.task.kind = task->columns.task.kind; /* add_task() has checked only this one. */
		sql_table_copy_row(&schema_tasks, &task->columns, &row);
		text_copy_clean(info->user, sizeof info->user, row.user);
		replace_text(&info->command_line, row.command_line);
		replace_text(&info->cgroup, row.cgroup);
	}
	return database_expect(reader->database, task, "a task is missing") ? task : NULL;
}

static void read_states(struct interval_reader *reader)
{
	struct sql_query query = sql_table_select_key(reader->database, &schema_states, reader->current.id);

	for (struct task_row state = { 0 }; sql_table_next(&query, &state);) {
		struct stored_task *task = find_task(reader, state.task.serial);

		if (state.life >= LIFE_GONE) {
			if (task)
				remove_task(reader, task);
		} else if ((task && !state.is_described) || (task = read_names(reader, task, &state))) {
			mark_changed(task);
			sql_table_copy_row(&schema_states, &task->columns, &state);
			task->columns.task.life = state.life;
			task->columns.task.state = *state.state;
		}
	}
}

/* The task that a row of counts, times or totals is about. NULL, with a failure, if the row is not valid. */
static struct stored_task *owner_of(struct interval_reader *reader, const struct count_row *row, bool has_valid_values)
{
	struct stored_task *task = find_task(reader, row->task);
	bool is_valid = task && row->slot < row_slots(reader->list.events) && has_valid_values;

	mark_changed(task);
	database_expect(reader->database, is_valid, "a count belongs nowhere");
	return is_valid ? task : NULL;
}

static bool has_valid_times(const struct count_row *row)
{
	const double max_ns = 1e30;

	return row->counted_ns >= 0 && row->missed_ns >= 0 && row->unscheduled_ns >= 0 &&
	       row->counted_ns + row->missed_ns + row->unscheduled_ns < max_ns;
}

static void read_counts(struct interval_reader *reader)
{
	struct sql_query query = sql_table_select_key(reader->database, &schema_counts, reader->current.id);
	struct stored_task *task = NULL;
	struct count_row row;

	while (sql_table_next(&query, &row)) {
		if (!(task = owner_of(reader, &row, stored_count_is_valid(row.value))))
			continue;
		if (!task->counted_slots)
			vector_push(&reader->active, task);
		task->counted_slots |= UINT64_C(1) << row.slot;
		task->slots[row.slot].interval = row.value;
		task->slots[row.slot].total = stored_count_next_total(task->slots[row.slot].total, row.value);
		task->slots[row.slot].counted_ns = task->slots[row.slot].missed_ns = 0;
	}
	query = sql_table_select_key(reader->database, &schema_times, reader->current.id);
	while (sql_table_next(&query, &row)) {
		if (!(task = owner_of(reader, &row, has_valid_times(&row))))
			continue;
		task->slots[row.slot].counted_ns = (float)row.counted_ns;
		task->slots[row.slot].missed_ns = (float)row.missed_ns;
		task->slots[row.slot].unscheduled_ns = (float)row.unscheduled_ns;
	}
	query = sql_table_select_key(reader->database, &schema_totals, reader->current.id);
	while (sql_table_next(&query, &row))
		if ((task = owner_of(reader, &row, stored_count_is_valid(row.value))))
			task->slots[row.slot].total = row.value;
}

static void read_quotas(struct interval_reader *reader)
{
	struct sql_query query = sql_table_select_key(reader->database, &schema_quotas, reader->current.id);

	for (struct quota_row row = { 0 }; sql_table_next(&query, &row);) {
		struct cgroup_limit limit = row.limit;

		limit.path = shared_text_create(limit.path);
		limit.owner = shared_text_create(limit.owner);
		limit.quota = limit.quota == 0 ? INFINITY : limit.quota;
		if (database_expect(
			    reader->database,
			    limit.path && !(limit.quota < 0 || limit.throttled_share < 0 || limit.throttled_share > 1),
			    "a cgroup's quota is out of range"))
			cgroup_limits_put(&reader->cgroups, &limit);
		shared_text_release(limit.path);
		shared_text_release(limit.owner);
	}
	reader->cgroups.is_known = reader->current.snapshot.cgroups.is_known;
}

/* Makes the interval the current one. It is a keyframe, or follows the current one. */
static bool advance(struct interval_reader *reader, const struct interval_row *interval)
{
	struct database *database = reader->database;

	VECTOR_EACH (struct stored_task, task, &reader->active) {
		mark_changed(task);
		task->counted_slots = 0;
	}
	reader->active.count = 0;
	reader->current = *interval;
	if (interval->keyframe == interval->id) {
		const struct stored_list *list = event_reader_read(reader->event_reader, interval->list);

		clear(reader);
		if (!list)
			return false;
		reader->list = *list;
		event_list_retain(list->events);
	}
	if (!database_expect(database, reader->list.events, "an interval is out of order"))
		return false;
	read_states(reader);
	read_counts(reader);
	read_quotas(reader);
	wait_reader_advance(&reader->waits, database, interval->id);
	return database_expect(database, sql_table_take_checksum(database) == interval->details_checksum,
	                       "an interval's counts have changed");
}

static struct count interval_count(const struct stored_task *task, size_t slot, double cpu_ns)
{
	if (!(task->counted_slots >> slot & 1))
		return stored_count_to_count(stored_count_when_idle(task->slots[slot].total), cpu_ns);
	struct count count = stored_count_to_count(task->slots[slot].interval,
	                                           slot == SLOT_CPU ? task->slots[slot].interval.number : cpu_ns);

	if (task->slots[slot].counted_ns + task->slots[slot].missed_ns > 0) {
		count.counted_ns = task->slots[slot].counted_ns;
		count.missed_ns = task->slots[slot].missed_ns;
		count.unscheduled_ns = task->slots[slot].unscheduled_ns;
	}
	return count;
}

/* The task's row, retained. One that has to be built adds to the snapshot's fresh bytes. */
static struct row *row_of(struct stored_task *task, struct snapshot *snapshot)
{
	size_t slots = row_slots(snapshot->events);
	struct figure figures[SLOT_LIMIT] = { 0 };

	if (task->row)
		return row_retain(task->row);
	for (size_t slot = 0; slot < slots; slot++) {
		figures[slot].interval = interval_count(task, slot, figures[SLOT_CPU].interval.number);
		figures[slot].total = stored_count_to_count(task->slots[slot].total, figures[SLOT_CPU].total.number);
	}
	task->row = row_create(&task->columns.task, figures, slots);
	snapshot->fresh_bytes += row_bytes(slots);
	if (!task->parent) {
		struct process_info *info = task->row->process = row_copy_process_info(&task->columns.info);

		VECTOR_EACH (struct stored_task, thread, &task->children)
			vector_push(&info->rows, row_of(thread, snapshot));
		snapshot->fresh_bytes += row_process_info_bytes(info);
	}
	return row_retain(task->row);
}

struct snapshot *interval_reader_read(struct interval_reader *reader, const struct interval_row *interval)
{
	bool continues = reader->current.id >= interval->keyframe && reader->current.id < interval->id;
	struct interval_row earlier;

	for (uint64_t number = continues ? reader->current.id + 1 : interval->keyframe; number < interval->id; number++)
		if (!interval_reader_find(reader->database, number, &earlier) || !advance(reader, &earlier))
			return NULL;
	if (!advance(reader, interval))
		return NULL;
	struct snapshot *snapshot = snapshot_create(reader->list.events);

	snapshot_copy_header(snapshot, &interval->snapshot);
	if (!stored_machine_read(reader->database, interval->id, &snapshot->machine)) {
		snapshot_release(snapshot);
		return NULL;
	}
	cgroup_limits_copy(&snapshot->cgroups, &reader->cgroups);
	snapshot->waits = waits_retain(reader->waits.waits);
	snapshot->fresh_bytes += reader->waits.fresh_bytes;
	snapshot->number = interval->id;
	snapshot->totals_begin_ns = reader->list.totals_begin_ns;
	memcpy(snapshot->counted_since_ns, reader->list.counted_since_ns, sizeof snapshot->counted_since_ns);
	VECTOR_EACH (struct stored_task, process, &reader->processes)
		vector_push(&snapshot->processes, row_of(process, snapshot));
	snapshot->fresh_bytes += snapshot->processes.capacity * sizeof(void *);
	return snapshot;
}

void interval_reader_free(struct interval_reader *reader)
{
	clear(reader);
	vector_free(&reader->tasks);
	vector_free(&reader->processes);
	vector_free(&reader->active);
}
