#include "ui/screen/actions.h"

#include <string.h>

#include "src/base/alloc.h"
#include "ui/screen/adjust.h"
#include "ui/screen/baseline.h"
#include "ui/screen/changes.h"
#include "ui/screen/drill.h"
#include "ui/screen/keys.h"
#include "ui/screen/navigate.h"
#include "ui/screen/prompts.h"
#include "ui/screen/requests.h"
#include "ui/screen/rewind.h"
#include "ui/screen/summit.h"
#include "ui/screen/triggers.h"
#include "ui/screen/view.h"

static void type(struct screen *screen, int key)
{
	view_of(screen)->type(screen, key);
}

static void zero_totals(struct screen *screen, int key)
{
	if (state_send(screen, &(struct command){ .kind = COMMAND_ZERO_TOTALS }))
		state_say(screen, "the totals start again from zero");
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
	CALLS = 1 << VIEW_CALLS,
	EVENTS = 1 << VIEW_EVENTS,
	OPTIONS = 1 << VIEW_OPTIONS,
	PICKERS = 1 << VIEW_SETS | 1 << VIEW_PMUS,
	MENUS = EVENTS | OPTIONS | PICKERS,
	ALL = (1 << VIEW_COUNT) - 1,
};

const struct action actions[] = {
	{ { SPECIAL(KEY_UP), SPECIAL(KEY_DOWN), SPECIAL(KEY_LEFT), SPECIAL(KEY_RIGHT) },
	  ALL,
	  navigate_move,
	  "arrows, h j k l",
	  .help = "select a row or a column, scrolling as needed" },
	{ { 'h', 'j', 'k', 'l' }, ALL, .run = navigate_move },
	{ { SPECIAL(KEY_PPAGE), SPECIAL(KEY_NPAGE), SPECIAL(KEY_HOME), SPECIAL(KEY_END) },
	  ALL,
	  navigate_move,
	  "PgUp PgDn Home End",
	  .help = "move further" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) },
	  TABLES,
	  navigate_open,
	  "Enter",
	  "drill in: process, thread, function, line",
	  .label = "open" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, DETAIL, requests_profile_selection, "Enter", .label = "functions" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, PROFILE | FUNCTION, navigate_choose, "Enter", .label = "open" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, FLAME, navigate_choose, "Enter", .label = "zoom" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) },
	  EVENTS | OPTIONS,
	  view_events_sample,
	  "Enter",
	  .label = "sample",
	  .only_from_profile = true,
	  .source = ONLY_IN_PRESENT },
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
	{ { 't' },
	  SAMPLES,
	  triggers_on_selection,
	  "t",
	  "profile: measure each call of the function",
	  .label = "each call",
	  .source = ONLY_IN_PRESENT },
	{ { 'b' },
	  CALLS,
	  triggers_next_listing,
	  "b",
	  "calls: list the slowest, the latest or the threads",
	  .label = "slowest/latest/threads" },
	{ { 't' },
	  CALLS | FIGURES,
	  prompts_ask_function,
	  "t",
	  "name functions, and measure each of their calls",
	  "function",
	  .unlabelled_views = FIGURES,
	  .source = ONLY_IN_PRESENT },
	{ { 'b' }, PROFILE, adjust_lens, "b", "profile: by function, module, line or thread", .label = "by" },
	{ { 'i', '\r', '\n', SPECIAL(KEY_ENTER) }, CODE, navigate_choose, "i", .label = "instructions" },
	{ { 'n' }, CODE, type, "n", "profile: the next hottest line (i: instructions)", .label = "next hottest" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, EVENTS | OPTIONS, navigate_choose, "Enter", .label = "add" },
	{ { '\r', '\n', SPECIAL(KEY_ENTER) }, PICKERS, navigate_choose, "Enter", .label = "choose" },
	{ { KEY_ESCAPE },
	  ALL,
	  navigate_back,
	  "Esc",
	  "clear the filter, or go back",
	  "back",
	  .unlabelled_views = TASKS | 1 << VIEW_CPUS },
	{ { '\t', SPECIAL(KEY_BTAB) },
	  ALL,
	  navigate_tabs,
	  "Tab Shift-Tab",
	  "next and previous view",
	  "next view",
	  .unlabelled_views = FIGURES | MENUS | SAMPLES | CALLS },
	{ { 'e' }, PROFILE, navigate_to_menu, "e", .label = "event", .source = ONLY_IN_PRESENT },
	{ { '/' }, FLAME, prompts_ask_filter, "/", .label = "search" },
	{ { '/' },
	  TABLES | PROFILE,
	  prompts_ask_filter,
	  "/",
	  "filter by id, name, user or command line",
	  .label = "filter" },
	{ { '<', '>' }, TABLES, adjust_sort, "< >", "sort by the previous or next column", .label = "sort" },
	{ { '[', ']', '{', '}' },
	  ALL & ~MENUS,
	  rewind_step,
	  "[ ]",
	  "step back or forward in time; { } by ten",
	  "rewind",
	  .unlabelled_views = ALL & ~(FIGURES | PROFILE) },
	{ { 'e' },
	  FIGURES,
	  navigate_to_menu,
	  "e",
	  "add an event: type to search the catalog; Enter",
	  .label = "add event",
	  .source = ONLY_IN_PRESENT },
	{ { SPECIAL(KEY_F(2)) },
	  EVENTS | OPTIONS,
	  view_events_sample,
	  "F2",
	  "in the catalog: sample on the event",
	  .label = "sample",
	  .source = ONLY_IN_PRESENT },
	{ { SPECIAL(KEY_RIGHT) },
	  EVENTS,
	  navigate_move,
	  "Right",
	  "in the catalog: tick unit masks and modifiers",
	  .label = "masks",
	  .source = ONLY_LIVE },
	{ { ' ' }, OPTIONS, type, "Space", .label = "tick" },
	{ { SPECIAL(KEY_F(3)) },
	  EVENTS,
	  adjust_foreign,
	  "F3",
	  "in the catalog: other CPUs' tables too",
	  .label = "all CPUs",
	  .source = ONLY_LIVE },
	{ { SPECIAL(KEY_F(4)) },
	  EVENTS,
	  navigate_to_menu,
	  "F4",
	  "in the catalog: only one PMU",
	  .label = "PMU",
	  .source = ONLY_LIVE },
	{ { 's' },
	  FIGURES,
	  navigate_to_menu,
	  "s",
	  "switch to another set of events and metrics",
	  .label = "set",
	  .source = ONLY_IN_PRESENT },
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
	  adjust_mode,
	  "m",
	  "rates per second, counts per interval, or totals",
	  "mode",
	  .unlabelled_views = DETAIL },
	{ { 'm' }, SAMPLES, adjust_lens, "m", "profile: all samples, or the recent ones", .label = "recent" },
	{ { 'r' },
	  SAMPLES,
	  requests_restart,
	  "r",
	  "profile: restart sampling that has stopped",
	  "restart",
	  .unlabelled_views = SAMPLES & ~PROFILE,
	  .source = ONLY_IN_PRESENT },
	{ { 'F', 'P' },
	  PROFILE,
	  prompts_ask_rate,
	  "F P",
	  "profile: change the rate, or the period",
	  .label = "rate",
	  .source = ONLY_IN_PRESENT },
	{ { 'o' },
	  PROFILE,
	  requests_toggle_kind,
	  "o",
	  "profile: where threads wait, or back",
	  .label = "off-CPU",
	  .source = ONLY_IN_PRESENT },
	{ { 'D' },
	  PROFILE,
	  requests_toggle_kind,
	  "D",
	  "profile: which data is touched, or back",
	  .label = "data",
	  .source = ONLY_IN_PRESENT },
	{ { 'B' },
	  PROFILE,
	  requests_next_policy,
	  "B",
	  .help = "profile: drain, restart or stop full buffers",
	  .source = ONLY_IN_PRESENT },
	{ { 'I' }, PROFILE | FUNCTION, adjust_lens, "I", .help = "profile: count samples for inlined functions" },
	{ { '<', '>' }, PROFILE, adjust_lens, "< >", .label = "sort" },
	{ { 'x' },
	  PROFILE,
	  requests_end,
	  "x",
	  .help = "profile: end sampling, and keep the figures",
	  .source = ONLY_IN_PRESENT },
	{ { 'z' }, PROFILE, .run = requests_zero, .source = ONLY_IN_PRESENT },
	{ { 'z', 'r' }, CALLS, triggers_restart, "z", "calls: begin anew", .label = "anew", .source = ONLY_IN_PRESENT },
	{ { 'x' },
	  CALLS,
	  triggers_end,
	  "x",
	  "calls: remove the probes, and keep the figures",
	  .label = "end",
	  .source = ONLY_IN_PRESENT },
	{ { 'H' }, TASKS, adjust_threads, "H", "show threads under their processes", .label = "threads" },
	{ { ' ' },
	  ALL & ~MENUS,
	  rewind_freeze,
	  "Space",
	  "freeze the screen while measuring goes on",
	  "freeze",
	  .unlabelled_views = ALL & ~FIGURES,
	  .source = ONLY_LIVE },
	{ { ' ' }, ALL & ~MENUS, rewind_freeze, "Space", "in a replay: play or pause", .source = ONLY_IN_REPLAY },
	{ { '+', '-' },
	  ALL & ~MENUS,
	  rewind_change_speed,
	  "+ -",
	  "in a replay: play faster or slower",
	  .source = ONLY_IN_REPLAY },
	{ { 'g' }, ALL & ~MENUS, prompts_ask_moment, "g", .help = "go to a time, such as 14:02:11 or -1m" },
	{ { 'G' }, ALL & ~MENUS, rewind_to_end, "G", .help = "go to the present, or to a recording's end" },
	{ { '^' },
	  ALL & ~MENUS,
	  summit_go,
	  "^",
	  "go to the column's peak; again for the next",
	  "peak",
	  .unlabelled_views = ALL & ~FIGURES },
	{ { 'v' },
	  FIGURES | SAMPLES | CALLS,
	  baseline_mark,
	  "v",
	  "mark this interval as the baseline; show changes",
	  "baseline",
	  .unlabelled_views = ALL & ~(TABLES | PROFILE) },
	{ { 'V' }, ALL & ~MENUS, baseline_drop, "V", .help = "drop the baseline" },
	{ { SPECIAL(KEY_F(9)) },
	  FIGURES,
	  prompts_ask_signal,
	  "F9",
	  "send the process a signal, after confirmation",
	  .label = "signal",
	  .source = ONLY_IN_PRESENT },
	{ { 'R' }, TABLES, adjust_order, "R", .help = "reverse the order" },
	{ { 'i' }, TABLES, adjust_idle, "i", .help = "hide or show the rows that did not run" },
	{ { 'u' }, TASKS, prompts_ask_user, "u", .help = "show one user's processes" },
	{ { 'c' }, TASKS, adjust_command_lines, "c", .help = "show command lines or names" },
	{ { 'd' }, ALL, prompts_ask_interval, "d", .help = "change the interval", .source = ONLY_IN_PRESENT },
	{ { 'z' }, FIGURES, zero_totals, "z", .help = "zero the totals, or the profile", .source = ONLY_IN_PRESENT },
	{ { 'W' }, ALL & ~MENUS, changes_save, "W", .help = "save the set-up in the config file", .source = ONLY_LIVE },
	{ { CONTROL('L') }, ALL, repaint, "Ctrl-L", .help = "repaint the screen" },
	{ { '?', SPECIAL(KEY_F(1)) }, ALL & ~MENUS, navigate_help, "? F1", "this help", .label = "help" },
	{ { 'q', SPECIAL(KEY_F(10)) },
	  ALL & ~MENUS,
	  quit,
	  "q F10",
	  "quit; a started command goes on (Ctrl-C ends both)",
	  .label = "quit" },
	{ { SPECIAL(KEY_F(1)) }, MENUS, navigate_help, "F1", .label = "help" },
	{ { SPECIAL(KEY_F(10)) }, MENUS, quit, "F10", .label = "quit" },
	{ .run = NULL },
};

bool actions_suits_source(const struct screen *screen, const struct action *action)
{
	return action->source == ON_ANY_SOURCE || (action->source == ONLY_IN_REPLAY) == state_is_replay(screen);
}

static bool is_barred_by_past(const struct screen *screen, const struct action *action)
{
	return action->source == ONLY_IN_PRESENT && state_shows_past(screen);
}

/* One that suits the source, or else one that would work on the other. */
static const struct action *action_for(const struct screen *screen, int key)
{
	const struct action *found = NULL;

	for (const struct action *action = actions; key && action->run; action++)
		for (size_t i = 0; i < COUNT_OF(action->codes); i++)
			if (action->codes[i] == key && (action->views & 1U << screen->view) &&
			    (!action->only_from_profile || screen->picks_sampled) &&
			    (!found || !actions_suits_source(screen, found)))
				found = action;
	return found;
}

void actions_dispatch(struct screen *screen, int key)
{
	const struct action *action = action_for(screen, key);

	if (action && is_barred_by_past(screen, action))
		state_refuse_in_past(screen);
	else if (action && actions_suits_source(screen, action))
		action->run(screen, key);
	else if (action && state_is_replay(screen))
		state_say(screen, "a recording has only what was measured then; that key works in a live run");
}

bool actions_is_offered(const struct screen *screen, const struct action *action)
{
	return action->label && actions_suits_source(screen, action) && !is_barred_by_past(screen, action) &&
	       !(action->unlabelled_views & 1U << screen->view) && (action->views & 1U << screen->view) &&
	       action_for(screen, *action->codes)->run == action->run &&
	       (!action->only_from_profile || screen->picks_sampled);
}
