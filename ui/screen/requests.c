#include "ui/screen/requests.h"

#include <stdio.h>
#include <string.h>

#include "events/plan/sample_plan.h"
#include "ui/screen/rewind.h"

static void show_list(struct screen *screen)
{
	screen->cursors[VIEW_PROFILE] = (struct cursor){ 0 };
	state_show(screen, VIEW_PROFILE);
}

static void narrow(struct profiler *profiler, const struct task *task)
{
	profiler->query.only_pid = task ? task->pid : 0;
	profiler->query.only_tid = task && task->kind == ROW_THREAD ? task->tid : 0;
	profiler->query.only_module = profiler->query.only_datum = 0;
	profiler->has_outer_lens = false;
}

/* `name` is NULL for the usual event of that kind of request. */
static bool send_request(struct screen *screen, struct request request, const char *name, struct error *err)
{
	struct profiler *profiler = &screen->profiler;
	struct vector notices = { 0 };

	if (state_is_replay(screen))
		return error_set(err, "the recording has no such samples at this time; Tab shows those that it has");
	if (screen->has_ended)
		return error_set(err, "measuring is over; quit with q and start pfmtop profile");
	if (screen->is_rewound)
		return error_set(
			err, "that was not sampled at this time; Space returns to the present, where p profiles it");
	if (!sample_plan_resolve(screen->setup.resolver, name, &request.sampling, &notices, err))
		return false;
	if (notices.count)
		state_say(screen, "%s", (const char *)notices.items[0]);
	vector_free_items(&notices);
	request.sampling.id = ++profiler->last_id;
	state_send(screen, &(struct command){ COMMAND_SAMPLE, .sampling = request.sampling });
	if (profiler->latest || !profiler->before.sampling.id)
		profiler->before = profiler->asked;
	if (request.sampling.focus.serial != profiler->asked.sampling.focus.serial)
		narrow(profiler, NULL);
	profiler->asked = request;
	profiler_forget(profiler);
	if (request.sampling.with_data != (profiler->query.by == BY_DATA))
		profiler->query.by = request.sampling.with_data ? BY_DATA : BY_FUNCTION;
	screen->profile_view = VIEW_PROFILE;
	return true;
}

static bool ask(struct screen *screen, struct sampling sampling, const char *name)
{
	struct error err;

	if (screen->profiler.latest && screen->profiler.latest->samples && state_is_of_profile(screen->view))
		state_say(screen, "a new profile has begun, without the earlier samples");
	bool was_sent = send_request(
		screen, (struct request){ sampling, sampling.focus.serial ? CAUSE_SELECTION : CAUSE_TARGET }, name,
		&err);

	if (was_sent) {
		rewind_resume(screen);
		show_list(screen);
	} else {
		state_say(screen, "%s", err.message);
	}
	return was_sent;
}

static const char *present_event(const struct profiler *profiler)
{
	return *profiler->asked.sampling.event.name ? profiler->asked.sampling.event.name : NULL;
}

/* The present settings for another kind of event. A period means something else there. */
static struct sampling plain_settings(const struct profiler *profiler, const struct task *focus)
{
	struct sampling sampling = profiler->asked.sampling;

	sampling.period = 0;
	sampling.is_explicit = sampling.with_data = sampling.off_cpu = false;
	sampling.focus = *focus;
	return sampling;
}

struct task requests_selected_task(const struct screen *screen)
{
	const struct task_line *line = state_line(screen);
	enum row_kind kind = line ? line->row->task.kind : ROW_ALL_CPUS;

	if (state_is_of_profile(screen->view))
		return profiler_sampling(&screen->profiler)->focus;
	if (kind == ROW_PROCESS || kind == ROW_THREAD || kind == ROW_CPU)
		return line->row->task;
	return line && line->process->task.kind == ROW_PROCESS ? line->process->task : (struct task){ 0 };
}

void requests_profile_selection(struct screen *screen, int key)
{
	struct profiler *profiler = &screen->profiler;
	const struct column *column = state_column(screen);
	const char *name = column && column->event && !column->event->is_clock && !state_is_replay(screen)
	                           ? column->event->name
	                           : NULL;
	struct task task = requests_selected_task(screen);
	const struct sampling *sampling = profiler_sampling(profiler);
	bool is_there = screen->is_rewound || state_is_replay(screen)
	                        ? profiler->shown != NULL
	                        : profiler->asked.cause != CAUSE_NONE ||
	                                  (profiler->latest && (screen->has_ended || task.state == STATE_EXITED));

	state_cursor(screen)->pinned = true;
	if (!is_there || !profiler_covers(profiler, &task) || (name && strcmp(name, sampling->event.name) != 0)) {
		ask(screen, plain_settings(profiler, &task), name);
		return;
	}
	if (profiler->asked.cause == CAUSE_DETAIL)
		profiler->asked.cause = CAUSE_SELECTION;
	narrow(profiler, task.serial == sampling->focus.serial ? NULL : &task);
	show_list(screen);
}

void requests_sample_event(struct screen *screen, const char *name)
{
	struct profiler *profiler = &screen->profiler;
	struct sampling sampling = plain_settings(profiler, &profiler->candidate);
	struct event event;

	sampling.with_data =
		profiler->asked.sampling.with_data && state_is_of_profile(screen->home_view) &&
		resolver_resolve(screen->setup.resolver, name, RESOLVE_SAMPLED, &event, &(struct error){ 0 }) &&
		sample_plan_has_addresses(&event);
	sampling.is_explicit = true;
	ask(screen, sampling, name);
}

void requests_set_rate(struct screen *screen, uint64_t frequency, uint64_t period)
{
	struct sampling sampling = screen->profiler.asked.sampling;

	sampling.frequency = frequency;
	sampling.period = period;
	sampling.is_explicit = true;
	if (sampling.off_cpu)
		state_say(screen, "every wait is measured, so there is no rate; o returns to the time on the CPU");
	else
		ask(screen, sampling, present_event(&screen->profiler));
}

void requests_zero(struct screen *screen, int key)
{
	ask(screen, screen->profiler.asked.sampling, present_event(&screen->profiler));
}

void requests_restart(struct screen *screen, int key)
{
	const struct request *asked = &screen->profiler.asked;

	if (asked->cause == CAUSE_NONE)
		requests_zero(screen, key);
	else if (asked->sampling.on_full != ON_FULL_STOP)
		state_say(screen, "sampling has not stopped; z starts the profile anew");
	else
		state_send(screen, &(struct command){ .kind = COMMAND_RESTART_SAMPLING });
}

void requests_next_policy(struct screen *screen, int key)
{
	struct sampling sampling = screen->profiler.asked.sampling;

	sampling.on_full = (sampling.on_full + 1) % ON_FULL_COUNT;
	if (sampling.off_cpu)
		state_say(screen,
		          "every wait is measured, so buffers are always drained; o returns to the time on the CPU");
	else
		ask(screen, sampling, present_event(&screen->profiler));
}

void requests_toggle_kind(struct screen *screen, int key)
{
	const struct sampling *present = &screen->profiler.asked.sampling;
	struct sampling sampling = plain_settings(&screen->profiler, &present->focus);

	sampling.off_cpu = key == 'o' && !present->off_cpu;
	sampling.with_data = key == 'D' && !present->with_data;
	if (sampling.off_cpu)
		sampling.on_full = ON_FULL_DRAIN;
	bool keeps_event =
		sampling.with_data && present_event(&screen->profiler) && sample_plan_has_addresses(&present->event);

	sampling.period = keeps_event ? present->period : 0;
	ask(screen, sampling, keeps_event ? present->event.name : NULL);
}

void requests_end(struct screen *screen, int key)
{
	if (screen->profiler.asked.cause != CAUSE_NONE && !screen->has_ended)
		state_send(screen, &(struct command){ .kind = COMMAND_END_SAMPLING });
	screen->profiler.asked.cause = CAUSE_NONE;
}

void requests_leave(struct screen *screen)
{
	struct request *asked = &screen->profiler.asked;

	if (asked->cause == CAUSE_SELECTION && screen->task_view != VIEW_DETAIL)
		state_say(screen, "sampling has ended; Tab shows its figures");
	if (asked->cause == CAUSE_SELECTION)
		asked->cause = CAUSE_DETAIL; /* The next frame ends it, unless that is a thread's detail. */
	state_show(screen, screen->task_view);
}

void requests_follow_view(struct screen *screen)
{
	struct profiler *profiler = &screen->profiler;
	const struct task_line *line = screen->view == VIEW_DETAIL ? state_line(screen) : NULL;
	const struct task *task = line && line->row->task.kind == ROW_THREAD ? &line->row->task : NULL;
	struct error err = { 0 };

	if (screen->task_view != VIEW_DETAIL) {
		profiler->detail_serial = 0;
		if (profiler->asked.cause == CAUSE_DETAIL)
			requests_end(screen, 0);
	}
	if (!task || task->serial == profiler->detail_serial || screen->held || state_is_replay(screen))
		return;
	profiler->detail_serial = task->serial;
	if (profiler->asked.cause == CAUSE_NONE && task->state != STATE_EXITED && !screen->has_ended)
		send_request(screen, (struct request){ plain_settings(profiler, task), CAUSE_DETAIL }, NULL, &err);
	snprintf(profiler->detail_refusal, sizeof profiler->detail_refusal, "%s", err.message);
}

static void take_refusal(struct screen *screen, const struct update *update)
{
	struct profiler *profiler = &screen->profiler;

	if (profiler->asked.cause == CAUSE_DETAIL)
		snprintf(profiler->detail_refusal, sizeof profiler->detail_refusal, "%s", update->message);
	else
		state_say(screen, "%s", update->message);
	profiler->asked = profiler->before;
	profiler_forget(profiler);
	if (profiler->query.by == BY_DATA && !profiler->asked.sampling.with_data)
		profiler->query.by = BY_FUNCTION;
	if (profiler->asked.cause == CAUSE_NONE && state_is_of_profile(screen->view))
		state_show(screen, screen->task_view);
}

void requests_take_update(struct screen *screen, struct update *update)
{
	struct profiler *profiler = &screen->profiler;

	if (update->profile)
		history_push_profile(&screen->history, update->profile);
	if (update->profile && state_is_replay(screen))
		profiler->asked = (struct request){ update->profile->sampling, CAUSE_TARGET };
	unsigned id = profiler->asked.sampling.id;

	if (update->kind == UPDATE_SAMPLING_REFUSED && update->request_id == id) {
		take_refusal(screen, update);
	} else if (update->profile && update->profile->sampling.id == id) {
		profile_release(profiler->latest);
		profiler->latest = profile_retain(update->profile);
		if (!screen->held)
			state_show_profile(screen, profiler->latest);
		if (!update->profile->status.is_running)
			profiler->asked.cause = CAUSE_NONE;
	} else if (update->profile && update->profile->sampling.id == profiler->before.sampling.id &&
	           !update->profile->status.is_running) {
		profiler->before.cause = CAUSE_NONE;
	} else if (update->code && update->code->sampling_id == profiler_sampling(profiler)->id &&
	           update->code->symbol == profiler->code_symbol) {
		annotation_release(profiler->code);
		profiler->code = update->code;
		profiler->is_folded = false;
		update->code = NULL;
	}
}
