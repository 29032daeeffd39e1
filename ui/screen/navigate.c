#include "ui/screen/navigate.h"

#include "src/base/alloc.h"
#include "ui/screen/drill.h"
#include "ui/screen/keys.h"
#include "ui/screen/requests.h"
#include "ui/screen/triggers.h"
#include "ui/screen/view.h"

void navigate_move(struct screen *screen, int key)
{
	static const struct {
		int keys[2];
		enum motion motion;
	} motions[] = {
		{ { SPECIAL(KEY_UP), 'k' }, MOVE_UP },     { { SPECIAL(KEY_DOWN), 'j' }, MOVE_DOWN },
		{ { SPECIAL(KEY_LEFT), 'h' }, MOVE_LEFT }, { { SPECIAL(KEY_RIGHT), 'l' }, MOVE_RIGHT },
		{ { SPECIAL(KEY_PPAGE) }, MOVE_PAGE_UP },  { { SPECIAL(KEY_NPAGE) }, MOVE_PAGE_DOWN },
		{ { SPECIAL(KEY_HOME) }, MOVE_HOME },      { { SPECIAL(KEY_END) }, MOVE_END },
	};

	for (size_t i = 0; i < COUNT_OF(motions); i++)
		if (key == motions[i].keys[0] || key == motions[i].keys[1])
			view_of(screen)->move(screen, motions[i].motion);
}

void navigate_open(struct screen *screen, int key)
{
	const struct task_line *line = state_line(screen);

	if (!line)
		return;
	enum view_id view = line->row->task.kind == ROW_PROCESS ? VIEW_THREADS : VIEW_DETAIL;

	state_cursor(screen)->pinned = true;
	screen->opened = task_list_key(line);
	struct snapshot *sighting = line->snapshot == screen->baseline.snapshot ? screen->baseline.snapshot : NULL;

	if (sighting) { /* The shown interval may lack it. */
		snapshot_release(screen->last_sighting);
		screen->last_sighting = snapshot_retain(sighting);
	}
	screen->detail_parent = screen->view;
	screen->cursors[view] = (struct cursor){ 0 };
	state_show(screen, view);
}

void navigate_back(struct screen *screen, int key)
{
	struct cursor *cursor = state_cursor(screen);

	if (state_is_of_profile(screen->view))
		drill_back(screen, key);
	else if (screen->view == VIEW_CALLS)
		triggers_leave(screen);
	else if (screen->view > VIEW_DETAIL)
		state_show(screen, screen->view > VIEW_EVENTS                           ? VIEW_EVENTS
		                   : screen->picks_sampled || screen->view == VIEW_HELP ? screen->home_view
		                                                                        : screen->task_view);
	else if (*cursor->filter)
		*cursor->filter = '\0';
	else if (screen->view != state_root_view(screen))
		state_show(screen, screen->view == VIEW_DETAIL ? screen->detail_parent : VIEW_TASKS);
	else
		screen->setup.settings.filters_by_uid = false;
}

void navigate_to_menu(struct screen *screen, int key)
{
	enum view_id view = key == 'e' ? VIEW_EVENTS : key == 's' ? VIEW_SETS : VIEW_PMUS;

	screen->cursors[view] = (struct cursor){ 0 };
	if (view == VIEW_EVENTS) {
		event_browser_set_scope(&screen->browser, (struct catalog_scope){ 0 });
		screen->picks_sampled = state_is_of_profile(screen->view);
		screen->profiler.candidate = requests_selected_task(screen);
	}
	state_show(screen, view);
}

void navigate_choose(struct screen *screen, int key)
{
	view_of(screen)->choose(screen);
}

void navigate_tabs(struct screen *screen, int key)
{
	enum view_id tabs[VIEW_COUNT];
	size_t count = state_tabs(screen, tabs);

	if (screen->view <= VIEW_DETAIL || (state_is_of_profile(screen->view) && screen->profiler.latest))
		screen->profiler.candidate = requests_selected_task(screen);
	for (size_t i = 0; i < count; i++) {
		if (tabs[i] == state_tab(screen)) {
			state_show(screen, tabs[(i + (key == '\t' ? 1 : count - 1)) % count]);
			return;
		}
	}
}

void navigate_help(struct screen *screen, int key)
{
	state_show(screen, screen->view == VIEW_HELP ? screen->home_view : VIEW_HELP);
}
