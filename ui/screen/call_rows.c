#include "ui/screen/call_rows.h"

#include <inttypes.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/profile_page.h"
#include "ui/table/call_table.h"

enum {
	ID_WIDTH = 8,
	CELL_WIDTH = 7,
	VERDICT_WIDTH = 28,
	NAME_WIDTH = 16,
	WIDTH_WITH_CLOCK = 110,
};

static const struct function_calls *function_of(const struct screen *screen)
{
	return &screen->caller.shown->functions[screen->caller.function];
}

static const struct call_list *calls_of(const struct screen *screen)
{
	return screen->caller.listing == LIST_LATEST ? &function_of(screen)->latest : &function_of(screen)->slowest;
}

size_t call_rows_count(const struct screen *screen)
{
	size_t count = 0;

	if (screen->caller.listing == LIST_BY_THREAD)
		return function_of(screen)->threads.count;
	for (size_t i = 0; i < calls_of(screen)->calls.count; i++)
		count += screen->caller.listing == LIST_LATEST ||
		         calls_of(screen)->calls.items[i].amounts[AMOUNT_WALL] >=
		                 screen->caller.shown->request.slower_than_ns;
	return count;
}

uint64_t call_rows_key(const struct screen *screen, size_t row)
{
	if (screen->caller.listing == LIST_BY_THREAD)
		return (uint64_t)function_of(screen)->threads.items[row].tid;
	return key_map_pair((uint32_t)calls_of(screen)->calls.items[row].tid,
	                    (uint32_t)calls_of(screen)->calls.items[row].ordinal);
}

static int width_of(const struct call_column *column)
{
	return 1 + (text_width(column->title) < CELL_WIDTH ? CELL_WIDTH : text_width(column->title));
}

/* Drops the most spare, or else the last, until the verdict has room. */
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

/* Without a call, the titles. */
static void draw_call(const struct screen *screen, int y, attr_t style, const struct call_columns *columns,
                      const struct call *call)
{
	const struct call_stats *stats = screen->caller.shown;
	const struct canvas *canvas = &screen->canvas;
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
			call_table_cell(&stats->request, column, call, text);
		canvas_put_right(canvas, y, x += width_of(column), style, call ? text : column->title);
	}
	if (call)
		call_table_verdict(stats, call, text, sizeof text);
	else
		snprintf(text, sizeof text, "%s, AGAINST THE MEDIAN",
		         screen->caller.listing == LIST_LATEST ? "LATEST" : "SLOWEST");
	/* The line above the key bar has all of it. */
	while (call && x + 2 + text_width(text) > COLS && strrchr(text, ','))
		*strrchr(text, ',') = '\0';
	canvas_put(canvas, y, x + 2, style, text);
}

static void explain_call(const struct screen *screen, const struct call *call)
{
	const struct call_stats *stats = screen->caller.shown;
	char verdict[512];
	char text[1024] = "at ";

	number_format_clock(text + strlen(text), call->time);
	call_table_verdict(stats, call, verdict, sizeof verdict);
	if (call->depth)
		text_append(text, sizeof text, ", inside %u of its own", call->depth);
	text_append(text, sizeof text, "%s: %s", call->is_partial ? ", up to a tail call" : "",
	            *verdict ? verdict : "not much slower than the median");
	profile_page_explain(screen, text);
}

/* Without a total, the titles. */
static void draw_thread(const struct screen *screen, int y, attr_t style, const struct call_total *total)
{
	static const char *const titles[] = { "ENTRIES", "EXITS", "MEASURED",  "P50",     "P99",
		                              "MAX",     "MIN",   "ABANDONED", "SKIPPED", "LOST" };
	const struct call_total *of = total ? total : &function_of(screen)->all;
	const uint64_t values[] = { of->counts.entries, of->counts.exits, of->counts.measured, of->wall.p50,
		                    of->wall.p99,       of->wall.max,     of->wall.min,        of->counts.abandoned,
		                    of->counts.skipped, of->counts.lost };
	const struct canvas *canvas = &screen->canvas;
	char cell[NUMBER_SIZE];
	int x = total ? canvas_print(canvas, y, 0, style, "%*d ", ID_WIDTH, total->tid)
	              : canvas_print(canvas, y, 0, style, "%*s ", ID_WIDTH, "TID");

	canvas_put_until(canvas, y, x, x + NAME_WIDTH - 1, style, total ? total->name : "THREAD");
	x += NAME_WIDTH - 1;
	for (size_t i = 0; i < COUNT_OF(titles); i++) {
		bool is_time = strlen(titles[i]) == 3;
		struct count value = { (double)values[i], .state = !is_time               ? VALUE_EXACT
			                                           : !of->counts.measured ? VALUE_NOT_COUNTED
			                                           : of->counts.partial   ? VALUE_ESTIMATED
			                                                                  : VALUE_EXACT };

		if (i < 2)
			value = call_table_hits(screen->caller.shown, &of->counts, values[i]);
		number_format_count(cell, value,
		                    is_time                 ? UNIT_TIME
		                    : values[i] < 100000000 ? UNIT_INTEGER
		                                            : UNIT_COUNT);
		x += is_time ? 1 + CELL_WIDTH : 3 + CELL_WIDTH;
		if (x < COLS)
			canvas_put_right(canvas, y, x, style, total ? cell : titles[i]);
	}
}

static void explain_thread(const struct screen *screen, const struct call_total *total)
{
	struct vector phrases = { 0 };
	char text[512] = "";

	call_table_account(screen->caller.shown, &total->counts, &phrases);
	VECTOR_EACH (const char, phrase, &phrases)
		text_append(text, sizeof text, "%s%s", phrase_index ? ", " : "", phrase);
	vector_free_items(&phrases);
	profile_page_explain(screen, text);
}

void call_rows_draw(struct screen *screen, struct area area)
{
	const struct cursor *cursor = state_cursor(screen);
	bool of_threads = screen->caller.listing == LIST_BY_THREAD;
	size_t count = call_rows_count(screen);
	struct call_columns columns;

	call_table_columns(&screen->caller.shown->request, &screen->setup.plan->metrics, &columns);
	fit_columns(&columns, COLS - 3 - (COLS >= WIDTH_WITH_CLOCK ? 3 : 2) * ID_WIDTH - VERDICT_WIDTH);
	for (int i = 0; i < area.height && cursor->top + (size_t)i <= count; i++) {
		size_t row = cursor->top + (size_t)i - 1;
		attr_t style = i == 0 ? A_BOLD : row == cursor->line ? A_REVERSE : A_NORMAL;

		if (style == A_REVERSE)
			canvas_fill(area.top + i, style);
		if (of_threads)
			draw_thread(screen, area.top + i, style, i ? &function_of(screen)->threads.items[row] : NULL);
		else
			draw_call(screen, area.top + i, style, &columns,
			          i ? &calls_of(screen)->calls.items[row] : NULL);
	}
	if (count && of_threads)
		explain_thread(screen, &function_of(screen)->threads.items[cursor->line]);
	else if (count)
		explain_call(screen, &calls_of(screen)->calls.items[cursor->line]);
}
