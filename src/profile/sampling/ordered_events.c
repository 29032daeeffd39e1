#include "src/profile/sampling/ordered_events.h"

#include <stdlib.h>

enum {
	DUE_BYTES = 512 << 10,
	CONGESTED_BYTES = 8 << 20,
	SAMPLES_LIMIT = 48 << 20,
	LIMIT = 64 << 20, /* What gives samples their meaning goes last. */
};

static size_t waiting_bytes(const struct ordered_events *outbox)
{
	return outbox->bytes + analyser_backlog(outbox->analyser);
}

static void keep(struct ordered_events *outbox, struct perf_record *trace)
{
	trace->order = outbox->next_order++;
	outbox->bytes += trace->bytes;
	vector_push(&outbox->traces, trace);
}

void ordered_events_add(struct ordered_events *outbox, struct perf_record *trace)
{
	bool is_of_samples =
		trace->kind == RECORD_SAMPLE || trace->kind == RECORD_SWITCH_OUT || trace->kind == RECORD_SWITCH_IN;

	if (waiting_bytes(outbox) < (is_of_samples ? SAMPLES_LIMIT : LIMIT)) {
		keep(outbox, trace);
		return;
	}
	if (is_of_samples && !outbox->lost_waits)
		keep(outbox, perf_record_create(RECORD_LOST, 0, 0, trace->time_ns, ""));
	outbox->dropped += trace->kind == RECORD_SAMPLE;
	outbox->lost_waits |= is_of_samples;
	outbox->lost_mappings |= !is_of_samples;
	free(trace);
}

bool ordered_events_is_due(const struct ordered_events *outbox)
{
	return outbox->bytes >= outbox->held_bytes + DUE_BYTES;
}

bool ordered_events_is_congested(const struct ordered_events *outbox)
{
	return waiting_bytes(outbox) >= CONGESTED_BYTES;
}

uint64_t ordered_events_count_window(const struct ordered_events *outbox, uint64_t window)
{
	uint64_t count = 0;

	VECTOR_EACH (const struct perf_record, trace, &outbox->traces)
		count += trace->window == window;
	return count;
}

void ordered_events_scale_window(struct ordered_events *outbox, uint64_t window, double unsampled)
{
	VECTOR_EACH (struct perf_record, trace, &outbox->traces)
		if (trace->window == window)
			trace->sample.unsampled = unsampled;
}

void ordered_events_send(struct ordered_events *outbox, uint64_t until_ns)
{
	struct vector later = { 0 };
	size_t ready = 0;

	if (outbox->lost_mappings && waiting_bytes(outbox) < LIMIT) {
		keep(outbox, perf_record_create(RECORD_MAPS_STALE, 0, 0, until_ns, ""));
		outbox->lost_mappings = false;
	}
	/* A wait that began between two drops may have ended unseen. */
	if (outbox->lost_waits && waiting_bytes(outbox) < LIMIT) {
		keep(outbox, perf_record_create(RECORD_LOST, 0, 0, until_ns, ""));
		outbox->lost_waits = false;
	}
	ARRAY_SORT(&outbox->traces, perf_record_compare);
	outbox->bytes = 0;
	VECTOR_EACH (struct perf_record, trace, &outbox->traces) {
		if (trace->time_ns <= until_ns) {
			ready++;
		} else {
			vector_push(&later, trace);
			outbox->bytes += trace->bytes;
		}
	}
	outbox->held_bytes = outbox->bytes;
	outbox->traces.count = ready;
	analyser_feed(outbox->analyser, &outbox->traces);
	vector_free(&outbox->traces);
	outbox->traces = later;
}
