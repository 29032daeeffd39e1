#include "src/perf/record_pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "src/base/alloc.h"

enum {
	BLOCK_BYTES = 96 << 10, /* Under the size from which malloc() maps each allocation. */
	LARGEST_POOLED_BYTES = BLOCK_BYTES / 8,
};

struct record_block {
	/* Its records that are not freed yet. They are added only once the block is full, so until then it is 0 or
	 * less. */
	atomic_long references;
	_Alignas(struct perf_record) char room[BLOCK_BYTES];
};

void record_pool_close(struct record_pool *pool)
{
	if (pool->block && atomic_fetch_add(&pool->block->references, (long)pool->records) == -(long)pool->records)
		free(pool->block);
	*pool = (struct record_pool){ 0 };
}

struct perf_record *record_pool_copy(struct record_pool *pool, const struct perf_record *view)
{
	const size_t alignment = _Alignof(struct perf_record);
	size_t bytes = (perf_record_sample_bytes(&view->sample) + alignment - 1) / alignment * alignment;

	if (bytes > LARGEST_POOLED_BYTES)
		return perf_record_create_sample(view->pid, view->tid, view->time_ns, &view->sample);
	if (!pool->block || pool->used_bytes + bytes > BLOCK_BYTES) {
		record_pool_close(pool);
		pool->block = alloc_resize(NULL, 1, sizeof *pool->block);
		atomic_init(&pool->block->references, 0);
	}
	struct perf_record *record = (struct perf_record *)(pool->block->room + pool->used_bytes);

	perf_record_place_sample(record, view->pid, view->tid, view->time_ns, &view->sample);
	record->block = pool->block;
	pool->used_bytes += bytes;
	pool->records++;
	return record;
}

void record_pool_free(struct perf_record *record)
{
	struct record_block *block = record->block;

	if (!block)
		free(record);
	else if (atomic_fetch_sub(&block->references, 1) == 1)
		free(block);
}
