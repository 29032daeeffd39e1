#include "ui/report/repeat_report.h"

#include <math.h>

#include "src/base/alloc.h"
#include "ui/report/run_records.h"

static void make_columns(struct table_columns *columns, const struct table *table,
                         const struct comparison_report *report, const struct run_series *series)
{
	table_columns_make(columns, table,
	                   (struct table_options){ report->printer.format->audience, COMPARISON_OF_COMMANDS,
	                                           .context = series->figures });
}

void repeat_report_start(struct comparison_report *report, const struct run_series *series,
                         const struct compared_command *commands, const struct run_header *header)
{
	struct table_columns tables[2];

	make_columns(&tables[0], &spread_columns, report, series);
	make_columns(&tables[1], &comparison_columns, report, series);
	comparison_report_start(report, tables, series->commands > 1 ? 2 : 1, header);
	printer_record(&report->printer, &run_records_events, series->figures->events);
	for (size_t i = 0; i < series->commands; i++)
		printer_record(&report->printer, &command_columns, &commands[i]);
}

void repeat_report_round(struct comparison_report *report, const struct run_series *series, const int *exit_statuses)
{
	for (size_t i = 0; i < series->commands; i++)
		printer_record(&report->printer, &run_columns,
		               &(struct compared_run){ (unsigned)i + 1, (unsigned)series->rounds, exit_statuses[i],
		                                       series->figures,
		                                       run_series_run(series, series->rounds - 1, i) });
}

static void print_spreads(struct comparison_report *report, const struct run_series *series, size_t command)
{
	struct table_columns columns;

	make_columns(&columns, &spread_columns, report, series);
	printer_titles(&report->printer, &columns);
	for (size_t figure = 0; figure < series->figures->count; figure++) {
		struct figure_spread spread = run_series_spread(series, command, figure);

		printer_row(&report->printer, &columns, &spread);
	}
}

static void print_conclusion(struct printer *printer, const struct figure_comparison *wall)
{
	struct change change = wall->change;
	char numbers[3][NUMBER_SIZE];

	comparison_columns_format_share(numbers[0], change.share);
	comparison_columns_format_share(numbers[1], change.low);
	comparison_columns_format_share(numbers[2], change.high);
	if (isnan(change.low))
		printer_text(printer, "One run of each cannot tell a change from noise.");
	else if (!statistics_is_significant(change))
		printer_text(printer, "The wall times do not differ beyond the noise (%s to %s).", numbers[1],
		             numbers[2]);
	else if (change.share >= 1 || change.share <= -0.5)
		printer_text(printer, "Command %u is %.2f times as %s as command 1 (%s to %s in wall time).",
		             wall->command, change.share > 0 ? 1 + change.share : 1 / (1 + change.share),
		             change.share > 0 ? "slow" : "fast", numbers[1], numbers[2]);
	else
		printer_text(printer, "Command %u takes %s %s wall time than command 1 (%s to %s).", wall->command,
		             numbers[0] + 1, change.share > 0 ? "more" : "less", numbers[1], numbers[2]);
}

static void print_comparison(struct comparison_report *report, const struct run_series *series,
                             const struct compared_command *commands, size_t command, const struct gates *gates)
{
	struct figure_comparison comparisons[COMPARED_LIMIT];
	struct table_columns columns;

	run_series_compare(series, command, comparisons);
	make_columns(&columns, &comparison_columns, report, series);
	printer_blank_line(&report->printer);
	printer_text(&report->printer, "OLD is command 1: %s", commands[0].text);
	printer_text(&report->printer, "NEW is command %zu: %s", command + 1, commands[command].text);
	printer_blank_line(&report->printer);
	comparison_report_figures(report, &columns, comparisons, series->figures->count);
	printer_blank_line(&report->printer);
	print_conclusion(&report->printer, &comparisons[COMPARED_WALL]);
	for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++)
		comparison_report_check(report, gate,
		                        &comparisons[compared_figures_find(series->figures, gate->figure)]);
}

static void advise(struct comparison_report *report, const struct run_series *series)
{
	size_t outliers = 0;
	bool are_all_first = true;

	for (size_t command = 0; command < series->commands; command++) {
		bool has_first = false;
		size_t own = run_series_outliers(series, command, &has_first);

		outliers += own;
		are_all_first &= own == has_first;
	}
	if (outliers && are_all_first)
		comparison_report_notice(report,
		                         "the first run took far longer than the others, as it does while caches "
		                         "fill; leave it out with a larger --warmup");
	else if (outliers)
		comparison_report_notice(
			report,
			"%zu of the %zu runs took far longer than the others, which raises the means and "
			"widens the intervals; if other work is the cause, use a quieter machine",
			outliers, series->rounds * series->commands);
}

void repeat_report_finish(struct comparison_report *report, const struct run_series *series,
                          const struct compared_command *commands, const struct gates *gates)
{
	struct printer *printer = &report->printer;
	const char *plural = series->rounds == 1 ? "" : "s";

	if (series->commands == 1) {
		printer_blank_line(printer);
		printer_text(printer, "%zu run%s of %s", series->rounds, plural, commands->text);
		printer_blank_line(printer);
	} else {
		printer_text(printer, "%zu run%s of each command%s%s; +- is the standard deviation", series->rounds,
		             plural, commands->shell ? ", through " : "", commands->shell ? commands->shell : "");
	}
	for (size_t i = 0; i < series->commands && (series->commands == 1 || !printer_is_for_people(printer)); i++)
		print_spreads(report, series, i);
	for (size_t i = 1; i < series->commands; i++)
		print_comparison(report, series, commands, i, gates);
	advise(report, series);
}
