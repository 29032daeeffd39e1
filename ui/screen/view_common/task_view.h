/* What the tables of tasks and the detail view share: their keys, and keeping a task in sight after it has gone. */
#pragma once

#include "ui/screen/views/views.h"

/* The row that a view was opened on. */
struct opened_row {
	struct row_key key;
	struct snapshot *snapshot; /* Retained: the snapshot that was shown last among those that have the row. */
};

void task_view_open_row(struct opened_row *opened, const struct task_line *line);
/* Moves on to the shown snapshot, if that has the row. */
void task_view_follow_row(struct opened_row *opened, const struct timeline *timeline);
struct task_line task_view_line(const struct opened_row *opened);
/* Adds the row to the heading's path, and says so if its figures are not those of the shown time. */
void task_view_describe_row(const struct opened_row *opened, const struct timeline *timeline, struct heading *heading);

/* Records the selection in the view, and its task in the screen. Either pointer may be NULL. */
void task_view_select(struct view *view, const struct task_line *line, const struct table_column *column);
/* The action that shows the profile of the selected task. */
void task_view_profile(struct view *view, int key);
