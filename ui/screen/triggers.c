#include "ui/screen/triggers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/triggered.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/requests.h"
#include "ui/screen/rewind.h"
#include "ui/screen/view.h"

void triggers_free(struct caller *caller)
{
	calls_release_stats(caller->latest);
	calls_release_stats(caller->shown);
	event_list_release(caller->planned);
	caller->latest = caller->shown = NULL;
	caller->planned = NULL;
}

static void note_request(struct screen *screen, const struct trigger *trigger)
{
	struct caller *caller = &screen->caller;

	triggers_free(caller);
	caller->asked = *trigger;
	caller->asked.events = NULL;
	caller->planned = event_list_retain(screen->setup.plan->events);
	caller->is_on = true;
	caller->function = 0;
	*caller->refusal.message = '\0';
	screen->cursors[VIEW_CALLS] = (struct cursor){ 0 };
}

void triggers_adopt(struct screen *screen, const struct trigger *trigger)
{
	note_request(screen, trigger);
	screen->caller.parent = screen->view;
	screen->caller.listing = trigger->period ? LIST_LATEST : LIST_SLOWEST;
	state_show(screen, VIEW_CALLS);
}

static bool send_request(struct screen *screen, struct trigger trigger)
{
	struct vector notices = { 0 };
	struct error err;

	trigger.id = screen->caller.asked.id + 1;
	trigger.lists = screen->setup.recorder != NULL;
	bool works =
		triggered_resolve(screen->setup.resolver, screen->setup.plan->events,
	                          trigger.period ? screen->caller.asked.functions[0] : NULL, &trigger, &notices, &err);
	struct command command = { COMMAND_TRIGGER, trigger.events, .trigger = alloc_copy(&trigger, sizeof trigger) };
	const char *notice = state_take_notices(screen, &notices);

	if (!works || notice)
		state_say(screen, "%s", works ? notice : err.message);
	vector_free(&notices);
	if (works && state_send(screen, &command)) {
		note_request(screen, &trigger);
		return true;
	}
	event_list_release(command.events);
	free(command.trigger);
	return false;
}

static void open_view(struct screen *screen, struct trigger *trigger)
{
	trigger->is_from_key = true;
	if (!send_request(screen, *trigger))
		return;
	screen->caller.ends_on_leaving = true;
	screen->caller.parent = screen->view == VIEW_CALLS ? screen->caller.parent : screen->view;
	rewind_resume(screen);
	state_show(screen, VIEW_CALLS);
}

/* Where a row's real function ran. */
struct sighting {
	uint64_t address;
	const struct symbol *thread; /* That ran it most; NULL if it has no code. */
	bool is_in_several; /* Processes. */
};

static struct sighting find_code(const struct profiler *profiler, uint32_t function)
{
	const struct frame *frames[MOST_FRAMES];
	const struct profile *profile = profiler->shown;
	struct sighting seen = { 0 };
	double most = 0;

	LENS_EACH_STACK (stack, &profiler->lens, profile) {
		const struct symbol *thread = &profile->symbols.items[stack->thread];

		for (size_t i = profile_unfold(profile, stack, frames); i-- > 0;) {
			if (frames[i]->symbol != function || !frames[i]->address)
				continue;
			seen.is_in_several |= seen.thread && seen.thread->pid != thread->pid;
			if (stack->weights.total > most) {
				most = stack->weights.total;
				seen.address = frames[i]->address;
				seen.thread = thread;
			}
		}
	}
	return seen;
}

static bool has_named_target(const struct screen *screen)
{
	enum target_kind kind = screen->setup.target->kind;

	return kind == TARGET_PROCESSES || kind == TARGET_THREADS || kind == TARGET_COMMAND;
}

/* What is sampled and shown; but only the process that runs the function, unless several of a named target do. */
static bool choose_focus(const struct screen *screen, const struct sighting *seen, struct task *focus)
{
	const struct snapshot *snapshot = history_at(&screen->history, 0);
	const struct lens *lens = &screen->profiler.lens;

	*focus = screen->profiler.asked.sampling.focus;
	if (focus->serial && focus->kind != ROW_CPU && !lens->only_tid)
		return true;
	if (seen->is_in_several && has_named_target(screen))
		return true;
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		if (process->task.pid != seen->thread->pid || process->task.life != ROW_WATCHED)
			continue;
		*focus = process->task;
		VECTOR_EACH (const struct row, row, &process->process->rows)
			if (lens->only_tid && row->task.tid == lens->only_tid)
				*focus = row->task;
		return true;
	}
	return false;
}

void triggers_on_selection(struct screen *screen, int key)
{
	const struct profiler *profiler = &screen->profiler;
	const struct profile *profile = profiler->shown;
	const struct symbol *symbol = !profile                    ? NULL
	                              : screen->view == VIEW_CODE ? &profile->symbols.items[profiler->code_symbol]
	                                                          : view_of(screen)->selected_row(screen).symbol;
	uint32_t function = symbol ? (uint32_t)(symbol - profile->symbols.items) : 0;
	struct trigger trigger = { .function_count = 1 };
	struct sighting seen = symbol ? find_code(profiler, function) : (struct sighting){ 0 };

	if (!symbol || symbol->kind > SYMBOL_UNNAMED) {
		state_say(screen, "only a function has calls; select one, or open this row with Enter");
	} else if (symbol->kind == SYMBOL_INLINED) {
		state_say(screen, "it was inlined, so it has no calls; select %s, which holds it",
		          profile->symbols.items[annotated_host(profile, &profiler->lens, function)].name);
	} else if (!seen.thread || *profile->modules.items[symbol->module].name == '[') {
		state_say(screen, "only a program's or a library's own code can be probed; select one of its callers");
	} else if (!history_at(&screen->history, 0) || !choose_focus(screen, &seen, &trigger.focus)) {
		state_say(screen, "its process is not among the tasks here; run pfmtop calls FUNCTION -p %d",
		          seen.thread->pid);
	} else {
		snprintf(trigger.functions[0], NAME_SIZE, "%s", symbol->name);
		snprintf(trigger.pointer, sizeof trigger.pointer, "%s:0x%" PRIx64,
		         profile->modules.items[symbol->module].name, seen.address);
		open_view(screen, &trigger);
	}
}

void triggers_on_names(struct screen *screen, const char *names)
{
	bool has_asked = screen->view == VIEW_CALLS && screen->caller.asked.id;
	struct trigger trigger = { .focus = has_asked ? screen->caller.asked.focus : requests_selected_task(screen) };
	struct error err;

	if (names[strspn(names, " ")] && !trigger_add_functions(&trigger, names, &err)) {
		state_say(screen, "%s", err.message);
		return;
	}
	if (trigger.function_count == 0)
		return;
	if (trigger.focus.serial ? trigger.focus.kind == ROW_CPU : !has_named_target(screen))
		state_say(screen, "probes need a process; select one among the tasks, and press t there");
	else
		open_view(screen, &trigger);
}

void triggers_restart(struct screen *screen, int key)
{
	if (screen->caller.asked.id)
		send_request(screen, screen->caller.asked);
	else
		state_say(screen, "no function has been measured yet; name one with t");
}

void triggers_end(struct screen *screen, int key)
{
	if (screen->caller.is_on && !screen->has_ended)
		state_send(screen, &(struct command){ .kind = COMMAND_TRIGGER });
	screen->caller.is_on = false;
}

void triggers_next_listing(struct screen *screen, int key)
{
	screen->caller.listing = (screen->caller.listing + 1) % CALL_LISTING_COUNT;
	*state_cursor(screen) = (struct cursor){ 0 };
}

void triggers_leave(struct screen *screen)
{
	struct caller *caller = &screen->caller;

	if (caller->is_on && caller->ends_on_leaving) {
		triggers_end(screen, 0);
		state_say(screen, "the probes are gone; the Calls tab keeps their figures");
	}
	state_show(screen, state_is_of_profile(caller->parent) ? screen->profile_view : screen->task_view);
}

void triggers_follow_plan(struct screen *screen)
{
	struct caller *caller = &screen->caller;

	if (caller->is_on && caller->planned && !screen->has_ended && !screen->fallback &&
	    caller->planned != screen->setup.plan->events && !send_request(screen, caller->asked))
		triggers_end(screen, 0);
}

void triggers_take_update(struct screen *screen, struct update *update)
{
	struct caller *caller = &screen->caller;

	if (update->call_stats)
		history_push_calls(&screen->history, update->call_stats);
	if (update->call_stats && state_is_replay(screen)) {
		caller->asked = update->call_stats->trigger;
		caller->asked.events = NULL;
		caller->is_on = true;
	}
	if (update->kind == UPDATE_TRIGGER_REFUSED && update->request_id == caller->asked.id) {
		error_set(&caller->refusal, "%s", update->message);
		caller->is_on = false;
	} else if (update->call_stats && update->call_stats->trigger.id == caller->asked.id) {
		caller->is_on &= update->call_stats->is_running;
		calls_release_stats(caller->latest);
		caller->latest = calls_retain_stats(update->call_stats);
		if (!screen->held)
			state_show_calls(screen, caller->latest);
	}
}
