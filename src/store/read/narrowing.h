/*
 * Narrows what is read from one file to the processes of a target: those with some ids or names and their later
 * children, those of a user, or those in a cgroup. A process belongs to it for as long as the file says that it
 * matches.
 */
#pragma once

#include "src/model/profile_sum.h"
#include "src/model/target.h"
#include "src/store/read/process_index.h"

/* Set the first four members, and zero the rest. */
struct narrowing {
	struct database *database;
	const struct target *target;
	bool is_in_folder; /* A folder has no one beginning, so all children count. */
	struct key_map *callers; /* The ids of the processes whose calls count. The segments of a folder share them. */
	struct process_index processes;
	ARRAY(bool)
	is_member; /* For each of their entries: whether the process belongs to the target while that holds. */
	struct key_map descendants; /* The serials of the processes that belong to it by their descent. */
	uint64_t known_intervals; /* The processes are known up to this one. */
};

/* What a cursor has delivered last, from which the next update is made. Zeroed at first. */
struct narrowed {
	struct snapshot *snapshot; /* Retained; or NULL. */
	struct profile *whole_profile; /* Retained; or NULL. */
	struct profile_sum *profile;
};

void narrowing_free(struct narrowing *narrowing);
void narrowing_clear(struct narrowed *last);
/* Goes back to before the profile's first step. The profile keeps its tables, so that positions in them stay valid. */
void narrowing_rewind(struct narrowed *last);

/* Whether the process has belonged to the target at any time in the file so far. */
bool narrowing_ever_has(struct narrowing *narrowing, pid_t pid);
/* Whether that is so of every process in the file. */
bool narrowing_has_all(struct narrowing *narrowing);
/*
 * Like narrowing_ever_has(), but the totals of calls also have processes that have exited before a segment began. Such
 * a one counts if it did in a segment that has been read, or if the target has its id or this name, which may be NULL.
 */
bool narrowing_has_calls_of(struct narrowing *narrowing, pid_t pid, const char *name);
/* Returns a new snapshot. */
struct snapshot *narrowing_apply_snapshot(struct narrowing *narrowing, struct narrowed *last,
                                          const struct snapshot *snapshot);
/* Adds to `last->profile` what the target has gained in a step that follows this interval. Takes each step in turn. */
void narrowing_apply_profile(struct narrowing *narrowing, struct narrowed *last, const struct profile *profile,
                             uint64_t interval);
