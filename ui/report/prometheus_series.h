/*
 * The counters behind Prometheus' series: sums that only rise, and levels, for each group of processes or each CPU. The
 * number of groups is bounded, and the processes that find no room are summed as "other".
 */
#pragma once

#include "src/model/snapshot.h"
#include "ui/table/task_grouping.h"

struct series_sum {
	double number; /* For a level, the sum of the sizes at the end of the latest interval. */
	double uncounted_ns; /* The part of the measured CPU time in which the figure was not counted. */
	bool is_known; /* It was counted for some of the time. */
};

struct series_group {
	struct group_key key; /* The group owns a copy of the key's `detail`. */
	struct series_sum sums[SLOT_LIMIT]; /* By the slots of the set's events. */
	uint64_t incomplete; /* How often one of its processes had an interval whose CPU time was not exact. */
	unsigned processes, threads; /* Those that lived at the end of the latest interval. */
	uint64_t active_ns; /* When it last ran, or else when it was added. */
};

struct series_set {
	size_t limit;
	bool of_cpus;
	const struct task_grouping *grouping;
	struct event_list *events; /* Those of the first snapshot, and then as many later ones as fit. */
	struct vector groups; /* Owned, in the order of their keys. */
	struct series_group other;
	struct snapshot *latest; /* Retained; NULL before the first. */
	struct series_sum latest_sums[SLOT_LIMIT]; /* The sums over all rows in the latest interval. */
	double own_cpu_ns, target_cpu_ns; /* What pfmtop has used, and an estimate of the overhead on the target. */
};

void prometheus_series_init(struct series_set *set, size_t limit, bool of_cpus);
/* `events` are those to export; the snapshot may have more. */
void prometheus_series_add_snapshot(struct series_set *set, struct snapshot *snapshot, const struct event_list *events);
void prometheus_series_free(struct series_set *set);
