#include "ui/report/finding_report.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/model/notice.h"
#include "ui/report/report_kind.h"
#include "ui/table/findings/finding_columns.h"
#include "ui/table/findings/finding_rules.h"
#include "ui/table/findings/finding_text.h"
#include "ui/table/findings/verdict_closing.h"
#include "ui/table/short_process_sums.h"

enum {
	/* An interval's samples come after its snapshot, so it is added only once this many others have followed it. */
	SETTLING_INTERVALS = 16
};

static void make_columns(struct table_columns tables[2], const struct report *report)
{
	struct table_options options = { .audience = report->setup.format->audience };

	table_columns_make(&tables[0], &finding_table, options);
	table_columns_make(&tables[1], &check_table, options);
}

static void open_report(struct report *report)
{
	struct table_columns tables[2];

	make_columns(tables, report);
	report_start(report, tables, COUNT_OF(tables));
	report_set_events(report, report->setup.events);
}

static void add_intervals(struct run_evidence *state, size_t kept_back)
{
	for (size_t left = history_age(&state->history, state->evidence.end_ns); left > kept_back; left--)
		evidence_add(&state->evidence, &state->history, history_at(&state->history, left - 1));
}

void finding_report_add(struct run_evidence *state, const struct update *update, const struct source *source)
{
	state->first_time = source->extent ? source->extent->first_time : 0;
	if (update->kind == UPDATE_SNAPSHOT) {
		struct snapshot *shrunk = short_process_sums_make(update->snapshot);

		/* A full history drops its oldest intervals, and those must have been added by then. */
		add_intervals(state, state->history.bytes > HISTORY_BYTES / 4 ? 1 : SETTLING_INTERVALS);
		history_push(&state->history, shrunk);
		snapshot_release(shrunk);
	} else if (update->kind == UPDATE_PROFILE) {
		history_push_profile(&state->history, update->profile);
	} else if (update->kind == UPDATE_SAMPLING_REFUSED) {
		error_set(&state->unsampled, "%s", update->message);
	}
}

bool finding_report_judge(struct run_evidence *state, struct finding_origin origin, struct verdict *verdict)
{
	add_intervals(state, 0);
	if (!state->evidence.intervals)
		return false;
	origin.first_time = state->first_time;
	origin.unsampled = *state->unsampled.message ? state->unsampled.message : origin.unsampled;
	finding_rules_judge(verdict, &state->evidence);
	finding_text_tell(verdict, &origin);
	return true;
}

void finding_report_free(struct run_evidence *state)
{
	evidence_free(&state->evidence);
	history_clear(&state->history);
	vector_free_items(&state->kept_notices);
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	finding_report_add(report->state, update, source);
	return false;
}

static bool keep_notice(struct report *report, const char *notice)
{
	struct run_evidence *state = report->state;

	if (notice_subject_of(notice) == ABOUT_THE_RUN)
		return false;
	if (!text_is_listed(&state->kept_notices, notice))
		vector_push(&state->kept_notices, alloc_string(notice));
	return true;
}

/* Samples only say where a thread runs, and counters only give the top-down shares of a CPU-bound one. */
static bool bears_on(const char *notice, const struct verdict *verdict)
{
	VECTOR_EACH (const struct finding, finding, &verdict->findings) {
		const struct wait *doing = finding->culprit.role == CULPRIT_HOLDER ? finding->culprit.doing : NULL;

		if (finding->kind == FINDING_CPU_BOUND ||
		    (notice_subject_of(notice) == ABOUT_SAMPLES && doing && doing->kind == WAIT_RUNNING))
			return true;
	}
	return false;
}

static void print_finding(struct printer *printer, const struct finding *finding)
{
	printer_blank_line(printer);
	printer_text(printer, "%u. %s", finding->rank, finding->summary);
	VECTOR_EACH (const char, sentence, &finding->sentences)
		printer_text(printer, "   %s", sentence);
	printer_command(printer, "   Next: ", finding->next);
	printer_record(printer, &finding_table, finding);
}

static void print_verdict(struct printer *printer, const struct verdict *verdict)
{
	struct vector paragraphs = { 0 };
	char length[NUMBER_SIZE];
	char clock[NUMBER_SIZE];

	number_format(length, evidence_ns(verdict->evidence), UNIT_TIME);
	number_format_moment(clock, verdict->evidence->end_time);
	printer_text(printer, "why: the %s up to %s", length, clock);
	VECTOR_EACH (const struct finding, finding, &verdict->findings)
		print_finding(printer, finding);
	printer_blank_line(printer);
	verdict_closing_tell(verdict, &paragraphs);
	VECTOR_EACH (const char, paragraph, &paragraphs)
		printer_text(printer, "%s", paragraph);
	vector_free_items(&paragraphs);
	for (size_t i = 0; i < FINDING_KIND_COUNT; i++)
		printer_record(printer, &check_table, &verdict->checks[i]);
}

static bool finish(struct report *report)
{
	struct run_evidence *state = report->state;
	struct verdict verdict = { 0 };

	if (!finding_report_judge(state, *report->setup.finding_origin, &verdict))
		return false;
	if (verdict.absence)
		error_set(&report->refusal, "%s", verdict.absence);
	else
		print_verdict(&report->printer, &verdict);
	destination_flush(&report->destination);
	VECTOR_EACH (const char, notice, &state->kept_notices)
		if (bears_on(notice, &verdict))
			report_notice(report, notice);
	finding_free_verdict(&verdict);
	return true;
}

static void close_report(struct report *report)
{
	finding_report_free(report->state);
}

const struct report_kind finding_report = {
	sizeof(struct run_evidence), open_report, take_update, finish, .close = close_report,
	.keeps_notice = keep_notice
};
