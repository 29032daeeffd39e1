/*
 * What a table of tasks or CPUs adds to the table widget: a selected cell with its explanation, command lines, charts,
 * the final totals of exited tasks, and changes against a baseline.
 */
#pragma once

#include "src/model/history.h"
#include "src/model/source.h"
#include "ui/screen/widgets/table_widget.h"
#include "ui/table/task_list.h"

struct task_rows {
	/* The view sets these before each task_rows_build(). */
	struct area area;
	const struct snapshot *snapshot; /* Grouped as the settings say, like their baseline; or NULL. */
	struct task_settings settings;
	struct task_line summary; /* To draw above the rest: a process above its threads, or a sum; or zeroed. */
	struct chart_source charts;
	bool shows_command_lines;

	char chosen_column[COLUMN_TITLE_SIZE]; /* The selected column's name; empty until the user chooses one. */
	struct task_list list; /* The view frees it. */
	struct table_widget widget;
	int name_offset; /* By how many terminal cells the names are scrolled sideways. */
};

/* Lists the rows, keeps the cursor on its task, and fits the columns to the screen. */
void task_rows_build(struct task_rows *table, const struct canvas *canvas, const struct table_columns *columns,
                     struct cursor *cursor);
/* The selected column, or NULL before the first snapshot. */
const struct table_column *task_rows_column(const struct task_rows *table);

void task_rows_draw(const struct task_rows *table, const struct cursor *cursor, const char *if_empty);
/* Appends what the line's task is doing and what its selected cell means, as far as both fit on one line. */
void task_rows_explain(const struct task_rows *table, const struct task_line *line, const struct inspection *inspection,
                       char *text, size_t size);
/* Appends only what a cell means, or why it has no exact value. */
void task_rows_explain_cell(const struct task_line *line, const struct table_column *column, char *text, size_t size);

void task_rows_move(struct task_rows *table, struct cursor *cursor, enum motion motion);
/* Handles a click. One on a title changes the sorting in `order`. Returns true for a click on the selected row. */
bool task_rows_click(struct task_rows *table, struct cursor *cursor, int y, int x, struct task_settings *order);
