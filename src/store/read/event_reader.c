#include "src/store/read/event_reader.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"

enum {
	CACHED_LISTS = 16,
	MAX_EVENTS = 10000,
};

unsigned event_reader_translate(const struct event_reader *reader, uint64_t stored_id)
{
	unsigned id = stored_id ? key_map_find(&reader->ids, stored_id) : 0;

	return id ? id : (unsigned)stored_id;
}

/* Maps the event's id to that of the first event of its name. A sampled event has no id. */
static void register_event(struct event_reader *reader, const struct event *event)
{
	if (!event->id || event->copy_of || key_map_find(&reader->ids, event->id))
		return;
	VECTOR_EACH (const struct event, known, reader->events) {
		if (strcmp(known->name, event->name) == 0) {
			key_map_add(&reader->ids, event->id, known->id);
			return;
		}
	}
	key_map_add(&reader->ids, event->id, event->id);
	if (database_expect(reader->database, reader->events->count < MAX_EVENTS, "it has too many events"))
		vector_push(reader->events, alloc_copy(event, sizeof *event));
}

void event_reader_open(struct event_reader *reader, struct database *database, struct vector *events)
{
	struct sql_query query = sql_table_select(database, &schema_events, "1 ORDER BY list, slot", 0, 0);

	*reader = (struct event_reader){ .database = database, .events = events };
	for (struct event_row row = { 0 }; sql_table_next(&query, &row);)
		register_event(reader, &row.event);
}

static void drop_oldest(struct event_reader *reader)
{
	struct stored_list *list = vector_shift(&reader->cache);

	event_list_release(list->events);
	free(list);
}

void event_reader_close(struct event_reader *reader)
{
	while (reader->cache.count)
		drop_oldest(reader);
	vector_free(&reader->cache);
	key_map_free(&reader->ids);
}

static void read_list(struct event_reader *reader, struct stored_list *list)
{
	struct sql_query query = sql_table_select_key(reader->database, &schema_events, list->id);
	size_t slots = 0;

	for (struct event_row row = { 0 }; sql_table_next(&query, &row); slots++) {
		if (slots == SLOT_CPU)
			list->totals_begin_ns = row.counted_since_ns;
		if (!database_expect(reader->database, row.slot == slots && slots < SLOT_LIMIT,
		                     "an event is missing") ||
		    slots < SLOT_FIRST_EVENT)
			continue;
		register_event(reader, &row.event);
		row.event.id = event_reader_translate(reader, row.event.id);
		row.event.copy_of = event_reader_translate(reader, row.event.copy_of);
		list->counted_since_ns[list->events->count] = row.counted_since_ns;
		list->events->events[list->events->count++] = row.event;
	}
	database_expect(reader->database, slots >= SLOT_FIRST_EVENT, "a list of events is missing");
}

const struct stored_list *event_reader_read(struct event_reader *reader, uint64_t id)
{
	if (!database_ok(reader->database))
		return NULL;
	VECTOR_EACH (const struct stored_list, list, &reader->cache)
		if (list->id == id)
			return list;
	struct stored_list *list = alloc_copy(&(struct stored_list){ id, .events = event_list_create() }, sizeof *list);

	if (reader->cache.count == CACHED_LISTS)
		drop_oldest(reader);
	vector_push(&reader->cache, list);
	read_list(reader, list);
	if (database_ok(reader->database))
		return list;
	list->id = UINT64_MAX; /* So that the cache never returns the damaged list. */
	return NULL;
}
