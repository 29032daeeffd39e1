/* The last table of a report, with the final totals of all the tasks that have ended. Zeroed means empty. */
#pragma once

#include "ui/report/archive.h"
#include "ui/report/format.h"
#include "ui/report/sink.h"

struct totals {
	struct snapshot *latest; /* Retained; or NULL. */
	struct archive archive;
	FILE *overflow;
	int failure; /* An errno, of that file. */
};

/* Prints a table of the snapshot, and keeps what has ended in the one before. */
void totals_print_interval(struct totals *totals, FILE *out, const struct format *format, const struct page *page,
                           struct snapshot *snapshot);
void totals_print(struct totals *totals, struct sink *sink, const struct format *format, const struct page *page);
void totals_free(struct totals *totals);
