#include "src/calls/stack_copy.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/perf/probes/stack_events.h"

enum {
	CROWDED_BYTES = 16 << 20,
	MAX_BYTES = 48 << 20,
	/* The small copies that come with hits have more room, so that arguments are the last thing to be lost. */
	SMALL_COPY_BYTES = 2048,
	MAX_BYTES_WITH_SMALL = 128 << 20,
};

/* Its owner counts as one byte, so that whoever takes the last byte off can free it. */
struct copy_account {
	atomic_size_t bytes;
};

static void credit(struct copy_account *account, size_t bytes)
{
	if (account && atomic_fetch_sub(&account->bytes, bytes) == bytes)
		free(account);
}

struct copy_account *stack_copy_open_account(void)
{
	return alloc_copy(&(struct copy_account){ 1 }, sizeof(struct copy_account));
}

void stack_copy_close_account(struct copy_account *account)
{
	credit(account, 1);
}

bool stack_copy_is_crowded(const struct copy_account *account)
{
	return account->bytes > CROWDED_BYTES;
}

struct stack_copy *stack_copy_create(struct copy_account *account, struct perf_record *record)
{
	if (account->bytes > (record->bytes < SMALL_COPY_BYTES ? MAX_BYTES_WITH_SMALL : MAX_BYTES)) {
		free(record);
		return NULL;
	}
	account->bytes += record->bytes;
	return alloc_copy(&(struct stack_copy){ 1, account, record }, sizeof(struct stack_copy));
}

struct stack_copy *stack_copy_retain(struct stack_copy *copy)
{
	if (copy)
		atomic_fetch_add(&copy->references, 1);
	return copy;
}

void stack_copy_release(struct stack_copy *copy)
{
	if (!copy || atomic_fetch_sub(&copy->references, 1) > 1)
		return;
	credit(copy->account, copy->record->bytes);
	free(copy->record);
	free(copy);
}

void stack_copy_enqueue(struct copy_queue *queue, struct vector *records, const struct probed_code *code,
                        bool keeps_arguments)
{
	if (records->count == 0)
		return;
	VECTOR_EACH (struct perf_record, record, records)
		if (code && (!keeps_arguments || stack_events_cause(&record->sample) != COPIED_AT_ENTRY))
			probed_code_scrub(code, &record->sample);
	for (struct perf_record *left; (left = stack_copy_dequeue(queue, UINT64_MAX));)
		vector_push(records, left);
	vector_free(&queue->records);
	*queue = (struct copy_queue){ .records = *records };
	*records = (struct vector){ 0 };
	ARRAY_SORT(&queue->records, perf_record_compare);
}

struct perf_record *stack_copy_dequeue(struct copy_queue *queue, uint64_t until_ns)
{
	struct perf_record *record = queue->next < queue->records.count ? queue->records.items[queue->next] : NULL;

	if (!record || record->time_ns > until_ns)
		return NULL;
	queue->next++;
	return record;
}

void stack_copy_clear_queue(struct copy_queue *queue)
{
	for (struct perf_record *record; (record = stack_copy_dequeue(queue, UINT64_MAX));)
		free(record);
	vector_free(&queue->records);
	queue->next = 0;
}
