/*
 * Posts the prober's single calls and statistics to the front end. An update with calls whose evidence has not been
 * analysed yet goes by way of the analyser thread, which fills in their details first. Updates keep their order.
 */
#pragma once

#include "src/profile/analysis/analyser.h"

/* Belongs to the collector thread. It serves one prober after another, so that their updates stay in order too. */
struct call_poster {
	struct mailbox *updates;
	struct analyser *analyser;
	size_t jobs; /* The updates that were given to the analyser, and whose jobs have not come back. */
};

/* Takes over what the update points to. */
void call_poster_post(struct call_poster *poster, const struct call_request *request, struct update update);
/* How many updates the front end has yet to take. */
size_t call_poster_backlog(const struct call_poster *poster);
/* Call for each job that the analyser has finished. Returns whether it was the poster's. */
bool call_poster_take_job(struct call_poster *poster, const struct analyser_job *job);
