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
	bool awaits_call_totals; /* Calls have been listed since the last totals. */
	uint64_t end_ns; /* Of the last snapshot so far. */
	struct replay_range range;
	struct profile_joiner profiles;
};

/*
 * These four take over the updates that they are given, and append those for the report to `updates`. `earlier` is
 * what the seek to the first interval has found, and is freed.
 */
void replay_part_begin(struct replay_part *part, const struct replay_setup *setup, struct vector *earlier,
                       struct vector *updates);
void replay_part_add(struct replay_part *part, struct update *update, struct vector *updates);
/*
 * For what follows the part's last interval, or NULL, while `awaits_call_totals` is set. Calls are recorded once they
 * are analysed, so the part's last ones and their totals can come intervals later.
 */
void replay_part_add_late(struct replay_part *part, struct update *update, struct vector *updates);
void replay_part_end(struct replay_part *part, struct vector *updates);
void replay_part_free(struct replay_part *part);
