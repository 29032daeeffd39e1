/*
 * The totals of the exited processes that are no longer listed: an "exited earlier" row for each name, user and cgroup,
 * so that groups still add up. Past a limit, the rest share one row. Zeroed means empty.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/collect/row_builder.h"

struct exited_sums {
	struct vector sums; /* Owned, by rising serial. */
	struct key_map by_key;
};

/* Adds a process that has been published. A new row takes its serial from `*next_serial`, and raises that. */
void exited_sums_add(struct exited_sums *sums, const struct row_builder *process, const struct event_list *events,
                     uint64_t *next_serial);
/* Adds to the snapshot the rows from position `*next` on whose serials are below `serial`, and moves past them. */
void exited_sums_publish(struct exited_sums *sums, size_t *next, uint64_t serial, struct snapshot *snapshot);
void exited_sums_switch(struct exited_sums *sums, const struct event_list *from, const struct event_list *to);
void exited_sums_free(struct exited_sums *sums);
