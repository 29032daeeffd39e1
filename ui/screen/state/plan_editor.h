/*
 * Changes which events are counted and which metrics are shown while the run goes on. Each change plans a copy of the
 * user's choice anew, and leaves a message on how it went. A change that fails leaves the old plan in force.
 */
#pragma once

#include "events/plan/plan.h"
#include "ui/screen/screen.h"
#include "ui/screen/state/timeline.h"

struct plan_editor {
	struct timeline *timeline;
	const struct screen_setup *setup;
	struct task_settings *settings; /* Its metrics and its sort column are kept in step with the plan. */
	struct plan *plan; /* Owned. */
	struct plan *fallback; /* The plan to return to, until a snapshot shows that the source took the new events. */
	struct vector set_refusals; /* For each set that has been tried, an owned string or NULL. */
};

void plan_editor_free(struct plan_editor *editor);
void plan_editor_take_update(struct plan_editor *editor, const struct update *update);

/* Adds the events in `list`, which is written as for -e. On success, `column` is the name of the last of them. */
bool plan_editor_add_events(struct plan_editor *editor, const char *list, char column[COLUMN_TITLE_SIZE]);
/* Adds a metric, given as NAME=FORMULA. On failure, `*fault` is the place of the mistake in that text, from 1; or 0. */
bool plan_editor_add_metric(struct plan_editor *editor, const char *definition, char column[COLUMN_TITLE_SIZE],
                            size_t *fault);
/* Drops the column of a metric, or those of an event and of the metrics that use it. Refuses a level's growth. */
void plan_editor_drop(struct plan_editor *editor, const struct table_column *column);
bool plan_editor_use_set(struct plan_editor *editor, const struct set *set);

/* Why nothing in the set can be counted here, or NULL. Each set is tried only once. */
const char *plan_editor_set_refusal(struct plan_editor *editor, const struct set *wanted);
/* Whether the top-down shares are being counted. If not, it says how to get them, or why this machine has none. */
bool plan_editor_require_topdown(struct plan_editor *editor);
/* The events that have columns while this snapshot is shown. */
const struct event_list *plan_editor_shown_events(const struct plan_editor *editor, const struct snapshot *snapshot);
