/*
 * Names that come after their samples: from a debug file that is being downloaded, or from DWARF that is so large that
 * it is read in the background. This follows that work for the analyser thread, and tells the user of its progress.
 */
#pragma once

#include "src/base/mailbox.h"
#include "src/profile/analysis/symbolizer.h"

/* Set the pointers and the period, and zero the rest. */
struct late_names {
	struct dso_waiter waiter; /* Comes first, so that its callback can cast it. */
	struct dso_cache *dso_cache;
	struct mailbox *updates; /* Gets the progress as an UPDATE_REPLY. */
	const atomic_bool *stops_waiting;
	uint64_t period_ns; /* Between two reports of progress. */
	uint64_t due_ns; /* Of the next report; 0 while nothing is going on. */
	bool owes_result; /* The user has heard of work whose end is still to be reported. */
};

/* Allows downloads, and tries again those that have failed. With `is_reply` it says what has begun. */
void late_names_fetch(struct late_names *late, bool is_reply);
/* Takes in the work that is done, and reports on the rest. Returns whether any goes on. */
bool late_names_follow(struct late_names *late);
/* Waits until no work is left, or `stops_waiting` is set. */
void late_names_await(struct late_names *late);
/* While this is on, loading a dso waits for all of its names. */
void late_names_make_loads_wait(struct late_names *late, bool waits);

/* Whether a module of the profile has names or remarks that the profile does not show yet. */
bool late_names_have_come(const struct call_tree *tree);
/* Gives the frames of such modules their new names and lines. The frames keep their indexes. */
void late_names_apply(struct symbolizer *symbolizer);
