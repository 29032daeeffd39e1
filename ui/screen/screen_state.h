/*
 * What all views share, and the order in which its parts are brought up to date. Each part in state/ holds pointers to
 * the few others that it needs, and knows nothing of views. Only the main thread uses any of it.
 */
#pragma once

#include "ui/screen/state/baseline.h"
#include "ui/screen/state/call_control.h"
#include "ui/screen/state/finding_control.h"
#include "ui/screen/state/peak_search.h"
#include "ui/screen/state/strip_control.h"
#include "ui/screen/state/wait_control.h"
#include "ui/screen/terminal/scrollback.h"
#include "ui/screen/view_stack.h"
#include "ui/screen/widgets/prompt.h"
#include "ui/table/group_cache.h"

/* How the user wants tasks to be shown. */
struct display_options {
	struct task_settings table;
	struct preferences preferences; /* A setting that is also in `table` is taken from there. */
	char user_name[USER_NAME_SIZE]; /* The user's name as typed, if `table` lists only one user's processes. */
	bool shows_final_totals; /* The mode changed to totals because the run ended, and not by a key. */
};

struct screen {
	const struct screen_setup *setup;
	struct canvas canvas;
	struct area body; /* The lines between the header and the footer. */
	struct view_stack views;
	struct prompt prompt;
	struct display_options display;
	struct task selected_task; /* The task last selected in any view. A serial of 0 means the whole target. */
	struct command unconfirmed; /* A command that the prompts are still asking about. */
	bool wants_to_quit;

	struct messages messages;
	struct source_link link;
	struct timeline timeline;
	struct group_cache groups;
	struct baseline baseline;
	struct peak_search peak_search;
	struct plan_editor editor;
	struct sampling_control sampling;
	struct call_control calls;
	struct wait_control waits;
	struct finding_control findings;
	struct strip_control strip;
	struct scrollback output; /* The output of a started command. */
};

/* Takes over the setup's plan. The rest of the setup must outlive the screen. */
struct screen *screen_state_create(const struct screen_setup *setup);
void screen_state_free(struct screen *screen);

void screen_state_take_update(struct screen *screen, const struct update *update);
/* Brings the parts and the shown view up to date after a key, an update or a change of size. Returns that view. */
struct view *screen_state_prepare(struct screen *screen);
/*
 * Moves the cursor to the peak's task. If the table shows totals, switches it to rates, since totals hide a peak. Does
 * nothing if `peak` is NULL.
 */
void screen_state_show_peak(struct screen *screen, const struct peak *peak);
