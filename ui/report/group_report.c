/* The report of groups of processes: a table for each interval, and at the end one with their totals. */
#include "src/base/alloc.h"
#include "ui/report/count_report.h"
#include "ui/report/group_totals.h"
#include "ui/report/total_record.h"

static void make_columns(struct table_columns *columns, const struct report *report, bool of_totals)
{
	unsigned variant = GROUPS_PRINTED | task_columns_of_grouping(report->setup.settings.groups.by);

	table_columns_make(columns, &task_columns, count_report_options(report, variant, of_totals));
}

static void open_report(struct report *report)
{
	struct table_columns tables[3];

	((struct group_totals *)report->state)->by = report->setup.settings.groups.by;
	make_columns(&tables[0], report, false);
	make_columns(&tables[1], report, true);
	total_record_columns(&tables[2], report);
	report_start(report, tables, COUNT_OF(tables));
	report_set_events(report, report->setup.events);
}

static void print_table(struct report *report, const struct snapshot *groups, bool of_totals)
{
	struct task_settings settings = report->setup.settings;
	const struct row *sum = task_groups_sum(groups);
	struct table_columns columns;
	struct task_list list = { 0 };

	settings.for_report = true;
	settings.mode = of_totals ? MODE_TOTAL : MODE_RATE;
	task_list_build(&list, groups, &settings);
	make_columns(&columns, report, of_totals);
	/* Names such as those of containers are long, and a tree indents them. */
	for (size_t i = 0; printer_is_for_people(&report->printer) && i < list.lines.count; i++)
		task_columns_widen_name(&columns, &list.lines.items[i]);
	count_report_heading(report, groups, &columns, of_totals);
	for (size_t i = 0; i < list.lines.count; i++)
		printer_row(&report->printer, &columns, &list.lines.items[i]);
	if (printer_is_for_people(&report->printer))
		printer_row(&report->printer, &columns, &(struct task_line){ groups, sum, sum });
	task_list_free(&list);
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	struct group_totals *totals = report->state;

	if (update->kind != UPDATE_SNAPSHOT)
		return false;
	count_report_begin_interval(report, totals->latest, update->snapshot);
	const struct snapshot *groups = group_totals_add(totals, update->snapshot);

	if (!report->setup.only_totals)
		print_table(report, groups, false);
	return false;
}

static bool print_totals(struct report *report)
{
	struct group_totals *totals = report->state;

	if (!totals->latest)
		return false;
	struct snapshot *finished = group_totals_finish(totals);

	if (totals->is_full)
		report_noticef(
			report,
			"only the first %d groups have totals of their own, and the rest are in the sums above them; "
			"choose a coarser --by",
			GROUP_TOTALS_LIMIT);
	print_table(report, finished, true);
	if (total_record_is_wanted(report))
		total_record_print(report, finished);
	snapshot_release(finished);
	return true;
}

static void close_report(struct report *report)
{
	group_totals_free(report->state);
}

const struct report_kind group_report = { sizeof(struct group_totals), open_report, take_update, print_totals,
	                                  .close = close_report };
