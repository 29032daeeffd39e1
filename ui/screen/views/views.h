/* The list of all views, the groups of keys that they share, and the ways in which one view opens another. */
#pragma once

#include "src/base/alloc.h"
#include "ui/screen/screen_state.h"

struct event_browser;
struct hotspot;

extern const struct view_type tasks_view, cpus_view, members_view, threads_view, detail_view;
extern const struct view_type why_view, waits_view, wait_detail_view;
extern const struct view_type profile_view, function_view, flame_view, code_view, calls_view, call_view, syscalls_view;
extern const struct view_type output_view, sets_view, events_view, event_options_view, pmus_view, help_view;

/* In the order of the tabs and of the help. */
static const struct view_type *const view_types[] = {
	&tasks_view,         &cpus_view,        &members_view,  &threads_view,  &detail_view, &why_view,
	&waits_view,         &wait_detail_view, &profile_view,  &function_view, &flame_view,  &code_view,
	&calls_view,         &call_view,        &syscalls_view, &output_view,   &sets_view,   &events_view,
	&event_options_view, &pmus_view,        &help_view,     NULL,
};

extern const struct key_group global_keys; /* In every view. */
extern const struct key_group common_keys; /* In every view but the menus. */
extern const struct key_group task_keys; /* In the views of tasks and CPUs. */
extern const struct key_group wait_keys; /* In the views of waits. */
extern const struct key_group profile_keys; /* In the views of a profile. */

/* Shows the tab of the tasks with this column selected, or with "" the usual one. */
void tasks_show_column(struct screen *screen, const char *name);

/* Shows the findings, and in the present of a live run begins a close look at the whole target. */
void why_open(struct view *view, int key);

/* Shows the waits of the selected task. */
void waits_open(struct view *view, int key);
/* Shows the waits of a task, or with a serial of 0 of the whole target. `thread` is the serial of one to select, or 0.
 */
void waits_open_task(struct screen *screen, const struct task *task, uint64_t thread);

/* These open a view on `function`, an index into the shown profile's symbols. The flame graph takes 0 for none. */
void function_open(struct screen *screen, uint32_t function);
void flame_open(struct screen *screen, uint32_t function);
/* Shows the flame graph of the selected task's wall time, with the function of this name selected. It may be NULL. */
void flame_open_wall_time(struct screen *screen, const char *function);
/* Shows the code of the row's function, at the row's line if it has one. */
void code_open(struct screen *screen, const struct hotspot *row);

/* Profiles the calls of one of the measured functions that take at least this long, or says why it cannot. */
void calls_profile_during(struct screen *screen, size_t function, uint64_t slower_than_ns);
/* Shows one of the calls that these statistics list. */
void call_open(struct screen *screen, struct call_stats *stats, const struct call *call);

/* Shows the system calls of the selected task. */
void syscalls_open(struct view *view, int key);

/* Opens the catalog with a new search. From a view of a profile, Enter then samples the chosen event. */
void events_open(struct view *view, int key);
/* The search that the catalog shares with the views that it opens. */
struct event_browser *events_browser(struct view *view);
extern const struct key_group event_choice_keys; /* In the catalog, and among an event's options. */
