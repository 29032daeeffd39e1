/*
 * Narrows measured calls to a target. Their totals count from when the probes began, so all calls of a process count if
 * it belongs to the target at any time.
 *
 * A file has the counts and sums of each thread, but percentiles and histograms only of all threads together. If other
 * processes have calls too, those are worked out from the single calls. Where the file lacks some of these, the
 * histogram stays empty, and the only percentiles are those of the wall time of a lone thread.
 */
#pragma once

#include "src/store/read/call_reader.h"
#include "src/store/read/narrowing.h"

/* One for each cursor. Zeroed at first. */
struct call_narrowing {
	unsigned request; /* The id of the call request that the rest is of. */
	uint64_t totals_entry; /* The entry of the totals that were narrowed last. */
	pid_t pids[FUNCTION_LIMIT]; /* The first of the target's processes in which a function was found; or 0. */
	struct distribution (*amounts)[AMOUNT_LIMIT]; /* By function: of the target's single calls. Or NULL. */
	uint64_t calls_entry; /* `amounts` has the calls up to this entry. */
};

void call_narrowing_free(struct call_narrowing *calls);
/* Returns new statistics: the target's part of the reader's, which are those of this entry. */
struct call_stats *call_narrowing_totals(struct call_narrowing *calls, struct narrowing *narrowing,
                                         struct call_reader *reader, uint64_t entry);
/*
 * Removes the calls of other processes. False if one of the rest is of a function that the last totals had not found in
 * the target. Then deliver those totals again first, since a report announces a function before it lists its calls.
 */
bool call_narrowing_filter(struct call_narrowing *calls, struct narrowing *narrowing, struct call_list *list);
