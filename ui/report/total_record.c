#include "ui/report/total_record.h"

#include <string.h>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "ui/report/count_report.h"

enum {
	VALUE_WIDTH = 18,
	NAME_WIDTH = 22,
	REMARK_SIZE = 128,
};

void total_record_columns(struct table_columns *columns, const struct report *report)
{
	table_columns_make(columns, &task_columns, count_report_options(report, SUM_PRINTED, true));
}

bool total_record_is_wanted(const struct report *report)
{
	enum audience audience = report->setup.format->audience;

	return report->setup.only_totals || audience == AUDIENCE_JSON ||
	       (audience == AUDIENCE_CSV && report->setup.settings.groups.by);
}

/* Puts commas between the thousands of the first number in the text. */
static void separate_thousands(char text[2 * NUMBER_SIZE])
{
	char *digits = text + strcspn(text, "0123456789");

	for (size_t length = strspn(digits, "0123456789"); length > 3;) {
		length -= 3;
		memmove(digits + length + 1, digits + length, strlen(digits + length) + 1);
		digits[length] = ',';
	}
}

static void print_line(struct report *report, struct count count, enum unit unit, const char *name, char *remark)
{
	char value[2 * NUMBER_SIZE];

	number_format_count(value, count, unit);
	separate_thousands(value);
	if (count.state == VALUE_ESTIMATED)
		text_append(remark, REMARK_SIZE, "%scounted %.4g%% of the time", *remark ? "; " : "",
		            100 * count_coverage(count));
	else if (!count_is_known(count))
		snprintf(remark, REMARK_SIZE, "%s",
		         count.state == VALUE_DENIED        ? "not permitted"
		         : count.state == VALUE_UNSUPPORTED ? "not supported"
		                                            : "not counted");
	printer_text(&report->printer, "%*s  %-*s%s%s", VALUE_WIDTH, value, *remark ? NAME_WIDTH : 0, name,
	             *remark ? "  " : "", remark);
}

/* A time as a number of CPUs that it would keep busy, and anything else as a rate. */
static void describe_rate(char *remark, struct count count, enum unit unit, double wall_ns)
{
	char rate[NUMBER_SIZE];

	number_format(rate, count.number * NS_PER_SECOND / wall_ns, unit);
	if (unit == UNIT_TIME)
		snprintf(remark, REMARK_SIZE, "%.1f%% of the wall time", 100 * count.number / wall_ns);
	else
		snprintf(remark, REMARK_SIZE, "%s/s", rate);
}

static void print_column(struct report *report, const struct table_column *column, const struct task_line *line)
{
	double wall_ns = (double)(line->snapshot->end_ns - line->snapshot->totals_begin_ns);
	const struct event *event = column->event;
	struct count count = table_read(column, line).count;
	char name[COLUMN_TITLE_SIZE] = "";
	char remark[REMARK_SIZE] = "";

	text_append(name, sizeof name, "%s%s", column->name, event && event_is_narrowed(event) ? ":u" : "");
	if (event && figure_is_level(event->figure)) {
		number_format(remark, count.number, UNIT_BYTES);
		text_append(remark, sizeof remark, " at the peak, as read at each interval");
	} else if (event) {
		describe_rate(remark, count, number_unit_of(event), wall_ns);
	} else if (column->metric) {
		text_append(remark, sizeof remark, "%s",
		            metric_share(column->metric) == SHARE_NONE ? column->metric->text : column->help);
	} else if (strcmp(column->name, "cpu_pct") == 0) {
		strcpy(name, "CPU time");
		snprintf(remark, sizeof remark, "%.3f CPUs busy", count.number / wall_ns);
	} else {
		strcpy(name, "waiting for a CPU");
		describe_rate(remark, count, UNIT_TIME, wall_ns);
	}
	if (count.state != VALUE_NONE || event || column->metric)
		print_line(report, count, column->unit, name, remark);
}

void total_record_print(struct report *report, const struct snapshot *totals)
{
	const struct row *sum = task_groups_sum(totals);
	struct task_line line = { totals, sum, sum };
	unsigned processes = sum->process->members.live + sum->process->members.gone;
	struct table_columns columns;

	total_record_columns(&columns, report);
	if (!printer_is_for_people(&report->printer)) {
		printer_row(&report->printer, &columns, &line);
		return;
	}
	printer_blank_line(&report->printer);
	if (processes)
		printer_text(&report->printer, "total of %s, in %u process%s", report->setup.header->target, processes,
		             processes == 1 ? "" : "es");
	else
		printer_text(&report->printer, "total of %s", report->setup.header->target);
	printer_blank_line(&report->printer);
	print_line(report, count_exact((double)(totals->end_ns - totals->totals_begin_ns), 0), UNIT_MILLISECONDS,
	           "wall time", (char[REMARK_SIZE]){ "" });
	for (size_t i = 0; i < columns.count; i++)
		if (!columns.items[i].metric)
			print_column(report, &columns.items[i], &line);
	for (size_t i = 0; i < columns.count; i++)
		if (columns.items[i].metric)
			print_column(report, &columns.items[i], &line);
}
