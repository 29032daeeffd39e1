/*
 * Shares out the locked memory. A few threads get ample buffers. Many get small ones, and those that prove busy then
 * get larger ones, at the cost of the idle if need be. A size or a number of entries that the user gives is kept.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* The first two give 0 or an errno. `sharers` is how many are expected to ask, with this one. */
int ring_sizing_give_sideband(struct sample_source *source, struct sampler_state *state, size_t sharers);
int ring_sizing_give_buffer(struct sample_source *source, struct sampler_state *state, size_t sharers);
/* For a member whose buffer has filled. */
void ring_sizing_grow(struct sample_source *source, struct sampler_state *state);
/* If memory is short for busy members, takes some from those that did not run. `for_unsampled_thread` may leave them
 * none. */
void ring_sizing_reclaim(struct sampler_state *state, bool for_unsampled_thread);
