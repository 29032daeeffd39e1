/* What the tables of tasks and the detail view share: their keys, and keeping a task in sight after it has gone. */
#pragma once

#include "ui/screen/views/views.h"
#include "ui/screen/widgets/chart.h"

/* The first member of the state of each view of tasks. The rest stays zeroed unless the view was opened on a row. */
struct task_view {
	struct view view;
	struct row_key key;
	struct group_query groups; /* For a group: the query that produces its row. Otherwise zeroed. */
	struct snapshot *snapshot; /* Retained: the last shown snapshot that had the row. */
};

/* Pushes a view of this type on the line's row. `groups` is the query that produced the line's snapshot. */
void task_view_open(struct screen *screen, const struct view_type *type, const struct task_line *line,
                    const struct group_query *groups);
/* The `sync` operation of these views: moves on to the shown snapshot, if that has the row. */
bool task_view_sync(struct view *view);
struct task_line task_view_line(const struct task_view *opened);
/* Charts end at the shown snapshot. While a replay has none to show, they end at the row's own. */
struct chart_source task_view_charts(const struct task_view *opened);
/* Adds the row to the heading's path, and says so if its figures are not those of the shown time. */
void task_view_describe_row(const struct task_view *opened, struct heading *heading);

/* Records the selection in the view, and its task in the screen. Either pointer may be NULL. */
void task_view_select(struct view *view, const struct task_line *line, const struct table_column *column);
/* The action that shows the profile of the selected task. */
void task_view_profile(struct view *view, int key);
/* What that action samples for the selected column; NULL for the usual event, which measures CPU time. */
const char *task_view_profiled_event(const struct view *view);
