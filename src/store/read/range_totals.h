/* Makes the totals and the profile of a replay count from the place where it begins. Zeroed means before that. */
#pragma once

#include "src/model/source.h"

struct range_totals {
	struct snapshot *last; /* Retained: the latest that it has made. */
	struct snapshot *first; /* Retained: the recording's own, of the first interval. */
	bool has_restarted; /* The events were switched, or the totals zeroed, since then. */
	struct profile *earlier; /* Retained: the profile as it stood at that place; or NULL. */
};

/* Replaces the update's snapshot or profile. */
void range_totals_apply(struct range_totals *range, struct update *update);
void range_totals_free(struct range_totals *range);
