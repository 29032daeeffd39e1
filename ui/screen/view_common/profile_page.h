/* What the views of a profile share: the summary above their rows, their header text, and their common keys. */
#pragma once

#include "ui/report/page/page.h"
#include "ui/screen/views/views.h"
#include "ui/table/profile/hotspots.h"

/* What a view's rows were last built from. Zeroed means nothing. */
struct build_stamp {
	bool is_valid;
	unsigned revision;
	struct profile_query query;
};

/* The first member of the state of each view of a profile. */
struct profile_page {
	struct view view;
	unsigned generation; /* The sampling control's `generation` when the view was opened. */
	struct build_stamp stamp;
	int summary_lines, summary_width; /* The most lines that the summary has taken at this width of the screen. */
	struct area area; /* The lines under the summary and the titles. */
	size_t count; /* The number of rows. */
	struct hotspot selected; /* The selected row; zeroed if there is none. */
};

/* Updates the stamp. Returns true if it was out of date, so that the rows must be built again. */
bool profile_page_restamp(struct build_stamp *stamp, const struct sampling_control *sampling,
                          const struct profile_query *query);
/* Call in `prepare`, once the rows are built. Sets `area` and `count`, and scrolls to the cursor. */
void profile_page_lay_out(struct profile_page *page, size_t count);
/* Draws the summary, or why there is no profile. Returns false if there is no profile, or no room for rows. */
bool profile_page_draw_summary(const struct profile_page *page);
/* A symbol's position in the profile that is shown. */
uint32_t profile_page_position(const struct view *view, const struct symbol *symbol);

/* Operations for a `struct view_type`. The sync closes a view whose profile has been replaced by another. */
void profile_page_open(struct view *view);
bool profile_page_sync(struct view *view);
void profile_page_describe(const struct view *view, struct heading *heading);
void profile_page_export(const struct view *view, struct page *page);
void profile_page_move(struct view *view, enum motion motion);
bool profile_page_click(struct view *view, int y, int x);

/* The operations of a view that was opened on a part of the profile. */
#define PROFILE_PAGE_OPERATIONS                                                                                        \
	.shows_measurements = true, .open = profile_page_open, .sync = profile_page_sync,                              \
	.describe = profile_page_describe

/* `run` functions for a `struct action`. */
void profile_page_annotate(struct view *view, int key);
void profile_page_open_flame(struct view *view, int key);
void profile_page_toggle_inlined(struct view *view, int key);

/* Begins a new profile with these settings, on the event that is sampled now or else on the usual one. */
void profile_page_resample(struct view *view, struct sampling sampling, bool keeps_event);
