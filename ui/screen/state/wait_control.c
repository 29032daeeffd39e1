#include "ui/screen/state/wait_control.h"

#include "src/base/u64.h"

void wait_control_free(struct wait_control *control)
{
	wait_sums_free(&control->sums);
}

static bool can_ask(const struct wait_control *control)
{
	const struct timeline *timeline = control->timeline;

	return source_link_can(timeline->link, SOURCE_CAN_COUNT) && !timeline->link->has_ended &&
	       !timeline_is_past(timeline);
}

static void ask(struct wait_control *control, struct wait_request request)
{
	if (source_link_send(control->timeline->link, &(struct command){ COMMAND_READ_WAITS, .wait_request = request }))
		control->asked = request;
}

static bool covers(const struct wait_request *request, const struct task *task)
{
	const struct task *focus = &request->focus;

	return request->id && (!focus->serial || focus->serial == task->serial ||
	                       (focus->kind == ROW_PROCESS && task->kind == ROW_THREAD && focus->pid == task->pid));
}

void wait_control_select(struct wait_control *control, const struct task *task)
{
	control->focus = *task;
	if (!can_ask(control) || covers(&control->asked, task))
		return;
	ask(control, (struct wait_request){ ++control->last_id, *task });
	timeline_resume(control->timeline);
}

void wait_control_restart(struct wait_control *control)
{
	ask(control,
	    (struct wait_request){ ++control->last_id, control->asked.id ? control->asked.focus : control->focus });
}

void wait_control_stop(struct wait_control *control)
{
	ask(control, (struct wait_request){ 0 });
}

struct wait_request wait_control_shown_request(const struct wait_control *control)
{
	const struct snapshot *shown = timeline_shown(control->timeline);

	return shown && shown->waits ? shown->waits->request : (struct wait_request){ 0 };
}

bool wait_control_is_starting(const struct wait_control *control)
{
	return control->asked.id && !control->timeline->held && !control->timeline->link->has_ended &&
	       wait_control_shown_request(control).id != control->asked.id;
}

static bool is_of_request(const struct snapshot *snapshot, unsigned id)
{
	return snapshot && snapshot->waits && snapshot->waits->request.id == id;
}

static void sum_waits(struct wait_control *control)
{
	const struct history *history = &control->timeline->history;
	const struct snapshot *shown = timeline_shown(control->timeline);
	struct wait_request request = wait_control_shown_request(control);
	const struct task *focus = control->focus.serial ? &control->focus : &request.focus;
	bool is_same_kind = control->summed_focus == focus->serial && control->are_totals == control->shows_totals;

	if (is_same_kind && control->summed_end_ns == shown->end_ns)
		return;
	size_t age = history_age(history, shown->end_ns) + 1;
	const struct snapshot *before = history_at(history, age);

	/* Totals only grow, so they need not be summed up anew at each interval. */
	if (!is_same_kind || !control->shows_totals || !is_of_request(before, request.id) ||
	    before->end_ns != control->summed_end_ns) {
		wait_sums_free(&control->sums);
		size_t oldest = age;

		while (is_of_request(before = history_at(history, oldest), request.id) &&
		       (control->shows_totals || (before->begin_ns + WAIT_WINDOW_NS + 50 * NS_PER_MS >= shown->end_ns &&
		                                  history_leads_on(history, oldest))))
			oldest++;
		while (oldest-- > age)
			wait_sums_add(&control->sums, history_at(history, oldest), focus);
	}
	wait_sums_add(&control->sums, shown, focus);
	control->summed_end_ns = shown->end_ns;
	control->summed_focus = focus->serial;
	control->are_totals = control->shows_totals;
	control->sampled_ns = 0;
	control->revision++;
}

/* An interval's samples come a moment after its snapshot. */
static void sum_samples(struct wait_control *control)
{
	const struct history *history = &control->timeline->history;
	const struct snapshot *shown = timeline_shown(control->timeline);
	uint64_t until_ns = min_u64(profile_history_end_ns(&history->profiles), snapshot_settled_ns(shown, NULL));
	/* The profile that comes just after the first interval's beginning is of the interval before. */
	uint64_t after_ns = delta_u64((uint64_t)control->sums.wall_ns, snapshot_settled_ns(shown, NULL));

	if (until_ns == control->sampled_ns)
		return;
	wait_sums_drop_samples(&control->sums);
	run_samples_visit(&history->profiles, profile_history_range(&history->profiles, after_ns, until_ns),
	                  wait_sums_add_sample, &control->sums);
	control->sampled_ns = until_ns;
	control->revision++;
}

const struct wait_sums *wait_control_sums(struct wait_control *control)
{
	if (timeline_shown(control->timeline)) {
		sum_waits(control);
		sum_samples(control);
	}
	return &control->sums;
}
