/* The report of `pfmtop calls` and of --every: each call or slice as it ends, and then each function's totals. */
#include <inttypes.h>

#include "src/base/alloc.h"
#include "ui/report/call_totals.h"
#include "ui/report/report_kind.h"
#include "ui/report/run_title.h"
#include "ui/table/call_summary.h"

struct call_report {
	struct call_request request; /* The present one. A recording can have one after another. */
	struct call_stats *stats; /* Retained: the latest of that request; or NULL. */
	struct call_context context;
	double time; /* The end of the latest interval; or 0. */
};

static void make_columns(struct table_columns *columns, struct report *report, enum call_table table)
{
	struct call_report *state = report->state;

	call_columns_make(columns, table, report->setup.format->audience, &state->context);
}

static void set_request(struct report *report, const struct call_request *request)
{
	struct call_report *state = report->state;
	const struct report_setup *setup = &report->setup;

	state->request = *request;
	state->request.lists_calls = setup->request->lists_calls;
	state->request.slower_than_ns = setup->request->slower_than_ns;
	/* CSV's header has the events of the first request. */
	state->context =
		(struct call_context){ &state->request,
		                       setup->format->audience == AUDIENCE_CSV ? setup->events : request->events,
		                       .metrics = setup->settings.metrics };
}

static void open_report(struct report *report)
{
	struct call_report *state = report->state;
	struct table_columns tables[2];

	state->context =
		(struct call_context){ .events = report->setup.events, .metrics = report->setup.settings.metrics };
	make_columns(&tables[0], report, CALLS_LISTED);
	make_columns(&tables[1], report, CALLS_FUNCTION_TOTAL);
	set_request(report, report->setup.request);
	report_start(report, tables, COUNT_OF(tables));
	report_set_events(report, report->setup.events);
}

/* The total of each thread, and then that of all threads, which has a pid if they are of one process. */
static void print_records(struct report *report, const struct function_calls *calls)
{
	struct call_total all = calls->all;
	struct table_columns columns;

	all.pid = calls->threads.count ? calls->threads.items->pid : calls->pid;
	for (size_t i = 1; i < calls->threads.count; i++)
		all.pid = calls->threads.items[i].pid == all.pid ? all.pid : 0;
	call_totals_print_threads(&report->printer, &((struct call_report *)report->state)->context, calls, SIZE_MAX);
	make_columns(&columns, report, CALLS_FUNCTION_TOTAL);
	printer_row(&report->printer, &columns, &all);
}

static bool print_totals(struct report *report)
{
	struct call_report *state = report->state;
	const struct call_stats *stats = state->stats;

	for (size_t i = 0; stats && i < stats->request.function_count; i++) {
		const struct function_calls *calls = &stats->functions[i];

		state->context.function = i;
		if (calls->pid && printer_is_for_people(&report->printer))
			call_totals_print(&report->printer, &state->context);
		else if (calls->pid)
			print_records(report, calls);
		else if (!*report->refusal.message)
			call_summary_refusal(stats, i, &report->refusal);
	}
	if (stats && stats->unlisted)
		report_noticef(report,
		               "%" PRIu64 " %s are in the totals but not listed, as the output was too slow; use "
		               "--slower-than or --summary, or -o FILE",
		               stats->unlisted, call_request_noun(&stats->request));
	return stats;
}

/* That an earlier request of a recording found no function is no reason for the replay to fail. */
static void change_request(struct report *report, const struct call_request *request)
{
	struct call_report *state = report->state;

	print_totals(report);
	if (*report->refusal.message)
		report_notice(report, report->refusal.message);
	*report->refusal.message = '\0';
	calls_release_stats(state->stats);
	state->stats = NULL;
	set_request(report, request);
	report_set_events(report, request->events);
}

/* Announces a function that has just got its probes. The titles of the list follow the last such function. */
static void print_probe(struct report *report, const struct call_stats *stats, size_t function)
{
	struct call_report *state = report->state;
	struct table_columns columns;
	struct vector phrases = { 0 };

	state->context.function = function;
	make_columns(&columns, report, CALLS_PROBE);
	if (!state->request.slice_period)
		printer_row(&report->printer, &columns, &stats->functions[function]);
	if (!state->request.lists_calls)
		return;
	call_summary_probes(stats, function, &phrases);
	run_title_date(report->printer.date, state->time > 0 ? state->time : report->setup.header->time);
	vector_push(&phrases, alloc_format("date: %s", report->printer.date));
	printer_phrases(&report->printer, "", &phrases);
	for (size_t i = function + 1; i < state->request.function_count; i++)
		if (stats->functions[i].pid)
			return;
	make_columns(&columns, report, CALLS_LISTED);
	printer_titles(&report->printer, &columns);
}

static void take_stats(struct report *report, struct call_stats *stats)
{
	struct call_report *state = report->state;

	if (stats->request.id != state->request.id)
		change_request(report, &stats->request);
	state->context.stats = stats;
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		if (stats->functions[i].pid && !(state->stats && state->stats->functions[i].pid))
			print_probe(report, stats, i);
	calls_release_stats(state->stats);
	state->stats = calls_retain_stats(stats);
}

static void print_calls(struct report *report, const struct call_list *list)
{
	struct call_report *state = report->state;
	struct table_columns columns;

	make_columns(&columns, report, CALLS_LISTED);
	for (size_t i = 0; state->request.lists_calls && i < list->calls.count; i++) {
		if (list->calls.items[i].amounts[AMOUNT_WALL] < state->request.slower_than_ns)
			continue;
		if (printer_is_for_people(&report->printer))
			printer_date(&report->printer, list->calls.items[i].time);
		printer_row(&report->printer, &columns, &list->calls.items[i]);
		if (state->request.slower_than_ns)
			call_totals_print_story(&report->printer, &state->context, &list->calls.items[i], false);
	}
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	if (update->kind == UPDATE_CALL_STATS)
		take_stats(report, update->call_stats);
	else if (update->kind == UPDATE_CALLS)
		print_calls(report, update->calls);
	else if (update->kind == UPDATE_SNAPSHOT)
		((struct call_report *)report->state)->time = update->snapshot->time;
	return false;
}

static void close_report(struct report *report)
{
	calls_release_stats(((struct call_report *)report->state)->stats);
}

const struct report_kind call_report = { sizeof(struct call_report), open_report, take_update, print_totals,
	                                 .close = close_report };
