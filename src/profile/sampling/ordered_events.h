/* Traces on their way to the analyser: put in order, and bounded in memory. */
#pragma once

#include "src/perf/perf_record.h"
#include "src/profile/analysis/analyser.h"

/* Set the analyser; the rest starts as zeros. */
struct ordered_events {
	struct analyser *analyser;
	struct vector records;
	size_t bytes, held_bytes; /* The latter stayed at the last sending. */
	uint64_t next_order;
	uint64_t dropped; /* Samples. */
	bool lost_waits, lost_mappings;
};

void ordered_events_add(struct ordered_events *queue, struct perf_record *record);
/* For the samples of one sampling window, which must not have been sent yet. */
uint64_t ordered_events_count_window(const struct ordered_events *queue, uint64_t window);
void ordered_events_scale_window(struct ordered_events *queue, uint64_t window, double extra_weight);

/* Whether there is enough to be worth waking the analyser. */
bool ordered_events_is_due(const struct ordered_events *queue);
/* Whether the analyser is so far behind that samples will soon be dropped. */
bool ordered_events_is_congested(const struct ordered_events *queue);
/* Sends those up to a moment, by which every ring must have been drained. Later ones stay. */
void ordered_events_send(struct ordered_events *queue, uint64_t until_ns);
