/* The final rows of the tasks that have ended, kept for the totals at the end of a report. Zeroed means empty. */
#pragma once

#include "src/model/snapshot.h"

struct exited_tasks {
	struct vector processes;
	struct vector threads; /* Of processes that went on. */
};

/* Keeps what has ended in `snapshot`; the next one will no longer have it. */
void exited_tasks_take(struct exited_tasks *archive, const struct snapshot *snapshot, bool with_threads);
size_t exited_tasks_size(const struct exited_tasks *archive);
/* Empties the archive into a new snapshot, with the rows of `latest`, which it has not taken. */
struct snapshot *exited_tasks_merge(struct exited_tasks *archive, const struct snapshot *latest);
void exited_tasks_free(struct exited_tasks *archive);
