#include "src/store/write/wait_writer.h"

struct wait_pass {
	struct wait_writer *writer;
	struct database *database;
	uint64_t interval;
};

/* These two return the id, and write what has none yet. They return 0 for NULL. */
static uint32_t write_stack(struct wait_pass *pass, const struct wait_stack *stack)
{
	struct wait_writer *writer = pass->writer;
	uint32_t id = stack ? key_map_find(&writer->stacks, stack->hash) : 0;

	if (id || !stack)
		return id;
	id = key_map_add(&writer->stacks, stack->hash, ++writer->last_id);
	for (size_t depth = 0; depth < stack->depth; depth++)
		sql_table_write(pass->database, &schema_wait_frames,
		                &(struct wait_place_row){ pass->interval, .stack = id, depth, stack->frames[depth],
		                                          .is_own = (int)depth == stack->own_frame });
	return id;
}

static uint32_t write_wait(struct wait_pass *pass, const struct wait *wait)
{
	struct wait_writer *writer = pass->writer;
	uint32_t id = wait ? key_map_find(&writer->waits, wait->hash) : 0;

	if (id || !wait)
		return id;
	struct wait_place_row row = { pass->interval, .stack = write_stack(pass, wait->stack), .wait = wait_model(wait),
		                      .doing = write_wait(pass, wait->culprit.doing) };

	row.id = key_map_add(&writer->waits, wait->hash, ++writer->last_id);
	sql_table_write(pass->database, &schema_wait_places, &row);
	return (uint32_t)row.id;
}

static void write_thread(void *context, uint64_t serial, const struct thread_waits *thread)
{
	struct wait_pass *pass = context;

	if (!thread)
		sql_table_write(pass->database, &schema_wait_shares,
		                &(struct wait_share_row){ pass->interval, .task = serial });
	for (size_t place = 0; thread && place < thread->count; place++) {
		const struct wait_share *share = &thread->shares[place];

		sql_table_write(pass->database, &schema_wait_shares,
		                &(struct wait_share_row){ pass->interval, serial, place, write_wait(pass, share->wait),
		                                          share->share, share->readings, thread->basis });
	}
}

void wait_writer_add(struct wait_writer *writer, struct database *database, uint64_t interval,
                     const struct waits *before, const struct waits *waits)
{
	struct wait_pass pass = { writer, database, interval };

	if (!before)
		wait_writer_free(writer);
	if (waits && (!before || before->request.id != waits->request.id || before->refusal != waits->refusal))
		sql_table_write(database, &schema_wait_requests,
		                &(struct wait_request_row){ interval, waits->request, waits->refusal });
	waits_each_change(before, waits, write_thread, &pass);
}

void wait_writer_free(struct wait_writer *writer)
{
	key_map_free(&writer->stacks);
	key_map_free(&writer->waits);
}
