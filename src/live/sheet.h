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

struct sheet {
	struct task task;
	struct figure *figures; /* NULL until sheet_start(). */
	size_t slots;
	struct wait_doubt wait_doubt;
	struct row *row;
	bool changed; /* Since that row was made. */
	bool expired; /* Its task has ended and need not be listed any longer. */
	bool row_is_busy; /* That row has an interval's figures, so it cannot stand for the next interval too. */
};

void sheet_start(struct sheet *sheet, const struct event_list *events);
/* Starts a sheet that has a row only once there is something to put in it, and returns it. */
struct sheet *sheet_started(struct sheet *sheet, const struct event_list *events);
void sheet_free(struct sheet *sheet);

/* Adds to the interval and to the total. */
void sheet_add(struct sheet *sheet, size_t slot, struct count count);
void sheet_add_to_interval(struct sheet *sheet, size_t slot, struct count count);
void sheet_add_to_total(struct sheet *sheet, size_t slot, struct count count);

bool sheet_is_due(const struct sheet *sheet);
/* Makes `row` anew and begins the next interval. Returns the bytes that this took. */
size_t sheet_publish(struct sheet *sheet, const struct event_list *events);

/* Events that stay keep their totals. */
void sheet_switch(struct sheet *sheet, const struct event_list *from, const struct event_list *to);
void sheet_zero(struct sheet *sheet, uint64_t now_ns);

/* Closes the totals. `exited` is false for a task that only left the target. */
void sheet_end(struct sheet *sheet, bool exited, uint64_t now_ns);
/* Adds the totals of a task that is no longer listed to a sheet of kind ROW_FORMER, which it starts if need be. */
void sheet_absorb(struct sheet *former, const struct sheet *expired, const struct event_list *events);
/* Returns the sheet to what it was before sheet_start(). */
void sheet_forget(struct sheet *sheet);
/* Adds to the snapshot, once the sheet is started, a row that stands beside the processes but is none. */
void sheet_publish_among_processes(struct sheet *sheet, struct snapshot *snapshot);
