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

/* `wanted`, unless another event has that id. */
static unsigned free_id(const struct known_events *known, unsigned wanted)
{
	const struct vector *lists[] = { &known->events, &known->copies };
	unsigned highest = 0;
	bool is_taken = false;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		VECTOR_EACH (const struct event, event, lists[i]) {
			highest = event->id > highest ? event->id : highest;
			is_taken |= event->id == wanted;
		}
	}
	return is_taken ? highest + 1 : wanted;
}

/* Maps the event's id to that of the first event like it. A sampled event has no id. */
static void register_event(struct event_reader *reader, struct event event)
{
	struct vector *list = event.copy_of ? &reader->known->copies : &reader->known->events;
	unsigned stored_id = event.id;

	if (!stored_id || key_map_find(&reader->ids, stored_id))
		return;
	event.copy_of = event_reader_translate(reader, event.copy_of);
	VECTOR_EACH (const struct event, known, list) {
		if (strcmp(known->name, event.name) == 0 && (!event.copy_of || known->group == event.group)) {
			key_map_add(&reader->ids, stored_id, known->id);
			return;
		}
	}
	event.id = free_id(reader->known, stored_id);
	if (database_expect(reader->database, event.id && list->count < MAX_EVENTS, "it has too many events")) {
		key_map_add(&reader->ids, stored_id, event.id);
		vector_push(list, alloc_copy(&event, sizeof event));
	}
}

void event_reader_open(struct event_reader *reader, struct database *database, struct known_events *known)
{
	struct sql_query query = sql_table_select(database, &schema_events, "1 ORDER BY copy_of > 0, list, slot", 0, 0);

	*reader = (struct event_reader){ .database = database, .known = known };
	for (struct event_row row = { 0 }; sql_table_next(&query, &row);)
		register_event(reader, row.event);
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
		register_event(reader, row.event);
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
