#include "src/store/read/profile_joiner.h"

#include "src/base/alloc.h"

enum {
	MAX_SUM_BYTES = 256 << 20 /* Beyond this, the next request begins another profile. */
};

static void replace(struct profile **held, struct profile *profile)
{
	profile_retain(profile);
	profile_release(*held);
	*held = profile;
}

void profile_joiner_begin(struct profile_joiner *joiner, struct profile *earlier)
{
	replace(&joiner->added, earlier);
	replace(&joiner->latest, earlier);
}

static void add_latest(struct profile_joiner *joiner)
{
	if (joiner->latest != joiner->added)
		profile_sum_add(joiner->sum, joiner->latest, joiner->added, NULL);
	replace(&joiner->added, joiner->latest);
}

static void deliver(struct profile_joiner *joiner, struct vector *updates)
{
	add_latest(joiner);
	struct update update = { UPDATE_PROFILE, .profile = profile_copy(profile_sum_profile(joiner->sum)) };

	vector_push(updates, alloc_copy(&update, sizeof update));
}

void profile_joiner_finish(struct profile_joiner *joiner, struct vector *updates)
{
	if (joiner->sum && !joiner->wants_steps)
		deliver(joiner, updates);
	profile_sum_close(joiner->sum);
	joiner->sum = NULL;
}

void profile_joiner_add(struct profile_joiner *joiner, struct profile *profile, struct vector *updates)
{
	if (joiner->latest && joiner->latest->sampling.id != profile->sampling.id) {
		if (joiner->sum && joiner->joins_requests && profile_sum_accepts(joiner->sum, &profile->sampling) &&
		    profile_bytes(profile_sum_profile(joiner->sum)) < MAX_SUM_BYTES)
			add_latest(joiner);
		else
			profile_joiner_finish(joiner, updates);
		replace(&joiner->added, NULL);
	}
	replace(&joiner->latest, profile);
	joiner->sum = joiner->sum ? joiner->sum : profile_sum_open(&profile->sampling);
	if (joiner->wants_steps)
		deliver(joiner, updates);
}

void profile_joiner_free(struct profile_joiner *joiner)
{
	profile_sum_close(joiner->sum);
	profile_release(joiner->added);
	profile_release(joiner->latest);
}
