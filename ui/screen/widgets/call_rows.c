#include "ui/screen/widgets/call_rows.h"

#include <limits.h>

#include "src/base/key_map.h"
#include "src/base/text.h"
#include "ui/screen/widgets/table_widget.h"
#include "ui/table/call_columns.h"
#include "ui/table/call_summary.h"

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

const struct call *call_rows_call(const struct call_rows *rows, size_t line)
{
	return rows->kind != CALL_ROWS_THREADS && line < call_rows_count(rows) ? &calls_of(rows)->calls.items[line]
	                                                                       : NULL;
}

uint64_t call_rows_key(const void *rows, size_t line)
{
	if (((const struct call_rows *)rows)->kind == CALL_ROWS_THREADS)
		return (uint64_t)function_of(rows)->threads.items[line].tid;
	return key_map_pair((uint32_t)calls_of(rows)->calls.items[line].tid,
	                    (uint32_t)calls_of(rows)->calls.items[line].ordinal);
}

static void explain_call(const struct call_stats *stats, const struct call *call, char *text, size_t size)
{
	char comparison[CALL_COMPARISON_SIZE];
	char clock[NUMBER_SIZE];

	number_format_clock(clock, call->time);
	call_summary_compare(stats, call, INT_MAX, comparison);
	text_append(text, size, "at %s", clock);
	if (call->depth)
		text_append(text, size, ", inside %u of its own", call->depth);
	text_append(text, size, "%s", call->is_partial ? ", up to a tail call" : "");
	if (calls_have_spreads(&stats->functions[call->function]))
		text_append(text, size, ": %s", *comparison ? comparison : "not much slower than the median");
}

static void explain_thread(const struct call_stats *stats, const struct call_total *total, char *text, size_t size)
{
	struct vector phrases = { 0 };

	call_summary_counts(stats, &total->counts, &phrases);
	VECTOR_EACH (const char, phrase, &phrases)
		text_append(text, size, "%s%s", phrase_index ? ", " : "", phrase);
	vector_free_items(&phrases);
}

static struct call_context context_of(const struct call_rows *rows, const struct vector *metrics)
{
	return (struct call_context){ &rows->stats->request, rows->stats->request.events, metrics, rows->stats,
		                      rows->function };
}

void call_rows_draw(const struct call_rows *rows, const struct canvas *canvas, struct area area,
                    const struct cursor *cursor)
{
	static const enum call_table tables[CALL_ROWS_KINDS] = { [CALL_ROWS_SLOWEST] = CALLS_SLOWEST,
		                                                 [CALL_ROWS_LATEST] = CALLS_LATEST,
		                                                 [CALL_ROWS_THREADS] = CALLS_THREAD_TOTALS };
	struct call_context context = context_of(rows, rows->metrics);
	size_t count = call_rows_count(rows);
	struct table_columns columns;
	struct table_widget widget;
	char explanation[1024] = "";

	call_columns_make(&columns, tables[rows->kind], AUDIENCE_SCREEN, &context);
	table_widget_init(&widget, canvas, &columns, NULL);
	table_widget_draw(&widget, area,
	                  rows->kind == CALL_ROWS_THREADS ? TABLE_ROWS(function_of(rows)->threads.items, count)
	                                                  : TABLE_ROWS(calls_of(rows)->calls.items, count),
	                  cursor);
	if (count && rows->kind == CALL_ROWS_THREADS)
		explain_thread(rows->stats, &function_of(rows)->threads.items[cursor->line], explanation,
		               sizeof explanation);
	else if (count)
		explain_call(rows->stats, &calls_of(rows)->calls.items[cursor->line], explanation, sizeof explanation);
	canvas_explain(canvas, explanation);
}

void call_rows_draw_spreads(const struct call_rows *rows, const struct canvas *canvas, struct area area)
{
	static const struct vector no_metrics = { 0 }; /* A metric has no percentiles. */
	struct call_context context = context_of(rows, &no_metrics);
	struct table_columns columns;
	struct table_columns figures;
	struct table_widget widget;

	call_columns_make(&columns, CALLS_PERCENTILES, AUDIENCE_SCREEN, &context);
	call_columns_make(&figures, CALLS_FIGURES, AUDIENCE_SCREEN, &context);
	table_widget_init(&widget, canvas, &columns, NULL);
	table_widget_arrange(&widget, COLS);
	if (area.height > 0)
		table_widget_draw_titles(&widget, area.top);
	table_widget_draw_rows(&widget, (struct area){ area.top + 1, area.height - 1 },
	                       TABLE_ROWS(figures.items, figures.count), NULL);
}
