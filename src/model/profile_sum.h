/*
 * Adds what profiles have gained to a new profile, whose tables have only what those gains refer to. That makes a part
 * of a profile stand by itself, joins the profiles of successive requests, and leaves out some processes.
 */
#pragma once

#include "src/model/profile.h"

struct profile_sum;

/* Decides whose samples are added. `thread` is a SYMBOL_THREAD of `profile`. */
struct thread_filter {
	bool (*keeps)(void *context, const struct profile *profile, const struct symbol *thread);
	void *context;
};

struct profile_sum *profile_sum_open(const struct sampling *sampling);
/* Accepts NULL. */
void profile_sum_close(struct profile_sum *sum);

/* Whether samples of this request mean the same as those of the sum. */
bool profile_sum_accepts(const struct profile_sum *sum, const struct sampling *sampling);
/* `earlier` is an earlier profile of the same request, or NULL for its start. `filter` may be NULL. */
void profile_sum_add(struct profile_sum *sum, const struct profile *profile, const struct profile *earlier,
                     const struct thread_filter *filter);
/* Takes all weight away again, but keeps the tables. */
void profile_sum_zero(struct profile_sum *sum);
/* The sum so far. It changes with the next addition, so share only a copy. */
const struct profile *profile_sum_profile(const struct profile_sum *sum);

/* The sum's index for a symbol of the profile that was added last; 0 if none of the gains was in it. */
uint32_t profile_sum_find_symbol(const struct profile_sum *sum, uint32_t symbol);
