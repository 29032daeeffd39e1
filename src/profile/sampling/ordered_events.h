/*
 * The queue between the rings and the analyser thread, as in perf's ordered_events. Records arrive ring by ring and
 * leave sorted by time. The queue bounds the memory of all records that are not analysed yet: at the limit it drops
 * samples first, and tells the analyser of each gap. It belongs to the collector thread.
 */
#pragma once

#include "src/base/vector.h"
#include "src/perf/record_pool.h"

/* Set `backlog` and `merges_samples`; the rest starts as zeros. */
struct ordered_events {
	const atomic_size_t *backlog; /* The bytes of records that were flushed, and that the analyser still holds. */
	/*
	 * A sample without registers may be merged into an equal one that is still in the queue, unless a record of
	 * another kind lies between them. Its own time is then lost.
	 */
	bool merges_samples;
	struct vector records;
	struct record_pool pool;
	uint64_t last_change_ns; /* The time of the latest record that is no sample. */
	struct perf_record *recent[512]; /* Samples in the queue, by a hash; or NULL. */
	size_t bytes;
	size_t held_bytes; /* The part of `bytes` that the last flush left in the queue. */
	uint64_t next_order;
	uint64_t dropped; /* Samples that found the queue full. */
	bool lost_waits,
		/* Dropped since the last flush: samples or switches (`lost_waits`), and sideband records. */
		lost_mappings;
};

/* Takes over the record, and frees it if the queue is full. */
void ordered_events_add(struct ordered_events *queue, struct perf_record *record);
/* Adds a copy of a sample, of which only the task, the time, the window and `sample` count. */
void ordered_events_add_sample(struct ordered_events *queue, const struct perf_record *view);
/* Adds a record that has only a kind, a task and the present time. */
void ordered_events_mark(struct ordered_events *queue, enum record_kind kind, pid_t pid, pid_t tid);
/* These count the queued samples of one sampling window, and set their `extra_weight`. */
uint64_t ordered_events_count_window(const struct ordered_events *queue, uint64_t window);
void ordered_events_scale_window(struct ordered_events *queue, uint64_t window, double extra_weight);
/* Whether enough has been queued since the last flush to be worth waking the analyser. */
bool ordered_events_is_due(const struct ordered_events *queue);
/* Whether the analyser is so far behind that samples will soon be dropped. */
bool ordered_events_is_congested(const struct ordered_events *queue);
/*
 * Removes the records up to `until_ns` and returns them in order, for the caller to pass to record_pool_free(). Every
 * ring must have been drained since that moment.
 */
struct vector ordered_events_flush(struct ordered_events *queue, uint64_t until_ns);
void ordered_events_free(struct ordered_events *queue);
