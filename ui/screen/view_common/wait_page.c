#include "ui/screen/view_common/wait_page.h"

#include <string.h>

#include "src/base/text.h"
#include "ui/screen/view_common/call_start.h"

void wait_page_build(struct wait_page *page, const char *filter)
{
	struct wait_control *control = &page->view.screen->waits;
	const struct wait_sums *sums = wait_control_sums(control);

	text_copy_clean(page->query.filter, sizeof page->query.filter, filter);
	page->selected = NULL;
	if (wait_control_is_starting(control)) {
		wait_list_free(&page->list);
		page->list.sums = sums;
		page->revision = 0;
	} else if (page->revision != control->revision || !page->list.sums ||
	           page->query.folds != page->built_query.folds ||
	           page->query.hides_idle != page->built_query.hides_idle ||
	           strcmp(page->query.filter, page->built_query.filter) != 0) {
		wait_list_free(&page->list);
		wait_list_build(&page->list, sums, &page->query);
		page->revision = control->revision;
		page->built_query = page->query;
	}
}

void wait_page_export(const struct view *view, struct page *page)
{
	page->view = RUN_WAITS;
	page->waits = wait_control_sums(&view->screen->waits);
	page->wait_query = ((const struct wait_page *)view)->query;
}

void wait_page_select(struct wait_page *page, const struct wait_row *row)
{
	struct screen *screen = page->view.screen;
	const struct snapshot *shown = timeline_shown(&screen->timeline);
	struct row_key key = row ? row->thread->key : (struct row_key){ 0 };

	page->selected = row;
	/* Like threads stand for their process, or for the whole target if they are of many. */
	key.row = row && row->threads > 1 ? key.process : key.row;
	const struct row *task = row && !row->has_many_processes ? snapshot_find(shown, key) : NULL;

	if (row)
		screen->selected_task = task ? task->task : screen->waits.focus;
}

bool wait_page_require_culprit(const struct view *view, const struct culprit *culprit)
{
	if (!culprit)
		messages_say(&view->screen->messages, "no task is known to be behind this wait; %s",
		             wait_control_shown_request(&view->screen->waits).id
		                     ? "its stack may say more"
		                     : "a close reading finds more culprits");
	return culprit;
}

bool wait_page_require_task(const struct view *view)
{
	pid_t outsider = ((const struct wait_page *)view)->outsider;

	if (outsider)
		messages_say(&view->screen->messages, "it is outside the target; look at it with pfmtop -p %d",
		             outsider);
	return !outsider;
}

void wait_page_close(struct view *view)
{
	wait_list_free(&((struct wait_page *)view)->list);
}

void wait_page_describe(const struct view *view, struct heading *heading)
{
	const struct wait_control *control = &view->screen->waits;
	struct wait_request request = wait_control_shown_request(control);

	snprintf(heading->mode, HEADING_SIZE, control->shows_totals ? "since reading began" : "the last %d s",
	         (int)(WAIT_WINDOW_NS / NS_PER_SECOND));
	*heading->note = *heading->limits = *heading->baseline = '\0';
	heading->threads = 0;
	heading->has_peaks = false;
	view_add_task_step(heading, control->focus.serial ? &control->focus : &request.focus);
}

static void toggle_totals(struct view *view, int key)
{
	view->screen->waits.shows_totals ^= true;
}

static void open_profile(struct view *view, int key)
{
	struct screen *screen = view->screen;

	if (wait_page_require_task(view) && sampling_control_select(&screen->sampling, &screen->selected_task, NULL))
		view_stack_reopen_tab(&screen->views, &profile_view);
}

static void ask_functions(struct view *view, int key)
{
	if (wait_page_require_task(view))
		call_start_ask_functions(view, key);
}

static void open_flame(struct view *view, int key)
{
	const struct wait_row *row = ((const struct wait_page *)view)->selected;
	const struct wait_frame *own = row ? wait_own_frame(row->wait) : NULL;

	flame_open_wall_time(view->screen, own ? own->function : NULL);
}

static const struct action actions[] = {
	{ "flame", "f", NEEDS_NOTHING, "a flame graph of the selection's wall time", .run = open_flame },
	{ "profile", "p", NEEDS_NOTHING, "profile the selection, to see where it runs", .run = open_profile },
	{ "function", "t", NEEDS_PROBES, "name functions, and measure each of their calls", .run = ask_functions },
	{ "totals", "m", NEEDS_NOTHING, "the last ten seconds, or all since reading began", .run = toggle_totals },
	{ .run = NULL },
};

const struct key_group wait_keys = { "In the table of waits and in one wait", "waits", .actions = actions };
