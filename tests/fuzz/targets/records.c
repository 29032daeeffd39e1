/*
 * Records in a ring, read as samples and as hits of probes. The input has a sample type of four bytes, a byte for where
 * the ring begins, and then the records. Only their sizes are made sound, as the kernel's always are.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/perf/perf_record.h"
#include "src/perf/probes/inherited_records.h"
#include "src/perf/ring.h"
#include "tests/fuzz/fuzz.h"

enum {
	RING_BYTES = 4096,
	WORD = sizeof(uint64_t),
};

static void require_within(const struct perf_record *trace, const void *part, size_t bytes)
{
	REQUIRE((const char *)part >= trace->text && (const char *)part + bytes <= (const char *)trace + trace->bytes);
}

static void check_chain(const struct perf_record *trace, const uint64_t *chain, size_t depth)
{
	require_within(trace, chain, depth * WORD);
	for (size_t i = 0; i < depth; i++)
		REQUIRE(chain[i] < PERF_CONTEXT_MAX);
}

static void check_trace(const struct perf_record *trace, size_t record_bytes)
{
	const struct sample *sample = &trace->sample;

	REQUIRE(trace->bytes <= sizeof *trace + record_bytes);
	if (trace->kind != RECORD_SAMPLE) {
		require_within(trace, trace->text, strlen(trace->text) + 1);
		return;
	}
	check_chain(trace, sample->kernel_chain, sample->kernel_depth);
	check_chain(trace, sample->user_chain, sample->user_depth);
	require_within(trace, sample->stack, sample->stack_bytes);
	REQUIRE(sample->level < LEVEL_COUNT);
}

static void check_hit(struct probe_reader *reader, const struct perf_event_header *record)
{
	struct probe_hit hit;
	uint64_t missed[SITE_LIMIT] = { 0 };

	if (!probe_records_take(reader, record, &hit, missed))
		return;
	REQUIRE(record->type == PERF_RECORD_SAMPLE && !reader->code_was_replaced && hit.site < reader->site_count);
	for (size_t site = 0; !reader->slice_period && site < reader->site_count; site++)
		REQUIRE(missed[site] <= reader->last_group->hits[site] && (hit.follows_loss || missed[site] == 0));
}

static void check_inherited(struct inherited_reader *reader, const struct perf_event_header *record)
{
	struct inherited_event event;

	if (inherited_records_take(reader, record->misc % reader->cpu_count, record, &event) &&
	    event.kind == INHERITED_HIT)
		REQUIRE(event.hit.site < reader->site_count && (event.hit.follows_loss || event.missed[0] == 0));
}

static struct inherited_reader make_inherited_reader(void)
{
	struct inherited_reader reader = { 3,
		                           AMOUNT_FIRST_EVENT + 1,
		                           1,
		                           2,
		                           true,
		                           .source_of_amount = { 0, FROM_CLOCK, 1 },
		                           .member_of_site = { 2 },
		                           .cpus = alloc_zeroed(2, sizeof *reader.cpus) };

	ARRAY_PUSH(&reader.cpus[0].meanings, (struct hit_source){ 1, SAMPLE_OF_SITE, 0 });
	ARRAY_PUSH(&reader.cpus[0].meanings, (struct hit_source){ 2, SAMPLE_OF_SWITCH, 0 });
	ARRAY_PUSH(&reader.cpus[1].meanings, (struct hit_source){ 1, SAMPLE_OF_AMOUNT, AMOUNT_FIRST_EVENT });
	return reader;
}

/* In an allocation of its exact size. */
static struct perf_event_header *take_record(struct input *input)
{
	uint64_t first = fuzz_take(input, WORD);
	struct perf_event_header header;

	memcpy(&header, &first, sizeof header);
	size_t words = max_u64(1, header.size % RING_BYTES / WORD);
	uint64_t *record = alloc_zeroed(words, WORD);

	header.size = (uint16_t)(words * WORD);
	memcpy(record, &header, sizeof header);
	for (size_t i = 1; i < words; i++)
		record[i] = fuzz_take(input, WORD);
	return (struct perf_event_header *)record;
}

static void put(struct ring *ring, const struct perf_event_header *record)
{
	char *data = (char *)ring->page + getpagesize();

	for (size_t i = 0; i < record->size; i += WORD, ring->page->data_head += WORD)
		memcpy(data + ring->page->data_head % RING_BYTES, (const char *)record + i, WORD);
}

/* Both ways of reading give back what went in, wherever it wraps. */
static void check_ring(struct ring *ring, const struct perf_event_header *record)
{
	struct ring_scratch spare;
	char start[43];

	put(ring, record);
	const struct perf_event_header *seen = ring_peek(ring, &spare);

	REQUIRE(seen && memcmp(seen, record, record->size) == 0);
	ring_consume(ring, seen);
	put(ring, record);
	REQUIRE(ring_next(ring, start, sizeof start));
	REQUIRE(memcmp(start, record, min_u64(sizeof start, record->size)) == 0);
	REQUIRE(ring_backlog(ring) == 0 && !ring_peek(ring, &spare));
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	uint64_t sample_type = fuzz_take(&input, 4);
	char *memory = alloc_zeroed(1, (size_t)getpagesize() + RING_BYTES);
	struct ring ring = { (void *)memory, memory + getpagesize(), RING_BYTES };
	struct group_state groups[] = {
		{ 2, { [AMOUNT_FIRST_EVENT] = 1 }, { 1 }, .ids = { 1 } },
		{ 3, { [AMOUNT_FIRST_EVENT] = SWITCH_RECORDS }, { 1, 2 }, .ids = { 1, 2 } },
		{ 3, { [AMOUNT_FIRST_EVENT] = 1 }, { 2 }, { 1 }, .switch_id = 3 },
		{ 2, { [AMOUNT_FIRST_EVENT] = NO_MEMBER }, { 1 }, { 2 }, .lacked_events = 1 },
	};
	struct probe_reader slices = { AMOUNT_FIRST_EVENT + 1, 1, 1, &groups[0], .slice_period = 1000 };
	struct probe_reader calls = { AMOUNT_FIRST_EVENT + 1, 2, 1, &groups[1], .addresses = { 0x400, 0x410 } };
	struct probe_reader hybrid = { AMOUNT_FIRST_EVENT + 1, 1, 2, .groups = &groups[2] };
	struct inherited_reader inherited = make_inherited_reader();

	ring.page->data_head = ring.page->data_tail = -fuzz_take(&input, 1) * WORD;
	while (input.size > 0) {
		struct perf_event_header *record = take_record(&input);
		struct perf_record *trace = perf_record_decode(record, sample_type);

		check_ring(&ring, record);
		check_hit(&slices, record);
		check_hit(&calls, record);
		check_hit(&hybrid, record);
		check_inherited(&inherited, record);
		REQUIRE((trace && trace->kind == RECORD_SAMPLE) == (record->type == PERF_RECORD_SAMPLE));
		if (trace)
			check_trace(trace, record->size);
		free(trace);
		free(record);
	}
	inherited_records_free(&inherited);
	free(ring.page);
}
