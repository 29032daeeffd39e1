/* Calls and slices as plain text: the operations of a `struct format`. */
#pragma once

#include "ui/report/format.h"

void call_text_probe(FILE *out, const struct page *page, const struct call_stats *stats, size_t function);
void call_text_call(FILE *out, const struct page *page, const struct call *call);
void call_text_totals(FILE *out, const struct page *page, const struct call_stats *stats, size_t function);
