#include "ui/report/trace/trace_calls.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"

enum {
	RECENT_SPANS = 16
};

/* A call's time is a double of Unix seconds, which is rounded to a quarter of a microsecond. */
static const double rounding_us = 0.5;

struct trace_span {
	double begin, end;
};

/* The last outermost spans of a thread, oldest first. Calls come in the order in which they end. */
struct recent_spans {
	size_t count;
	struct trace_span spans[RECENT_SPANS];
};

/*
 * Viewers drop a span that overlaps another without containing it. This undoes such an overlap if it is only due to
 * rounding, and returns false for a real one, as between two goroutines that share a thread.
 */
static bool fit_span(struct recent_spans *recent, struct trace_span *span)
{
	size_t kept = recent->count;
	struct trace_span fitted = *span;

	for (; kept > 0 && recent->spans[kept - 1].end > fitted.begin; kept--) {
		const struct trace_span *earlier = &recent->spans[kept - 1];

		if (earlier->end - span->begin <= rounding_us && span->begin > (earlier->begin + earlier->end) / 2) {
			fitted = (struct trace_span){ earlier->end, fmax(fitted.end, earlier->end) };
			break;
		}
		if (span->begin - earlier->begin > rounding_us || earlier->end - span->end > rounding_us)
			return false;
		fitted = (struct trace_span){ fmin(fitted.begin, earlier->begin), fmax(fitted.end, earlier->end) };
	}
	if (kept == RECENT_SPANS)
		memmove(recent->spans, recent->spans + 1, --kept * sizeof *recent->spans);
	recent->spans[kept] = *span = fitted;
	recent->count = kept + 1;
	return true;
}

/* The call's fields as in JSON, without those that the event has already. */
static void make_columns(struct table_columns *columns, const struct call_context *context,
                         const struct printer *printer)
{
	static const char *const repeated[] = { "type", "time", "function", "pid", "tid" };
	size_t kept = 0;

	call_columns_make(columns, CALLS_LISTED, AUDIENCE_JSON, context);
	for (size_t i = 0; i < columns->count; i++) {
		bool is_wanted = printer->with_arguments || !columns->items[i].spec->has_arguments;

		for (size_t j = 0; j < COUNT_OF(repeated); j++)
			is_wanted &= strcmp(columns->items[i].name, repeated[j]) != 0;
		if (is_wanted)
			columns->items[kept++] = columns->items[i];
	}
	columns->count = kept;
}

static struct cell event_of(const struct call_request *request, const struct call *call, const char *phase, double at)
{
	struct cell name = cell_format("%s%s", request->functions[call->function],
	                               call->is_partial ? " (up to its tail call)" : "");
	struct cell event = trace_file_event(phase, name, call->pid, call->tid, at);

	cell_add(&event, "cat", cell_text(request->slice_period ? "slice" : "call"));
	return event;
}

static void write_call(struct trace_calls *calls, struct trace_file *file, const struct table_columns *columns,
                       const struct call *call)
{
	const struct call_request *request = &calls->stats->request;
	size_t thread = trace_file_task(file, call->pid, call->tid);
	double begin = round(1e3 * trace_file_microseconds(file, call->time)) / 1e3;
	struct trace_span span = { begin, begin + (double)call->amounts[AMOUNT_WALL] / 1e3 };

	while (calls->recent.count <= thread)
		ARRAY_PUSH(&calls->recent, (struct recent_spans){ 0 });
	file->tasks.items[thread].has_calls = true;
	bool nests = !call->changed_thread && fit_span(&calls->recent.items[thread], &span);
	struct cell event = event_of(request, call, nests ? "X" : "b", span.begin);
	double id = (double)file->events;

	cell_add(&event, nests ? "dur" : "id", nests ? trace_file_time_cell(span.end - span.begin) : cell_number(id));
	cell_add(&event, "args", table_read_record(columns, call));
	trace_file_write(file, event);
	if (!nests) { /* An asynchronous span belongs to no thread, and ends with an event of its own. */
		event = event_of(request, call, "e", span.end);
		cell_add(&event, "id", cell_number(id));
		trace_file_write(file, event);
	}
}

void trace_calls_write(struct trace_calls *calls, struct trace_file *file, const struct call_list *list,
                       const struct vector *metrics, uint64_t least_ns)
{
	struct table_columns columns;

	if (!calls->stats)
		return;
	struct call_context context = { &calls->stats->request, calls->stats->request.events, .metrics = metrics };

	make_columns(&columns, &context, file->printer);
	for (size_t i = 0; i < list->calls.count; i++)
		if (list->calls.items[i].amounts[AMOUNT_WALL] >= least_ns)
			write_call(calls, file, &columns, &list->calls.items[i]);
}

void trace_calls_take_stats(struct trace_calls *calls, struct trace_file *file, struct call_stats *stats)
{
	calls_release_stats(calls->stats);
	calls->stats = calls_retain_stats(stats);
	for (const struct function_calls *function = stats->functions; function < stats->functions + FUNCTION_LIMIT;
	     function++) {
		for (size_t i = 0; i < function->threads.count; i++) {
			const struct call_total *total = &function->threads.items[i];
			size_t thread = trace_file_task(file, total->pid, total->tid);

			memcpy(file->tasks.items[thread].name, total->name, TASK_NAME_SIZE);
		}
	}
}

void trace_calls_tell_omissions(const struct trace_calls *calls, uint64_t least_ns, struct vector *sentences)
{
	const struct call_stats *stats = calls->stats;
	uint64_t unfinished = 0;
	char least[NUMBER_SIZE];

	if (!stats)
		return;
	const char *noun = call_request_noun(&stats->request);

	for (size_t i = 0; i < stats->request.function_count; i++)
		unfinished += stats->functions[i].all.counts.abandoned + stats->functions[i].all.counts.open;
	number_format(least, (double)least_ns, UNIT_TIME);
	if (least_ns)
		vector_push(sentences, alloc_format("the trace has only the %s that took at least %s", noun, least));
	if (stats->coverage < 1 && !stats->request.limit)
		vector_push(sentences,
		            alloc_format("the trace has about %.3g%% of the %s, as the probes were off for the "
		                         "rest to keep to the budget; raise --budget",
		                         100 * stats->coverage, noun));
	if (stats->unlisted)
		vector_push(sentences, alloc_format("%" PRIu64 " %s have no span, as the output was too slow; use "
		                                    "--slower-than, or -o FILE",
		                                    stats->unlisted, noun));
	if (unfinished)
		vector_push(sentences, alloc_format("%" PRIu64 " of the %s had no end that was seen, and so no span",
		                                    unfinished, noun));
}

void trace_calls_free(struct trace_calls *calls)
{
	calls_release_stats(calls->stats);
	free(calls->recent.items);
}
