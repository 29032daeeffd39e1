/* Bars and charts, in block characters or in ASCII. */
#pragma once

#include "src/model/history.h"
#include "ui/screen/widgets/canvas.h"
#include "ui/table/column.h"

/* Charts ignore the selection: in reverse video a full block would look empty. */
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

/* Up to the snapshot `last`, which the history need not have any more. */
void chart_series(struct series *series, const struct history *history, const struct snapshot *last, struct row_key key,
                  const struct column *column, int length);

/* One cell for each value, with `top` at full height. */
void chart_draw(const struct canvas *canvas, struct chart_box box, const struct series *series, double top);
/* Running, waiting and blocked, as shares of their sum. Nothing if a part is not known. */
void chart_time_bar(const struct canvas *canvas, struct chart_box box, struct time_split split);
/* A share from 0 to 1, with nothing behind it. */
void chart_bar(const struct canvas *canvas, struct chart_box box, double share);
void chart_meter(const struct canvas *canvas, struct chart_box box, double share);
