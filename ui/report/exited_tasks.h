/*
 * The final rows of the tasks that have exited, kept for the table of totals at the end of a report, since later
 * snapshots no longer have them. Zeroed means empty.
 */
#pragma once

#include "src/model/snapshot.h"

struct exited_tasks {
	struct vector processes;
	struct vector threads; /* The exited threads whose process lived on. */
};

/* Retains the rows of the tasks that ended in this snapshot. */
void exited_tasks_take(struct exited_tasks *exited, const struct snapshot *snapshot, bool with_threads);
size_t exited_tasks_size(const struct exited_tasks *exited);
/*
 * Moves the kept rows into a new snapshot, with those of `latest`. Do not pass `latest` to exited_tasks_take() first.
 */
struct snapshot *exited_tasks_merge(struct exited_tasks *exited, const struct snapshot *latest);
/* Keeps only so many processes and as many threads, those with the most CPU time. Returns how many it has dropped. */
size_t exited_tasks_keep_busiest(struct exited_tasks *exited, size_t count);
void exited_tasks_free(struct exited_tasks *exited);
