/*
 * What the reports of repeated runs, of compared commands and of two recordings share: the output, the notices, the
 * table of figures and the gates. They have no source to follow, so they are no kinds of `struct report`.
 */
#pragma once

#include "src/model/run_header.h"
#include "ui/report/destination.h"
#include "ui/report/printer.h"
#include "ui/table/comparison/comparison_columns.h"
#include "ui/table/comparison/gate.h"

struct comparison_report {
	struct printer printer;
	struct destination destination;
	struct error unjudged; /* Why a gate could not be checked; or empty. */
	bool is_over_limit;
	bool lacks_pmu; /* That is told after the figures, and so never before a refusal. */
	struct vector verdicts; /* Owned: what the gates have to say, which is printed last. */
};

/* `path` is NULL for standard output, and `blocking` as for destination_open(). The struct must not move. */
bool comparison_report_open(struct comparison_report *report, const struct format *format, const char *path,
                            const struct blocking_write *blocking, struct error *err);
/* Begins the output, given the columns of each table that CSV will get. */
void comparison_report_start(struct comparison_report *report, const struct table_columns *tables, size_t count,
                             const struct run_header *header);
void comparison_report_notice(struct comparison_report *report, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Prints the notices, and frees them. */
void comparison_report_notices(struct comparison_report *report, struct vector *notices);

/* Prints a table with a comparison for each of `count` figures. People get the figures that are always 0 in one line.
 */
void comparison_report_figures(struct comparison_report *report, const struct table_columns *columns,
                               const struct figure_comparison *comparisons, size_t count);
void comparison_report_check(struct comparison_report *report, const struct gate *gate,
                             const struct figure_comparison *comparison);

/*
 * Prints the verdicts and the last record. `succeeded` says whether all has gone well so far, and if not, `err` says
 * why. Returns whether that is still so, and raises an exit status of 0 to that of a failed gate.
 */
bool comparison_report_close(struct comparison_report *report, bool succeeded, int *exit_status, struct error *err);
