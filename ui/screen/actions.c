#include "ui/screen/actions.h"

#include <string.h>

#include "src/base/alloc.h"
#include "ui/screen/changes.h"
#include "ui/screen/drill.h"
#include "ui/screen/keys.h"
#include "ui/screen/prompts.h"
#include "ui/screen/requests.h"
#include "ui/screen/view.h"

static void move_by_key(struct screen *screen, int key)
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

static void open_selection(struct screen *screen, int key)
{
	const struct line *line = state_line(screen);

	if (!line)
		return;
	enum view_id view = line->row->task.kind == ROW_PROCESS ? VIEW_THREADS : VIEW_DETAIL;

	state_cursor(screen)->pinned = true;
	screen->opened = table_key(line);
	screen->detail_parent = screen->view;
	screen->cursors[view] = (struct cursor){ 0 };
	state_show(screen, view);
}

static void go_back(struct screen *screen, int key)
{
	struct cursor *cursor = state_cursor(screen);

	if (state_is_of_profile(screen->view))
		drill_back(screen, key);
	else if (screen->view > VIEW_DETAIL)
		state_show(screen, screen->view > VIEW_EVENTS                           ? VIEW_EVENTS
		                   : screen->picks_sampled || screen->view == VIEW_HELP ? screen->home_view
		                                                                        : screen->task_view);
	else if (*cursor->filter)
		*cursor->filter = '\0';
	else if (screen->view != state_root_view(screen))
		state_show(screen, screen->view == VIEW_DETAIL ? screen->detail_parent : VIEW_TASKS);
	else
		screen->setup.settings.only_one_user = false;
}

static void open_menu(struct screen *screen, int key)
{
	enum view_id view = key == 'e' ? VIEW_EVENTS : key == 's' ? VIEW_SETS : VIEW_PMUS;

	screen->cursors[view] = (struct cursor){ 0 };
	if (view == VIEW_EVENTS) {
		browser_set_scope(&screen->browser, (struct catalog_scope){ 0 });
		screen->picks_sampled = state_is_of_profile(screen->view);
		screen->profiler.candidate = requests_selected_task(screen);
	}
	state_show(screen, view);
}

static void choose(struct screen *screen, int key)
{
	view_of(screen)->choose(screen);
}

static void toggle_foreign(struct screen *screen, int key)
{
	browser_set_scope(&screen->browser,
	                  (struct catalog_scope){ .with_foreign = !screen->browser.scope.with_foreign });
	state_cursor(screen)->line = 0;
}

static void type(struct screen *screen, int key)
{
	view_of(screen)->type(screen, key);
}

static void next_tab(struct screen *screen, int key)
{
	enum view_id tabs[VIEW_COUNT];
	size_t count = state_tabs(screen, tabs);

	if (screen->view <= VIEW_DETAIL)
		screen->profiler.candidate = requests_selected_task(screen);
	for (size_t i = 0; i < count; i++) {
		if (tabs[i] == state_tab(screen)) {
			state_show(screen, tabs[(i + (key == '\t' ? 1 : count - 1)) % count]);
			return;
		}
	}
}

/* In the columns' own order: that on screen changes with the sort column, which always gets a place. */
static void move_sort(struct screen *screen, int key)
{
	struct table_settings *settings = &screen->setup.settings;
	struct columns columns;

	if (!state_snapshot(screen))
		return;
	state_make_columns(screen, state_snapshot(screen), &columns);
	int position = columns_find(&columns, settings->sort);
	int step = key == '>' ? 1 : -1;

	position = position >= 0 ? position : columns_find(&columns, "cpu_pct");
	for (position += step; position >= 0 && position < (int)columns.count; position += step) {
		if (columns.items[position].type->drawing == DRAW_VALUE) {
			snprintf(settings->sort, sizeof settings->sort, "%s", column_name(&columns.items[position]));
			memcpy(state_cursor(screen)->column, settings->sort, sizeof settings->sort);
			settings->reversed = false;
			return;
		}
	}
}

static void reverse_sort(struct screen *screen, int key)
{
	screen->setup.settings.reversed = !screen->setup.settings.reversed;
}

static void toggle_threads(struct screen *screen, int key)
{
	enum listing *listing = &screen->setup.settings.listing;

	if (*listing == LIST_THREADS)
		state_say(screen, "the target is a list of threads; use -p to see whole processes");
	else
		*listing = *listing == LIST_TREE ? LIST_PROCESSES : LIST_TREE;
	/* A thread that is about to be hidden hands the selection to its process. */
	if (*listing == LIST_PROCESSES)
		state_cursor(screen)->key.row = state_cursor(screen)->key.process;
}

static void toggle_idle(struct screen *screen, int key)
{
	screen->setup.settings.hide_idle = !screen->setup.settings.hide_idle;
}

static void toggle_command_lines(struct screen *screen, int key)
{
	screen->setup.preferences.command_lines = !screen->setup.preferences.command_lines;
	state_cursor(screen)->text_offset = 0;
}

static void next_mode(struct screen *screen, int key)
{
	screen->setup.settings.mode = (screen->setup.settings.mode + 1) % MODE_COUNT;
}

static void change_lens(struct screen *screen, int key)
{
	struct lens *lens = &screen->profiler.lens;

	lens->recent ^= key == 'm';
	lens->credits_inlined ^= key == 'I';
	if (key == '<' || key == '>')
		lens->by_total = key == '>';
	if (key == 'b') {
		lens->by = (lens->by + 1) % (screen->profiler.asked.sampling.with_data ? BY_COUNT : BY_DATA);
		lens->only_module = 0;
	}
	if (key != 'm' && screen->view == VIEW_PROFILE)
		state_cursor(screen)->pinned = false;
}

static void zero_totals(struct screen *screen, int key)
{
	if (state_send(screen, &(struct command){ .kind = COMMAND_ZERO_TOTALS }))
		state_say(screen, "the totals start again from zero");
}

static void toggle_freeze(struct screen *screen, int key)
{
	screen->is_frozen = !screen->is_frozen && history_at(&screen->live, 0);
	if (screen->is_frozen)
		history_assign(&screen->frozen, &screen->live);
	else
		history_clear(&screen->frozen);
	state_track_opened(screen);
}

static void toggle_help(struct screen *screen, int key)
{
	state_show(screen, screen->view == VIEW_HELP ? screen->home_view : VIEW_HELP);
}

static void repaint(struct screen *screen, int key)
{
	clearok(curscr, true);
}

static void quit(struct screen *screen, int key)
{
	screen->wants_to_quit = true;
}

enum {
	TASKS = 1 << VIEW_TASKS,
	THREADS = 1 << VIEW_THREADS,
	DETAIL = 1 << VIEW_DETAIL,
	TABLES = TASKS | 1 << VIEW_CPUS | THREADS,
	FIGURES = TABLES | DETAIL,
	PROFILE = 1 << VIEW_PROFILE,
	FUNCTION = 1 << VIEW_FUNCTION,
	FLAME = 1 << VIEW_FLAME,
	CODE = 1 << VIEW_CODE,
	SAMPLES = PROFILE | FUNCTION | FLAME | CODE,
	EVENTS = 1 << VIEW_EVENTS,
	OPTIONS = 1 << VIEW_OPTIONS,
	PICKERS = 1 << VIEW_SETS | 1 << VIEW_PMUS,
	MENUS = EVENTS | OPTIONS | PICKERS,
	ALL = (1 << VIEW_COUNT) - 1,
};

const struct action actions[] = {
	{ { SPECIAL(KEY_UP), SPECIAL(KEY_DOWN), SPECIAL(KEY_LEFT), SPECIAL(KEY_RIGHT) },
	  ALL,
	  move_by_key,
	  "arrows, h j k l",
	  .help = "select a row or a column, scrolling as needed" },
	{ { 'h', 'j', 'k', 'l' }, ALL, .run = move_by_key },
	{ { SPECIAL(KEY_PPAGE), SPECIAL(KEY_NPAGE), SPECIAL(KEY_HOME), SPECIAL(KEY_END) },
	  ALL,
	  move_by_key,
	  "PgUp PgDn Home End",
	  .help = "move further" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) },
	  TABLES,
	  open_selection,
	  "Enter",
	  "drill in: process, thread, function, line",
	  .label = "open" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, DETAIL, requests_profile_selection, "Enter", .label = "functions" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, PROFILE | FUNCTION, choose, "Enter", .label = "open" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, FLAME, choose, "Enter", .label = "zoom" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) },
	  EVENTS | OPTIONS,
	  view_events_sample,
	  "Enter",
	  .label = "sample",
	  .only_from_profile = true },
	{ { 'p' },
	  FIGURES,
	  requests_profile_selection,
	  "p",
	  "profile the selection, on the column's event",
	  "profile",
	  .unlabelled_views = DETAIL },
	{ { 'a' },
	  SAMPLES & ~CODE,
	  drill_annotate,
	  "a",
	  "profile: annotate the function's source",
	  .label = "annotate" },
	{ { 'f' }, PROFILE | FUNCTION, drill_flame, "f", "profile: the flame graph", .label = "flame" },
	{ { 'b' }, PROFILE, change_lens, "b", "profile: by function, module, line or thread", .label = "by" },
	{ { 'i', '\r', '\n', SPECIAL(KEY_ENTER) }, CODE, choose, "i", .label = "instructions" },
	{ { 'n' }, CODE, type, "n", "in code: the next hottest line (i: instructions)", .label = "next hottest" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, EVENTS | OPTIONS, choose, "Enter", .label = "add" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, PICKERS, choose, "Enter", .label = "choose" },
	{ { KEY_ESCAPE },
	  ALL,
	  go_back,
	  "Esc",
	  "clear the filter, or go back",
	  "back",
	  .unlabelled_views = TASKS | 1 << VIEW_CPUS },
	{ { '\t', SPECIAL(KEY_BTAB) },
	  ALL,
	  next_tab,
	  "Tab Shift-Tab",
	  "next and previous view",
	  "next view",
	  .unlabelled_views = FIGURES | MENUS | SAMPLES },
	{ { 'e' }, PROFILE, open_menu, "e", .label = "event" },
	{ { '/' }, FLAME, prompts_ask_filter, "/", .label = "search" },
	{ { '/' },
	  TABLES | PROFILE,
	  prompts_ask_filter,
	  "/",
	  "filter by id, name, user or command line",
	  .label = "filter" },
	{ { '<', '>' }, TABLES, move_sort, "< >", "sort by the previous or next column", .label = "sort" },
	{ { 'e' }, FIGURES, open_menu, "e", "add an event: type to search the catalog; Enter", .label = "add event" },
	{ { SPECIAL(KEY_F(2)) },
	  EVENTS | OPTIONS,
	  view_events_sample,
	  "F2",
	  "in the catalog: sample on the event",
	  .label = "sample" },
	{ { SPECIAL(KEY_RIGHT) },
	  EVENTS,
	  move_by_key,
	  "Right",
	  "in the catalog: tick unit masks and modifiers",
	  .label = "masks" },
	{ { ' ' }, OPTIONS, type, "Space", .label = "tick" },
	{ { SPECIAL(KEY_F(3)) },
	  EVENTS,
	  toggle_foreign,
	  "F3",
	  "in the catalog: other CPUs' tables too",
	  .label = "all CPUs" },
	{ { SPECIAL(KEY_F(4)) }, EVENTS, open_menu, "F4", "in the catalog: only one PMU", .label = "PMU" },
	{ { 's' }, FIGURES, open_menu, "s", "switch to another set of events and metrics", .label = "set" },
	{ { '=' }, FIGURES, prompts_ask_metric, "=", "add a formula", .label = "formula" },
	{ { 'x' },
	  FIGURES,
	  changes_drop_column,
	  "x",
	  "drop the selected event or metric",
	  "drop",
	  .unlabelled_views = TABLES },
	{ { 'm' },
	  FIGURES,
	  next_mode,
	  "m",
	  "rates per second, counts per interval, or totals",
	  "mode",
	  .unlabelled_views = DETAIL },
	{ { 'm' }, SAMPLES, change_lens, "m", "profile: all samples, or the recent ones", .label = "recent" },
	{ { 'r' },
	  SAMPLES,
	  requests_restart,
	  "r",
	  "profile: restart sampling that has stopped",
	  "restart",
	  .unlabelled_views = SAMPLES & ~PROFILE },
	{ { 'F', 'P' }, PROFILE, prompts_ask_rate, "F P", "profile: change the rate, or the period", .label = "rate" },
	{ { 'o' }, PROFILE, requests_toggle_kind, "o", "profile: where threads wait, or back", .label = "off-CPU" },
	{ { 'D' }, PROFILE, requests_toggle_kind, "D", "profile: which data is touched, or back", .label = "data" },
	{ { 'B' }, PROFILE, requests_next_policy, "B", .help = "profile: drain, restart or stop full buffers" },
	{ { 'I' }, PROFILE | FUNCTION, change_lens, "I", .help = "profile: count samples for inlined functions" },
	{ { '<', '>' }, PROFILE, change_lens, "< >", .label = "sort" },
	{ { 'x' }, PROFILE, requests_end, "x", .help = "profile: end sampling, and keep the figures" },
	{ { 'z' }, PROFILE, .run = requests_zero },
	{ { 'H' }, TASKS, toggle_threads, "H", "show threads under their processes", .label = "threads" },
	{ { ' ' },
	  ALL & ~MENUS,
	  toggle_freeze,
	  "Space",
	  "freeze the screen while measuring goes on",
	  "freeze",
	  .unlabelled_views = ALL & ~FIGURES },
	{ { SPECIAL(KEY_F(9)) },
	  FIGURES,
	  prompts_ask_signal,
	  "F9",
	  "send the process a signal, after confirmation",
	  .label = "signal" },
	{ { 'R' }, TABLES, reverse_sort, "R", .help = "reverse the order" },
	{ { 'i' }, TABLES, toggle_idle, "i", .help = "hide or show the rows that did not run" },
	{ { 'u' }, TASKS, prompts_ask_user, "u", .help = "show one user's processes" },
	{ { 'c' }, TASKS, toggle_command_lines, "c", .help = "show command lines or names" },
	{ { 'd' }, ALL, prompts_ask_interval, "d", .help = "change the interval" },
	{ { 'z' }, FIGURES, zero_totals, "z", .help = "zero the totals, or the profile" },
	{ { 'W' }, ALL & ~MENUS, changes_save, "W", .help = "save the set-up in the config file" },
	{ { CONTROL('L') }, ALL, repaint, "Ctrl-L", .help = "repaint the screen" },
	{ { '?', SPECIAL(KEY_F(1)) }, ALL & ~MENUS, toggle_help, "? F1", "this help", .label = "help" },
	{ { 'q', SPECIAL(KEY_F(10)) },
	  ALL & ~MENUS,
	  quit,
	  "q F10",
	  "quit; a started command goes on (Ctrl-C ends both)",
	  .label = "quit" },
	{ { SPECIAL(KEY_F(1)) }, MENUS, toggle_help, "F1", .label = "help" },
	{ { SPECIAL(KEY_F(10)) }, MENUS, quit, "F10", .label = "quit" },
	{ .run = NULL },
};

static const struct action *action_for(const struct screen *screen, int key)
{
	for (const struct action *action = actions; key && action->run; action++)
		for (size_t i = 0; i < COUNT_OF(action->codes); i++)
			if (action->codes[i] == key && (action->views & 1U << screen->view) &&
			    (!action->only_from_profile || screen->picks_sampled))
				return action;
	return NULL;
}

void actions_dispatch(struct screen *screen, int key)
{
	const struct action *action = action_for(screen, key);

	if (action)
		action->run(screen, key);
}

bool actions_is_offered(const struct screen *screen, const struct action *action)
{
	return action->label && !(action->unlabelled_views & 1U << screen->view) &&
	       (action->views & 1U << screen->view) && action_for(screen, *action->codes)->run == action->run &&
	       (!action->only_from_profile || screen->picks_sampled);
}
