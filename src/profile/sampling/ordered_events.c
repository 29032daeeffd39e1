#include "src/profile/sampling/ordered_events.h"

#include <stdlib.h>

enum {
	DUE_BYTES = 512 << 10,
	CONGESTED_BYTES = 8 << 20,
	SAMPLES_LIMIT = 48 << 20,
	LIMIT = 64 << 20, /* Sideband records are dropped last, since all later samples depend on them. */
};

static size_t waiting_bytes(const struct ordered_events *queue)
{
	return queue->bytes + *queue->backlog;
}

static void keep(struct ordered_events *queue, struct perf_record *record)
{
	record->order = queue->next_order++;
	queue->bytes += record->bytes;
	vector_push(&queue->records, record);
}

void ordered_events_add(struct ordered_events *queue, struct perf_record *record)
{
	bool is_of_samples =
		record->kind == RECORD_SAMPLE || record->kind == RECORD_SWITCH_OUT || record->kind == RECORD_SWITCH_IN;

	if (waiting_bytes(queue) < (is_of_samples ? SAMPLES_LIMIT : LIMIT)) {
		keep(queue, record);
		return;
	}
	if (is_of_samples && !queue->lost_waits)
		keep(queue, perf_record_create(RECORD_LOST, 0, 0, record->time_ns, ""));
	queue->dropped += record->kind == RECORD_SAMPLE;
	queue->lost_waits |= is_of_samples;
	queue->lost_mappings |= !is_of_samples;
	free(record);
}

void ordered_events_mark(struct ordered_events *queue, enum record_kind kind, pid_t pid, pid_t tid)
{
	ordered_events_add(queue, perf_record_create(kind, pid, tid, clock_now(), ""));
}

bool ordered_events_is_due(const struct ordered_events *queue)
{
	return queue->bytes >= queue->held_bytes + DUE_BYTES;
}

bool ordered_events_is_congested(const struct ordered_events *queue)
{
	return waiting_bytes(queue) >= CONGESTED_BYTES;
}

uint64_t ordered_events_count_window(const struct ordered_events *queue, uint64_t window)
{
	uint64_t count = 0;

	VECTOR_EACH (const struct perf_record, record, &queue->records)
		count += record->window == window;
	return count;
}

void ordered_events_scale_window(struct ordered_events *queue, uint64_t window, double extra_weight)
{
	VECTOR_EACH (struct perf_record, record, &queue->records)
		if (record->window == window)
			record->sample.extra_weight = extra_weight;
}

/* It is so whenever a single ring is busy. */
static bool is_in_order(const struct vector *records)
{
	for (size_t i = 1; i < records->count; i++)
		if (perf_record_compare(&records->items[i - 1], &records->items[i]) > 0)
			return false;
	return true;
}

struct vector ordered_events_flush(struct ordered_events *queue, uint64_t until_ns)
{
	struct vector ready = { 0 };
	size_t kept = 0;

	if (queue->lost_mappings && waiting_bytes(queue) < LIMIT) {
		keep(queue, perf_record_create(RECORD_MAPS_STALE, 0, 0, until_ns, ""));
		queue->lost_mappings = false;
	}
	/* Mark the end of the gap too: a wait that began between two drops may have ended unseen. */
	if (queue->lost_waits && waiting_bytes(queue) < LIMIT) {
		keep(queue, perf_record_create(RECORD_LOST, 0, 0, until_ns, ""));
		queue->lost_waits = false;
	}
	if (!is_in_order(&queue->records))
		ARRAY_SORT(&queue->records, perf_record_compare);
	queue->bytes = 0;
	VECTOR_EACH (struct perf_record, record, &queue->records) {
		if (record->time_ns <= until_ns) {
			vector_push(&ready, record);
		} else {
			queue->records.items[kept++] = record;
			queue->bytes += record->bytes;
		}
	}
	queue->held_bytes = queue->bytes;
	queue->records.count = kept;
	return ready;
}
