#include "ui/screen/widgets/call_rows.h"

#include <inttypes.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "src/base/text.h"
#include "ui/table/call_table.h"

enum {
	ID_WIDTH = 8,
	CELL_WIDTH = 7,
	VERDICT_WIDTH = 28,
	NAME_WIDTH = 16,
	WIDTH_WITH_CLOCK = 110,
	SPREAD_TITLE_WIDTH = 10,
	SPREAD_WIDTH = 8,
};

static const struct function_calls *function_of(const struct call_rows *rows)
{
	return &rows->stats->functions[rows->function];
}

static const struct call_list *calls_of(const struct call_rows *rows)
{
	return rows->kind == CALL_ROWS_LATEST ? &function_of(rows)->latest : &function_of(rows)->slowest;
}

size_t call_rows_count(const struct call_rows *rows)
{
	size_t count = 0;

	if (rows->kind == CALL_ROWS_THREADS)
		return function_of(rows)->threads.count;
	for (size_t i = 0; i < calls_of(rows)->calls.count; i++)
		count += rows->kind == CALL_ROWS_LATEST ||
		         calls_of(rows)->calls.items[i].amounts[AMOUNT_WALL] >= rows->stats->request.slower_than_ns;
	return count;
}

uint64_t call_rows_key(const void *rows, size_t line)
{
	if (((const struct call_rows *)rows)->kind == CALL_ROWS_THREADS)
		return (uint64_t)function_of(rows)->threads.items[line].tid;
	return key_map_pair((uint32_t)calls_of(rows)->calls.items[line].tid,
	                    (uint32_t)calls_of(rows)->calls.items[line].ordinal);
}

static int width_of(const struct call_column *column)
{
	return 1 + (text_width(column->title) < CELL_WIDTH ? CELL_WIDTH : text_width(column->title));
}

/* Drops the columns that matter least, the last ones first, until the rest fit in `room`. */
static void fit_columns(struct call_columns *columns, int room)
{
	for (size_t i = 0; i < columns->count; i++)
		room -= width_of(&columns->items[i]);
	while (room < 0 && columns->count > 1) {
		size_t dropped = 1;

		for (size_t i = 1; i < columns->count; i++)
			dropped = columns->items[i].spare >= columns->items[dropped].spare ? i : dropped;
		room += width_of(&columns->items[dropped]);
		memmove(&columns->items[dropped], &columns->items[dropped + 1],
		        (--columns->count - dropped) * sizeof *columns->items);
	}
}

/* Without a call, draws the titles. */
static void draw_call(const struct call_rows *rows, const struct canvas *canvas, int y, attr_t style,
                      const struct call_columns *columns, const struct call *call)
{
	char text[512];
	int x = 1;

	if (call)
		number_format_clock(text, call->time);
	if (COLS >= WIDTH_WITH_CLOCK)
		x = canvas_print(canvas, y, x, style, "%-8s", call ? text : "TIME");
	x = call ? canvas_print(canvas, y, x, style, "%*" PRIu64 "%*d", ID_WIDTH, call->ordinal, ID_WIDTH, call->tid)
	         : canvas_print(canvas, y, x, style, "%*s%*s", ID_WIDTH, "N", ID_WIDTH, "TID");
	for (const struct call_column *column = columns->items; column < columns->items + columns->count; column++) {
		if (call)
			call_table_cell(&rows->stats->request, column, call, text);
		canvas_put_right(canvas, y, x += width_of(column), style, call ? text : column->title);
	}
	if (call)
		call_table_verdict(rows->stats, call, text, sizeof text);
	else
		snprintf(text, sizeof text, "%s, AGAINST THE MEDIAN",
		         rows->kind == CALL_ROWS_LATEST ? "LATEST" : "SLOWEST");
	/* The line above the key bar has the whole verdict. */
	while (call && x + 2 + text_width(text) > COLS && strrchr(text, ','))
		*strrchr(text, ',') = '\0';
	canvas_put(canvas, y, x + 2, style, text);
}

static void explain_call(const struct call_stats *stats, const struct call *call, char *text, size_t size)
{
	char verdict[512];
	char clock[NUMBER_SIZE];

	number_format_clock(clock, call->time);
	call_table_verdict(stats, call, verdict, sizeof verdict);
	text_append(text, size, "at %s", clock);
	if (call->depth)
		text_append(text, size, ", inside %u of its own", call->depth);
	text_append(text, size, "%s: %s", call->is_partial ? ", up to a tail call" : "",
	            *verdict ? verdict : "not much slower than the median");
}

/* Without a thread's total, draws the titles. */
static void draw_thread(const struct call_rows *rows, const struct canvas *canvas, int y, attr_t style,
                        const struct call_total *total)
{
	static const char *const titles[] = { "ENTRIES", "EXITS", "MEASURED",  "P50",     "P99",
		                              "MAX",     "MIN",   "ABANDONED", "SKIPPED", "LOST" };
	const struct call_total *of = total ? total : &function_of(rows)->all;
	const uint64_t values[] = { of->counts.entries, of->counts.exits, of->counts.measured, of->wall.p50,
		                    of->wall.p99,       of->wall.max,     of->wall.min,        of->counts.abandoned,
		                    of->counts.skipped, of->counts.lost };
	char cell[NUMBER_SIZE];
	int x = total ? canvas_print(canvas, y, 0, style, "%*d ", ID_WIDTH, total->tid)
	              : canvas_print(canvas, y, 0, style, "%*s ", ID_WIDTH, "TID");

	canvas_put_until(canvas, y, x, x + NAME_WIDTH - 1, style, total ? total->name : "THREAD");
	x += NAME_WIDTH - 1;
	for (size_t i = 0; i < COUNT_OF(titles); i++) {
		bool is_time = i >= 3 && i <= 6;
		struct count value = { (double)values[i], .state = !is_time               ? VALUE_EXACT
			                                           : !of->counts.measured ? VALUE_NOT_COUNTED
			                                           : of->counts.partial   ? VALUE_ESTIMATED
			                                                                  : VALUE_EXACT };

		if (i < 2)
			value = call_table_hits(rows->stats, &of->counts, values[i]);
		number_format_count(cell, value,
		                    is_time                 ? UNIT_TIME
		                    : values[i] < 100000000 ? UNIT_INTEGER
		                                            : UNIT_COUNT);
		x += is_time ? 1 + CELL_WIDTH : 3 + CELL_WIDTH;
		if (x < COLS)
			canvas_put_right(canvas, y, x, style, total ? cell : titles[i]);
	}
}

static void explain_thread(const struct call_stats *stats, const struct call_total *total, char *text, size_t size)
{
	struct vector phrases = { 0 };

	call_table_account(stats, &total->counts, &phrases);
	VECTOR_EACH (const char, phrase, &phrases)
		text_append(text, size, "%s%s", phrase_index ? ", " : "", phrase);
	vector_free_items(&phrases);
}

void call_rows_draw(const struct call_rows *rows, const struct canvas *canvas, struct area area,
                    const struct cursor *cursor)
{
	size_t count = call_rows_count(rows);
	struct call_columns columns;
	char explanation[1024] = "";

	call_table_columns(&rows->stats->request, rows->metrics, &columns);
	fit_columns(&columns, COLS - 3 - (COLS >= WIDTH_WITH_CLOCK ? 3 : 2) * ID_WIDTH - VERDICT_WIDTH);
	for (int i = 0; i < area.height && cursor->top + (size_t)i <= count; i++) {
		size_t line = cursor->top + (size_t)i - 1;
		attr_t style = i == 0 ? A_BOLD : line == cursor->line ? A_REVERSE : A_NORMAL;

		if (style == A_REVERSE)
			canvas_fill(area.top + i, style);
		if (rows->kind == CALL_ROWS_THREADS)
			draw_thread(rows, canvas, area.top + i, style,
			            i ? &function_of(rows)->threads.items[line] : NULL);
		else
			draw_call(rows, canvas, area.top + i, style, &columns,
			          i ? &calls_of(rows)->calls.items[line] : NULL);
	}
	if (count && rows->kind == CALL_ROWS_THREADS)
		explain_thread(rows->stats, &function_of(rows)->threads.items[cursor->line], explanation,
		               sizeof explanation);
	else if (count)
		explain_call(rows->stats, &calls_of(rows)->calls.items[cursor->line], explanation, sizeof explanation);
	canvas_explain(canvas, explanation);
}

void call_rows_draw_spreads(const struct call_rows *rows, const struct canvas *canvas, struct area area)
{
	char cells[4][NUMBER_SIZE] = { "MIN", "P50", "P99", "MAX" };
	struct call_columns columns;

	call_table_columns(&rows->stats->request, &(struct vector){ 0 }, &columns);
	for (int i = 0; i < area.height && (size_t)i <= columns.count; i++) {
		if (i > 0) {
			call_table_spread(&rows->stats->request, &columns.items[i - 1], function_of(rows), cells);
			canvas_put_until(canvas, area.top + i, 1, 2 + SPREAD_TITLE_WIDTH, A_BOLD,
			                 columns.items[i - 1].title);
		}
		for (int cell = 0; cell < 4; cell++)
			canvas_put_right(canvas, area.top + i, 1 + SPREAD_TITLE_WIDTH + (cell + 1) * SPREAD_WIDTH,
			                 i ? A_NORMAL : A_BOLD, cells[cell]);
	}
}
