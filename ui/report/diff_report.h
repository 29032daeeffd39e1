/* The report of pfmtop diff: the figures and the functions of two recordings, or their differential flame graph. */
#pragma once

#include "ui/report/comparison_report.h"
#include "ui/table/comparison/figure_diff.h"

/* Adds up all that a replay for a report delivers. False if the recording is damaged, or has no interval. */
bool diff_report_read(struct recording_sums *sums, struct source *replay, struct error *err);
/*
 * Prints the whole report to `path`, which is NULL for standard output, and checks the gates. It sets the basis's
 * `risk`. False, with `err`, if there is a message to print.
 */
bool diff_report_print(struct diff_basis *basis, const struct format *format, const char *path,
                       const struct gates *gates, int *exit_status, struct error *err);
