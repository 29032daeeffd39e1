#include "ui/report/wait_report.h"

#include <stdlib.h>

#include "ui/report/report_kind.h"
#include "ui/table/waits/wait_columns.h"
#include "ui/table/waits/wait_text.h"

enum {
	TOLD_ROWS = 3, /* So many rows are also told in full, with their stacks. */
	TOLD_FRAMES = 12,
};

/* A smaller share of a thread's time is not told in full. */
static const double told_share = 0.05;

static void make_columns(struct table_columns *columns, const struct printer *printer, unsigned variant)
{
	table_columns_make(columns, &wait_table,
	                   (struct table_options){ printer->format->audience, .variant = variant });
}

static void tell_row(struct printer *printer, const struct wait_row *row)
{
	struct vector lines = { 0 };

	printer_blank_line(printer);
	wait_text_tell(row, &lines);
	VECTOR_EACH (const char, sentence, &lines)
		printer_text(printer, "%s", sentence);
	vector_free_items(&lines);
	wait_text_stack(row->wait->stack, &lines);
	VECTOR_EACH (const char, line, &lines)
		if (line_index < TOLD_FRAMES)
			printer_text(printer, "  %s", line);
	if (lines.count > TOLD_FRAMES)
		printer_text(printer, "    and %zu more", lines.count - TOLD_FRAMES);
	vector_free_items(&lines);
}

void wait_report_print(struct printer *printer, const struct wait_sums *sums, const struct wait_query *query)
{
	bool is_for_people = printer_is_for_people(printer);
	struct table_columns columns;
	struct wait_list list;
	struct vector phrases = { 0 };
	size_t told = 0;

	wait_list_build(&list, sums, query);
	make_columns(&columns, printer, wait_columns_variant(&list));
	for (size_t i = 0; is_for_people && i < list.rows.count; i++)
		table_columns_widen(&columns, &list.rows.items[i]);
	wait_text_summarise(&list, &phrases);
	printer_blank_line(printer);
	printer_phrases(printer, "waits: ", &phrases);
	printer_titles(printer, &columns);
	for (size_t i = 0; i < list.rows.count; i++)
		printer_row(printer, &columns, &list.rows.items[i]);
	for (size_t i = 0; is_for_people && i < list.rows.count && told < TOLD_ROWS; i++) {
		const struct wait_row *row = &list.rows.items[i];

		if (!row->wait->is_idle && (row->wait->stack || row->culprit) && row->ns >= told_share * row->wall_ns) {
			tell_row(printer, row);
			told++;
		}
	}
	wait_list_free(&list);
}

static void print_totals(struct report *report, const struct wait_sums *sums)
{
	bool is_for_people = printer_is_for_people(&report->printer);

	wait_report_print(&report->printer, sums,
	                  &(struct wait_query){ .folds = is_for_people && !report->setup.lists_threads,
	                                        .hides_idle = is_for_people && !report->setup.shows_idle_waits });
	report_flush(report);
	if (sums->refusal)
		report_advise(report, sums->refusal);
}

static void open_report(struct report *report)
{
	struct event_list *none = event_list_create();
	struct table_columns columns;

	make_columns(&columns, &report->printer, WAITS_OF_ONE_PROCESS);
	report_start(report, &columns, 1);
	report_set_events(report, none);
	event_list_release(none);
}

static void add_samples(struct run_waits *state, struct profile *profile)
{
	uint64_t after_ns = profile_history_end_ns(&state->profiles);

	profile_history_add(&state->profiles, profile);
	run_samples_visit(&state->profiles, profile_history_range(&state->profiles, after_ns, UINT64_MAX),
	                  wait_sums_add_sample, &state->sums);
	profile_history_forget_before(&state->profiles, UINT64_MAX);
}

void wait_report_add(struct run_waits *state, const struct update *update)
{
	const struct waits *waits = update->kind == UPDATE_SNAPSHOT ? update->snapshot->waits : NULL;

	if (update->kind == UPDATE_PROFILE)
		add_samples(state, update->profile);
	if (!waits || (state->request_id && !waits->request.id))
		return;
	if (waits->request.id && !state->request_id)
		wait_sums_free(&state->sums);
	state->request_id = waits->request.id;
	wait_sums_add(&state->sums, update->snapshot, &waits->request.focus);
}

void wait_report_free(struct run_waits *state)
{
	wait_sums_free(&state->sums);
	profile_history_clear(&state->profiles);
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	struct run_waits *state = report->state;
	const struct waits *waits = update->kind == UPDATE_SNAPSHOT ? update->snapshot->waits : NULL;

	/* A recording can have one request after another. */
	if (waits && waits->request.id && state->request_id && waits->request.id != state->request_id) {
		print_totals(report, &state->sums);
		wait_sums_free(&state->sums);
	}
	wait_report_add(state, update);
	return false;
}

static bool finish(struct report *report)
{
	struct run_waits *state = report->state;

	if (state->sums.wall_ns == 0)
		return false;
	print_totals(report, &state->sums);
	if (!state->request_id)
		report_notice(report,
		              "this recording has only occasional readings of waits, without objects and stacks; "
		              "record with pfmtop waits --record, or press w while recording");
	return true;
}

static void close_report(struct report *report)
{
	wait_report_free(report->state);
}

const struct report_kind wait_report = { sizeof(struct run_waits), open_report, take_update, finish,
	                                 .close = close_report };
