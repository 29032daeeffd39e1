#include "src/store/read/call_detail_reader.h"

#include <stdlib.h>

enum {
	MAX_REMEMBERED_STACKS = 20000,
	MAX_PARTS = 4096, /* The most frames, places or values of one call that a file may have. */
};

static const char inconsistent[] = "the details of a call do not fit together";

void call_detail_reader_clear(struct call_detail_reader *reader)
{
	VECTOR_EACH (struct call_stack, stack, &reader->stacks)
		call_detail_release_stack(stack);
	vector_free(&reader->stacks);
	key_map_free(&reader->positions);
}

static const char *keep_text(struct vector *texts, const char *text)
{
	char *copy = alloc_string(text);

	vector_push(texts, copy);
	return copy;
}

/* NULL on failure. */
static struct call_stack *read_stack(struct database *database, uint64_t id)
{
	struct sql_query query = sql_table_select_key(database, &schema_call_frames, id);
	struct call_frame_row row = { 0 };
	ARRAY(struct call_frame) frames = { 0 };
	struct vector texts = { 0 };

	while (sql_table_next(&query, &row)) {
		database_expect(database, frames.count < MAX_PARTS, inconsistent);
		row.frame.function = keep_text(&texts, row.frame.function);
		row.frame.module = keep_text(&texts, row.frame.module);
		row.frame.file = keep_text(&texts, row.frame.file);
		ARRAY_PUSH(&frames, row.frame);
	}
	struct call_stack *stack =
		database_expect(database, frames.count > 0 && frames.count == row.depth, inconsistent)
			? call_detail_create_stack(frames.items, frames.count)
			: NULL;

	free(frames.items);
	vector_free_items(&texts);
	return stack;
}

/* Returns a new reference; NULL on failure. */
static struct call_stack *find_stack(struct call_detail_reader *reader, struct database *database, uint64_t id)
{
	uint32_t position = key_map_find(&reader->positions, id);

	if (position)
		return call_detail_retain_stack(reader->stacks.items[position - 1]);
	struct call_stack *stack = read_stack(database, id);

	if (reader->stacks.count == MAX_REMEMBERED_STACKS)
		call_detail_reader_clear(reader);
	vector_push(&reader->stacks, stack);
	key_map_add(&reader->positions, id, reader->stacks.count);
	return call_detail_retain_stack(stack);
}

/* A member must follow its struct, or another member. */
static bool may_follow(const struct call_detail *detail, const struct call_value *value)
{
	const struct call_value *last = detail->values.count ? &detail->values.items[detail->values.count - 1] : NULL;

	return detail->values.count < MAX_PARTS &&
	       value->depth <= (last ? last->depth + (last->kind == CALL_VALUE_STRUCT) : 0);
}

struct call_detail *call_detail_reader_read(struct call_detail_reader *reader, struct database *database,
                                            const struct call_row *row)
{
	if (!row->detail)
		return NULL;
	struct call_detail *detail = call_detail_retain(alloc_zeroed(1, sizeof *detail));
	struct sql_query query = sql_table_select_key(database, &schema_call_places, row->detail);

	detail->lacks = row->lacks;
	detail->stack = row->stack ? find_stack(reader, database, row->stack) : NULL;
	for (struct call_place_row place = { 0 }; sql_table_next(&query, &place);)
		if (database_expect(database, detail->places.count < MAX_PARTS, inconsistent) &&
		    (place.call_place.stack = find_stack(reader, database, place.stack)))
			ARRAY_PUSH(&detail->places, place.call_place);
	query = sql_table_select_key(database, &schema_call_values, row->detail);
	for (struct call_value_row value = { 0 }; sql_table_next(&query, &value);)
		if (database_expect(database, may_follow(detail, &value.value), inconsistent))
			call_detail_add_value(detail, value.value);
	return detail;
}
