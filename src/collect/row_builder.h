/* A row in the making: the figures gathered during an interval, and the row last made from them. */
#pragma once

#include "src/model/snapshot.h"

/*
 * The kernel books a wait for a CPU only when it ends. These mark the rows that are made while one is under way, or
 * just after, and leave the figures themselves as they are.
 */
struct wait_doubt {
	float interval_ns, total_ns; /* Time off the CPU that may turn out to have been waiting. */
	bool is_late; /* The interval's waiting includes an unknown amount from before it. */
};

struct row_builder {
	struct task task;
	struct figure *figures; /* NULL until row_builder_start(). */
	size_t slots;
	struct wait_doubt wait_doubt;
	struct row *row;
	bool changed; /* Since that row was made. */
	bool expired; /* Its task has ended and need not be listed any longer. */
	bool row_is_busy; /* That row has an interval's figures, so it cannot stand for the next interval too. */
};

void row_builder_start(struct row_builder *sheet, const struct event_list *events);
/* Starts a sheet that has a row only once there is something to put in it, and returns it. */
struct row_builder *row_builder_started(struct row_builder *sheet, const struct event_list *events);
void row_builder_free(struct row_builder *sheet);

/* Adds to the interval and to the total. */
void row_builder_add(struct row_builder *sheet, size_t slot, struct count count);
void row_builder_add_to_interval(struct row_builder *sheet, size_t slot, struct count count);
void row_builder_add_to_total(struct row_builder *sheet, size_t slot, struct count count);

bool row_builder_is_due(const struct row_builder *sheet);
/* Makes `row` anew and begins the next interval. Returns the bytes that this took. */
size_t row_builder_publish(struct row_builder *sheet, const struct event_list *events);

/* Events that stay keep their totals. */
void row_builder_switch(struct row_builder *sheet, const struct event_list *from, const struct event_list *to);
void row_builder_zero(struct row_builder *sheet, uint64_t now_ns);

/* Closes the totals. `exited` is false for a task that only left the target. */
void row_builder_end(struct row_builder *sheet, bool exited, uint64_t now_ns);
/* Adds the totals of a task that is no longer listed to a sheet of kind ROW_EXITED_EARLIER, which it starts if need be.
 */
void row_builder_absorb(struct row_builder *former, const struct row_builder *expired, const struct event_list *events);
/* Returns the sheet to what it was before row_builder_start(). */
void row_builder_forget(struct row_builder *sheet);
/* Adds to the snapshot, once the sheet is started, a row that stands beside the processes but is none. */
void row_builder_publish_among_processes(struct row_builder *sheet, struct snapshot *snapshot);
