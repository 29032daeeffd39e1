/*
 * Turns what a replay reads for a report into what the report is given. If that is only a part of a file, or comes from
 * a folder, its totals and its profile count from where it begins.
 */
#pragma once

#include "src/store/read/profile_joiner.h"
#include "src/store/read/replay.h"
#include "src/store/read/replay_range.h"

/* Zeroed at first. */
struct replay_part {
	const struct recording *recording;
	bool counts_anew;
	bool has_rows; /* Any snapshot so far. */
	struct replay_range range;
	struct profile_joiner profiles;
};

/*
 * These three take over the updates that they are given, and append those for the report to `updates`. `earlier` is
 * what the seek to the first interval has found, and is freed.
 */
void replay_part_begin(struct replay_part *part, const struct replay_setup *setup, struct vector *earlier,
                       struct vector *updates);
void replay_part_add(struct replay_part *part, struct update *update, struct vector *updates);
void replay_part_end(struct replay_part *part, struct vector *updates);
void replay_part_free(struct replay_part *part);
