#include "ui/screen/triggers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/plan/call_plan.h"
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

static void note_request(struct screen *screen, const struct call_request *request)
{
	struct caller *caller = &screen->caller;

	triggers_free(caller);
	caller->asked = *request;
	caller->asked.events = NULL;
	caller->planned = event_list_retain(screen->setup.plan->events);
	caller->is_on = true;
	caller->function = 0;
	*caller->refusal.message = '\0';
	screen->cursors[VIEW_CALLS] = (struct cursor){ 0 };
}

void triggers_adopt(struct screen *screen, const struct call_request *request)
{
	note_request(screen, request);
	screen->caller.parent = screen->view;
	screen->caller.listing = request->slice_period ? LIST_LATEST : LIST_SLOWEST;
	state_show(screen, VIEW_CALLS);
}

static bool send_request(struct screen *screen, struct call_request request)
{
	struct vector notices = { 0 };
	struct error err;

	request.id = screen->caller.asked.id + 1;
	request.lists_calls = screen->setup.recorder != NULL;
	bool works = call_plan_resolve(screen->setup.resolver, screen->setup.plan->events,
	                               request.slice_period ? screen->caller.asked.functions[0] : NULL, &request,
	                               &notices, &err);
	struct command command = { COMMAND_MEASURE_CALLS, request.events,
		                   .call_request = alloc_copy(&request, sizeof request) };
	const char *notice = state_take_notices(screen, &notices);

	if (!works || notice)
		state_say(screen, "%s", works ? notice : err.message);
	vector_free(&notices);
	if (works && state_send(screen, &command)) {
		note_request(screen, &request);
		return true;
	}
	event_list_release(command.events);
	free(command.call_request);
	return false;
}

static void open_view(struct screen *screen, struct call_request *request)
{
	request->is_interactive = true;
	if (!send_request(screen, *request))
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
	const struct frame *frames[MAX_STACK_FRAMES];
	const struct profile *profile = profiler->shown;
	struct sighting seen = { 0 };
	double most = 0;

	PROFILE_QUERY_EACH_STACK (stack, &profiler->query, profile) {
		const struct symbol *thread = &profile->symbols.items[stack->thread];

		for (size_t i = profile_stack_frames(profile, stack, frames); i-- > 0;) {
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
	const struct profile_query *query = &screen->profiler.query;

	*focus = screen->profiler.asked.sampling.focus;
	if (focus->serial && focus->kind != ROW_CPU && !query->only_tid)
		return true;
	if (seen->is_in_several && has_named_target(screen))
		return true;
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		if (process->task.pid != seen->thread->pid || process->task.life != ROW_LIVE)
			continue;
		*focus = process->task;
		VECTOR_EACH (const struct row, row, &process->process->rows)
			if (query->only_tid && row->task.tid == query->only_tid)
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
	struct call_request request = { .function_count = 1 };
	struct sighting seen = symbol ? find_code(profiler, function) : (struct sighting){ 0 };

	if (!symbol || symbol->kind > SYMBOL_UNNAMED) {
		state_say(screen, "only a function has calls; select one, or open this row with Enter");
	} else if (symbol->kind == SYMBOL_INLINED) {
		state_say(
			screen, "it was inlined, so it has no calls; select %s, which holds it",
			profile->symbols.items[code_listing_outer_function(profile, &profiler->query, function)].name);
	} else if (!seen.thread || *profile->modules.items[symbol->module].name == '[') {
		state_say(screen, "only a program's or a library's own code can be probed; select one of its callers");
	} else if (!history_at(&screen->history, 0) || !choose_focus(screen, &seen, &request.focus)) {
		state_say(screen, "its process is not among the tasks here; run pfmtop calls FUNCTION -p %d",
		          seen.thread->pid);
	} else {
		snprintf(request.functions[0], NAME_SIZE, "%s", symbol->name);
		snprintf(request.function_address, sizeof request.function_address, "%s:0x%" PRIx64,
		         profile->modules.items[symbol->module].name, seen.address);
		open_view(screen, &request);
	}
}

void triggers_on_names(struct screen *screen, const char *names)
{
	bool has_asked = screen->view == VIEW_CALLS && screen->caller.asked.id;
	struct call_request request = { .focus = has_asked ? screen->caller.asked.focus
		                                           : requests_selected_task(screen) };
	struct error err;

	if (names[strspn(names, " ")] && !call_request_add_functions(&request, names, &err)) {
		state_say(screen, "%s", err.message);
		return;
	}
	if (request.function_count == 0)
		return;
	if (request.focus.serial ? request.focus.kind == ROW_CPU : !has_named_target(screen))
		state_say(screen, "probes need a process; select one among the tasks, and press t there");
	else
		open_view(screen, &request);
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
		state_send(screen, &(struct command){ .kind = COMMAND_MEASURE_CALLS });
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
		caller->asked = update->call_stats->request;
		caller->asked.events = NULL;
		caller->is_on = true;
	}
	if (update->kind == UPDATE_CALLS_REFUSED && update->request_id == caller->asked.id) {
		error_set(&caller->refusal, "%s", update->message);
		caller->is_on = false;
	} else if (update->call_stats && update->call_stats->request.id == caller->asked.id) {
		caller->is_on &= update->call_stats->is_running;
		calls_release_stats(caller->latest);
		caller->latest = calls_retain_stats(update->call_stats);
		if (!screen->held)
			state_show_calls(screen, caller->latest);
	}
}
