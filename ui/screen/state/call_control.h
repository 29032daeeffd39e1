/* Starts and ends the measuring of calls for the screen, and keeps the statistics that the calls view shows. */
#pragma once

#include "ui/screen/state/plan_editor.h"

struct call_control {
	struct timeline *timeline;
	const struct plan_editor *editor; /* Each call is measured with the events of its plan. */

	struct call_request asked; /* The latest request, without its events. Its id is 0 before the first. */
	struct event_list *planned_events; /* Retained: the plan's events when `asked` was sent; or NULL. */
	unsigned requests; /* How many requests have been made. */
	bool is_on;
	struct error refusal; /* Why the source refused `asked`; or empty. */

	struct call_stats *latest; /* Retained: the newest statistics of `asked`; or NULL. */
	struct call_stats *shown; /* Retained: the statistics at the shown time; or NULL. */
	unsigned timeline_moves; /* The timeline's `moves` when `shown` was chosen. */
};

void call_control_free(struct call_control *control);
void call_control_take_update(struct call_control *control, const struct update *update);
/* Call after each key and update. Follows the timeline, and starts anew once the plan has other events. */
void call_control_sync(struct call_control *control);

/* Notes a request that the source has been given already. */
void call_control_adopt(struct call_control *control, const struct call_request *request);
/* Replaces the present request. On failure it leaves a message, and changes nothing. */
bool call_control_start(struct call_control *control, struct call_request request);
/* Removes the probes, and keeps the statistics. */
void call_control_stop(struct call_control *control);
/* The request of the shown statistics; without any, the one that was made last. */
const struct call_request *call_control_request(const struct call_control *control);
