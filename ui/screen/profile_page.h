/* What the views of a profile share: the summary above them, their rows, and the line that explains the selection. */
#pragma once

#include "ui/screen/view.h"
#include "ui/table/profile/caption.h"

enum {
	SHARE_WIDTH = 7,
	EXPLANATION_LINES = 3,
};

/* True if the view must fold the profile anew, by the stamp's lens. */
bool profile_page_must_fold(struct screen *screen, const struct profile_query *query, uint32_t function);
/* The profiler's lens with the present view's filter. */
struct profile_query profile_page_lens(struct screen *screen);

/* The lines under the summary and the titles. */
struct area profile_page_area(const struct screen *screen);
/* Draws the summary, or why there is no profile. False in that case, and if there is no room for the titles. */
bool profile_page_draw_summary(struct screen *screen);

/* `percent` is for the bar; below 0 for none. */
void profile_page_draw_caption(const struct screen *screen, int y, attr_t style, const struct caption *caption,
                               double percent);
void profile_page_draw_row(const struct screen *screen, int y, bool is_selected, const struct hotspots *list,
                           const struct hotspot *row);
void profile_page_explain(const struct screen *screen, const char *text);
/* What there is to say of a row, and why its module lacks names or lines. */
void profile_page_explain_row(const struct screen *screen, const struct hotspot *row);

/* For views whose rows stand in one column. A click on the selected row opens it. */
void profile_page_scroll(struct screen *screen, size_t count);
void profile_page_move(struct screen *screen, size_t count, enum motion motion);
bool profile_page_click(struct screen *screen, size_t count, int y);
