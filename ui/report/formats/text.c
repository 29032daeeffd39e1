/* Plain text: a table for each interval, and one of exact totals. */
#include "src/base/text.h"
#include "ui/report/call_text.h"
#include "ui/report/format.h"

enum {
	TOTAL_WIDTH = 14,
	METRIC_WIDTH = 8,
};

static void make_columns(struct columns *columns, const struct page *page, enum count_mode mode)
{
	unsigned intervals = IN_TEXT | (page->has_threads ? 0 : IN_TEXT_PROCESSES);
	unsigned of_tasks =
		(mode == MODE_TOTAL ? IN_TEXT_TOTALS : intervals) | (page->has_threads ? IN_TEXT_THREADS : 0);

	columns_make(columns, page->events, page->settings->metrics, page->settings->of_cpus ? IN_CPU_TEXT : of_tasks);
}

/* Totals are printed in full, to be compared with other tools'. */
static enum unit unit_of(const struct column *column, enum count_mode mode)
{
	enum unit unit = column_unit(column, mode);

	if (mode == MODE_TOTAL && unit == UNIT_TIME)
		return UNIT_MILLISECONDS;
	return mode == MODE_TOTAL && unit == UNIT_COUNT ? UNIT_INTEGER : unit;
}

static void write_cell(FILE *out, const struct columns *columns, size_t index, enum count_mode mode, const char *text)
{
	const struct column *column = &columns->items[index];
	int width = column_width(column, mode) + (column->type->unit == UNIT_PERCENT);

	if (unit_of(column, mode) != column_unit(column, mode) && width < TOTAL_WIDTH)
		width = TOTAL_WIDTH;
	if (column->metric && width < METRIC_WIDTH)
		width = METRIC_WIDTH;
	int padding = width > text_width(text) ? width - text_width(text) : 0;
	bool left = column->type->text != NULL;

	fprintf(out, "%*s%s%*s%c", left ? 0 : padding, "", text, left ? padding : 0, "",
	        index + 1 < columns->count ? ' ' : '\n');
}

static void write_heading(FILE *out, const struct page *page, const struct snapshot *snapshot, enum count_mode mode)
{
	char title[COLUMN_TITLE_SIZE];
	char clock[NUMBER_SIZE];
	char length[NUMBER_SIZE];
	struct columns columns;

	number_format_clock(clock, snapshot->time);
	number_format(length, (double)(snapshot->end_ns - snapshot->begin_ns), UNIT_TIME);
	if (mode == MODE_TOTAL)
		fputs("\ntotals\n", out);
	else
		fprintf(out, "\n%s  interval %s\n", clock, length);
	make_columns(&columns, page, mode);
	for (size_t i = 0; i < columns.count; i++) {
		column_title(&columns.items[i], mode, title);
		write_cell(out, &columns, i, mode, title);
	}
}

static void write_line(FILE *out, const struct page *page, const struct task_line *line, enum count_mode mode)
{
	struct columns columns;
	char cell[CELL_SIZE];

	make_columns(&columns, page, mode);
	for (size_t i = 0; i < columns.count; i++) {
		const struct column *column = &columns.items[i];

		if (column->type->text)
			column_cell(column, line, mode, cell);
		else
			number_format_count(cell, column_value(column, line, mode), unit_of(column, mode));
		/* No cell is blank, so that awk finds the same fields on every line. */
		write_cell(out, &columns, i, mode, *cell ? cell : "-");
	}
}

const struct format text_format = {
	"text",          .heading = write_heading, .line = write_line, .findings = profile_report_write_text,
	call_text_probe, call_text_call,           call_text_totals
};
