#include "src/store/read/wait_reader.h"

static void *find(const struct vector *items, const struct key_map *by_id, uint64_t id)
{
	uint32_t position = key_map_find(by_id, id);

	return position ? items->items[position - 1] : NULL;
}

/* False if the id is not a new one. The vector takes the item over in any case. */
static bool add(struct vector *items, struct key_map *by_id, uint64_t id, void *item)
{
	vector_push(items, item);
	return id && !key_map_find(by_id, id) && key_map_add(by_id, id, items->count);
}

/* The frames of one stack, as they are read. */
struct stack_rows {
	uint64_t id;
	size_t depth;
	int own_frame;
	struct wait_frame frames[MAX_WAIT_FRAMES];
};

static void finish_stack(struct wait_reader *reader, struct database *database, struct stack_rows *rows)
{
	if (rows->depth)
		database_expect(database,
		                add(&reader->stacks, &reader->stacks_by_id, rows->id,
		                    wait_stack_create(rows->frames, rows->depth, rows->own_frame)),
		                "a stack is there twice");
	for (; rows->depth; rows->depth--) {
		shared_text_release(rows->frames[rows->depth - 1].function);
		shared_text_release(rows->frames[rows->depth - 1].module);
		shared_text_release(rows->frames[rows->depth - 1].file);
	}
	rows->own_frame = -1;
}

static void read_stacks(struct wait_reader *reader, struct database *database, uint64_t interval)
{
	struct sql_query query = sql_table_select_key(database, &schema_wait_frames, interval);
	struct stack_rows rows;

	rows.id = rows.depth = 0;
	rows.own_frame = -1;
	for (struct wait_place_row row = { 0 }; sql_table_next(&query, &row);) {
		if (row.stack != rows.id)
			finish_stack(reader, database, &rows);
		if (!database_expect(database, row.depth == rows.depth && row.depth < MAX_WAIT_FRAMES,
		                     "a stack is broken"))
			continue;
		rows.id = row.stack;
		rows.own_frame = row.is_own ? (int)row.depth : rows.own_frame;
		rows.frames[rows.depth++] =
			(struct wait_frame){ shared_text_create(*row.frame.function ? row.frame.function : "?"),
			                     shared_text_create(row.frame.module), shared_text_create(row.frame.file),
			                     .line = row.frame.line };
	}
	finish_stack(reader, database, &rows);
}

static size_t chain_length(const struct wait *wait)
{
	size_t length = 0;

	for (; wait; wait = wait->culprit.doing)
		length++;
	return length;
}

static void read_places(struct wait_reader *reader, struct database *database, uint64_t interval)
{
	struct sql_query query = sql_table_select_key(database, &schema_wait_places, interval);

	for (struct wait_place_row row = { 0 }; sql_table_next(&query, &row);) {
		struct wait model = wait_model(&row.wait);

		model.stack = find(&reader->stacks, &reader->stacks_by_id, row.stack);
		model.culprit.doing = find(&reader->places, &reader->places_by_id, row.doing);
		if (!database_expect(database,
		                     !row.stack == !model.stack && !row.doing == !model.culprit.doing &&
		                             chain_length(model.culprit.doing) <= MAX_CULPRIT_CHAIN,
		                     "a wait belongs nowhere"))
			continue;
		model.object = shared_text_create(model.object);
		model.call = shared_text_create(model.call);
		model.culprit.name = shared_text_create(model.culprit.name);
		database_expect(database, add(&reader->places, &reader->places_by_id, row.id, wait_create(&model)),
		                "a wait is there twice");
		shared_text_release(model.object);
		shared_text_release(model.call);
		shared_text_release(model.culprit.name);
	}
}

/* The shares of one thread, as they are read. */
struct share_rows {
	uint64_t serial; /* 0 before the first. */
	enum wait_basis basis;
	size_t count;
	struct wait_share shares[MAX_THREAD_WAITS];
};

static void finish_thread(struct wait_reader *reader, struct share_rows *rows)
{
	struct thread_waits *thread = rows->count ? thread_waits_create(rows->basis, rows->shares, rows->count) : NULL;

	if (rows->serial)
		reader->fresh_bytes += waits_put(&reader->waits, rows->serial, thread);
	thread_waits_release(thread);
	rows->count = 0;
}

static void read_shares(struct wait_reader *reader, struct database *database, uint64_t interval)
{
	struct sql_query query = sql_table_select_key(database, &schema_wait_shares, interval);
	struct share_rows rows = { 0 };

	for (struct wait_share_row row = { 0 }; sql_table_next(&query, &row);) {
		struct wait *wait = find(&reader->places, &reader->places_by_id, row.wait);

		if (row.task != rows.serial)
			finish_thread(reader, &rows);
		if (!database_expect(database,
		                     !row.wait == !wait && row.share >= 0 && row.share <= 1 &&
		                             rows.count < MAX_THREAD_WAITS,
		                     "a share of a wait is out of range"))
			continue;
		rows.serial = row.task;
		rows.basis = row.basis;
		if (wait)
			rows.shares[rows.count++] = (struct wait_share){ wait, (float)row.share, row.readings };
	}
	finish_thread(reader, &rows);
}

void wait_reader_advance(struct wait_reader *reader, struct database *database, uint64_t interval)
{
	struct sql_query query = sql_table_select_key(database, &schema_wait_requests, interval);

	reader->fresh_bytes = 0;
	for (struct wait_request_row row = { 0 }; sql_table_next(&query, &row);) {
		struct waits *waits = waits_edit(&reader->waits);

		waits->request = row.request;
		shared_text_release(waits->refusal);
		waits->refusal = shared_text_create(row.refusal);
	}
	read_stacks(reader, database, interval);
	read_places(reader, database, interval);
	read_shares(reader, database, interval);
}

void wait_reader_clear(struct wait_reader *reader)
{
	waits_release(reader->waits);
	VECTOR_EACH (struct wait_stack, stack, &reader->stacks)
		wait_stack_release(stack);
	VECTOR_EACH (struct wait, wait, &reader->places)
		wait_release(wait);
	vector_free(&reader->stacks);
	vector_free(&reader->places);
	key_map_free(&reader->stacks_by_id);
	key_map_free(&reader->places_by_id);
	*reader = (struct wait_reader){ 0 };
}
