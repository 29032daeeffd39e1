#include "ui/report/count_report.h"

#include "ui/table/machine_record.h"

struct table_options count_report_options(const struct report *report, unsigned variant, bool of_totals)
{
	const struct report_setup *setup = &report->setup;
	enum audience audience = setup->format->audience;
	enum count_mode mode = printer_is_for_people(&report->printer) ? MODE_RATE : MODE_INTERVAL;
	const struct event_list *events = report->events ? report->events : setup->events;

	/* CSV's one header must do for the whole replay. */
	return (struct table_options){ audience, variant, of_totals ? MODE_TOTAL : mode,
		                       audience == AUDIENCE_CSV && setup->all_events ? setup->all_events : events,
		                       .metrics = setup->settings.metrics };
}

void count_report_begin_interval(struct report *report, const struct snapshot *before, const struct snapshot *snapshot)
{
	char clock[NUMBER_SIZE];

	if (report->setup.all_events)
		report_set_events(report, snapshot->events);
	if (before && before->totals_begin_ns != snapshot->totals_begin_ns) {
		number_format_moment(clock, snapshot_totals_time(snapshot));
		report_noticef(report,
		               "the totals were restarted at %s, and cover only what follows; --from start adds up the "
		               "whole run",
		               clock);
	}
}

void count_report_heading(struct report *report, const struct snapshot *snapshot, const struct table_columns *columns,
                          bool of_totals)
{
	char clock[NUMBER_SIZE];
	char length[NUMBER_SIZE];
	char machine[8 * NUMBER_SIZE] = "";
	char heading[11 * NUMBER_SIZE];

	number_format_clock(clock, snapshot->time);
	number_format(length, (double)(snapshot->end_ns - snapshot->begin_ns), UNIT_TIME);
	if (!of_totals && printer_is_for_people(&report->printer))
		machine_record_describe(snapshot, machine, sizeof machine);
	printer_blank_line(&report->printer);
	if (!of_totals)
		printer_date(&report->printer, snapshot->time);
	snprintf(heading, sizeof heading, "%s  interval %s  %s", clock, length, machine);
	printer_phrase_line(&report->printer, of_totals ? "totals" : heading);
	if (!of_totals)
		printer_record(&report->printer, &machine_record, snapshot);
	printer_titles(&report->printer, columns);
}
