/* A profile's hot spots in the table widget, and the explanation of the selected one. */
#pragma once

#include "ui/screen/widgets/table_widget.h"
#include "ui/table/profile/profile_columns.h"

/* Sets up the widget and fits it to the screen. The context must last as long as rows are drawn. */
void profile_rows_lay_out(struct table_widget *widget, const struct canvas *canvas,
                          const struct profile_context *context, const char *sorted_by);
/* Shows above the key bar what does not fit in the row, or why its module lacks names or lines. */
void profile_rows_explain(const struct canvas *canvas, const struct profile_context *context,
                          const struct hotspot *row);
