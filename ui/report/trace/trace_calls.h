/* Writes each measured call, or each slice, as a span on its thread's track of a trace. Zeroed means empty. */
#pragma once

#include "ui/report/trace/trace_file.h"
#include "ui/table/call_columns.h"

struct trace_calls {
	struct call_stats *stats; /* Retained: the latest; or NULL. */
	ARRAY(struct recent_spans) recent; /* By the position of the thread among the trace's tasks. */
};

void trace_calls_take_stats(struct trace_calls *calls, struct trace_file *file, struct call_stats *stats);
/* The calls must be of the request whose statistics were taken last. Those that took less than `least_ns` are left out.
 */
void trace_calls_write(struct trace_calls *calls, struct trace_file *file, const struct call_list *list,
                       const struct vector *metrics, uint64_t least_ns);
/* Adds sentences, for the caller to free, on the calls of the last request that have no span. */
void trace_calls_tell_omissions(const struct trace_calls *calls, uint64_t least_ns, struct vector *sentences);
void trace_calls_free(struct trace_calls *calls);
