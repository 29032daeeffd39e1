/* The rows of a profile on the screen: the self and total shares, a bar, the name, and where the code is. */
#pragma once

#include "ui/screen/widgets/canvas.h"
#include "ui/table/profile/caption.h"

enum {
	SHARE_WIDTH = 7
};

/* A list of rows, with all that is needed to put them into words. */
struct profile_rows {
	const struct canvas *canvas;
	const struct profile *profile;
	struct profile_query query; /* The one that the list was built with. */
	const struct hotspots *list;
	const struct hotspots *accessors; /* For rows of data, the functions that touched them; or NULL. */
};

void profile_rows_draw_titles(const struct profile_rows *rows, int y);
/* Draws a title above the names alone. */
void profile_rows_draw_heading(const struct profile_rows *rows, int y, const char *title);
void profile_rows_draw(const struct profile_rows *rows, int y, const struct hotspot *row, bool is_selected);
/* Appends what does not fit in the row, or why its module lacks names or lines. */
void profile_rows_explain(const struct profile_rows *rows, const struct hotspot *row, char *text, size_t size);
