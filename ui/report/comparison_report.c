#include "ui/report/comparison_report.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/model/notice.h"
#include "ui/report/prose.h"
#include "ui/report/run_records.h"

bool comparison_report_open(struct comparison_report *report, const struct format *format, const char *path,
                            const struct blocking_write *blocking, struct error *err)
{
	int fd = destination_open_file(path, err);

	if (fd < 0)
		return false;
	*report = (struct comparison_report){ .printer.format = format };
	destination_open(&report->destination, fd, fd == STDOUT_FILENO ? "standard output" : path, blocking);
	report->printer.out = report->destination.text;
	printer_fit(&report->printer, fd);
	return true;
}

/* Puts the message after all that has been printed. */
static void tell(struct comparison_report *report, const char *message)
{
	printer_flush(&report->printer);
	destination_flush(&report->destination);
	prose_tell(message);
}

void comparison_report_start(struct comparison_report *report, const struct table_columns *tables, size_t count,
                             const struct run_header *header)
{
	report->printer.header = header;
	printer_start(&report->printer, tables, count);
	printer_record(&report->printer, &run_records_start, header);
}

void comparison_report_notice(struct comparison_report *report, const char *format, ...)
{
	char message[sizeof(struct error)];
	char clean[sizeof message];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	text_copy_clean(clean, sizeof clean, message);
	if (printer_record(&report->printer, &run_records_notice, clean))
		return;
	if (notice_is_of_default_events(clean))
		report->lacks_pmu = true;
	else
		tell(report, clean);
}

void comparison_report_notices(struct comparison_report *report, struct vector *notices)
{
	VECTOR_EACH (const char, notice, notices)
		comparison_report_notice(report, "%s", notice);
	vector_free_items(notices);
}

static bool is_zero(struct count count)
{
	return count.state == VALUE_EXACT && count.number == 0;
}

void comparison_report_figures(struct comparison_report *report, const struct table_columns *columns,
                               const struct figure_comparison *comparisons, size_t count)
{
	char zeros[CELL_TEXT_SIZE] = "";

	printer_titles(&report->printer, columns);
	for (const struct figure_comparison *row = comparisons; row < comparisons + count; row++) {
		if (printer_is_for_people(&report->printer) && row->figure->event && is_zero(row->old) &&
		    is_zero(row->new))
			text_append(zeros, sizeof zeros, "%s%s", *zeros ? ", " : "", row->figure->name);
		else
			printer_row(&report->printer, columns, row);
	}
	if (*zeros)
		printer_text(&report->printer, "0 in both: %s", zeros);
}

void comparison_report_check(struct comparison_report *report, const struct gate *gate,
                             const struct figure_comparison *comparison)
{
	struct error verdict;
	enum gate_result result = gate_check(gate, comparison, &verdict);

	report->is_over_limit |= result == GATE_FAILED;
	if (result == GATE_UNJUDGED)
		report->unjudged = verdict;
	else if (result != GATE_PASSED)
		vector_push(&report->verdicts, alloc_string(verdict.message));
}

bool comparison_report_close(struct comparison_report *report, bool succeeded, int *exit_status, struct error *err)
{
	if (report->lacks_pmu && succeeded)
		tell(report, NOTICE_NO_PMU "; see pfmtop doctor");
	/* A failed gate is an answer, whatever another could not tell. */
	if (report->is_over_limit && *report->unjudged.message)
		vector_push(&report->verdicts, alloc_string(report->unjudged.message));
	else if (succeeded && *report->unjudged.message)
		succeeded = error_set(err, "%s", report->unjudged.message);
	if (report->is_over_limit && !*exit_status)
		*exit_status = STATUS_OVER_LIMIT;
	/* Whoever reads the log of a failed build must see why, also where the report has gone to a file. */
	VECTOR_EACH (const char, verdict, &report->verdicts) {
		printer_record(&report->printer, &run_records_notice, verdict);
		tell(report, verdict);
	}
	vector_free_items(&report->verdicts);
	printer_record(&report->printer, &run_records_end,
	               &(struct run_end){ { .is_unknown = true }, succeeded ? *exit_status : err->status });
	printer_finish(&report->printer);
	return destination_close(&report->destination, succeeded ? err : &(struct error){ 0 }) && succeeded;
}
