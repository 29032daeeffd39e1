/* The report of --format trace: calls and waits in Chrome's trace format, which Perfetto and Chrome open. */
#include <math.h>

#include "src/base/alloc.h"
#include "ui/report/report_kind.h"
#include "ui/report/trace/trace_calls.h"
#include "ui/report/trace/trace_waits.h"
#include "ui/table/call_summary.h"

struct trace_report {
	struct trace_file file;
	struct trace_calls calls;
	struct trace_waits waits;
	struct snapshot *latest; /* Retained; or NULL. */
	bool has_origin, has_stopped;
};

static uint64_t least_ns(const struct report *report)
{
	return report->setup.request ? report->setup.request->slower_than_ns : 0;
}

static void open_report(struct report *report)
{
	struct trace_report *state = report->state;

	state->file = (struct trace_file){ &report->printer, .origin_time = report->setup.header->time };
	trace_file_begin(&state->file);
}

static void tell_omissions(struct report *report)
{
	struct vector sentences = { 0 };

	trace_calls_tell_omissions(&((struct trace_report *)report->state)->calls, least_ns(report), &sentences);
	VECTOR_EACH (const char, sentence, &sentences)
		report_advise(report, sentence);
	vector_free_items(&sentences);
}

static void take_snapshot(struct report *report, struct snapshot *snapshot)
{
	struct trace_report *state = report->state;

	/* The calls of a task that has ended can come after its last snapshot. */
	if (state->latest)
		trace_file_learn_names(&state->file, state->latest);
	snapshot_release(state->latest);
	state->latest = snapshot_retain(snapshot);
	if (snapshot->waits && (snapshot->waits->request.id || !report->setup.request))
		trace_waits_write(&state->waits, &state->file, snapshot);
}

static void stop_when_full(struct report *report, struct source *source)
{
	struct trace_report *state = report->state;
	char moment[NUMBER_SIZE];

	state->has_stopped = true;
	number_format_moment(moment, state->latest ? state->latest->time : state->file.origin_time);
	report_noticef(report,
	               "the trace ends at about %s, since viewers fail beyond %d MiB; choose a part with %s, or fewer "
	               "calls with --slower-than",
	               moment, TRACE_MOST_MIB,
	               source->extent ? "--from and --duration" : "--start-after and --duration");
	if (!report->setup.recording)
		source->send(source, &(struct command){ .kind = COMMAND_STOP });
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	struct trace_report *state = report->state;

	if (source->extent && !state->has_origin)
		state->file.origin_time = fmin(state->file.origin_time, source->extent->first_time);
	state->has_origin = true;
	if (state->has_stopped)
		return false;
	if (update->kind == UPDATE_SNAPSHOT) {
		take_snapshot(report, update->snapshot);
	} else if (update->kind == UPDATE_CALL_STATS) {
		if (state->calls.stats && state->calls.stats->request.id != update->call_stats->request.id)
			tell_omissions(report);
		trace_calls_take_stats(&state->calls, &state->file, update->call_stats);
	} else if (update->kind == UPDATE_CALLS) {
		trace_calls_write(&state->calls, &state->file, update->calls, report->setup.settings.metrics,
		                  least_ns(report));
	}
	if (trace_file_is_full(&state->file))
		stop_when_full(report, source);
	return false;
}

static bool finish(struct report *report)
{
	struct trace_report *state = report->state;
	const struct call_stats *stats = state->calls.stats;

	tell_omissions(report);
	for (size_t i = 0; stats && i < stats->request.function_count; i++)
		if (!stats->functions[i].pid && !*report->refusal.message)
			call_summary_refusal(stats, i, &report->refusal);
	if (state->latest && state->latest->waits && state->latest->waits->refusal)
		report_notice(report, state->latest->waits->refusal);
	return state->latest || stats;
}

/* Also after a refusal, so that the file is always whole JSON. */
static void end_file(struct report *report)
{
	struct trace_report *state = report->state;

	if (state->latest)
		trace_file_learn_names(&state->file, state->latest);
	trace_waits_end(&state->waits, &state->file);
	trace_file_end(&state->file, &report->notices);
}

static void close_report(struct report *report)
{
	struct trace_report *state = report->state;

	trace_calls_free(&state->calls);
	snapshot_release(state->latest);
}

const struct report_kind trace_report = {
	sizeof(struct trace_report), open_report, take_update, finish, close_report, .end = end_file
};

const struct format trace_format = { "trace", .document = DOCUMENT_TRACE };
