/* Calls and slices as the records that JSON prints and CSV flattens. The caller owns each reference. */
#pragma once

#include "ui/report/format.h"

json_t *call_records_probe(const struct page *page, const struct call_stats *stats, size_t function);
json_t *call_records_call(const struct page *page, const struct call *call);
/* Hands over each thread's, and then that of all. */
void call_records_totals(FILE *out, const struct page *page, const struct call_stats *stats, size_t function,
                         void (*write)(FILE *out, const struct page *page, json_t *record));
