/* Brings a sampler's status up to date: its buffers, its losses, and how much of the CPU time it has covered. */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* Since sampling began, as of the last update. Zeroed means none. */
struct sampled_time {
	uint64_t tree_ns; /* CPU time, with that of the tasks that were too short to be added. The sampler adds to it.
	                   */
	uint64_t used_ns; /* The target's CPU time. */
	double covered_ns; /* How much of that the event has covered. */
	uint64_t running_ns; /* For how long the event was on. */
};

/* Call after draining the buffers. `wall_ns` has passed since the last update. */
void sampler_status_update(struct sampler_state *state, struct sampled_time *time, uint64_t wall_ns);
