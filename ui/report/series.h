/* Sums that only rise, over the processes of one name and cgroup, for a bounded number of such groups. */
#pragma once

#include "src/model/snapshot.h"

enum {
	SERIES_DEFAULT_LIMIT = 200
};

struct series_sum {
	double number;
	double uncounted_ns; /* Of the CPU time that was measured. */
	bool is_known; /* For some of the time. */
};

struct series_group {
	char name[TASK_NAME_SIZE]; /* Or a CPU's number. */
	char *cgroup; /* Owned. NULL for a CPU. */
	struct series_sum sums[SLOT_LIMIT]; /* By the slots of the series' events. */
	uint64_t incomplete; /* How often a process had an interval whose CPU time was not exact. */
	unsigned processes, threads;
	uint64_t active_ns; /* When it last ran, or else when it came. */
};

struct series_set {
	size_t limit;
	struct event_list *events; /* Those of the first snapshot, and then as many later ones as fit. */
	struct vector groups; /* Owned, in order of name and cgroup. */
	struct series_group other; /* For all that find no room. */
	struct snapshot *latest; /* Retained; NULL before the first. */
	struct series_sum whole[SLOT_LIMIT]; /* Of all rows in that. */
	double own_cpu_ns, target_cpu_ns;
};

struct series_set *series_create(size_t limit);
void series_add_snapshot(struct series_set *set, struct snapshot *snapshot, const struct event_list *events);
void series_free(struct series_set *set);
