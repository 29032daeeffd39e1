/*
 * Starts, changes and ends sampling for the screen, and keeps the profile that the views show. A request that fails
 * leaves a message, and leaves things as they were.
 */
#pragma once

#include "events/plan/resolver.h"
#include "ui/screen/state/timeline.h"
#include "ui/table/profile/profile_query.h"

/* What the sampling under way is for, which decides when it ends. */
enum sampling_purpose {
	SAMPLING_OFF,
	SAMPLING_FOR_DETAIL, /* A thread's detail view. It ends when that view is closed. */
	SAMPLING_FOR_SELECTION, /* A task that the user chose. It ends when the user leaves its profile with Esc. */
	SAMPLING_FOR_TARGET, /* The whole target. It goes on in every view. */
};

struct sampling_order {
	struct sampling sampling;
	enum sampling_purpose purpose;
};

struct sampling_control {
	struct timeline *timeline;
	struct resolver *resolver;

	struct sampling_order asked;
	struct sampling_order fallback; /* What stays in force if the source refuses `asked`. */
	unsigned last_id;
	uint64_t detail_serial; /* The thread whose detail view is open, once sampling it has been tried; or 0. */
	struct error detail_refusal; /* Why the detail view's thread could not be sampled; or empty. */
	bool is_detail_open;

	struct profile *latest; /* Retained: the newest profile of `asked`; or NULL. */
	struct profile
		*shown; /* Retained: the profile at the shown time, which may be of an earlier request; or NULL. */
	struct profile *syscalls; /* Retained in place of `shown`, if that profile is of system calls; or NULL. */
	bool is_pinned; /* `shown` is a profile that a view has made itself. */
	unsigned timeline_moves; /* The timeline's `moves` when `shown` was chosen. */
	unsigned revision; /* Rises whenever `shown` changes, so that rows built from it must be built again. */
	/*
	 * Rises when `shown` is dropped or replaced by an unrelated profile, so saved symbol and module indexes are
	 * invalid.
	 */
	unsigned generation;

	/* The user's choices, which all views of a profile share. */
	struct profile_query query;
	/* The group to which the profile is filtered. `query.group_pids` then points to `group_pids`, its members. */
	struct task group;
	struct id_list group_pids;
	bool shows_instructions;
};

void sampling_control_free(struct sampling_control *control);
void sampling_control_take_update(struct sampling_control *control, const struct update *update);
/* Call after each key and update. Follows the timeline, and ends the sampling for a detail view that has closed. */
void sampling_control_sync(struct sampling_control *control);

/* What the shown profile samples; without a profile, what was asked for. */
const struct sampling *sampling_control_settings(const struct sampling_control *control);
/* What was sampled in the shown interval. The caller frees the items of its delta. */
struct profile_range sampling_control_shown_samples(const struct sampling_control *control);
/* Whether sampling_control_settings() sample all of this task. */
bool sampling_control_covers(const struct sampling_control *control, const struct task *task);
/*
 * A copy of the requested settings for a new request on `focus`, with `period`, `is_explicit`, `with_data`,
 * `off_cpu`, `wall` and `during` cleared.
 */
struct sampling sampling_control_plain_settings(const struct sampling_control *control, const struct task *focus);
/* Keeps new settings to the same calls as the requested ones, unless they sample data addresses. */
void sampling_control_keep_calls(const struct sampling_control *control, struct sampling *sampling);

/* Begins a new profile and returns to the present. With a NULL `event` it samples the usual one for these settings. */
bool sampling_control_start(struct sampling_control *control, struct sampling sampling, const char *event);
/*
 * Filters the present profile to this task or group. Starts a new profile if there is none, or if it does not cover
 * them or is of another event. For a group of short-lived processes the new profile is of the whole target, since they
 * end before they can be singled out.
 */
bool sampling_control_select(struct sampling_control *control, const struct task *task, const char *event);
/*
 * Like sampling_control_select(), for a profile of wall time. False, without a message, if the shown time has none and
 * none can be taken.
 */
bool sampling_control_select_wall(struct sampling_control *control, const struct task *task);
/* Shows this profile, which it retains, whatever the source sends. NULL returns to the source's profiles. */
void sampling_control_pin(struct sampling_control *control, struct profile *profile);
/* Like sampling_control_select(), for a profile of system calls. A serial of 0 means the whole target. */
bool sampling_control_select_syscalls(struct sampling_control *control, const struct task *task);
/* Samples the thread of the detail view, unless other sampling is under way. */
void sampling_control_sample_detail(struct sampling_control *control, const struct task *thread);
/* Ends sampling, and keeps the profile. */
void sampling_control_stop(struct sampling_control *control);
/*
 * Call when the user goes back from the profile to the tasks. Clears the filter by task, and ends the sampling of a
 * selected task unless its detail view is open.
 */
void sampling_control_leave(struct sampling_control *control);
