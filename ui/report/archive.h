/* The final rows of the tasks that have ended, kept for the totals at the end of a report. Zeroed means empty. */
#pragma once

#include "src/model/snapshot.h"

struct archive {
	struct vector processes;
	struct vector threads; /* Of processes that went on. */
};

/* Keeps what has ended in `snapshot`; the next one will no longer have it. */
void archive_take(struct archive *archive, const struct snapshot *snapshot, bool with_threads);
size_t archive_size(const struct archive *archive);
/* Empties the archive into a new snapshot, with the rows of `latest`, which it has not taken. */
struct snapshot *archive_merge(struct archive *archive, const struct snapshot *latest);
void archive_free(struct archive *archive);
