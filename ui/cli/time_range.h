/* Finds the intervals of a recording that options such as --from and --duration mean. */
#pragma once

#include "src/collect/interval_timer.h"
#include "src/store/read/replay.h"

struct time_range {
	const char *option; /* The name of the option for `from`, for messages. */
	const char *from; /* As typed; or NULL. */
	struct timing timing; /* Only its start, its duration and its count of intervals matter. */
};

/*
 * Sets the replay's `first`, `last` and `is_range`. If nothing was recorded at the very beginning of the range,
 * `notice` says so. Fails if nothing was recorded in all of it.
 */
bool time_range_choose(const struct time_range *range, struct replay_setup *replay, struct error *notice,
                       struct error *err);
