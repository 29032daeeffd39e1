/* Gathers the figures of one row during an interval, and makes the immutable row from them at its end. */
#pragma once

#include "src/model/snapshot.h"

/*
 * The kernel accounts a wait for a CPU only when the wait ends. A row that is made during such a wait, or just after
 * it, has its waiting time marked as an estimate. The gathered figures stay as they are.
 */
struct wait_doubt {
	float interval_ns, total_ns; /* Time off the CPU that may turn out to have been waiting. */
	bool is_late; /* The interval's waiting time includes an unknown amount from before the interval. */
};

struct row_builder {
	struct task task;
	const struct figure *figures; /* By slot; NULL until the builder is started. See row_builder_edit(). */
	size_t slots;
	uint64_t level_slots; /* A bit for each slot that holds a level, or its peak. */
	struct wait_doubt wait_doubt;
	struct row *published; /* The newest row, or NULL. */
	bool changed; /* Something has changed since `published` was made. */
	bool published_activity; /* `published` has counts for its interval, so it cannot be reused for the next. */
	bool expired; /* The task has ended and need not be listed any longer. */
};

/* Starts the builder unless it is started, and returns it. One that is never started has no row. */
struct row_builder *row_builder_start(struct row_builder *builder, const struct event_list *events);
/* Frees the builder's figures and its row. The builder keeps its task, and can be started again. */
void row_builder_reset(struct row_builder *builder);

static inline bool row_builder_is_live(const struct row_builder *builder)
{
	return builder->task.life == ROW_LIVE;
}

/* The figures, for the caller to change. If they were shared, the builder gets its own copy first. */
struct figure *row_builder_edit(struct row_builder *builder);
/* Saves memory: shares the figures of `other`, which may be NULL, if they are the same. */
void row_builder_share(struct row_builder *builder, const struct row_builder *other);

/* These add a count to both the interval and the total, or to only one. They ignore a slot that holds a level. */
void row_builder_add(struct row_builder *builder, size_t slot, struct count count);
void row_builder_add_to_interval(struct row_builder *builder, size_t slot, struct count count);
void row_builder_add_to_total(struct row_builder *builder, size_t slot, struct count count);
/*
 * Sets the present size of a level, which gives its growth and its peak. The first size counts as growth only if the
 * task `is_newborn`.
 */
void row_builder_set_level(struct row_builder *builder, const struct event_list *events, enum figure_id figure,
                           struct count size, bool is_newborn);

/* Whether the published row is out of date. An idle task's row is shared from snapshot to snapshot. */
bool row_builder_is_due(const struct row_builder *builder);
/* Replaces the published row and begins the next interval. Returns the size of the new row in bytes.
 * `neighbour` is a builder that has been published, whose figures may be the same; or NULL. */
size_t row_builder_publish(struct row_builder *builder, const struct event_list *events,
                           const struct row_builder *neighbour);
/* Publishes a row that stands beside the processes without being one, and adds it to the snapshot. */
void row_builder_publish_at_top(struct row_builder *builder, struct snapshot *snapshot);

/* Rearranges the figures for another event list. Events that are in both keep their totals. */
void row_builder_switch(struct row_builder *builder, const struct event_list *from, const struct event_list *to);
void row_builder_zero(struct row_builder *builder, const struct event_list *events, uint64_t now_ns);
/* Makes the totals final. `exited` is false for a task that has only left the target. */
void row_builder_end(struct row_builder *builder, bool exited, uint64_t now_ns);
/* Adds the totals of a task that is no longer listed to the row of the tasks that exited earlier. */
void row_builder_absorb(struct row_builder *sum, const struct row_builder *expired, const struct event_list *events);
