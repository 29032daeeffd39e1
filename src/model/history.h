/*
 * The latest snapshots, with the profiles and call statistics of their time, for the screen to chart and to rewind to.
 * The oldest are dropped to keep within a number of intervals and an amount of memory. Zeroed means empty.
 */
#pragma once

#include "src/model/calls.h"
#include "src/model/profile_history.h"
#include "src/model/snapshot.h"

enum {
	HISTORY_LENGTH = 3600,
	HISTORY_BYTES = 64 << 20,
};

/* A smaller jump of the wall clock within a run may come from reading it late on a busy machine. */
#define LEAST_GAP_SECONDS 0.5

struct history {
	struct vector snapshots, call_stats; /* Retained, oldest first. */
	size_t bytes; /* What the snapshots and the call statistics take. */
	struct profile_history profiles;
	bool has_dropped_intervals;
};

/* The three push functions retain what they are given. */
void history_push(struct history *history, struct snapshot *snapshot);
void history_push_profile(struct history *history, struct profile *profile);
void history_push_calls(struct history *history, struct call_stats *stats);
/* Drops the intervals before the last one that had ended by this moment. */
void history_forget_before(struct history *history, uint64_t moment_ns);
void history_clear(struct history *history);

/* The snapshot `age` intervals before the newest, or NULL. */
struct snapshot *history_at(const struct history *history, size_t age);
/* How many intervals have ended after this moment. */
size_t history_age(const struct history *history, uint64_t moment_ns);
/* For how long nothing was measured between two successive snapshots; 0 if one follows on from the other. */
double history_gap_seconds(const struct snapshot *earlier, const struct snapshot *later);
/* Whether the history has an interval of this age, and another that follows it without a gap. */
bool history_leads_on(const struct history *history, size_t age);

/* The profile and the call statistics at the end of a snapshot's interval, for the caller to release; or NULL. */
struct profile *history_profile(const struct history *history, const struct snapshot *snapshot);
struct call_stats *history_calls(const struct history *history, const struct snapshot *snapshot);
/* The samples that were taken during a snapshot's interval. The caller frees their stacks. */
struct profile_range history_samples(const struct history *history, const struct snapshot *snapshot);
