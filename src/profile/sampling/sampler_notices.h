/* Tells the user, once each, of the ways in which a sampler falls short of its request. */
#pragma once

#include "src/profile/sampling/sampler_state.h"

struct sampler_notices_told {
	bool open_errno, user_stacks, losses, duty_cycle;
};

/* For the caller to free; NULL if there is nothing new. `has_paused` says that the budget has called for windows. */
char *sampler_notices_next(struct sampler_notices_told *sent, const struct sampler_state *state, bool has_paused);
