/* Draws bars, meters and charts of a figure's history, in block characters or in ASCII. */
#pragma once

#include "src/model/history.h"
#include "ui/screen/widgets/canvas.h"
#include "ui/table/group_cache.h"
#include "ui/table/task_columns.h"

/* Where a chart goes. */
struct chart_box {
	int y, x, width, height;
};

enum {
	LONGEST_SERIES = 300
};

/* A column's rates for one task, the newest first. VALUE_NONE where the task or the event was not there. */
struct series {
	struct count values[LONGEST_SERIES];
	bool is_gap[LONGEST_SERIES]; /* In place of a value, this stands for a time in which nothing was measured. */
	int length;
	uint64_t span_ns;
	struct count peak; /* The highest value; unknown if no value is known. */
};

/* Where the charts of a view get their intervals. */
struct chart_source {
	const struct history *history;
	/* The snapshot at which the charts end. The history may have dropped it already. */
	const struct snapshot *last;
	struct group_cache *cache;
	struct group_query groups; /* How to group each snapshot, for the chart of a group. */
};

/*
 * Begins the next older value of a series, and puts a gap before it if `snapshot` does not lead on to `later`, which
 * may be NULL. Returns where the value goes; NULL if the series has `length` already.
 */
struct count *chart_add_value(struct series *series, int length, const struct snapshot *snapshot,
                              const struct snapshot *later);
/* Reads a column's rates for one row, in up to `length` intervals that end with `source->last`. */
void chart_series(struct series *series, const struct chart_source *source, struct row_key key,
                  const struct table_column *column, int length);

/*
 * The value that fills a chart's height. It follows the series' peak, so that a rise from 2% to 10% shows, but has a
 * floor for each unit, so that noise stays flat. A share of time fills the height only from 100% on.
 */
double chart_top(const struct series *series, enum unit unit);
/*
 * Draws a bar for each value, from the oldest at the left edge. A bar of less than half the smallest block is faint.
 * Negative values hang from the top of the lowest line.
 */
void chart_draw(const struct canvas *canvas, struct chart_box box, const struct series *series, enum unit unit);
/* Draws one upright bar, of a share from 0 to 1 of the box's height. Even 0 gets the lowest step. */
void chart_column(const struct canvas *canvas, struct chart_box box, attr_t style, double share);
/* Marks a column in which nothing was measured. */
void chart_gap(const struct canvas *canvas, struct chart_box box);
/* Draws the time running, waiting and blocked as shares of their sum, or nothing if a part is not known. */
void chart_time_bar(const struct canvas *canvas, struct chart_box box, struct time_split split);
/* These draw a share from 0 to 1. A bar is precise to an eighth of a cell. A meter fills its rest with dots. */
void chart_bar(const struct canvas *canvas, struct chart_box box, double share);
void chart_meter(const struct canvas *canvas, struct chart_box box, double share);
