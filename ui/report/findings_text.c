/* A profile's findings as plain text. */
#include <inttypes.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/brief.h"
#include "src/base/text.h"
#include "ui/report/findings.h"
#include "ui/table/caption.h"
#include "ui/table/summary.h"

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

void findings_write_summary(FILE *out, const struct profile *profile, const char *prefix)
{
	struct vector phrases = { 0 };
	char duration[NUMBER_SIZE];

	summary_of_samples(profile, &phrases);
	write_phrases(out, prefix, &phrases);
	number_format(duration, (double)clock_span(profile->status.begin_ns, profile->status.end_ns), UNIT_TIME);
	vector_push(&phrases, alloc_format("for %s", duration));
	summary_of_buffers(profile, &phrases);
	write_phrases(out, prefix, &phrases);
}

/* No figure is blank, so that awk finds the same fields on every line. */
static void write_caption(FILE *out, const struct findings *findings, const struct caption *caption, const char *more)
{
	char name[sizeof caption->name];

	brief_name(caption->name, 2 * NAME_WIDTH, name, sizeof name);
	int padding = *caption->place && text_width(name) < NAME_WIDTH ? NAME_WIDTH - text_width(name) : 0;

	fprintf(out, "%6s %6s ", *caption->self ? caption->self : "0.0", *caption->total ? caption->total : "0.0");
	if (!findings->lens.recent)
		fprintf(out, "%8s ", *caption->amount ? caption->amount : "0");
	fprintf(out, " %s%*s%s%s%s%s\n", name, padding, "", *caption->place ? "  " : "", caption->place,
	        *more ? "; " : "", more);
}

static bool is_worth_a_line(const struct findings *findings, const struct hot_row *row)
{
	const struct lens *lens = &findings->lens;

	if (findings->function && lens->by == BY_FUNCTION)
		return row->key == findings->function;
	return lens_percent(lens, &row->self, &findings->list.whole) >= smallest_percent ||
	       lens_percent(lens, &row->total, &findings->list.whole) >=
	               (lens->by_total ? smallest_percent : smallest_caller_percent);
}

static void write_rows(FILE *out, const struct findings *findings)
{
	const struct hotlist *list = &findings->list;
	struct caption caption;
	char more[256] = "";
	size_t written = 0;

	caption_titles(findings->profile, findings->lens.by, &caption);
	write_caption(out, findings, &caption, "");
	for (size_t i = 0; i < list->rows.count && (!findings->lens.recent || written < MOST_RECENT_ROWS); i++) {
		if (!is_worth_a_line(findings, &list->rows.items[i]))
			continue;
		caption_row(findings->profile, &findings->lens, list, &findings->touches, &list->rows.items[i],
		            &caption);
		if (findings->lens.by == BY_DATA)
			summary_of_datum(findings->profile, &findings->lens, &list->rows.items[i], more, sizeof more);
		write_caption(out, findings, &caption, more);
		written++;
	}
	if (written < list->rows.count && !findings->lens.recent && !findings->function)
		fprintf(out, "and %zu smaller, which --format csv lists\n", list->rows.count - written);
}

static void write_relatives(FILE *out, const struct findings *findings, const char *title, const struct hotlist *list)
{
	struct caption caption;
	char name[sizeof caption.name];

	if (list->rows.count)
		fprintf(out, "\n%s of %s\n", title, findings->profile->symbols.items[findings->function].name);
	for (size_t i = 0; i < list->rows.count; i++) {
		caption_row(findings->profile, &findings->lens, list, NULL, &list->rows.items[i], &caption);
		brief_name(caption.name, 2 * NAME_WIDTH, name, sizeof name);
		fprintf(out, "%13s  %s  %s\n", caption.total, name, caption.place);
	}
}

static void write_code(FILE *out, const struct findings *findings, const char *title, const struct annotated *annotated)
{
	char self[NUMBER_SIZE];
	char total[NUMBER_SIZE];

	if (annotated->rows.count)
		fprintf(out, "\n SELF%% TOTAL%%  %s\n", title);
	for (size_t i = 0; i < annotated->rows.count; i++) {
		const struct annotated_row *row = &annotated->rows.items[i];

		caption_share(&findings->lens, &row->self, &annotated->whole, self);
		caption_share(&findings->lens, &row->total, &annotated->whole, total);
		fprintf(out, "%6s %6s  ", self, total);
		if (row->kind == ANNOTATED_INSTRUCTION)
			fprintf(out, "%12" PRIx64 "  %s\n", row->address, row->text);
		else if (row->kind == ANNOTATED_LINE)
			fprintf(out, "%5u  %s\n", row->line, row->text ? row->text : basename(row->file));
		else
			fprintf(out, "%s\n", row->file ? row->file : "  ...");
	}
}

void findings_write_text(FILE *out, const struct findings *findings)
{
	char clock[NUMBER_SIZE];

	number_format_clock(clock, findings->profile->time);
	fputc('\n', out);
	if (findings->lens.recent)
		fprintf(out, "%s  recent samples\n", clock);
	findings_write_summary(out, findings->profile, "");
	write_rows(out, findings);
	if (!findings->function)
		return;
	write_relatives(out, findings, "callers", &findings->relatives.callers);
	write_relatives(out, findings, "callees", &findings->relatives.callees);
	write_code(out, findings, "SOURCE", &findings->lines);
	write_code(out, findings, "INSTRUCTIONS", &findings->instructions);
}
