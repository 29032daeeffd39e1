/*
 * Tells how sampling is going: fills in the `struct sampling_status` that each profile carries (ring sizes, losses, and
 * the share of CPU time that was covered), and words a notice for each way in which sampling falls short of the
 * request. Runs on the collector thread.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* Sums since sampling began, as of the last update. Starts as zeros. */
struct sampled_time {
	uint64_t tree_ns; /* The CPU time of the target and all its descendants, sampled or not. */
	uint64_t used_ns; /* The target's CPU time. */
	double covered_ns; /* The part of `used_ns` that was sampled. */
	uint64_t running_ns; /* For how long the event was on. */
};

/* Each notice is given once. Starts as zeros. */
struct notices_sent {
	bool open_failure, windows, children, losses, user_stacks, lost_copies;
};

/* Reads every event and updates `state->status`. Drain the rings first. `wall_ns` has passed since the last update. */
void sampler_status_update(struct sampler_state *state, struct sampled_time *time, uint64_t wall_ns);
/* A new notice, for the caller to free; or NULL. `has_paused` says that sampling was paused to keep to the budget. */
char *sampler_status_next_notice(struct notices_sent *sent, const struct sampler_state *state, bool has_paused);
