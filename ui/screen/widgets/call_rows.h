/*
 * The tables of the calls view: the percentiles of one function's figures, and a list of its calls or of its threads.
 */
#pragma once

#include "src/model/calls.h"
#include "ui/screen/widgets/canvas.h"
#include "ui/screen/widgets/cursor.h"

enum {
	CALL_SPREADS_WIDTH = 43
};

enum call_rows_kind {
	CALL_ROWS_SLOWEST,
	CALL_ROWS_LATEST,
	CALL_ROWS_THREADS,
	CALL_ROWS_KINDS,
};

struct call_rows {
	const struct call_stats *stats;
	size_t function; /* The function's position in the request. */
	enum call_rows_kind kind;
	const struct vector *metrics;
};

size_t call_rows_count(const struct call_rows *rows);
/* The call on a line; NULL if the rows are threads, or there are too few. */
const struct call *call_rows_call(const struct call_rows *rows, size_t line);
/* A row's identity, for cursor_follow(). */
uint64_t call_rows_key(const void *rows, size_t line);
/* Draws the titles and the rows, and explains the selected row above the key bar. */
void call_rows_draw(const struct call_rows *rows, const struct canvas *canvas, struct area area,
                    const struct cursor *cursor);
/* Draws the minimum, the median, the 99th percentile and the maximum of each figure. */
void call_rows_draw_spreads(const struct call_rows *rows, const struct canvas *canvas, struct area area);
