/* The keys that work in all views, or in all but the menus: moving, going back in time, the help and quitting. */
#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/screen/terminal/key_codes.h"
#include "ui/screen/view_common/export.h"
#include "ui/screen/views/views.h"

enum {
	LONG_STEP = 10
};

static void move_selection(struct view *view, int key)
{
	static const struct {
		int key, letter;
		enum motion motion;
	} motions[] = {
		{ SPECIAL(KEY_UP), 'k', MOVE_UP },       { SPECIAL(KEY_DOWN), 'j', MOVE_DOWN },
		{ SPECIAL(KEY_LEFT), 'h', MOVE_LEFT },   { SPECIAL(KEY_RIGHT), 'l', MOVE_RIGHT },
		{ SPECIAL(KEY_PPAGE), 0, MOVE_PAGE_UP }, { SPECIAL(KEY_NPAGE), 0, MOVE_PAGE_DOWN },
		{ SPECIAL(KEY_HOME), 0, MOVE_HOME },     { SPECIAL(KEY_END), 0, MOVE_END },
	};

	for (size_t i = 0; i < COUNT_OF(motions); i++)
		if (key == motions[i].key || key == motions[i].letter)
			view->type->move(view, motions[i].motion);
}

/* Lists the tabs whose measuring goes on, and ends that if `turns_off`. False if there are none. */
static bool list_tabs_on(struct screen *screen, bool turns_off, char names[HEADING_SIZE])
{
	*names = '\0';
	for (const struct view_type *const *type = view_types; *type; type++) {
		if (!(*type)->is_on || !(*type)->is_on(screen))
			continue;
		text_append(names, HEADING_SIZE, "%s%s", *names ? ", " : "", (*type)->tab);
		if (turns_off)
			(*type)->turn_off(screen);
	}
	return *names;
}

static void turn_all_off(struct view *view, int key)
{
	char names[HEADING_SIZE];

	if (list_tabs_on(view->screen, true, names))
		messages_say(&view->screen->messages, "ended: %s", names);
	else
		messages_say(&view->screen->messages, "no tab is marked (on), so there is nothing to end");
}

static void go_back(struct view *view, int key)
{
	struct screen *screen = view->screen;
	char names[HEADING_SIZE];

	if (*view->filter && !view->type->menu)
		*view->filter = '\0';
	else if (view->type->back && view->type->back(view))
		return;
	else if (view->below || screen->views.current > 0)
		view_stack_pop(&screen->views);
	else if (screen->timeline.held && source_link_can(&screen->link, SOURCE_CAN_COUNT))
		timeline_resume(&screen->timeline);
	else if (list_tabs_on(screen, false, names))
		messages_say(&screen->messages, "still on: %s; X ends that", names);
}

static void next_tab(struct view *view, int key)
{
	struct view_stack *views = &view->screen->views;

	view_stack_show_position(views,
	                         (views->current + (key == '\t' ? 1 : views->tabs.count - 1)) % views->tabs.count);
}

static void set_interval(struct view *view, const char *text)
{
	struct command command = { .kind = COMMAND_SET_INTERVAL };
	struct error err;

	if (!*text)
		return;
	if (!parse_interval(text, &command.ns, &err))
		messages_say(&view->screen->messages, "%s", err.message);
	else if (source_link_send(&view->screen->link, &command))
		view->screen->display.preferences.interval_ns = command.ns;
}

static void ask_interval(struct view *view, int key)
{
	prompt_open(&view->screen->prompt, set_interval, "interval (such as 2 or 500ms):");
}

static void repaint(struct view *view, int key)
{
	clearok(curscr, true);
}

static void toggle_help(struct view *view, int key)
{
	struct view_stack *views = &view->screen->views;

	if (view->type == &help_view) {
		view->type->back(view);
		return;
	}
	views->home = views->current;
	*view_stack_show_tab(views, &help_view)->filter = '\0';
}

static void quit(struct view *view, int key)
{
	view->screen->wants_to_quit = true;
}

static const struct action global_actions[] = {
	{ "select", "Up Down k j", NEEDS_NOTHING, "select a row", .run = move_selection },
	{ "more", "PgUp PgDn Home End", NEEDS_NOTHING, "move further", .run = move_selection },
	{ "back", "Esc", NEEDS_NOTHING, "clear the filter, go back, or return to the present", .run = go_back },
	{ "next view", "Tab Shift-Tab", NEEDS_NOTHING, "next and previous view", .run = next_tab },
	{ "repaint", "Ctrl-L", NEEDS_NOTHING, "repaint the screen", .run = repaint },
	{ "help", "F1", NEEDS_NOTHING, "show or leave the help", .run = toggle_help },
	{ "quit", "F10", NEEDS_NOTHING, "quit; a started command goes on (Ctrl-C ends both)", .run = quit },
	{ .run = NULL },
};

const struct key_group global_keys = { "In every view", .actions = global_actions };

static void toggle_pause(struct view *view, int key)
{
	timeline_toggle_pause(&view->screen->timeline);
}

static void change_speed(struct view *view, int key)
{
	timeline_change_speed(&view->screen->timeline, key == '+' ? 2 : 0.5);
}

static void step_in_time(struct view *view, int key)
{
	long steps = key == '{' || key == '}' ? LONG_STEP : 1;

	timeline_step(&view->screen->timeline, key == '[' || key == '{' ? -steps : steps);
}

static void go_to_time(struct view *view, const char *text)
{
	timeline_go_to_time(&view->screen->timeline, text);
}

static void ask_time(struct view *view, int key)
{
	prompt_open(&view->screen->prompt, go_to_time, "go to (14:02:11, -1m, +30s, %s):",
	            source_link_can(&view->screen->link, SOURCE_CAN_SEEK) ? "10m from the start, end" : "start");
}

static void go_to_end(struct view *view, int key)
{
	timeline_go_to_end(&view->screen->timeline);
}

static void go_to_peak(struct view *view, int key)
{
	const struct task_selection *selected = &view->selected;
	struct screen *screen = view->screen;
	struct peak_search *search = &screen->peak_search;

	if (search->is_scanning || search->visited)
		screen_state_show_peak(screen, peak_search_next(search));
	else if (selected->column && table_column_is_figure(selected->column))
		screen_state_show_peak(
			screen, peak_search_begin(search, selected->column, &selected->settings, selected->only_row));
	else
		messages_say(&screen->messages,
		             "only a figure has peaks; select its column in a table, with the arrow keys");
}

static bool shows_measurements(const struct view *view)
{
	return view->type->shows_measurements;
}

static void mark_baseline(struct view *view, int key)
{
	baseline_mark(&view->screen->baseline, &view->screen->sampling);
}

static void drop_baseline(struct view *view, int key)
{
	baseline_drop(&view->screen->baseline);
}

static void save_config(struct view *view, int key)
{
	struct screen *screen = view->screen;
	const struct task_settings *settings = &screen->display.table;
	struct preferences preferences = screen->display.preferences;
	struct error err;

	stpcpy(preferences.sort, strcmp(settings->sort, task_list_default_sort(settings)) == 0 ? "" : settings->sort);
	preferences.reversed = settings->reversed;
	preferences.hide_idle = settings->hide_idle;
	if (!screen->link.has_ended) /* The end of a run changes the mode to totals by itself. */
		preferences.mode = settings->mode;
	if (settings->nesting != NESTING_THREADS && !settings->of_cpus)
		preferences.threads = settings->nesting == NESTING_TREE;
	if (screen->setup->save(screen->setup->config_path, &screen->editor.plan->choice, &preferences, &err))
		messages_say(&screen->messages, "saved the set-up in %s", screen->setup->config_path);
	else
		messages_say(&screen->messages, "%s", err.message);
}

static const struct action common_actions[] = {
	{ "column", "Left Right h l", NEEDS_NOTHING, "select a column, or scroll sideways", .run = move_selection },
	{ "why", "y", NEEDS_NOTHING, "say what slows the target, after a close look", .run = why_open },
	{ "freeze", "Space", SOURCE_CAN_COUNT, "freeze the screen while measuring goes on", .run = toggle_pause },
	{ NULL, "Space", SOURCE_CAN_SEEK, "in a replay: play or pause", .run = toggle_pause },
	{ "speed", "+ -", SOURCE_CAN_SEEK, "in a replay: play faster or slower", .run = change_speed },
	{ "rewind", "[ ] { }", NEEDS_NOTHING, "step back or forward in time; { } by ten", .run = step_in_time },
	{ "go to", "g", NEEDS_NOTHING, "go to a time, such as 14:02:11 or -1m", .run = ask_time },
	{ "present", "G", NEEDS_NOTHING, "go to the present, or to a recording's end", .run = go_to_end },
	{ "peak", "^", NEEDS_NOTHING, "go to the column's peak; again for the next", .run = go_to_peak },
	{ "baseline", "v", NEEDS_NOTHING, "mark this interval as the baseline; show changes", .run = mark_baseline,
	  .applies = shows_measurements },
	{ "no baseline", "V", NEEDS_NOTHING, "drop the baseline", .run = drop_baseline },
	{ "end all", "X", NEEDS_COUNTING, "end the measuring of every tab that is marked (on)", .run = turn_all_off },
	{ "interval", "d", NEEDS_COUNTING, "change the interval", .run = ask_interval },
	{ "export", "E", NEEDS_NOTHING, "export this view as HTML; a profile as SVG or pprof", .run = export_ask },
	{ "save", "W", SOURCE_CAN_COUNT, "save the set-up in the config file", .run = save_config },
	{ "help", "?", NEEDS_NOTHING, "show or leave the help", .run = toggle_help },
	{ "quit", "q", NEEDS_NOTHING, "quit; a started command goes on (Ctrl-C ends both)", .run = quit },
	{ .run = NULL },
};

const struct key_group common_keys = { "In every view but the lists of events and sets", .actions = common_actions };
