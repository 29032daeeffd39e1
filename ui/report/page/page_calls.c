/* The page's section of calls: for each function its totals, how its calls' times are spread, and the slowest. */
#include <math.h>

#include "src/base/alloc.h"
#include "ui/report/call_totals.h"
#include "ui/report/page/page_sections.h"
#include "ui/table/call_summary.h"

/* The calls whose wall time is from `least_ns` up to twice that. */
struct histogram_row {
	double least_ns, percent;
	uint64_t calls;
};

static const struct column_spec histogram_specs[] = {
	{ NULL, "WALL TIME FROM", COLUMN_MEMBER(struct histogram_row, least_ns), .unit = UNIT_TIME,
	  .help = "each row goes up to twice this time" },
	{ NULL, "MEASURED", COLUMN_MEMBER(struct histogram_row, calls) },
	{ NULL, "% OF THE MEASURED", COLUMN_MEMBER(struct histogram_row, percent), .unit = UNIT_SHARE },
};

static void print_histogram(struct printer *printer, const struct function_calls *calls)
{
	struct table_columns columns;

	table_columns_make(&columns, &(struct table){ histogram_specs, .count = COUNT_OF(histogram_specs) },
	                   (struct table_options){ .audience = AUDIENCE_TEXT });
	printer_titles(printer, &columns);
	for (int bin = 0; bin < LOG2_BINS; bin++) {
		uint64_t count = calls->wall_histogram[bin];

		if (count)
			printer_row(printer, &columns,
			            &(struct histogram_row){ bin ? ldexp(1, bin - 1) : 0,
			                                     100 * (double)count / (double)calls->all.counts.measured,
			                                     count });
	}
}

static void print_function(struct printer *printer, const struct call_context *context)
{
	const struct function_calls *calls = &context->stats->functions[context->function];
	struct table_columns columns;
	struct error refusal = { 0 };

	html_print_element(printer, "h3", context->request->functions[context->function]);
	if (!calls->pid) {
		call_summary_refusal(context->stats, context->function, &refusal);
		printer_text(printer, "%s", refusal.message);
		return;
	}
	call_totals_print(printer, context);
	if (!calls->slowest.calls.count)
		return;
	if (calls_have_spreads(calls))
		print_histogram(printer, calls);
	printer_text(printer, "The %zu slowest %s", calls->slowest.calls.count, call_request_noun(context->request));
	call_columns_make(&columns, CALLS_LISTED, printer->format->audience, context);
	printer_titles(printer, &columns);
	for (size_t i = 0; i < calls->slowest.calls.count; i++)
		printer_row(printer, &columns, &calls->slowest.calls.items[i]);
}

static void print_chosen_call(struct printer *printer, const struct call_context *context, const struct call *call)
{
	struct table_columns columns;

	html_print_element(printer, "h3", "The chosen call");
	call_columns_make(&columns, CALLS_LISTED, printer->format->audience, context);
	printer_date(printer, call->time);
	printer_row(printer, &columns, call);
	call_totals_print_story(printer, context, call, !printer_hides_arguments(printer));
}

void page_calls_print(struct printer *printer, const struct page *page)
{
	for (size_t i = 0; i < PAGE_CALL_REQUESTS && page->calls[i]; i++) {
		const struct call_request *request = &page->calls[i]->request;
		struct call_context context = { request, request->events, page->metrics, .stats = page->calls[i] };

		if (i == 0 && page->call)
			print_chosen_call(printer, &context, page->call);
		for (; context.function < request->function_count; context.function++)
			print_function(printer, &context);
	}
}
