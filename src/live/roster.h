/* All the followed processes. */
#pragma once

#include "src/live/process.h"
#include "src/live/unlisted.h"
#include "src/model/snapshot.h"

/* The serials of the rows that are no tasks come first, as those rows do in a snapshot. */
enum {
	SERIAL_UNSEEN_PROCESSES = 1,
	SERIAL_FORMER_PROCESSES,
	FIRST_TASK_SERIAL
};

struct roster {
	struct watch watch;
	struct vector processes; /* By rising serial, with those that linger. */
	struct id_map by_id;
	struct sheet former; /* Of kind ROW_FORMER. */
	bool saw_child; /* A followed process has had a child. */
	bool missed_child; /* One has come and gone in this interval before it could be adopted. */
	struct id_list exiting; /* Processes that are freeing their memory, which no counter sees. */
	struct unlisted unlisted;
	uint64_t outsiders_due_ns; /* When to look whether those of them that are outside the target still live. */
	size_t fresh_bytes;
};

void roster_free(struct roster *roster);

/* The process with this id, unless it has ended; or NULL. */
struct process *roster_find(const struct roster *roster, pid_t pid);
/* Follows a task, with its process if that is new. False if it is gone. */
bool roster_adopt(struct roster *roster, const struct arrival *arrival);

/* Acts on a session that epoll has reported. True if it told of a new task. */
bool roster_hear(struct roster *roster, pid_t tid, bool hung_up);
/* Reads the exiting processes. Call it often, since their figures go when they are reaped. */
void roster_follow_exits(struct roster *roster);
/* Reads a task that is known to have exited or called exec, while it is still there. */
void roster_measure_task(struct roster *roster, pid_t tid);
/* Whether every process that was named by id has ended. */
bool roster_named_have_ended(const struct roster *roster);

/* The steps that end an interval, in this order. */
void roster_measure(struct roster *roster);
void roster_settle(struct roster *roster);
void roster_publish(struct roster *roster, struct snapshot *snapshot);
void roster_expire(struct roster *roster, uint64_t now_ns);

/* Between intervals. */
void roster_zero(struct roster *roster, uint64_t now_ns);
/* The watch already has the new events. */
void roster_switch(struct roster *roster, const struct event_list *from);
/* How many more descriptors its sessions would take with other events. */
long roster_descriptor_growth(const struct roster *roster, const struct event_list *to);
/* Drops all that was measured, and returns the moment at which the first interval begins. */
uint64_t roster_restart(struct roster *roster);

/* After roster_publish(): books what counting has cost in an interval of `wall_ns`. Returns the processes' CPU time. */
double roster_book_overhead(struct roster *roster, uint64_t wall_ns);
/*
 * Sets one of the watch's reasons for watch_bars_counters(), and takes every counter off the tasks or, if no reason
 * holds any more, puts them back.
 */
void roster_bar_counters(struct roster *roster, bool *reason, bool holds);
