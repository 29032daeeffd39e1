#include "src/profile/sampling/ordered_events.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	DUE_BYTES = 2 << 20,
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
	if (record->kind != RECORD_SAMPLE)
		queue->last_change_ns = max_u64(queue->last_change_ns, record->time_ns);
	record->order = queue->next_order++;
	queue->bytes += record->bytes;
	vector_push(&queue->records, record);
}

static bool is_of_samples(enum record_kind kind)
{
	return kind == RECORD_SAMPLE || kind == RECORD_SWITCH_OUT || kind == RECORD_SWITCH_IN;
}

static void drop(struct ordered_events *queue, enum record_kind kind, uint64_t time_ns)
{
	if (is_of_samples(kind) && !queue->lost_waits)
		keep(queue, perf_record_create(RECORD_LOST, 0, 0, time_ns, ""));
	queue->dropped += kind == RECORD_SAMPLE;
	queue->lost_waits |= is_of_samples(kind);
	queue->lost_mappings |= !is_of_samples(kind);
}

void ordered_events_add(struct ordered_events *queue, struct perf_record *record)
{
	if (waiting_bytes(queue) < (is_of_samples(record->kind) ? SAMPLES_LIMIT : LIMIT)) {
		keep(queue, record);
		return;
	}
	drop(queue, record->kind, record->time_ns);
	record_pool_free(record);
}

static bool is_same_chain(const uint64_t *first, const uint64_t *second, size_t depth)
{
	return !depth || memcmp(first, second, depth * sizeof *first) == 0;
}

static bool can_merge(const struct ordered_events *queue, const struct perf_record *kept,
                      const struct perf_record *view)
{
	const struct sample *a = &kept->sample;
	const struct sample *b = &view->sample;

	return min_u64(kept->time_ns, view->time_ns) > queue->last_change_ns && kept->tid == view->tid &&
	       kept->window == view->window && a->ip == b->ip && a->period == b->period &&
	       a->in_kernel == b->in_kernel && a->in_guest == b->in_guest && a->kernel_depth == b->kernel_depth &&
	       a->user_depth == b->user_depth && is_same_chain(a->kernel_chain, b->kernel_chain, a->kernel_depth) &&
	       is_same_chain(a->user_chain, b->user_chain, a->user_depth);
}

/* The place for a sample among the recent ones; NULL if it is not to be merged. */
static struct perf_record **recent_place(struct ordered_events *queue, const struct perf_record *view)
{
	const struct sample *sample = &view->sample;
	uint64_t hash = (uint64_t)view->tid;

	if (!queue->merges_samples || sample->registers.known || sample->stack_bytes)
		return NULL;
	for (size_t i = 0; i < sample->user_depth; i++)
		hash = hash_u64(hash, sample->user_chain[i]);
	return &queue->recent[mix_u64(hash, sample->ip) % COUNT_OF(queue->recent)];
}

void ordered_events_add_sample(struct ordered_events *queue, const struct perf_record *view)
{
	struct perf_record **recent = recent_place(queue, view);

	if (recent && *recent && can_merge(queue, *recent, view)) {
		(*recent)->sample.repeats++;
		return;
	}
	if (waiting_bytes(queue) >= SAMPLES_LIMIT) {
		drop(queue, RECORD_SAMPLE, view->time_ns);
		return;
	}
	struct perf_record *record = record_pool_copy(&queue->pool, view);

	record->window = view->window;
	keep(queue, record);
	if (recent)
		*recent = record;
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
		count += record->window == window ? 1 + record->sample.repeats : 0;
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
	if (queue->records.count)
		memset(queue->recent, 0, sizeof queue->recent);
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

void ordered_events_free(struct ordered_events *queue)
{
	VECTOR_EACH (struct perf_record, record, &queue->records)
		record_pool_free(record);
	vector_free(&queue->records);
	record_pool_close(&queue->pool);
}
