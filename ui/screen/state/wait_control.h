/* Starts and ends the close reading of waits for the screen, and sums up the waits around the shown time. */
#pragma once

#include "ui/screen/state/timeline.h"
#include "ui/table/waits/wait_sums.h"

/* How far back from the shown interval the sums go, unless they are totals. */
#define WAIT_WINDOW_NS (10 * NS_PER_SECOND)

/* Set the timeline, and zero the rest. */
struct wait_control {
	struct timeline *timeline;
	struct wait_request asked; /* Its id is 0 while no waits are read closely. */
	unsigned last_id;

	/* The user's choices. */
	struct task focus; /* Whose waits are shown; with a serial of 0, those of the request's focus. */
	bool shows_totals; /* The sums go back to the request's start, as far as the history does. */

	struct wait_sums sums;
	unsigned revision; /* Rises whenever the sums change, so that lists built from them must be built again. */
	/* What the sums were made for. */
	uint64_t summed_end_ns, summed_focus, sampled_ns;
	bool are_totals;
};

void wait_control_free(struct wait_control *control);

/*
 * Shows the waits of this task, or with a serial of 0 of the whole target. In the present of a live run, it begins to
 * read them closely unless that is being done.
 */
void wait_control_select(struct wait_control *control, const struct task *task);
/* These begin anew on the same focus, and end the close reading. */
void wait_control_restart(struct wait_control *control);
void wait_control_stop(struct wait_control *control);

/* The request under which the shown interval's waits were read; its id is 0 if they were only glanced at. */
struct wait_request wait_control_shown_request(const struct wait_control *control);
/* Whether a request has been sent, but no interval of it has come yet. */
bool wait_control_is_starting(const struct wait_control *control);
/* Brings the sums up to date, and returns them. They have no threads if the shown interval has no waits. */
const struct wait_sums *wait_control_sums(struct wait_control *control);
