/*
 * A view fills the body of the screen, between the header and the footer. Each is one file in views/, with its own
 * state and its own keys, behind the table of operations below. To add one, write that file and list it in
 * views/views.h. A type with a `tab` title then has a tab of its own; any other is opened by view_stack_push().
 */
#pragma once

#include <limits.h>

#include "ui/screen/keymap.h"
#include "ui/screen/widgets/cursor.h"
#include "ui/table/task_list.h"

struct menu;
struct page;
struct screen;

enum {
	VIEW_KEY_GROUPS = 3,
	HEADING_SIZE = 512,
};

/* What stands between two steps of a heading's path. */
#define HEADING_STEP " > "

/* What the header says about the view. It comes filled in for a view of counts, and the view changes what differs. */
struct heading {
	char mode[HEADING_SIZE]; /* What the figures cover, such as "per second". */
	char note[HEADING_SIZE]; /* The end of the first line, such as "set: overview". */
	char path[HEADING_SIZE]; /* The target. The view appends the way down from it, as in " > xz (41)". */
	char limits[HEADING_SIZE]; /* What the counters lack here; or empty. */
	unsigned threads, threads_counted, threads_spared; /* Not shown if `threads` is 0. */
	bool has_peaks; /* The ^ key works here. */

	/* Lines of the banner, each empty unless there is something to say. */
	/* Why the figures have stopped changing. The banner's line about the shown time, if any, replaces it. */
	char stopped[HEADING_SIZE];
	char subject[HEADING_SIZE]; /* What has become of the task that the view is about. */
	char baseline[HEADING_SIZE]; /* How the view compares with the baseline. */
	char baseline_time[NUMBER_SIZE]; /* The baseline's time, for the view to use; empty if there is no baseline. */
};

/* The selection in a view of tasks, for the keys that those views share. Valid until the next key or update. */
struct task_selection {
	const struct task_line *line; /* Or NULL. */
	const struct table_column *column; /* Or NULL. */
	struct task_settings settings; /* Which rows the view lists. */
	uint64_t only_row; /* The serial of the one row that the view is about; or 0. */
};

/* An open view. It is the first member of the struct in which its type keeps the rest of its state. */
struct view {
	const struct view_type *type;
	struct screen *screen;
	struct view *below; /* The view that Esc returns to; NULL for a tab's first view. */
	const struct view_type *opener; /* For a tab's first view: the tab that Esc returns to; NULL for the tasks. */
	struct cursor cursor;
	char filter[FILTER_SIZE]; /* What the user has typed to search or narrow the rows. */
	bool has_more_below; /* Its text goes on below the body. The key bar says so, as no message covers that. */
	struct task_selection selected; /* Stays zeroed in a view that shows no tasks. */
	char unconfirmed_path[PATH_MAX]; /* The file that an export would replace, while the prompt asks about it. */
};

/* Only `name`, `size`, `key_bar`, `prepare`, `draw` and `move` are required. */
struct view_type {
	const char *name;
	const char *tab; /* The title of the tab that begins with this view. */
	size_t size; /* The size of the view's state, which starts as zeros. */
	bool shows_measurements; /* A baseline can be marked here, and the help returns here. */
	const struct menu *menu; /* In a menu, letters are typed text, so the keys of common_keys do not apply. */
	const struct key_group *keys[VIEW_KEY_GROUPS];
	const char *key_bar; /* The keys to offer, as in "Enter, < >, Esc". A narrow screen drops the last ones. */

	/* Whether this run has the tab. */
	bool (*is_available)(const struct screen *screen);
	/* For a tab whose measuring goes on while another is shown: whether it does now, and how to end it. */
	bool (*is_on)(const struct screen *screen);
	void (*turn_off)(struct screen *screen);
	/* Appends to the tab's title. */
	void (*describe_tab)(const struct screen *screen, char *title, size_t size);

	void (*open)(struct view *view);
	void (*close)(struct view *view);
	/* Gets each update from the source, after the shared state has taken it, even while another view is shown. */
	void (*take_update)(struct view *view, const struct update *update);
	/* Called after each key and update, even while another view is shown. Returning false closes the view. */
	bool (*sync)(struct view *view);

	/* Adjusts the header's text. It must not rely on `prepare`, as the header's height decides the body's. */
	void (*describe)(const struct view *view, struct heading *heading);
	/* Works out the rows for the shown interval and the body's size. Called before each of the operations below. */
	void (*prepare)(struct view *view);
	/* Draws the body, and may explain the selection on the line below it. */
	void (*draw)(struct view *view);
	void (*move)(struct view *view, enum motion motion);
	/* Returns true if the click is to act like Enter. */
	bool (*click)(struct view *view, int y, int x);
	/* Gets each key before the actions do, and returns true if it has taken it as typed text. */
	bool (*take_text)(struct view *view, int key);
	/* Handles Esc once the filter is empty. Returns true if the view is to stay open, as after undoing a zoom. */
	bool (*back)(struct view *view);
	/* Puts the view's own rows and choices into a page that has the screen's shared state. */
	void (*export)(const struct view *view, struct page *page);
	/* Does a few milliseconds of background work while no key is waiting. Returns false if there was none. */
	bool (*work)(struct view *view);
};

/* These add a step to the heading's path. An `id` of 0 is left out, and so is a task with a serial of 0. */
void view_add_step(struct heading *heading, const char *name, pid_t id);
void view_add_task_step(struct heading *heading, const struct task *task);
/* In the past, says so if the view's `measurement` had ended, at `end_ns`, before the shown interval began. */
void view_tell_if_over(const struct view *view, struct heading *heading, const char *measurement, uint64_t end_ns);
/* An action for any view: prompts for its filter, under the action's name. */
void view_ask_filter(struct view *view, int key);
