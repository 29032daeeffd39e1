/* The report of repeated runs: the spread of one command's totals, or each command against the first. */
#pragma once

#include "ui/report/comparison_report.h"
#include "ui/table/comparison/run_series.h"

/* `commands` has an entry for each command of the series. */
void repeat_report_start(struct comparison_report *report, const struct run_series *series,
                         const struct compared_command *commands, const struct run_header *header);
/* Prints the runs of the newest round, for programs. */
void repeat_report_round(struct comparison_report *report, const struct run_series *series, const int *exit_statuses);
/* Prints the statistics and checks the gates. The series must have a round, and a figure for each gate. */
void repeat_report_finish(struct comparison_report *report, const struct run_series *series,
                          const struct compared_command *commands, const struct gates *gates);
