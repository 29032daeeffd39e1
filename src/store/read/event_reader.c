#include "src/store/read/event_reader.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"

enum {
	LISTS_KEPT = 16,
	MOST_EVENTS = 10000,
};

uint64_t event_reader_write(struct database *database, const struct event_list *events, const struct snapshot *snapshot)
{
	static const struct event own[SLOT_FIRST_EVENT] = {
		[SLOT_CPU] = { .name = "cpu_ns", .unit = "ns", .scope = SCOPE_BOTH, .asked_scope = SCOPE_BOTH },
		[SLOT_WAIT] = { .name = "wait_ns", .unit = "ns", .scope = SCOPE_BOTH, .asked_scope = SCOPE_BOTH },
	};
	struct event_row row = { .list = 1 + (uint64_t)database_number(database, "SELECT max(list) FROM events", 0) };

	for (; row.slot < row_slots(events); row.slot++) {
		bool is_own = row.slot < SLOT_FIRST_EVENT;

		row.event = is_own ? own[row.slot] : events->events[row.slot - SLOT_FIRST_EVENT];
		if (snapshot)
			row.counted_since_ns = is_own ? snapshot->totals_begin_ns
			                              : snapshot->counted_since_ns[row.slot - SLOT_FIRST_EVENT];
		sql_table_write(database, &schema_events, &row);
	}
	return row.list;
}

unsigned event_reader_translate(const struct event_reader *lists, uint64_t stored_id)
{
	unsigned id = stored_id ? key_map_find(&lists->ids, stored_id) : 0;

	return id ? id : (unsigned)stored_id;
}

/* A sampled event has no id. */
static void learn(struct event_reader *lists, const struct event *event)
{
	if (!event->id || event->copy_of || key_map_find(&lists->ids, event->id))
		return;
	VECTOR_EACH (const struct event, known, &lists->events) {
		if (strcmp(known->name, event->name) == 0) {
			key_map_add(&lists->ids, event->id, known->id);
			return;
		}
	}
	key_map_add(&lists->ids, event->id, event->id);
	if (database_expect(lists->database, lists->events.count < MOST_EVENTS, "it has too many events"))
		vector_push(&lists->events, alloc_copy(event, sizeof *event));
}

void event_reader_open(struct event_reader *lists, struct database *database)
{
	struct sql_query query = sql_table_select(database, &schema_events, "1 ORDER BY list, slot", 0, 0);

	*lists = (struct event_reader){ .database = database };
	for (struct event_row row = { 0 }; sql_table_next(database, &query, &row);)
		learn(lists, &row.event);
}

static void drop_oldest(struct event_reader *lists)
{
	struct stored_list *list = vector_shift(&lists->lists);

	event_list_release(list->events);
	free(list);
}

void event_reader_close(struct event_reader *lists)
{
	while (lists->lists.count)
		drop_oldest(lists);
	vector_free(&lists->lists);
	vector_free_items(&lists->events);
	key_map_free(&lists->ids);
}

static void fill(struct event_reader *lists, struct stored_list *list)
{
	struct sql_query query = sql_table_select_key(lists->database, &schema_events, list->id);
	size_t slots = 0;

	for (struct event_row row = { 0 }; sql_table_next(lists->database, &query, &row); slots++) {
		if (slots == SLOT_CPU)
			list->totals_begin_ns = row.counted_since_ns;
		if (!database_expect(lists->database, row.slot == slots && slots < SLOT_LIMIT, "an event is missing") ||
		    slots < SLOT_FIRST_EVENT)
			continue;
		learn(lists, &row.event);
		row.event.id = event_reader_translate(lists, row.event.id);
		row.event.copy_of = event_reader_translate(lists, row.event.copy_of);
		list->counted_since_ns[list->events->count] = row.counted_since_ns;
		list->events->events[list->events->count++] = row.event;
	}
	database_expect(lists->database, slots >= SLOT_FIRST_EVENT, "a list of events is missing");
}

const struct stored_list *event_reader_read(struct event_reader *lists, uint64_t id)
{
	if (!database_ok(lists->database))
		return NULL;
	VECTOR_EACH (const struct stored_list, list, &lists->lists)
		if (list->id == id)
			return list;
	struct stored_list *list = alloc_copy(&(struct stored_list){ id, .events = event_list_create() }, sizeof *list);

	if (lists->lists.count == LISTS_KEPT)
		drop_oldest(lists);
	vector_push(&lists->lists, list);
	fill(lists, list);
	if (database_ok(lists->database))
		return list;
	list->id = UINT64_MAX; /* So that it is not found again. */
	return NULL;
}
