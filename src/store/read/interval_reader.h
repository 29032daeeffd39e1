/*
 * Rebuilds snapshots from the intervals of a recording. The file holds each interval as its changes from the one
 * before, so the reader keeps the state of every task, and after a seek starts from the latest keyframe.
 */
#pragma once

#include "src/store/read/event_reader.h"
#include "src/store/read/wait_reader.h"

/* Set the first two members, and zero the rest. */
struct interval_reader {
	struct database *database;
	struct event_reader *event_reader;
	struct interval_row current; /* The interval that was read last. */
	struct stored_list list; /* A copy of the current interval's event list, which retains the events. */
	struct vector tasks; /* Owned: every task of the current interval, by rising serial. */
	struct vector processes; /* The tasks that have no parent, by rising serial. */
	struct cgroup_limits cgroups;
	struct wait_reader waits;
	struct vector active; /* The tasks that have counts in the current interval. */
};

/* Reads only the row in `intervals`. False if there is no such interval, and on failure. */
bool interval_reader_find(struct database *database, uint64_t number, struct interval_row *interval);
/* Reads any interval; the one after the current is the quickest. NULL on failure. */
struct snapshot *interval_reader_read(struct interval_reader *reader, const struct interval_row *interval);
void interval_reader_free(struct interval_reader *reader);
