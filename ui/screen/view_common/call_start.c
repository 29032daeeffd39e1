#include "ui/screen/view_common/call_start.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/views/views.h"
#include "ui/table/profile/code_listing.h"

static void start(struct screen *screen, struct call_request *request)
{
	const struct view_type *from = view_stack_root(view_stack_top(&screen->views))->type;

	request->is_interactive = request->takes_stacks = true;
	if (!call_control_start(&screen->calls, *request))
		return;
	timeline_resume(&screen->timeline);
	if (from != &calls_view)
		view_stack_show_tab(&screen->views, &calls_view)->opener = from;
}

static bool has_named_target(const struct screen *screen)
{
	enum target_kind kind = screen->setup->target->kind;

	return kind == TARGET_PROCESSES || kind == TARGET_THREADS || kind == TARGET_COMMAND;
}

/* Where a profile's samples found a function running. */
struct function_site {
	uint64_t address;
	const struct symbol *thread; /* The one with its hottest stack; NULL if no sample has its address. */
	bool is_in_several_processes;
};

static struct function_site find_site(const struct sampling_control *sampling, uint32_t function)
{
	const struct frame *frames[MAX_STACK_FRAMES];
	const struct profile *profile = sampling->shown;
	struct function_site site = { 0 };
	double most = 0;

	PROFILE_QUERY_EACH_STACK (stack, &sampling->query, profile) {
		const struct symbol *thread = &profile->symbols.items[stack->thread];

		for (size_t i = profile_stack_frames(profile, stack, frames); i-- > 0;) {
			if (frames[i]->symbol != function || !frames[i]->address)
				continue;
			site.is_in_several_processes |= site.thread && site.thread->pid != thread->pid;
			if (stack->weights.total > most) {
				most = stack->weights.total;
				site.address = frames[i]->address;
				site.thread = thread;
			}
		}
	}
	return site;
}

/*
 * Chooses the tasks to probe: those that are sampled and shown. Of a whole target that is only the process that runs
 * the function, unless several processes of a named target do. Returns false if that process is not among the tasks.
 */
static bool choose_focus(const struct screen *screen, const struct function_site *site, struct task *focus)
{
	const struct snapshot *snapshot = timeline_newest(&screen->timeline);
	pid_t only_tid = screen->sampling.query.only_tid;

	*focus = screen->sampling.asked.sampling.focus;
	if (!snapshot)
		return false;
	if ((focus->serial && focus->kind != ROW_CPU && focus->kind != ROW_GROUP && !only_tid) ||
	    (focus->kind != ROW_GROUP && site->is_in_several_processes && has_named_target(screen)))
		return true;
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		if (process->task.pid != site->thread->pid || process->task.life != ROW_LIVE)
			continue;
		*focus = process->task;
		VECTOR_EACH (const struct row, row, &process->process->rows)
			if (only_tid && row->task.tid == only_tid)
				*focus = row->task;
		return true;
	}
	return false;
}

/* The functions of Python, Java and node have a script or JIT_MODULE in place of a binary. */
static bool is_of_runtime(const struct profile_module *module)
{
	return !module->path && (*module->name != '[' || strcmp(module->name, JIT_MODULE) == 0);
}

void call_start_on_symbol(struct screen *screen, const struct symbol *symbol)
{
	const struct profile *profile = screen->sampling.shown;
	const char *module = profile->modules.items[symbol->module].name;
	uint32_t function = (uint32_t)(symbol - profile->symbols.items);
	struct function_site site = find_site(&screen->sampling, function);
	struct call_request request = { .function_count = 1 };

	if (symbol->kind == SYMBOL_INLINED) {
		messages_say(
			&screen->messages, "it was inlined, so it has no calls; select %s, which holds it",
			profile->symbols.items[code_listing_outer_function(profile, &screen->sampling.query, function)]
				.name);
	} else if (is_of_runtime(&profile->modules.items[symbol->module])) {
		messages_say(&screen->messages,
		             "no probe can go on interpreted or generated code; Enter shows its time and its callers");
	} else if (!site.thread || *module == '[') {
		messages_say(&screen->messages,
		             "only a program's or a library's own code can be probed; select one of its callers");
	} else if (!choose_focus(screen, &site, &request.focus)) {
		messages_say(&screen->messages,
		             "its process is not among the tasks here; run pfmtop calls FUNCTION -p %d",
		             site.thread->pid);
	} else {
		snprintf(request.functions[0], NAME_SIZE, "%s", symbol->name);
		snprintf(request.function_address, sizeof request.function_address, "%s:0x%" PRIx64, module,
		         site.address);
		start(screen, &request);
	}
}

static void start_on_names(struct view *view, const char *names)
{
	struct screen *screen = view->screen;
	struct call_request request = { .focus = view->type == &calls_view ? screen->calls.asked.focus
		                                                           : screen->selected_task };
	struct error err;

	if (*names && !call_request_add_functions(&request, names, &err))
		messages_say(&screen->messages, "%s", err.message);
	else if (request.function_count == 0)
		return;
	else if (request.focus.serial ? request.focus.kind == ROW_CPU || request.focus.kind == ROW_GROUP
	                              : !has_named_target(screen))
		messages_say(&screen->messages, "probes need a process; select one among the tasks, and press t there");
	else
		start(screen, &request);
}

void call_start_ask_functions(struct view *view, int key)
{
	struct screen *screen = view->screen;

	prompt_open(&screen->prompt, start_on_names, "measure each call of:");
	if (view->type == &calls_view &&
	    *screen->calls.refusal.message) /* The refused name is there to be corrected. */
		text_copy_clean(screen->prompt.text, PROMPT_SIZE, screen->calls.asked.functions[0]);
}

void call_start_offer_near_name(struct view *view, const struct update *update)
{
	const char *const lead = "the nearest: ";
	struct screen *screen = view->screen;
	const struct call_request *asked = &screen->calls.asked;

	if (update->kind != UPDATE_CALLS_REFUSED || update->request_id != asked->id || !asked->is_interactive ||
	    asked->function_count != 1 || view != view_stack_top(&screen->views) || screen->prompt.answer ||
	    timeline_is_past(&screen->timeline) || !strstr(update->message, lead))
		return;
	call_start_ask_functions(view, 't');
	text_copy_clean(screen->prompt.text, PROMPT_SIZE, strstr(update->message, lead) + strlen(lead));
	screen->prompt.text[strcspn(screen->prompt.text, ",;")] = '\0';
}
