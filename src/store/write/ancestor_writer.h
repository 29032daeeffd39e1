/*
 * Hands the descent of processes on from one segment of a flight recorder to the next. A segment's `tasks` have only
 * each process's present parent, but `replay -p` is to find the descendants of a process that has long exited too.
 */
#pragma once

#include "src/store/schema.h"

/*
 * Writes the ancestors of those processes in a segment's first snapshot whose parent has exited or changed its name. It
 * reads them from the segment before, as far as that is there and sound. Call it within a transaction.
 */
void ancestor_writer_add(struct database *database, const struct snapshot *first, const char *earlier_path);
