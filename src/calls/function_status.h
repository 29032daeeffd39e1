/*
 * For each function of a call request: where it was first probed or, as long as it is probed nowhere, the most telling
 * reason among all the processes that were searched. Both are kept in the statistics, for the front end to show.
 */
#pragma once

#include "src/calls/call_notices.h"
#include "src/calls/call_stats.h"
#include "src/calls/site_search.h"

/* Set the first two; the rest starts as zeros. */
struct function_status {
	struct call_stats_builder *stats;
	struct call_notices *notices;
	struct {
		/*
		 * A process has the function but it cannot be probed there. A later "absent" does not replace that
		 * reason.
		 */
		bool was_refused_in_place;
		/* The function was found in a library of a launcher, such as env, and has had no hit there. */
		bool is_provisional;
		/* Warnings from the search that found the function, not posted yet. */
		struct error remarks[REMARK_COUNT];
	} functions[FUNCTION_LIMIT];
};

/*
 * Notes what a search has found in one process. `refusal` is why the probes could not be opened, or NULL. Returns
 * whether a function is now probed for the first time, so that the statistics should be posted.
 */
bool function_status_take_search(struct function_status *status, const struct site_search *search,
                                 enum probe_method method, bool is_launcher, const struct error *refusal);
/* Gives each function that is not probed anywhere this reason; unless `replaces`, only if it has none yet. */
void function_status_refuse(struct function_status *status, const struct error *why, bool replaces);
/* Whether a function that was found in a launcher has had a hit there, so that the statistics should be posted. */
bool function_status_has_provisional_hit(const struct function_status *status);
/* Makes each provisional function's place final, and posts the searches' remarks. Call before posting statistics. */
void function_status_commit(struct function_status *status);
/* Why a function is not probed anywhere; NULL if it is, or if that is not known yet. */
const struct error *function_status_refusal(const struct function_status *status, size_t function);
