#include "ui/report/call_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/table/call_table.h"

enum {
	CELL_WIDTH = 8,
	SLOWEST_LISTED = 5,
	THREADS_LISTED = 20,
};

static void write_phrases(FILE *out, struct vector *phrases)
{
	VECTOR_EACH (const char, phrase, phrases)
		fprintf(out, "%s%s", phrase_index ? "   " : "", phrase);
	fputc('\n', out);
	vector_free_items(phrases);
}

/* Without a call, the titles. Counts have every digit, to be compared with other tools'. */
static void write_row(FILE *out, const struct page *page, const struct call *call, const char *last)
{
	struct call_columns columns;
	char cell[NUMBER_SIZE];

	call_table_columns(page->request, page->settings->metrics, &columns);
	if (call) {
		number_format_clock(cell, call->time);
		fprintf(out, "%s.%06d %7d %8" PRIu64, cell, (int)(fmod(call->time, 1) * 1e6), call->tid, call->ordinal);
	} else {
		fprintf(out, "%-15s %7s %8s", "TIME", "TID", "N");
	}
	for (struct call_column *column = columns.items; column < columns.items + columns.count; column++) {
		column->unit = column->unit == UNIT_COUNT ? UNIT_INTEGER : column->unit;
		if (call)
			call_table_cell(page->request, column, call, cell);
		fprintf(out, " %*s", text_width(column->title) > CELL_WIDTH ? text_width(column->title) : CELL_WIDTH,
		        call ? cell : column->title);
	}
	fprintf(out, "%s%s\n", *last ? "  " : "", last);
}

void call_text_probe(FILE *out, const struct page *page, const struct call_stats *stats, size_t function)
{
	struct vector phrases = { 0 };
	bool is_last = true;

	if (!page->request->lists_calls)
		return;
	call_table_describe(stats, function, &phrases);
	write_phrases(out, &phrases);
	for (size_t i = function + 1; i < page->request->function_count; i++)
		is_last &= !stats->functions[i].pid;
	if (is_last)
		write_row(out, page, NULL, page->request->function_count > 1 ? "FUNCTION" : "");
}

void call_text_call(FILE *out, const struct page *page, const struct call *call)
{
	write_row(out, page, call, page->request->function_count > 1 ? page->request->functions[call->function] : "");
}

static void write_spreads(FILE *out, const struct page *page, const struct call_stats *stats,
                          const struct function_calls *calls)
{
	struct call sum = calls_sum(&calls->all);
	struct call_columns columns;
	char cells[5][NUMBER_SIZE];

	call_table_columns(page->request, page->settings->metrics, &columns);
	fprintf(out, "\n%10s %10s %10s %10s %12s\n", "MIN", "P50", "P99", "MAX", "IN ALL");
	for (struct call_column *column = columns.items; column < columns.items + columns.count; column++) {
		column->unit = column->unit == UNIT_COUNT ? UNIT_INTEGER : column->unit;
		for (size_t i = 0; i < 4; i++)
			strcpy(cells[i], "-");
		if (!column->metric)
			call_table_spread(page->request, column, calls, cells);
		sum.is_partial =
			calls->all.counts.partial || (column > columns.items && calls->all.counts.changed_thread);
		if (column->metric)
			call_table_cell(page->request, column, &sum, cells[4]);
		else
			number_format_count(
				cells[4],
				call_table_over_gaps(stats, calls_amount(page->request, &sum, column->amount)),
				column->unit);
		fprintf(out, "%10s %10s %10s %10s %12s  %s\n", cells[0], cells[1], cells[2], cells[3], cells[4],
		        column->title);
	}
}

static void write_threads(FILE *out, const struct call_stats *stats, const struct function_calls *calls)
{
	fprintf(out, "\n%7s %-15s\n", "TID", "NAME");
	for (size_t i = 0; i < calls->threads.count && i < THREADS_LISTED; i++) {
		const struct call_total *total = &calls->threads.items[i];
		struct vector phrases = { 0 };

		fprintf(out, "%7d %-15s ", total->tid, total->name);
		call_table_account(stats, &total->counts, &phrases);
		write_phrases(out, &phrases);
	}
	if (calls->threads.count > THREADS_LISTED)
		fprintf(out, "and %zu more, which --format csv lists\n", calls->threads.count - THREADS_LISTED);
}

void call_text_totals(FILE *out, const struct page *page, const struct call_stats *stats, size_t function)
{
	const struct function_calls *calls = &stats->functions[function];
	struct vector phrases = { 0 };
	char verdict[512];

	fputc('\n', out);
	call_table_describe(stats, function, &phrases);
	write_phrases(out, &phrases);
	call_table_account(stats, &calls->all.counts, &phrases);
	write_phrases(out, &phrases);
	if (calls->threads.count > 1)
		write_threads(out, stats, calls);
	if (calls->all.counts.measured == 0)
		return;
	write_spreads(out, page, stats, calls);
	for (size_t i = 0; i < calls->slowest.calls.count && i < SLOWEST_LISTED; i++) {
		call_table_verdict(stats, &calls->slowest.calls.items[i], verdict, sizeof verdict);
		if (*verdict && i == 0) {
			fputc('\n', out);
			write_row(out, page, NULL, "THE SLOWEST, AGAINST THE MEDIAN");
		}
		if (*verdict)
			write_row(out, page, &calls->slowest.calls.items[i], verdict);
	}
}
