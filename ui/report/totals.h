/* The last table of a report, with the final totals of all the tasks that have ended. Zeroed means empty. */
#pragma once

#include "ui/report/archive.h"
#include "ui/report/format.h"
#include "ui/report/sink.h"

struct totals {
	struct snapshot *latest; /* Retained; or NULL. */
	struct archive archive;
	FILE *overflow; /* A temporary file with the lines that memory had no room for; or NULL. */
	size_t overflow_bytes; /* That were written to it in full. */
	bool prints_early; /* There is no room for that file, so those lines do not wait for the end. */
};

/* Prints a table of the snapshot, and keeps what has ended in the one before. May fill in a notice for the user. */
void totals_print_interval(struct totals *totals, struct sink *sink, const struct format *format,
                           const struct page *page, struct snapshot *snapshot, struct error *notice);
void totals_print(struct totals *totals, struct sink *sink, const struct format *format, const struct page *page);
void totals_free(struct totals *totals);
