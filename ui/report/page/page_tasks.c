/* The page's tables of tasks, groups or CPUs, and the sum of them all at its top. They have the screen's columns. */
#include <string.h>

#include "ui/report/markup.h"
#include "ui/report/page/page_sections.h"

static void make_columns(struct table_columns *columns, const struct page *page, const struct snapshot *snapshot,
                         unsigned variant, enum count_mode mode)
{
	table_columns_make(
		columns, &task_columns,
		(struct table_options){ AUDIENCE_SCREEN, variant, mode, snapshot->events, .metrics = page->metrics });
}

/* A reader who does not know pfmtop gets an event's whole name, and not the title of its column. */
static void name_figure(const struct table_column *column, char *text, size_t size)
{
	const struct event *event = column->event;
	bool is_size = event && figure_is_level(event->figure) && strcmp(column->name, event->name) == 0;
	enum count_mode mode = column->options.mode;

	if (event)
		snprintf(text, size, "%s%s%s", column->name, event_is_narrowed(event) ? ":u" : "",
		         is_size             ? (mode == MODE_TOTAL ? " at the peak" : "")
		         : mode == MODE_RATE ? "/s"
		                             : "");
	else
		snprintf(text, size, "%s",
		         column->metric                         ? column->title
		         : strcmp(column->name, "cpu_pct") == 0 ? "on a CPU"
		                                                : "waiting for a CPU");
}

static void print_figure(struct printer *printer, const struct table_column *column, const struct task_line *line)
{
	struct cell cell = table_read(column, line);
	char text[CELL_TEXT_SIZE];

	fputs("<div title=\"", printer->out);
	markup_print_text(printer->out, column->help ? column->help : "");
	fputs("\">", printer->out);
	name_figure(column, text, sizeof text);
	html_print_element(printer, "dt", text);
	cell_to_text(cell, text, sizeof text);
	fputs("<dd>", printer->out);
	markup_print_text(printer->out, text);
	fprintf(printer->out, "%s</dd></div>\n", column->unit == UNIT_PERCENT && strcmp(text, "-") != 0 ? "%" : "");
}

void page_tasks_print_sum(struct printer *printer, const struct page *page)
{
	const struct row *sum = task_groups_sum(page->sum);
	struct table_columns columns;

	if (!sum)
		return;
	make_columns(&columns, page, page->sum, SUM_PRINTED, page->sum_mode);
	fputs("<dl class=\"figures\">\n", html_markup(printer));
	for (const struct table_column *column = columns.items; column < columns.items + columns.count; column++)
		if (table_column_is_figure(column) && !(page->tasks->settings.of_cpus && column->spec->variants))
			print_figure(printer, column, &(struct task_line){ page->sum, sum, sum });
	fputs("</dl>\n", printer->out);
}

static unsigned variant_of(const struct task_settings *settings)
{
	const struct group_query *groups = &settings->groups;

	if (settings->of_cpus)
		return CPUS_LISTED;
	if (groups->by && groups->by != GROUP_OF_GONE && !groups->opened)
		return GROUPS_LISTED | task_columns_of_grouping(groups->by);
	return settings->nesting == NESTING_THREADS ? TASKS_THREADS
	       : settings->nesting == NESTING_TREE  ? TASKS_PROCESSES | TASKS_THREADS
	                                            : TASKS_PROCESSES;
}

/* The screen draws the names of trees and of folded rows itself. */
static struct cell read_label(const struct table_column *column, const void *row)
{
	const struct task_line *line = row;

	return line->row == line->process || column->options.variant == TASKS_THREADS
	               ? task_columns_label(line->row, line->row->task.name, column->options.mode)
	               : cell_format("  %s", line->row->task.name);
}

static void print_table(struct printer *printer, const struct page *page, const struct page_tasks *tasks)
{
	static const struct column_spec label = { "name", "NAME", read_label, .unit = UNIT_TEXT };
	struct table_columns columns;
	struct task_list list = { 0 };

	if (tasks->title)
		html_print_element(printer, "h3", tasks->title);
	task_list_build(&list, tasks->snapshot, &tasks->settings);
	make_columns(&columns, page, tasks->snapshot, variant_of(&tasks->settings), tasks->settings.mode);
	for (size_t i = 0; i < columns.count; i++)
		if (strcmp(columns.items[i].name, label.name) == 0)
			columns.items[i].spec = &label;
	printer_titles(printer, &columns);
	for (size_t i = 0; i < list.lines.count; i++)
		printer_row(printer, &columns, &list.lines.items[i]);
	task_list_free(&list);
}

void page_tasks_print(struct printer *printer, const struct page *page)
{
	for (size_t i = 0; i < PAGE_TASK_TABLES && page->tasks[i].snapshot; i++)
		print_table(printer, page, &page->tasks[i]);
}
