/* A profile's findings as plain text. */
#include <inttypes.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/report/profile_report.h"
#include "ui/table/profile/caption.h"
#include "ui/table/profile/profile_summary.h"

enum {
	NAME_WIDTH = 36
};

static const double smallest_percent = 0.1, smallest_caller_percent = 5;

static void write_phrases(FILE *out, const char *prefix, struct vector *phrases)
{
	VECTOR_EACH (const char, phrase, phrases)
		fprintf(out, "%s%s", phrase_index ? "   " : prefix, phrase);
	fputc('\n', out);
	vector_free_items(phrases);
}

void profile_report_write_summary(FILE *out, const struct profile *profile, const char *prefix)
{
	struct vector phrases = { 0 };
	char duration[NUMBER_SIZE];

	profile_summary_samples(profile, &phrases);
	write_phrases(out, prefix, &phrases);
	number_format(duration, (double)delta_u64(profile->status.begin_ns, profile->status.end_ns), UNIT_TIME);
	vector_push(&phrases, alloc_format("for %s", duration));
	profile_summary_buffers(profile, &phrases);
	write_phrases(out, prefix, &phrases);
}

/* No figure is blank, so that awk finds the same fields on every line. */
static void write_caption(FILE *out, const struct profile_report *findings, const struct caption *caption,
                          const char *more)
{
	char name[sizeof caption->name];

	function_name_shorten(caption->name, 2 * NAME_WIDTH, name, sizeof name);
	int padding = *caption->place && text_width(name) < NAME_WIDTH ? NAME_WIDTH - text_width(name) : 0;

	fprintf(out, "%6s %6s ", *caption->self ? caption->self : "0.0", *caption->total ? caption->total : "0.0");
	if (!findings->query.recent)
		fprintf(out, "%8s ", *caption->amount ? caption->amount : "0");
	fprintf(out, " %s%*s%s%s%s%s\n", name, padding, "", *caption->place ? "  " : "", caption->place,
	        *more ? "; " : "", more);
}

static bool is_worth_a_line(const struct profile_report *findings, const struct hotspot *row)
{
	const struct profile_query *query = &findings->query;

	if (findings->function && query->by == BY_FUNCTION)
		return row->key == findings->function;
	return profile_query_percent(query, &row->self, &findings->list.sum) >= smallest_percent ||
	       profile_query_percent(query, &row->total, &findings->list.sum) >=
	               (query->by_total ? smallest_percent : smallest_caller_percent);
}

static void write_rows(FILE *out, const struct profile_report *findings)
{
	const struct hotspots *list = &findings->list;
	struct caption caption;
	char more[256] = "";
	size_t written = 0;

	caption_titles(findings->profile, findings->query.by, &caption);
	write_caption(out, findings, &caption, "");
	for (size_t i = 0; i < list->rows.count && (!findings->query.recent || written < MOST_RECENT_ROWS); i++) {
		if (!is_worth_a_line(findings, &list->rows.items[i]))
			continue;
		caption_row(findings->profile, &findings->query, list, &findings->touches, &list->rows.items[i],
		            &caption);
		if (findings->query.by == BY_DATA)
			profile_summary_datum(findings->profile, &findings->query, &list->rows.items[i], more,
			                      sizeof more);
		write_caption(out, findings, &caption, more);
		written++;
	}
	if (written < list->rows.count && !findings->query.recent && !findings->function)
		fprintf(out, "and %zu smaller, which --format csv lists\n", list->rows.count - written);
}

static void write_relatives(FILE *out, const struct profile_report *findings, const char *title,
                            const struct hotspots *list)
{
	struct caption caption;
	char name[sizeof caption.name];

	if (list->rows.count)
		fprintf(out, "\n%s of %s\n", title, findings->profile->symbols.items[findings->function].name);
	for (size_t i = 0; i < list->rows.count; i++) {
		caption_row(findings->profile, &findings->query, list, NULL, &list->rows.items[i], &caption);
		function_name_shorten(caption.name, 2 * NAME_WIDTH, name, sizeof name);
		fprintf(out, "%13s  %s  %s\n", caption.total, name, caption.place);
	}
}

static void write_code(FILE *out, const struct profile_report *findings, const char *title,
                       const struct code_listing *annotated)
{
	char self[NUMBER_SIZE];
	char total[NUMBER_SIZE];

	if (annotated->rows.count)
		fprintf(out, "\n SELF%% TOTAL%%  %s\n", title);
	for (size_t i = 0; i < annotated->rows.count; i++) {
		const struct code_listing_row *row = &annotated->rows.items[i];

		caption_share(&findings->query, &row->self, &annotated->sum, self);
		caption_share(&findings->query, &row->total, &annotated->sum, total);
		fprintf(out, "%6s %6s  ", self, total);
		if (row->kind == CODE_LISTING_INSTRUCTION)
			fprintf(out, "%12" PRIx64 "  %s\n", row->address, row->text);
		else if (row->kind == CODE_LISTING_LINE)
			fprintf(out, "%5u  %s\n", row->line, row->text ? row->text : basename(row->file));
		else
			fprintf(out, "%s\n", row->file ? row->file : "  ...");
	}
}

void profile_report_write_text(FILE *out, const struct profile_report *findings)
{
	char clock[NUMBER_SIZE];

	number_format_clock(clock, findings->profile->time);
	fputc('\n', out);
	if (findings->query.recent)
		fprintf(out, "%s  recent samples\n", clock);
	profile_report_write_summary(out, findings->profile, "");
	write_rows(out, findings);
	if (!findings->function)
		return;
	write_relatives(out, findings, "callers", &findings->relatives.callers);
	write_relatives(out, findings, "callees", &findings->relatives.callees);
	write_code(out, findings, "SOURCE", &findings->lines);
	write_code(out, findings, "INSTRUCTIONS", &findings->instructions);
}
