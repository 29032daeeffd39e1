/*
 * Shares out the locked memory. A few threads get ample buffers. Many get small ones, and those that prove busy then
 * get larger ones, at the cost of the idle if need be. A size or a number of entries that the user gives is kept.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* The first two give 0 or an errno. `claimants` is how many are expected to ask, with this one. */
int ring_sizing_give_sideband(struct sample_source *member, struct sampler_state *common, size_t claimants);
int ring_sizing_give_buffer(struct sample_source *member, struct sampler_state *common, size_t claimants);
/* For a member whose buffer has filled. */
void ring_sizing_grow(struct sample_source *member, struct sampler_state *common);
/* If memory is short for busy members, takes some from those that did not run. `for_newcomer` may leave them none. */
void ring_sizing_reclaim(struct sampler_state *common, bool for_newcomer);
