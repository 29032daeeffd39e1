/* Draws bars, meters and charts of a figure's history, in block characters or in ASCII. */
#pragma once

#include "src/model/history.h"
#include "ui/screen/widgets/canvas.h"
#include "ui/table/task_columns.h"

/* Where a chart goes. It is never drawn as selected, because in reverse video a full block would look empty. */
struct chart_box {
	int y, x, width, height;
};

enum {
	LONGEST_SERIES = 300
};

/* A column's rates for one task, the newest first. VALUE_NONE where the task or the event was not there. */
struct series {
	struct count values[LONGEST_SERIES];
	int length;
	uint64_t span_ns;
	struct count peak; /* Not known if none of the values is. */
};

/* Reads up to `length` intervals that end with the snapshot `last`, which the history may have dropped already. */
void chart_series(struct series *series, const struct history *history, const struct snapshot *last, struct row_key key,
                  const struct table_column *column, int length);

/* Draws a bar for each value, the newest on the right. The value `top` fills the height. */
void chart_draw(const struct canvas *canvas, struct chart_box box, const struct series *series, double top);
/* Draws the time running, waiting and blocked as shares of their sum, or nothing if a part is not known. */
void chart_time_bar(const struct canvas *canvas, struct chart_box box, struct time_split split);
/* Both draw a share from 0 to 1. A bar is precise to an eighth of a cell, and a meter dots the rest of its width. */
void chart_bar(const struct canvas *canvas, struct chart_box box, double share);
void chart_meter(const struct canvas *canvas, struct chart_box box, double share);
