#include "src/profile/analysis/stack_deltas.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/perf/record_pool.h"

/* A packed copy is a list of the chunks that have changed, each after its offset in the copy. */
enum {
	CHUNK_BYTES = 64,
	LEAST_BYTES = 4 * CHUNK_BYTES, /* A smaller copy is left as it is. */
	MOST_BYTES = UINT16_MAX,
	MOST_PACKED_BYTES = (MOST_BYTES / CHUNK_BYTES + 1) * (CHUNK_BYTES + sizeof(uint16_t)),
};

void stack_deltas_free(struct stack_deltas *deltas)
{
	for (size_t i = 0; i < COUNT_OF(deltas->images); i++)
		free(deltas->images[i]);
	free(deltas->packed);
}

/* The place in the thread's image at which the sample's copy begins. */
static unsigned char *image_for(struct stack_deltas *deltas, const struct perf_record *record)
{
	unsigned char **image = &deltas->images[(size_t)record->tid % COUNT_OF(deltas->images)];

	if (!*image)
		*image = alloc_zeroed(2, MOST_BYTES);
	return *image + (record->sample.registers.values[REGISTER_SP] & MOST_BYTES);
}

struct perf_record *stack_deltas_pack(struct stack_deltas *deltas, struct perf_record *record)
{
	if (record->kind != RECORD_SAMPLE || record->sample.stack_bytes < LEAST_BYTES ||
	    record->sample.stack_bytes > MOST_BYTES)
		return record;
	if (!deltas->packed)
		deltas->packed = alloc_resize(NULL, MOST_PACKED_BYTES, 1);
	struct sample sample = record->sample;
	unsigned char *image = image_for(deltas, record);
	unsigned char *end = deltas->packed;

	for (size_t at = 0; at < sample.stack_bytes; at += CHUNK_BYTES) {
		/* The last chunk overlaps the one before it, so that all have the same size. */
		uint16_t offset = (uint16_t)min_u64(at, sample.stack_bytes - CHUNK_BYTES);

		if (memcmp(image + offset, sample.stack + offset, CHUNK_BYTES) == 0)
			continue;
		memcpy(image + offset, sample.stack + offset, CHUNK_BYTES);
		end = mempcpy(mempcpy(end, &offset, sizeof offset), sample.stack + offset, CHUNK_BYTES);
	}
	sample.unpacked_bytes = (uint16_t)sample.stack_bytes;
	sample.stack = deltas->packed;
	sample.stack_bytes = (size_t)(end - deltas->packed);
	struct perf_record *packed = perf_record_create_sample(record->pid, record->tid, record->time_ns, &sample);

	record_pool_free(record);
	return packed;
}

void stack_deltas_unpack(struct stack_deltas *deltas, struct perf_record *record)
{
	struct sample *sample = &record->sample;

	if (record->kind != RECORD_SAMPLE || !sample->unpacked_bytes)
		return;
	unsigned char *image = image_for(deltas, record);
	uint16_t offset = 0;

	for (size_t at = 0; at < sample->stack_bytes; at += sizeof offset + CHUNK_BYTES) {
		memcpy(&offset, sample->stack + at, sizeof offset);
		memcpy(image + offset, sample->stack + at + sizeof offset, CHUNK_BYTES);
	}
	sample->stack = image;
	sample->stack_bytes = sample->unpacked_bytes;
	sample->unpacked_bytes = 0;
}
