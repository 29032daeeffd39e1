/* What the views of waits share: their list of rows, their header text, and their common keys. */
#pragma once

#include "ui/report/page/page.h"
#include "ui/screen/views/views.h"
#include "ui/table/waits/wait_list.h"

/* The first member of the state of each view of waits. */
struct wait_page {
	struct view view;
	struct wait_query query; /* As the user has chosen. */
	struct wait_list list;
	const struct wait_row *selected; /* In `list`; or NULL. */
	pid_t outsider; /* The process that the view is about, if that is outside the target; or 0. */
	/* What the list was built from. */
	struct wait_query built_query;
	unsigned revision;
};

/* Call in `prepare`. Builds the list anew if the sums or the query have changed. It is empty while reading starts. */
void wait_page_build(struct wait_page *page, const char *filter);
/* Selects a row, which may be NULL, and makes its thread the screen's selected task. */
void wait_page_select(struct wait_page *page, const struct wait_row *row);

/* For keys that go to a culprit, and that act on the selected task. These say why if there is none. */
bool wait_page_require_culprit(const struct view *view, const struct culprit *culprit);
bool wait_page_require_task(const struct view *view);

/* Operations for a `struct view_type`. */
void wait_page_close(struct view *view);
void wait_page_describe(const struct view *view, struct heading *heading);
void wait_page_export(const struct view *view, struct page *page);

/* Opens the selected row in full. `step` says how many culprits down its chain to begin. */
void wait_detail_open(const struct wait_page *from, unsigned step);
