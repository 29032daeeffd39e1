#include "ui/screen/view_common/profile_page.h"

#include <string.h>

#include "src/base/text.h"
#include "ui/screen/view_common/call_start.h"
#include "ui/screen/view_common/jvm_request.h"
#include "ui/table/profile/profile_summary.h"

static struct profile_page *page_of(const struct view *view)
{
	return (struct profile_page *)view;
}

bool profile_page_restamp(struct build_stamp *stamp, const struct sampling_control *sampling,
                          const struct profile_query *query)
{
	bool is_current =
		stamp->is_valid && stamp->revision == sampling->revision && profile_query_equals(&stamp->query, query);

	*stamp = (struct build_stamp){ true, sampling->revision, *query };
	return !is_current;
}

/* Draws as many of the summary's lines as `height` allows, and returns how many it has. */
static int flow_summary(const struct screen *screen, int height)
{
	struct vector phrases = { 0 };

	profile_summary_header(screen->sampling.shown, &screen->sampling.query, &phrases);
	return canvas_flow(&screen->canvas, (struct area){ screen->body.top, height }, A_BOLD, &phrases);
}

void profile_page_lay_out(struct profile_page *page, size_t count)
{
	struct screen *screen = page->view.screen;
	int lines = screen->sampling.shown ? flow_summary(screen, 0) : 0;

	/* The rows must not jump up and down as the summary's numbers change. */
	if (lines > page->summary_lines || page->summary_width != COLS)
		page->summary_lines = lines;
	page->summary_width = COLS;
	int above = 1 + page->summary_lines;

	page->area = (struct area){ screen->body.top + above, screen->body.height - above };
	page->count = count;
	/* A long explanation covers the last rows, so the selection keeps clear of them. */
	cursor_scroll(&page->view.cursor, count, page->area.height - (EXPLANATION_LINES - 1));
	if (screen->sampling.latest)
		screen->selected_task = sampling_control_settings(&screen->sampling)->focus;
}

static const char *why_no_profile(const struct sampling_control *sampling)
{
	if (sampling->syscalls)
		return "Only system calls were sampled; S in the tasks shows them, and p there profiles.";
	if (timeline_is_past(sampling->timeline))
		return "Nothing had been sampled by then.";
	if (sampling->timeline->link->has_ended)
		return "Nothing was sampled.";
	if (sampling->asked.purpose != SAMPLING_OFF)
		return "Sampling...";
	return sampling->asked.sampling.focus.serial
	               ? "Nothing is sampled; z begins anew."
	               : "Nothing is sampled. Select a task and press p, or press z for all of them.";
}

bool profile_page_draw_summary(const struct profile_page *page)
{
	const struct screen *screen = page->view.screen;

	if (screen->sampling.shown)
		return flow_summary(screen, screen->body.height) && page->summary_lines < screen->body.height;
	canvas_paragraph(&screen->canvas, screen->body, why_no_profile(&screen->sampling));
	return false;
}

uint32_t profile_page_position(const struct view *view, const struct symbol *symbol)
{
	return (uint32_t)(symbol - view->screen->sampling.shown->symbols.items);
}

void profile_page_open(struct view *view)
{
	page_of(view)->generation = view->screen->sampling.generation;
}

bool profile_page_sync(struct view *view)
{
	return page_of(view)->generation == view->screen->sampling.generation;
}

/* Adds to the path what is sampled, and the part of it that is shown. */
static void describe_focus(const struct sampling_control *sampling, struct heading *heading)
{
	const struct profile_query *query = &sampling->query;
	const struct profile *profile = sampling->shown;
	const char *task = "only";

	view_add_task_step(heading, &sampling_control_settings(sampling)->focus);
	for (size_t i = 0; profile && query->only_pid && i < profile->symbols.count; i++) {
		const struct symbol *symbol = &profile->symbols.items[i];

		if (symbol->pid == query->only_pid && (!query->only_tid || symbol->tid == query->only_tid))
			task = query->only_tid ? symbol->name : profile->modules.items[symbol->module].name;
	}
	if (*query->only_group)
		view_add_step(heading, query->only_group, 0);
	if (query->only_pid)
		view_add_step(heading, task, query->only_tid ? query->only_tid : query->only_pid);
	if (profile && query->only_datum)
		view_add_step(heading, profile->symbols.items[query->only_datum].name, 0);
	if (profile && query->only_module)
		view_add_step(heading, profile->modules.items[query->only_module].name, 0);
}

void profile_page_describe(const struct view *view, struct heading *heading)
{
	const struct sampling_control *sampling = &view->screen->sampling;
	const struct sampling_status *status =
		sampling->latest && !sampling->is_pinned ? &sampling->latest->status : NULL;

	stpcpy(heading->mode, sampling->query.recent ? "recent samples" : "all samples");
	stpcpy(heading->note, sampling->query.credits_inlined ? "inlined apart" : "");
	if (sampling->query.by_own && !sampling->query.by_self)
		text_append(heading->note, sizeof heading->note, "%sown code", *heading->note ? ", " : "");
	*heading->limits = '\0';
	heading->threads = 0;
	describe_focus(sampling, heading);
	if (*view->filter)
		text_append(heading->path, HEADING_SIZE, "  filter: %s", view->filter);
	if (sampling->shown && !sampling->is_pinned && !sampling->shown->status.is_running)
		view_tell_if_over(view, heading, "this profile", sampling->shown->status.end_ns);
	if (status && !status->is_running)
		stpcpy(heading->stopped, "sampling has ended; z begins anew");
	else if (status && status->places_stopped)
		text_append(heading->stopped, HEADING_SIZE, "STOPPED: %u of the buffers %s full; r restarts sampling",
		            status->places_stopped, status->places_stopped == 1 ? "is" : "are");
	else if (status && status->places && !status->places_left)
		stpcpy(heading->stopped, "what was sampled has exited; these figures are final");
}

void profile_page_export(const struct view *view, struct page *page)
{
	page->view = RUN_PROFILE;
}

void profile_page_move(struct view *view, enum motion motion)
{
	cursor_move(&view->cursor, page_of(view)->count, page_of(view)->area.height, motion);
}

bool profile_page_click(struct view *view, int y, int x)
{
	return cursor_click(&view->cursor, page_of(view)->count, y - page_of(view)->area.top);
}

/* Returns the selected function, or NULL for any other row. The selection then stays on that row. */
static const struct symbol *pick_function(struct view *view)
{
	const struct symbol *symbol = page_of(view)->selected.symbol;

	view->cursor.is_pinned |= view->screen->sampling.shown != NULL;
	return symbol && symbol->kind <= SYMBOL_UNNAMED ? symbol : NULL;
}

void profile_page_annotate(struct view *view, int key)
{
	if (pick_function(view))
		code_open(view->screen, &page_of(view)->selected);
	else if (view->screen->sampling.shown)
		messages_say(&view->screen->messages,
		             "only a function or a line has code; select one, or open this row with Enter");
	else
		messages_say(&view->screen->messages, "there are no samples yet; press a again once they show");
}

void profile_page_open_flame(struct view *view, int key)
{
	const struct symbol *function = pick_function(view);

	flame_open(view->screen, function ? profile_page_position(view, function) : 0);
}

void profile_page_toggle_inlined(struct view *view, int key)
{
	view->screen->sampling.query.credits_inlined ^= true;
	view->cursor.is_pinned &= view->type != &profile_view;
}

void profile_page_resample(struct view *view, struct sampling sampling, bool keeps_event)
{
	struct screen *screen = view->screen;

	if (sampling.of_syscalls) {
		sampling = sampling_control_plain_settings(&screen->sampling, &sampling.focus);
		keeps_event = false;
	}
	sampling_control_keep_calls(&screen->sampling, &sampling);
	if (screen->sampling.latest && screen->sampling.latest->samples)
		messages_say(&screen->messages, "a new profile has begun, without the earlier samples");
	if (sampling_control_start(&screen->sampling, sampling,
	                           keeps_event && *sampling.event.name ? sampling.event.name : NULL))
		view_stack_reopen_tab(&screen->views, &profile_view);
}

static void measure_calls(struct view *view, int key)
{
	const struct symbol *function = pick_function(view);

	if (function)
		call_start_on_symbol(view->screen, function);
	else
		messages_say(&view->screen->messages,
		             "only a function has calls; select one, or open this row with Enter");
}

static void toggle_recent(struct view *view, int key)
{
	view->screen->sampling.query.recent ^= true;
}

static void begin_anew(struct view *view, int key)
{
	profile_page_resample(view, view->screen->sampling.asked.sampling, true);
}

static void restart(struct view *view, int key)
{
	const struct sampling_order *asked = &view->screen->sampling.asked;

	if (asked->purpose == SAMPLING_OFF)
		begin_anew(view, key);
	else if (asked->sampling.on_full != ON_FULL_STOP)
		messages_say(&view->screen->messages, "sampling has not stopped; z begins anew");
	else
		source_link_send(&view->screen->link, &(struct command){ .kind = COMMAND_RESTART_SAMPLING });
}

static void allow_downloads(struct view *view, int key)
{
	if (view->screen->sampling.shown)
		source_link_send(&view->screen->link, &(struct command){ .kind = COMMAND_DOWNLOAD });
	else
		messages_say(&view->screen->messages, "there are no samples yet; press N again once they show");
}

/* With waits, the own code comes first by default. */
static void toggle_own(struct view *view, int key)
{
	struct sampling_control *sampling = &view->screen->sampling;

	if (sampling_has_waits(sampling_control_settings(sampling))) {
		sampling->query.by_self ^= true;
	} else {
		sampling->query.by_own = !sampling->query.by_own || sampling->query.by_self;
		sampling->query.by_self = false;
	}
	view->cursor.is_pinned &= view->type != &profile_view;
}

static void open_waits(struct view *view, int key)
{
	struct view_stack *views = &view->screen->views;

	waits_open(view, key);
	if (view_stack_top(views) != view)
		view_stack_top(views)->opener = &profile_view;
}

static const struct action actions[] = {
	{ "each call", "t", NEEDS_PROBES, "measure each call of the function", .run = measure_calls },
	{ "recent", "m", NEEDS_NOTHING, "all samples, or the recent ones", .run = toggle_recent },
	{ "own code", "u", NEEDS_NOTHING, "count for your own code, or for the innermost", .run = toggle_own },
	{ "names", "N", NEEDS_SAMPLING, "download missing debug files, by debuginfod", .run = allow_downloads },
	{ "waits", "w", NEEDS_NOTHING, "what the sampled tasks wait for, and because of whom", .run = open_waits },
	{ "anew", "z", NEEDS_SAMPLING, "begin the profile anew", .run = begin_anew },
	{ "restart", "r", NEEDS_SAMPLING, "restart sampling that has stopped", .run = restart },
	{ NULL, "J", NEEDS_SIGNALS, "ask a JVM for its map, after confirmation", .run = jvm_request_ask },
	{ .run = NULL },
};

static const struct help_term terms[] = {
	{ "SELF%", "the share of the samples that fell in this very code" },
	{ "OWN%", "the same with the kernel's and the libraries' part of it" },
	{ "TOTAL%", "the same with all that it calls; > if callers are missing" },
	{ "MODULE+0x...", "a function without a name, by where it starts" },
	{ "lost, held back", "samples that found no room; pauses that the kernel imposed" },
	{ "whole stacks", "those that were followed to the start of their thread" },
	{ "notifications", "how often the kernel woke pfmtop to empty a buffer" },
	{ "drain", "sampling goes on while a buffer is emptied" },
	{ "restart, stop", "a full buffer stops it, until that is emptied or until r" },
	{ NULL, NULL },
};

const struct key_group profile_keys = { "In a profile", "profile", actions, terms };
