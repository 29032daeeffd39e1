/*
 * Narrows what is read from one file to the processes of a target: those with some ids or names and their later
 * children, those of a user, or those in a cgroup. A process belongs to it for as long as the file says that it
 * matches.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/model/profile_sum.h"
#include "src/model/target.h"
#include "src/store/schema.h"

/* From an interval on, the process with some id belongs to the target, or does not. */
struct membership {
	uint64_t interval, serial;
	bool is_member;
	pid_t parent; /* Unless it is known already, or was there before the run: then 0. */
	uint32_t earlier; /* The position of the id's change before this one, from 1; or 0. */
};

/* Set the first four members, and zero the rest. */
struct narrowing {
	struct database *database;
	const struct target *target;
	/* The serials of the processes that belong to it by their descent. The segments of a folder share them. */
	struct key_map *descendants;
	bool is_in_folder; /* A folder has no one beginning, so all children count. */
	ARRAY(struct membership) changes;
	struct key_map by_pid; /* The position of an id's entry in `latest`, from 1. */
	ARRAY(uint32_t) latest; /* The position of an id's last change, from 1. */
	uint64_t known_intervals; /* The changes are known up to this one. */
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
/* Returns a new snapshot. */
struct snapshot *narrowing_apply_snapshot(struct narrowing *narrowing, struct narrowed *last,
                                          const struct snapshot *snapshot);
/* Adds to `last->profile` what the target has gained in a step that follows this interval. Takes each step in turn. */
void narrowing_apply_profile(struct narrowing *narrowing, struct narrowed *last, const struct profile *profile,
                             uint64_t interval);
