/* Prints what has been measured of one function's calls, for the report of calls and for the page. */
#pragma once

#include "ui/report/printer.h"
#include "ui/table/call_columns.h"

/* For people: the probes, the counts, the threads, the percentiles and the slowest calls of the context's function. */
void call_totals_print(struct printer *printer, const struct call_context *context);
void call_totals_print_threads(struct printer *printer, const struct call_context *context,
                               const struct function_calls *calls, size_t limit);
/* Prints where a call spent its time and its callers, indented under its row. With `has_values`, its arguments too. */
void call_totals_print_story(struct printer *printer, const struct call_context *context, const struct call *call,
                             bool has_values);
