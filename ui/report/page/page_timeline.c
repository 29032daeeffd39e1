/* The page's timeline: the target's CPU use over the whole span, a lane for each kind of finding, and their table. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/report/page/page_sections.h"
#include "ui/report/run_title.h"

enum {
	CHART_COLUMNS = 400,
	CHART_HEIGHT = 100,
	TICKS = 5,
};

static double span_of(const struct strip *strip)
{
	return strip->last_time - strip->first_time;
}

static double percent_at(const struct strip *strip, double time)
{
	return 100 * fmin(fmax((time - strip->first_time) / span_of(strip), 0), 1);
}

static struct strip_column column_at(const struct strip *strip, int column)
{
	double seconds = span_of(strip) / CHART_COLUMNS;

	return strip_between(strip, strip->first_time + column * seconds, strip->first_time + (column + 1) * seconds);
}

/* The top of the scale: whole CPUs, or a round part of one. */
static double top_percent(double peak)
{
	return peak > 50 ? 100 * ceil(peak / 100 - 0.01) : peak > 10 ? 50 : 10;
}

static void print_column(FILE *out, const struct strip *strip, int index, double top)
{
	struct strip_column column = column_at(strip, index);
	bool is_known = column.seconds > 0 && !isnan(column.peak_cpu_percent);
	double height = is_known ? CHART_HEIGHT * fmin(column.peak_cpu_percent / top, 1) : CHART_HEIGHT;
	char moment[NUMBER_SIZE];
	char percent[NUMBER_SIZE];

	number_format_moment(moment,
	                     is_known ? column.peak_time : strip->first_time + index * span_of(strip) / CHART_COLUMNS);
	number_format(percent, is_known ? column.peak_cpu_percent : 0, UNIT_PERCENT);
	fprintf(out, "<g class=\"%s\"><title>", is_known ? "cpu" : "gap");
	if (is_known)
		fprintf(out, "%s%% of a CPU in the interval up to %s", percent, moment);
	else
		fprintf(out, "%s at %s", column.seconds > 0 ? "the CPU use is not known" : "nothing was measured",
		        moment);
	fprintf(out,
	        "</title><path d=\"M%d 0h1v%dh-1z\"/><rect x=\"%d\" y=\"%.1f\" width=\"1\" height=\"%.1f\"/></g>\n",
	        index, CHART_HEIGHT, index, CHART_HEIGHT - height, height);
}

static void print_chart(FILE *out, const struct page *page, double top)
{
	fprintf(out,
	        "<span class=\"scale\">%.0f%% CPU</span><div class=\"chart\"><svg viewBox=\"0 0 %d %d\" "
	        "preserveAspectRatio=\"none\" role=\"img\" aria-label=\"CPU use over time\">\n",
	        top, CHART_COLUMNS, CHART_HEIGHT);
	for (int i = 0; i < CHART_COLUMNS; i++)
		print_column(out, page->strip, i, top);
	fputs("</svg>", out);
	if (page->marked_time > 0)
		fprintf(out, "<i class=\"mark\" style=\"left:%.2f%%\"></i>",
		        percent_at(page->strip, page->marked_time));
	fputs("</div>\n", out);
}

static void print_lane(struct printer *printer, const struct strip *strip, const struct vector *findings,
                       const char *kind)
{
	bool has_any = false;

	VECTOR_EACH (const struct logged_finding, finding, findings) {
		double left = percent_at(strip, finding->begin_time);

		if (strcmp(finding->kind, kind) != 0)
			continue;
		if (!has_any)
			fprintf(printer->out, "<span>%s</span><div class=\"lane\">", kind);
		has_any = true;
		fprintf(printer->out, "<a href=\"#finding-%" PRIu64 "\" style=\"left:%.2f%%;width:%.2f%%\" title=\"",
		        finding->id, left, percent_at(strip, finding->end_time) - left);
		html_print_text(printer, finding->summary);
		fputs("\"></a>\n", printer->out);
	}
	fputs(has_any ? "</div>\n" : "", printer->out);
}

/* A tick has its date and zone if those differ from the last one's. A narrow page shows only every other tick. */
static void print_axis(FILE *out, const struct strip *strip)
{
	char last_date[2 * NUMBER_SIZE] = "";

	fputs("<span></span><div class=\"axis\">", out);
	for (int i = 0; i < TICKS; i++) {
		double time = strip->first_time + i * span_of(strip) / (TICKS - 1);
		char clock[NUMBER_SIZE];
		char date[sizeof last_date];

		number_format_clock(clock, time);
		run_title_date(date, time);
		fprintf(out, "<span>%s", clock);
		if (span_of(strip) < 2 * TICKS)
			fprintf(out, ".%02d", (int)(100 * fmod(time, 1)));
		fprintf(out, "<br>%s</span>", strcmp(date, last_date) != 0 ? date : "");
		if (i % 2 == 0)
			memcpy(last_date, date, sizeof date);
	}
	fputs("</div>\n", out);
}

static const struct logged_finding *finding_of(const void *row)
{
	return row;
}

/* The cell sorts by its number, and shows its text. */
static struct cell read_beginning(const struct table_column *column, const void *row)
{
	struct cell cell = cell_number(finding_of(row)->begin_time);

	cell.text = cell.owned_text = alloc_zeroed(NUMBER_SIZE, 1);
	number_format_moment(cell.owned_text, finding_of(row)->begin_time);
	return cell;
}

COLUMN_READER(read_length, cell_number((finding_of(row)->end_time - finding_of(row)->begin_time) * NS_PER_SECOND));

static const struct column_spec finding_specs[] = {
	{ NULL, "BEGINS", read_beginning, .unit = UNIT_TEXT,
	  .help = "the beginning of the first seconds in which it was found" },
	{ NULL, "LASTS", read_length, .unit = UNIT_TIME, .help = "to within a few seconds, and with short pauses" },
	{ NULL, "KIND", COLUMN_MEMBER(struct logged_finding, kind), .unit = UNIT_TEXT },
	{ NULL, "AT ITS WORST", COLUMN_MEMBER(struct logged_finding, summary), .unit = UNIT_TEXT },
};

static int by_id(const void *first, const void *second)
{
	return ORDER(finding_of(*(void *const *)first)->id, finding_of(*(void *const *)second)->id);
}

static void print_findings(struct printer *printer, const struct strip *strip, const struct vector *findings)
{
	uint64_t left_out = strip->findings_left_out + strip->findings.count - findings->count;
	struct table_columns columns;
	char id[NUMBER_SIZE];

	table_columns_make(&columns, &(struct table){ finding_specs, .count = COUNT_OF(finding_specs) },
	                   (struct table_options){ .audience = AUDIENCE_TEXT });
	printer_titles(printer, &columns);
	VECTOR_EACH (const struct logged_finding, finding, findings) {
		snprintf(id, sizeof id, "finding-%" PRIu64, finding->id);
		html_name_row(printer, id);
		printer_row(printer, &columns, finding);
	}
	if (left_out)
		fprintf(html_markup(printer),
		        "<p class=\"note\">%" PRIu64
		        " milder findings are left out; the page of a shorter part has them.</p>\n",
		        left_out);
}

void page_timeline_print(struct printer *printer, const struct page *page)
{
	const struct strip *strip = page->strip;
	struct vector findings = { 0 };
	FILE *out = html_markup(printer);
	bool has_gaps = false;
	double peak = 0;

	for (int i = 0; i < CHART_COLUMNS; i++) {
		struct strip_column column = column_at(strip, i);

		has_gaps |= column.seconds <= 0 || isnan(column.peak_cpu_percent);
		peak = column.seconds > 0 ? fmax(peak, column.peak_cpu_percent) : peak;
	}
	page_findings_list_worst(strip, &findings);
	array_sort(findings.items, findings.count, sizeof(void *), by_id);
	fputs("<div class=\"timeline\">", out);
	print_chart(out, page, top_percent(peak));
	for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
		print_lane(printer, strip, &findings, finding_kind_names[kind]);
	print_axis(out, strip);
	fprintf(out,
	        "</div>\n<p class=\"note\">Each bar is the busiest interval of its time; 100%% is one CPU.%s%s</p>\n",
	        has_gaps ? " Grey was not measured." : "",
	        page->marked_time > 0 ? " The line marks the moment that the rest of this page shows." : "");
	if (findings.count)
		print_findings(printer, strip, &findings);
	vector_free(&findings);
}
