#include "ui/report/profile_report.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/report/report_kind.h"
#include "ui/table/call_summary.h"
#include "ui/table/profile/profile_advice.h"
#include "ui/table/profile/profile_columns.h"

enum {
	RECENT_ROWS = 20
};

static const double smallest_percent = 0.1, smallest_caller_percent = 5;

struct profile_report {
	struct profile *profile; /* Retained: the latest; or NULL. */
	struct annotation *code; /* Retained: that of the function that --function names; or NULL. */
	struct error no_probes; /* Why the function of --during has no probes; or empty. */
};

void profile_report_summarise(struct printer *printer, const struct profile *profile, const char *prefix)
{
	struct vector phrases = { 0 };
	char duration[NUMBER_SIZE];

	profile_summary_header(profile, &(struct profile_query){ 0 }, &phrases);
	number_format(duration, (double)delta_u64(profile->status.begin_ns, profile->status.end_ns), UNIT_TIME);
	vector_push(&phrases, alloc_format("for %s", duration));
	printer_phrases(printer, prefix, &phrases);
}

static bool is_worth_reading(const struct profile_context *context, const struct hotspot *row)
{
	const struct profile_query *query = &context->query;

	if (context->function && query->by == BY_FUNCTION)
		return row->key == context->function;
	return profile_query_percent(query, hotspots_first_weights(context->profile, query, row), &context->sum) >=
	               smallest_percent ||
	       profile_query_percent(query, &row->total, &context->sum) >=
	               (query->by_total ? smallest_percent : smallest_caller_percent);
}

static void print_hotspots(struct printer *printer, const struct profile_context *context, const struct hotspots *list)
{
	struct table_columns columns;
	size_t printed = 0;

	profile_columns_make(&columns, PROFILE_HOTSPOTS, printer->format->audience, context);
	printer_titles(printer, &columns);
	for (size_t i = 0; i < list->rows.count && (!context->query.recent || printed < RECENT_ROWS); i++) {
		if (!printer_is_for_people(printer) || is_worth_reading(context, &list->rows.items[i])) {
			printer_row(printer, &columns, &list->rows.items[i]);
			printed++;
		}
	}
	if (printed < list->rows.count && !context->query.recent && !context->function)
		printer_text(printer, "and %zu smaller, which --format csv lists", list->rows.count - printed);
}

static void print_call_graph(struct printer *printer, const struct profile_context *context, enum profile_table table,
                             const struct hotspots *list)
{
	struct table_columns columns;

	if (list->rows.count == 0)
		return;
	profile_columns_make(&columns, table, printer->format->audience, context);
	printer_blank_line(printer);
	printer_text(printer, "%s of %s", table == PROFILE_CALLERS ? "callers" : "callees",
	             context->profile->symbols.items[context->function].name);
	printer_titles(printer, &columns);
	for (size_t i = 0; i < list->rows.count; i++)
		printer_row(printer, &columns, &list->rows.items[i]);
}

/* People also get the names of files, the gaps, and the source lines among the instructions. */
static void print_code(struct printer *printer, const struct profile_context *context, enum profile_table table,
                       const struct annotation *code)
{
	enum code_listing_kind kind = table == PROFILE_SOURCE ? CODE_LISTING_LINE : CODE_LISTING_INSTRUCTION;
	struct code_listing listing = { 0 };
	struct table_columns columns;

	code_listing_build(&listing, context->profile, &context->query, code, table == PROFILE_INSTRUCTIONS);
	profile_columns_make(&columns, table, printer->format->audience, context);
	if (listing.rows.count) {
		printer_blank_line(printer);
		printer_titles(printer, &columns);
	}
	for (size_t i = 0; i < listing.rows.count; i++)
		if (printer_is_for_people(printer) || listing.rows.items[i].kind == kind)
			printer_row(printer, &columns, &listing.rows.items[i]);
	free(listing.rows.items);
}

static void print_function(struct printer *printer, const struct profile_context *context,
                           const struct annotation *code)
{
	struct function_hotspots lists = { 0 };

	hotspots_build_function(&lists, context->profile, &context->query, context->function);
	print_call_graph(printer, context, PROFILE_CALLERS, &lists.callers);
	print_call_graph(printer, context, PROFILE_CALLEES, &lists.callees);
	hotspots_free_function(&lists);
	if (code) {
		print_code(printer, context, PROFILE_SOURCE, code);
		print_code(printer, context, PROFILE_INSTRUCTIONS, code);
	}
}

void profile_report_print(struct printer *printer, const struct profile *profile, const struct profile_query *query,
                          uint32_t function, const struct annotation *code)
{
	struct profile_query chosen = *query;
	struct hotspots list = { 0 };
	struct hotspots accessors = { 0 };
	struct table_columns columns;
	bool is_drawn = printer->format->profile && printer_is_for_people(printer);
	char clock[NUMBER_SIZE];

	/* Programs get the own weights as further fields. */
	chosen.by_self |= !printer_is_for_people(printer);
	hotspots_build(&list, profile, query->by_own ? query : &chosen);
	query = &chosen;
	if (query->by == BY_DATA)
		hotspots_build_accessors(&accessors, profile, query);
	struct profile_context context = { profile, *query, list.sum, &accessors, .function = function };

	number_format_clock(clock, profile->time);
	printer_blank_line(printer);
	if (query->recent) {
		printer_date(printer, profile->time);
		printer_text(printer, "%s  recent samples", clock);
	}
	profile_report_summarise(printer, profile, "");
	if (is_drawn)
		printer->format->profile(printer, profile, query);
	print_hotspots(printer, &context, &list);
	if (function)
		print_function(printer, &context, code);
	profile_columns_make(&columns, PROFILE_SAMPLING, printer->format->audience, &context);
	if (!query->recent)
		printer_row(printer, &columns, profile);
	if (!query->recent && printer->format->profile && !is_drawn)
		printer->format->profile(printer, profile, query);
	/* A format that has only stacks has no place to say what was sampled and what was lost. */
	if (format_is_only_for_profiles(printer->format))
		profile_report_summarise(&(struct printer){ format_list[0], .out = stderr }, profile, "pfmtop: ");
	hotspots_free(&list);
	hotspots_free(&accessors);
}

static void open_report(struct report *report)
{
	struct table_columns tables[PROFILE_TABLE_COUNT];
	size_t count = printer_is_for_people(&report->printer) ? 0 : PROFILE_TABLE_COUNT;

	for (size_t i = 0; i < count; i++)
		profile_columns_make(&tables[i], (enum profile_table)i, report->setup.format->audience, NULL);
	report_start(report, tables, count);
	report_set_sampled_event(report, report->setup.sampling);
}

void profile_report_advise(struct report *report, const struct profile *profile)
{
	struct vector advice = { 0 };

	profile_advice_give(profile, report->setup.query->by, &advice);
	VECTOR_EACH (const char, sentence, &advice)
		report_advise(report, sentence);
	vector_free_items(&advice);
}

/* What a whole module lacks is said of the module, and only if the advice has not said it. */
static void explain_code(struct report *report, const struct profile *profile, uint32_t function, const char *remark)
{
	const struct profile_module *module = &profile->modules.items[profile->symbols.items[function].module];
	char *sentence = alloc_format(
		"%s: %s", strcmp(remark, module->remark) == 0 ? module->name : report->setup.function, remark);
	struct vector advice = { 0 };

	profile_advice_give(profile, report->setup.query->by, &advice);
	if (!text_is_listed(&advice, sentence))
		report_notice(report, sentence);
	vector_free_items(&advice);
	free(sentence);
}

/* Only the last profile of a recording makes the report fail for lack of the function. */
static void print_final(struct report *report, bool is_last)
{
	const struct profile_report *state = report->state;
	const char *function = report->setup.function;
	struct profile_query query = *report->setup.query;
	struct error missing = { 0 };
	uint32_t symbol = function ? hotspots_find_function(state->profile, function, &missing) : 0;

	if (function && !symbol && is_last)
		report->refusal = missing;
	else if (*missing.message)
		report_notice(report, missing.message);
	query.recent = false;
	profile_report_print(&report->printer, state->profile, &query, symbol, state->code);
	/* The advice comes after the tables, so that they do not push it off the terminal. */
	report_flush(report);
	profile_report_advise(report, state->profile);
	if (symbol && state->code && *state->code->remark.message)
		explain_code(report, state->profile, symbol, state->code->remark.message);
}

static void take_profile(struct report *report, struct profile *profile)
{
	struct profile_report *state = report->state;

	/* A recording can have one profile after another. */
	if (state->profile && state->profile->sampling.id != profile->sampling.id)
		print_final(report, false);
	if (!state->profile || state->profile->sampling.id != profile->sampling.id)
		report_set_sampled_event(report, &profile->sampling);
	profile_release(state->profile);
	state->profile = profile_retain(profile);
	if (report->setup.query->recent && profile->status.is_running)
		profile_report_print(&report->printer, profile, report->setup.query, 0, NULL);
}

bool profile_report_ask_for_code(const struct report *report, struct source *source, const struct profile *profile)
{
	const char *function = report->setup.function;
	uint32_t symbol = function ? hotspots_find_function(profile, function, &(struct error){ 0 }) : 0;

	if (symbol)
		source->send(source, &(struct command){ COMMAND_READ_CODE, .profile = profile,
		                                        .symbol = code_listing_outer_function(
								profile, report->setup.query, symbol) });
	return symbol;
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	struct profile_report *state = report->state;

	if (update->kind == UPDATE_PROFILE && !update->profile->sampling.of_syscalls) {
		take_profile(report, update->profile);
	} else if (update->kind == UPDATE_CALL_STATS) {
		call_summary_refusal(update->call_stats, 0, &state->no_probes);
	} else if (update->kind == UPDATE_CODE) {
		state->code = update->code;
		update->code = NULL;
	} else if (update->kind == UPDATE_END && state->profile) {
		return profile_report_ask_for_code(report, source, state->profile);
	}
	return false;
}

static bool finish(struct report *report)
{
	const struct profile_report *state = report->state;

	if (*state->no_probes.message)
		report->refusal = state->no_probes;
	else if (state->profile)
		print_final(report, true);
	return state->profile || *state->no_probes.message;
}

static void close_report(struct report *report)
{
	struct profile_report *state = report->state;

	profile_release(state->profile);
	annotation_release(state->code);
}

const struct report_kind profile_report = { sizeof(struct profile_report), open_report, take_update, finish,
	                                    .close = close_report };
