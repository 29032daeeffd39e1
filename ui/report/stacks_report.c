#include "ui/report/stacks_report.h"

#include <stdlib.h>

#include "ui/report/profile_report.h"
#include "ui/report/report_kind.h"
#include "ui/report/run_title.h"
#include "ui/table/call_summary.h"
#include "ui/table/profile/profile_advice.h"

struct stacks_report {
	struct profile_merge profiles;
	struct error no_probes; /* Why the function of --during has no probes; or empty. */
};

void stacks_report_print(struct printer *printer, const struct merged_profile *merged, const struct profile *comparison,
                         const struct profile_query *query, const char *note)
{
	const struct profile *profile = merged->profile;
	struct profile drawn = *(comparison ? comparison : profile);
	char *span = run_title_span(merged->begin_time, profile->time);
	char *part = profile_merge_describe(merged);
	struct vector texts = { 0 };

	printer_text(printer, "%s on %s%s%s", span, printer->header->host, part ? "; " : "", part ? part : "");
	free(span);
	free(part);
	printer_text(printer, "%s", note);
	profile_summary_samples(profile, true, &texts);
	printer_phrases(printer, "", &texts);
	profile_advice_give(profile, query->by, &texts);
	VECTOR_EACH (const char, sentence, &texts)
		printer_text(printer, "%s", sentence);
	vector_free_items(&texts);
	/* pprof has only a beginning and a length, by which its readers work out rates. */
	drawn.time = merged->begin_time + merged->sampled_ns / NS_PER_SECOND;
	printer->format->profile(printer, &drawn, query);
}

static void open_report(struct report *report)
{
	report_start(report, NULL, 0);
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	struct stacks_report *state = report->state;

	if (!update->profile || !update->profile->sampling.of_syscalls)
		profile_merge_take(&state->profiles, update);
	if (update->kind == UPDATE_CALL_STATS && *report->setup.sampling->during)
		call_summary_refusal(update->call_stats, 0, &state->no_probes);
	return false;
}

static bool finish(struct report *report)
{
	struct stacks_report *state = report->state;
	const struct merged_profile *longest = state->profiles.kinds;
	struct profile_query query = *report->setup.query;

	profile_merge_finish(&state->profiles);
	report->refusal = state->no_probes;
	if (*report->refusal.message || !state->profiles.count)
		return *report->refusal.message;
	const char *omission =
		state->profiles.count > 1 || state->profiles.left_out
			? "other profiles of that time are left out; choose one with --from and --duration"
			: "";

	query.recent = false;
	stacks_report_print(&report->printer, longest, NULL, &query, omission);
	profile_report_summarise(&(struct printer){ format_list[0], .out = stderr }, longest->profile, "pfmtop: ");
	profile_report_advise(report, longest->profile);
	if (*omission)
		report_notice(report, omission);
	return true;
}

static void close_report(struct report *report)
{
	profile_merge_free(&((struct stacks_report *)report->state)->profiles);
}

const struct report_kind stacks_report = { sizeof(struct stacks_report), open_report, take_update, finish,
	                                   .close = close_report };
