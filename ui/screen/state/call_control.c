#include "ui/screen/state/call_control.h"

#include <stdlib.h>

#include "events/plan/call_plan.h"
#include "src/base/alloc.h"

static void replace_stats(struct call_stats **kept, struct call_stats *stats)
{
	calls_retain_stats(stats);
	calls_release_stats(*kept);
	*kept = stats;
}

void call_control_free(struct call_control *control)
{
	replace_stats(&control->latest, NULL);
	replace_stats(&control->shown, NULL);
	event_list_release(control->planned_events);
}

static void set_asked(struct call_control *control, const struct call_request *request)
{
	control->asked = *request;
	control->asked.events = NULL;
	control->is_on = true;
}

void call_control_adopt(struct call_control *control, const struct call_request *request)
{
	call_control_free(control);
	set_asked(control, request);
	control->planned_events = event_list_retain(control->editor->plan->events);
	control->requests++;
	*control->refusal.message = '\0';
}

bool call_control_start(struct call_control *control, struct call_request request)
{
	struct source_link *link = control->timeline->link;
	struct vector notices = { 0 };
	struct error err;

	request.id = control->asked.id + 1;
	request.lists_calls = link->is_recorded;
	bool is_resolved =
		call_plan_resolve(control->editor->setup->resolver, control->editor->plan->events,
	                          request.slice_period ? control->asked.functions[0] : NULL, &request, &notices, &err);
	struct command command = { COMMAND_MEASURE_CALLS, request.events,
		                   .call_request = alloc_copy(&request, sizeof request) };
	const char *notice = messages_take_notices(link->messages, &notices);

	if (!is_resolved || notice)
		messages_say(link->messages, "%s", is_resolved ? notice : err.message);
	vector_free(&notices);
	if (is_resolved && source_link_send(link, &command)) {
		call_control_adopt(control, &request);
		return true;
	}
	event_list_release(command.events);
	free(command.call_request);
	return false;
}

void call_control_stop(struct call_control *control)
{
	if (control->is_on && !control->timeline->link->has_ended)
		source_link_send(control->timeline->link, &(struct command){ .kind = COMMAND_MEASURE_CALLS });
	control->is_on = false;
}

const struct call_request *call_control_request(const struct call_control *control)
{
	return control->shown ? &control->shown->request : &control->asked;
}

void call_control_sync(struct call_control *control)
{
	const struct timeline *timeline = control->timeline;
	const struct plan_editor *editor = control->editor;

	if (control->timeline_moves != timeline->moves) {
		control->timeline_moves = timeline->moves;
		calls_release_stats(control->shown);
		control->shown = timeline->is_rewound ? history_calls(&timeline->history, timeline->held)
		                                      : calls_retain_stats(control->latest);
	}
	bool has_new_events =
		control->planned_events && control->planned_events != editor->plan->events && !editor->fallback;

	if (control->is_on && has_new_events && !timeline->link->has_ended &&
	    !call_control_start(control, control->asked))
		call_control_stop(control);
}

void call_control_take_update(struct call_control *control, const struct update *update)
{
	struct call_stats *stats = update->kind == UPDATE_CALL_STATS ? update->call_stats : NULL;

	/* A source that takes no requests decides by itself what is measured. */
	if (stats && !source_link_can(control->timeline->link, SOURCE_CAN_PROBE))
		set_asked(control, &stats->request);
	if (stats && stats->request.id == control->asked.id) {
		control->is_on &= stats->is_running;
		replace_stats(&control->latest, stats);
		if (!control->timeline->held)
			replace_stats(&control->shown, stats);
	} else if (update->kind == UPDATE_CALLS_REFUSED && update->request_id == control->asked.id) {
		error_set(&control->refusal, "%s", update->message);
		control->is_on = false;
	} else if (update->kind == UPDATE_JUMP) {
		replace_stats(&control->latest, NULL);
	}
}
