#include "ui/report/call_totals.h"

#include "ui/table/call_story.h"
#include "ui/table/call_summary.h"

enum {
	SLOWEST_LISTED = 5,
	THREADS_LISTED = 20,
	STORY_LINES = 8, /* Of each section. */
	STORY_WIDTH = 116,
	STORY_INDENT = 4,
};

void call_totals_print_threads(struct printer *printer, const struct call_context *context,
                               const struct function_calls *calls, size_t limit)
{
	struct table_columns columns;

	call_columns_make(&columns, CALLS_THREAD_TOTALS, printer->format->audience, context);
	printer_blank_line(printer);
	printer_titles(printer, &columns);
	for (size_t i = 0; i < calls->threads.count && i < limit; i++)
		printer_row(printer, &columns, &calls->threads.items[i]);
	if (calls->threads.count > limit)
		printer_text(printer, "and %zu more, which --format csv lists", calls->threads.count - limit);
}

static void print_percentiles(struct printer *printer, const struct call_context *context)
{
	struct table_columns columns;
	struct table_columns figures;

	call_columns_make(&columns, CALLS_PERCENTILES, printer->format->audience, context);
	call_columns_make(&figures, CALLS_FIGURES, printer->format->audience, context);
	printer_blank_line(printer);
	printer_titles(printer, &columns);
	for (size_t i = 0; i < figures.count; i++)
		printer_row(printer, &columns, &figures.items[i]);
}

void call_totals_print_story(struct printer *printer, const struct call_context *context, const struct call *call,
                             bool has_values)
{
	struct call_story story = { 0 };
	size_t in_section = 0;

	if (!call->detail || !printer_is_for_people(printer))
		return;
	call_story_tell(&story, context->request, call, printer->width ? printer->width - STORY_INDENT : STORY_WIDTH);
	for (const struct story_line *line = story.lines.items; line < story.lines.items + story.lines.count; line++) {
		in_section = line->is_title ? 0 : in_section + 1;
		if (line->section == STORY_VALUES ? !has_values
		                                  : line->section == STORY_SPLIT || !context->request->takes_stacks)
			continue;
		if (in_section <= STORY_LINES || line->section == STORY_VALUES || line->is_gap)
			printer_text(printer, "    %s%s%s", line->text, line->is_gap ? ": " : "",
			             line->is_gap ? line->more : "");
		else if (in_section == STORY_LINES + 1)
			printer_text(printer, "      and more, which --format json lists");
	}
	call_story_free(&story);
}

static void print_slowest(struct printer *printer, const struct call_context *context, const struct call_list *slowest)
{
	struct table_columns columns;
	char comparison[CALL_COMPARISON_SIZE];

	call_columns_make(&columns, CALLS_SLOWEST, printer->format->audience, context);
	for (size_t i = 0; i < slowest->calls.count && i < SLOWEST_LISTED; i++) {
		call_summary_compare(context->stats, &slowest->calls.items[i], 0, comparison);
		if (!*comparison)
			return;
		if (i == 0) {
			printer_blank_line(printer);
			printer_date(printer, slowest->calls.items->time);
			printer_titles(printer, &columns);
		}
		printer_row(printer, &columns, &slowest->calls.items[i]);
		if (i == 0)
			call_totals_print_story(printer, context, slowest->calls.items,
			                        !printer_hides_arguments(printer));
	}
}

void call_totals_print(struct printer *printer, const struct call_context *context)
{
	const struct call_stats *stats = context->stats;
	const struct function_calls *calls = &stats->functions[context->function];
	struct vector phrases = { 0 };

	printer_blank_line(printer);
	call_summary_probes(stats, context->function, &phrases);
	printer_phrases(printer, "", &phrases);
	call_summary_counts(stats, &calls->all.counts, &phrases);
	printer_phrases(printer, "", &phrases);
	if (calls->threads.count > 1)
		call_totals_print_threads(printer, context, calls, THREADS_LISTED);
	if (calls->all.counts.measured) {
		print_percentiles(printer, context);
		print_slowest(printer, context, &calls->slowest);
	}
}
