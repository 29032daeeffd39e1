/* Everything that the screen knows and that the user has chosen. Views draw it, and actions change it. */
#pragma once

#include "src/model/history.h"
#include "ui/screen/profiler.h"
#include "ui/screen/screen.h"
#include "ui/screen/state/event_browser.h"
#include "ui/screen/terminal/scrollback.h"
#include "ui/screen/widgets/canvas.h"
#include "ui/screen/widgets/column_layout.h"
#include "ui/table/peaks.h"

enum view_id {
	VIEW_TASKS,
	VIEW_CPUS,
	VIEW_THREADS,
	VIEW_DETAIL,
	VIEW_PROFILE,
	VIEW_FUNCTION, /* Its callers, callees and lines. */
	VIEW_FLAME,
	VIEW_CODE,
	VIEW_CALLS,
	VIEW_OUTPUT,
	VIEW_HELP,
	VIEW_SETS,
	VIEW_EVENTS,
	VIEW_OPTIONS, /* Of one event. */
	VIEW_PMUS,
	VIEW_COUNT,
};

enum {
	PROMPT_SIZE = METRIC_NAME_SIZE + FORMULA_SIZE
};

/* A place in a view, which each view keeps while others are shown. */
struct cursor {
	size_t line, top;
	int text_offset; /* How far long text is scrolled sideways. */
	bool pinned; /* The user has moved: a table follows `key` from then on, and the output stops following its end.
	              */
	struct row_key key;
	uint64_t profile_key; /* The same for a row of a profile. */
	char column[COLUMN_TITLE_SIZE]; /* By name. */
	size_t first_column;
	char filter[FILTER_SIZE];
};

/* What the lower part of VIEW_CALLS lists. */
enum call_listing {
	LIST_SLOWEST,
	LIST_LATEST,
	LIST_BY_THREAD,
	CALL_LISTING_COUNT,
};

/* The screen's side of a trigger. */
struct caller {
	struct call_request asked; /* Its events are not kept. */
	bool is_on;
	bool ends_on_leaving; /* A key began it, and not the command line. */
	struct event_list *planned; /* Retained: the plan's events that it was made from. */
	struct call_stats *latest, *shown; /* Retained, or NULL. */
	bool has_moved_on; /* `shown` has changed, so the selection must be looked for. */
	struct error refusal;
	size_t function;
	enum call_listing listing;
	enum view_id parent;
};

struct baseline {
	struct snapshot *snapshot; /* Retained; NULL if there is none. */
	struct profile_range stretch;
};

/* From peak to peak of a column. */
struct tour {
	struct peaks peaks;
	size_t visited;
	bool is_scanning;
};

struct screen;

/* A question on the bottom line. It is open while `answer` is set. */
struct prompt {
	char question[200];
	char text[PROMPT_SIZE];
	size_t fault; /* The place in the text that its last answer was refused for, from 1; or 0. */
	bool one_key;
	bool live; /* Answered after every key, and with an empty text if cancelled. */
	void (*answer)(struct screen *screen, const char *text);
};

struct screen {
	struct screen_setup setup;
	struct canvas canvas;

	struct history history;
	struct snapshot *held; /* Retained: shown instead of the newest; or NULL. */
	bool is_rewound; /* That was not the newest when the user went there. */
	uint64_t sought; /* The interval to which a replay is on its way; or 0. */
	double speed; /* Of a replay. */
	struct baseline baseline;
	struct tour tour;
	struct error failure; /* Of the recording; or empty. */
	struct plan *fallback; /* The plan to return to, until a snapshot shows that a switch has worked. */
	struct event_browser browser;
	struct vector set_refusals; /* Owned, for the sets that have been tried: a string, or NULL for none. */
	struct vector notices; /* Owned strings. */
	struct inspection inspection;
	uint64_t inspected_serial;
	struct scrollback transcript;
	struct profiler profiler;
	struct caller caller;
	bool has_ended, shows_final_totals;
	struct outcome outcome;

	enum view_id view;
	enum view_id task_view; /* The one up to VIEW_DETAIL that was shown last. */
	enum view_id profile_view; /* Likewise, from VIEW_PROFILE to VIEW_CODE. */
	enum view_id home_view; /* The latest of those two and VIEW_CALLS, to which the other views return. */
	enum view_id detail_parent, code_parent;
	bool picks_sampled; /* The catalog was opened from the profile, so that Enter samples too. */
	struct row_key opened; /* The process of VIEW_THREADS and the row of VIEW_DETAIL. */
	struct snapshot *last_sighting; /* The newest snapshot shown that has what is opened. */
	struct cursor cursors[VIEW_COUNT];
	char user_filter[USER_NAME_SIZE];

	/* As last prepared by the present view. */
	struct area body;
	struct task_list table;
	struct column_layout layout;
	size_t column;

	struct prompt prompt;
	char message[1024]; /* Shown until the next key. */
	struct task signal_target;
	int signal_to_send;
	bool wants_to_quit;
};

bool state_is_replay(const struct screen *screen);
/* Whether a live run is rewound. */
bool state_shows_past(const struct screen *screen);
/* The interval that is shown; NULL before the first. */
struct snapshot *state_present(const struct screen *screen);
/* The snapshot to show: in the drilled-in views, the last that had their task. NULL before the first. */
const struct snapshot *state_snapshot(const struct screen *screen);
struct cursor *state_cursor(struct screen *screen);
/* The selected line and column of a table or of the detail view; NULL if there is none. */
const struct task_line *state_line(const struct screen *screen);
const struct column *state_column(const struct screen *screen);

/* The opened process, or with `row` the opened row; NULL in the views that have none. */
const struct row *state_opened(const struct screen *screen, bool row);
/* Those of the present table. */
struct task_settings state_table_settings(const struct screen *screen);
/* The events that have columns when this snapshot is shown. */
const struct event_list *state_events(const struct screen *screen, const struct snapshot *snapshot);

/* The view of all tasks, or of all CPUs. */
enum view_id state_root_view(const struct screen *screen);
/* The columns of the present table or detail view, for a snapshot's events. */
void state_make_columns(const struct screen *screen, const struct snapshot *snapshot, struct columns *columns);
bool state_is_of_profile(enum view_id view);
/* The tab under which the present view is. */
enum view_id state_tab(const struct screen *screen);
/* The views that Tab goes through; returns how many. */
size_t state_tabs(const struct screen *screen, enum view_id tabs[VIEW_COUNT]);

void state_show(struct screen *screen, enum view_id view);
/* Both retain it, and take NULL. Leaves a view that is about a part of another request's profile. */
void state_show_profile(struct screen *screen, struct profile *profile);
void state_show_calls(struct screen *screen, struct call_stats *stats);
/* Keeps `last_sighting` up to date. Call when the shown snapshot or what is opened has changed. */
void state_track_opened(struct screen *screen);

void state_say(struct screen *screen, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* For a key that would act on the present while the past is shown. */
void state_refuse_in_past(struct screen *screen);
/* Sends a command, or says that measuring is over. */
bool state_send(struct screen *screen, const struct command *command);
/* Moves notices to the screen's. Returns the first that it did not have yet, or NULL. */
const char *state_take_notices(struct screen *screen, struct vector *notices);
