/* The last table of a report, with the final totals of all the tasks that have ended. Zeroed means empty. */
#pragma once

#include "ui/report/destination.h"
#include "ui/report/exited_tasks.h"
#include "ui/report/format.h"

struct task_report {
	struct snapshot *latest; /* Retained; or NULL. */
	struct exited_tasks archive;
	FILE *overflow; /* A temporary file with the lines that memory had no room for; or NULL. */
	size_t overflow_bytes; /* That were written to it in full. */
	bool prints_early; /* There is no room for that file, so those lines do not wait for the end. */
};

/* Prints a table of the snapshot, and keeps what has ended in the one before. May fill in a notice for the user. */
void task_report_print_interval(struct task_report *totals, struct destination *sink, const struct format *format,
                                const struct page *page, struct snapshot *snapshot, struct error *notice);
void task_report_print(struct task_report *totals, struct destination *sink, const struct format *format,
                       const struct page *page);
void task_report_free(struct task_report *totals);
