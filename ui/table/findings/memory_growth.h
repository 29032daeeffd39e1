/* How a process's resident memory has changed over a run of intervals. Zeroed means no change. */
#pragma once

#include "src/base/array.h"
#include "src/model/snapshot.h"

/* The beginning of an interval in which it grew, with its net growth until then. */
struct growth_mark {
	uint64_t ns;
	double bytes;
};

struct memory_growth {
	double gained_bytes, lost_bytes, largest_step_bytes, size_bytes;
	uint64_t last_gain_ns, longest_pause_ns;
	ARRAY(struct growth_mark) marks; /* Owned. They get sparser as the run gets longer. */
};

/* Adds the change in one interval. The process has been followed since `since_ns`. */
void memory_growth_add(struct memory_growth *growth, const struct snapshot *snapshot, uint64_t since_ns, double bytes);
/* The bytes a second from the last growth that began by `from_ns`, up to `end_ns`; 0 if there was none. */
double memory_growth_late_rate(const struct memory_growth *growth, uint64_t from_ns, uint64_t end_ns);
