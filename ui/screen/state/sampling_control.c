#include "ui/screen/state/sampling_control.h"

#include <string.h>

#include "events/plan/sample_plan.h"
#include "src/model/group.h"

static void drop_shown(struct sampling_control *control)
{
	profile_release(control->shown);
	control->shown = NULL;
	control->query.only_module = control->query.only_datum = 0;
	control->revision++;
	control->generation++;
}

static void set_latest(struct sampling_control *control, struct profile *profile)
{
	profile_release(control->latest);
	control->latest = profile_retain(profile);
}

static void set_syscalls(struct sampling_control *control, struct profile *profile)
{
	profile_retain(profile);
	profile_release(control->syscalls);
	control->syscalls = profile;
}

static void drop_profiles(struct sampling_control *control)
{
	set_syscalls(control, NULL);
	drop_shown(control);
	set_latest(control, NULL);
}

void sampling_control_free(struct sampling_control *control)
{
	id_list_free(&control->group_pids);
	drop_profiles(control);
}

static void show(struct sampling_control *control, struct profile *profile)
{
	set_syscalls(control, profile && profile->sampling.of_syscalls ? profile : NULL);
	if (control->syscalls)
		profile = NULL;
	if (profile == control->shown)
		return;
	/* The request's id would not do here: a replay that comes back to a request reads its tables anew. */
	if (control->shown && (!profile || profile->names != control->shown->names))
		drop_shown(control);
	profile_release(control->shown);
	control->shown = profile_retain(profile);
	control->revision++;
	if (profile && !profile->sampling.with_data && control->query.by == BY_DATA)
		control->query.by = BY_FUNCTION;
}

static void show_for_time(struct sampling_control *control)
{
	const struct timeline *timeline = control->timeline;
	struct profile *profile = timeline->is_rewound ? history_profile(&timeline->history, timeline->held)
	                                               : profile_retain(control->latest);

	control->timeline_moves = timeline->moves;
	show(control, profile);
	profile_release(profile);
}

void sampling_control_sync(struct sampling_control *control)
{
	if (control->timeline_moves != control->timeline->moves && !control->is_pinned)
		show_for_time(control);
	if (control->is_detail_open)
		return;
	control->detail_serial = 0;
	if (control->asked.purpose == SAMPLING_FOR_DETAIL)
		sampling_control_stop(control);
}

const struct sampling *sampling_control_settings(const struct sampling_control *control)
{
	const struct profile *profile = control->shown ? control->shown : control->syscalls;

	return profile ? &profile->sampling : &control->asked.sampling;
}

/* The newest interval's samples come a moment after its snapshot. Until then, those of the interval before stand in. */
struct profile_range sampling_control_shown_samples(const struct sampling_control *control)
{
	const struct history *history = &control->timeline->history;

	if (!timeline_shown(control->timeline))
		return (struct profile_range){ 0 };
	struct profile_range samples = history_samples(history, timeline_shown(control->timeline));

	if (samples.sampling_id || control->timeline->is_rewound || !control->latest ||
	    !control->latest->status.is_running || !history_at(history, 1))
		return samples;
	return history_samples(history, history_at(history, 1));
}

bool sampling_control_covers(const struct sampling_control *control, const struct task *task)
{
	const struct task *focus = &sampling_control_settings(control)->focus;

	if (task->kind == ROW_CPU || focus->kind == ROW_THREAD || focus->kind == ROW_CPU)
		return focus->serial == task->serial;
	if (focus->serial && (task->kind == ROW_GROUP || focus->kind == ROW_GROUP))
		return focus->serial == task->serial;
	return !focus->serial || (focus->pid == task->pid && task->serial);
}

struct sampling sampling_control_plain_settings(const struct sampling_control *control, const struct task *focus)
{
	struct sampling sampling = control->asked.sampling;

	sampling.period = sampling.slower_than_ns = 0;
	*sampling.during = '\0';
	sampling.is_explicit = sampling.with_data = sampling.off_cpu = sampling.wall = sampling.of_syscalls = false;
	sampling.focus = *focus;
	return sampling;
}

/* Shows only this task's samples, or with NULL all samples. */
static void narrow(struct profile_query *query, const struct task *task)
{
	query->only_pid = task ? task->pid : 0;
	query->only_tid = task && task->kind == ROW_THREAD ? task->tid : 0;
	query->only_module = query->only_datum = 0;
	query->group_pids = NULL;
	*query->only_group = '\0';
}

/* A profile knows the names of its processes. Which of them are in any other group, the snapshots tell. */
static void narrow_to_group(struct sampling_control *control, const struct task *group)
{
	enum group_by by = group_kind(group->serial);

	narrow(&control->query, NULL);
	memcpy(control->query.only_group, group->name, sizeof group->name);
	control->revision++;
	if (by == GROUP_BY_NAME || by == GROUP_OF_GONE)
		return;
	control->group = *group;
	control->group_pids.count = 0;
	control->query.group_pids = &control->group_pids;
	VECTOR_EACH (const struct snapshot, snapshot, &control->timeline->history.snapshots)
		if (!control->shown || snapshot->end_ns >= control->shown->status.begin_ns)
			group_list_members(group, &snapshot->processes, &control->group_pids);
}

static bool send_order(struct sampling_control *control, struct sampling_order order, const char *event,
                       struct error *err)
{
	struct source_link *link = control->timeline->link;
	struct vector notices = { 0 };

	if (!source_link_can(link, SOURCE_CAN_SAMPLE))
		return error_set(err, "the recording has no such samples at this time; Tab shows those that it has");
	if (link->has_ended)
		return error_set(err, "measuring is over; quit with q and start pfmtop profile");
	if (control->timeline->is_rewound)
		return error_set(
			err, "that was not sampled at this time; Space returns to the present, where p profiles it");
	if (!sample_plan_resolve(control->resolver, event, &order.sampling, &notices, err))
		return false;
	for (char *doubt; (doubt = vector_shift(&control->resolver->notices));)
		vector_unshift(&notices, doubt);
	if (notices.count)
		messages_say(link->messages, "%s", (const char *)notices.items[0]);
	vector_free_items(&notices);
	order.sampling.id = ++control->last_id;
	source_link_send(link, &(struct command){ COMMAND_SAMPLE, .sampling = order.sampling });
	if (control->latest || !control->fallback.sampling.id)
		control->fallback = control->asked;
	if (order.sampling.focus.serial != control->asked.sampling.focus.serial)
		narrow(&control->query, NULL);
	control->asked = order;
	drop_profiles(control);
	if (order.sampling.with_data != (control->query.by == BY_DATA))
		control->query.by = order.sampling.with_data ? BY_DATA : BY_FUNCTION;
	return true;
}

void sampling_control_keep_calls(const struct sampling_control *control, struct sampling *sampling)
{
	const struct sampling *asked = &control->asked.sampling;

	strcpy(sampling->during, sampling->with_data ? "" : asked->during);
	sampling->slower_than_ns = sampling->with_data ? 0 : asked->slower_than_ns;
}

bool sampling_control_start(struct sampling_control *control, struct sampling sampling, const char *event)
{
	struct sampling_order order = { sampling,
		                        sampling.focus.serial ? SAMPLING_FOR_SELECTION : SAMPLING_FOR_TARGET };
	struct error err;

	if (!send_order(control, order, event, &err)) {
		messages_say(control->timeline->link->messages, "%s", err.message);
		return false;
	}
	timeline_resume(control->timeline);
	return true;
}

/* Whether a profile is being taken, or there is one and no new one could be taken of this task. */
static bool has_profile_for(const struct sampling_control *control, const struct task *task)
{
	if (timeline_is_past(control->timeline))
		return control->shown || control->syscalls;
	return control->asked.purpose != SAMPLING_OFF ||
	       (control->latest && (control->timeline->link->has_ended || task->state == STATE_EXITED));
}

/* Narrows the profile to the task if it `is_suitable` and has the task, and otherwise starts one with `settings`. */
static bool select_task(struct sampling_control *control, const struct task *task, bool is_suitable,
                        struct sampling settings, const char *event)
{
	bool needs_target = group_kind(task->serial) == GROUP_OF_GONE;

	settings.focus = needs_target ? (struct task){ 0 } : *task;
	if (!is_suitable || !has_profile_for(control, task) || !sampling_control_covers(control, &settings.focus)) {
		if (!sampling_control_start(control, settings, event))
			return false;
		if (!needs_target)
			return true;
		control->asked.purpose = SAMPLING_FOR_SELECTION;
	}
	if (control->asked.purpose == SAMPLING_FOR_DETAIL)
		control->asked.purpose = SAMPLING_FOR_SELECTION;
	if (task->serial == sampling_control_settings(control)->focus.serial)
		narrow(&control->query, NULL);
	else if (task->kind == ROW_GROUP)
		narrow_to_group(control, task);
	else
		narrow(&control->query, task);
	return true;
}

bool sampling_control_select(struct sampling_control *control, const struct task *task, const char *event)
{
	const struct sampling *sampling = sampling_control_settings(control);

	return select_task(control, task,
	                   !sampling->of_syscalls && !*sampling->during && !sampling->has_no_event &&
	                           (!event || strcmp(event, sampling->event.name) == 0),
	                   sampling_control_plain_settings(control, task), event);
}

bool sampling_control_select_wall(struct sampling_control *control, const struct task *task)
{
	const struct source_link *link = control->timeline->link;
	struct sampling settings = sampling_control_plain_settings(control, task);
	bool is_suitable = sampling_control_settings(control)->wall && sampling_control_covers(control, task);

	settings.wall = true;
	if (!source_link_can(link, SOURCE_CAN_SAMPLE) || link->has_ended || timeline_is_past(control->timeline)) {
		if (!is_suitable || !control->shown)
			return false;
	}
	return select_task(control, task, is_suitable, settings, NULL);
}

void sampling_control_pin(struct sampling_control *control, struct profile *profile)
{
	bool was_pinned = control->is_pinned;

	control->is_pinned = profile;
	if (profile) {
		narrow(&control->query, NULL);
		show(control, profile);
	} else if (was_pinned) {
		show_for_time(control);
	}
}

bool sampling_control_select_syscalls(struct sampling_control *control, const struct task *task)
{
	const struct sampling *sampling = sampling_control_settings(control);
	bool is_suitable = sampling->of_syscalls && (task->serial || !sampling->focus.serial);

	if (!is_suitable && (timeline_is_past(control->timeline) || control->timeline->link->has_ended)) {
		messages_say(control->timeline->link->messages,
		             "these system calls were not counted at this time; press S, or run pfmtop syscalls, while "
		             "the program runs");
		return false;
	}
	narrow(&control->query, NULL);
	return select_task(control, task, is_suitable, (struct sampling){ .of_syscalls = true }, NULL);
}

void sampling_control_sample_detail(struct sampling_control *control, const struct task *thread)
{
	const struct source_link *link = control->timeline->link;

	if (thread->serial == control->detail_serial || control->timeline->held ||
	    !source_link_can(link, SOURCE_CAN_SAMPLE))
		return;
	struct sampling_order order = { sampling_control_plain_settings(control, thread), SAMPLING_FOR_DETAIL };

	control->detail_serial = thread->serial;
	control->detail_refusal = (struct error){ 0 };
	if (control->asked.purpose == SAMPLING_OFF && thread->state != STATE_EXITED && !link->has_ended)
		send_order(control, order, NULL, &control->detail_refusal);
}

void sampling_control_stop(struct sampling_control *control)
{
	if (control->asked.purpose != SAMPLING_OFF && !control->timeline->link->has_ended)
		source_link_send(control->timeline->link, &(struct command){ .kind = COMMAND_END_SAMPLING });
	control->asked.purpose = SAMPLING_OFF;
}

void sampling_control_leave(struct sampling_control *control)
{
	narrow(&control->query, NULL);
	if (control->asked.purpose != SAMPLING_FOR_SELECTION)
		return;
	if (control->asked.sampling.of_syscalls) {
		control->detail_serial = 0;
		sampling_control_stop(control);
		return;
	}
	if (control->is_detail_open) {
		control->asked.purpose = SAMPLING_FOR_DETAIL;
		return;
	}
	sampling_control_stop(control);
	messages_say(control->timeline->link->messages, "sampling has ended; Tab shows its figures");
}

static void take_refusal(struct sampling_control *control, const char *why)
{
	if (control->asked.purpose == SAMPLING_FOR_DETAIL)
		error_set(&control->detail_refusal, "%s", why);
	else
		messages_say(control->timeline->link->messages, "%s", why);
	control->asked = control->fallback;
	drop_profiles(control);
	if (control->query.by == BY_DATA && !control->asked.sampling.with_data)
		control->query.by = BY_FUNCTION;
}

static void take_profile(struct sampling_control *control, struct profile *profile)
{
	/* A source that takes no requests decides by itself what is sampled. */
	if (!source_link_can(control->timeline->link, SOURCE_CAN_SAMPLE))
		control->asked = (struct sampling_order){ profile->sampling, SAMPLING_FOR_TARGET };
	if (profile->sampling.id == control->asked.sampling.id) {
		set_latest(control, profile);
		if (!control->timeline->held && !control->is_pinned)
			show(control, profile);
		if (!profile->status.is_running)
			control->asked.purpose = SAMPLING_OFF;
	} else if (profile->sampling.id == control->fallback.sampling.id && !profile->status.is_running) {
		control->fallback.purpose = SAMPLING_OFF;
	}
}

void sampling_control_take_update(struct sampling_control *control, const struct update *update)
{
	if (update->kind == UPDATE_PROFILE)
		take_profile(control, update->profile);
	else if (update->kind == UPDATE_SAMPLING_REFUSED && update->request_id == control->asked.sampling.id)
		take_refusal(control, update->message);
	else if (update->kind == UPDATE_SNAPSHOT && control->query.group_pids)
		group_list_members(&control->group, &update->snapshot->processes, &control->group_pids);
	else if (update->kind == UPDATE_JUMP)
		set_latest(control, NULL);
}
