/* All the followed processes. */
#pragma once

#include "src/collect/sessions/process.h"
#include "src/collect/tasks/unlisted.h"
#include "src/model/snapshot.h"

/* The serials of the rows that are no tasks come first, as those rows do in a snapshot. */
enum {
	SERIAL_UNSEEN_PROCESSES = 1,
	SERIAL_FORMER_PROCESSES,
	FIRST_TASK_SERIAL
};

struct process_table {
	struct context watch;
	struct vector processes; /* By rising serial, with those that linger. */
	struct id_map by_id;
	struct row_builder former; /* Of kind ROW_EXITED_EARLIER. */
	bool saw_child; /* A followed process has had a child. */
	bool missed_child; /* One has come and gone in this interval before it could be adopted. */
	struct id_list exiting; /* Processes that are freeing their memory, which no counter sees. */
	struct unlisted unlisted;
	uint64_t outsiders_due_ns; /* When to look whether those of them that are outside the target still live. */
	size_t fresh_bytes;
};

void process_table_free(struct process_table *roster);

/* The process with this id, unless it has ended; or NULL. */
struct process *process_table_find(const struct process_table *roster, pid_t pid);
/* Follows a task, with its process if that is new. False if it is gone. */
bool process_table_adopt(struct process_table *roster, const struct arrival *arrival);

/* Acts on a session that epoll has reported. True if it told of a new task. */
bool process_table_hear(struct process_table *roster, pid_t tid, bool hung_up);
/* Reads the exiting processes. Call it often, since their figures go when they are reaped. */
void process_table_follow_exits(struct process_table *roster);
/* Reads a task that is known to have exited or called exec, while it is still there. */
void process_table_measure_task(struct process_table *roster, pid_t tid);
/* Whether every process that was named by id has ended. */
bool process_table_named_have_ended(const struct process_table *roster);

/* The steps that end an interval, in this order. */
void process_table_measure(struct process_table *roster);
void process_table_settle(struct process_table *roster);
void process_table_publish(struct process_table *roster, struct snapshot *snapshot);
void process_table_expire(struct process_table *roster, uint64_t now_ns);

/* Between intervals. */
void process_table_zero(struct process_table *roster, uint64_t now_ns);
/* The watch already has the new events. */
void process_table_switch(struct process_table *roster, const struct event_list *from);
/* How many more descriptors its sessions would take with other events. */
long process_table_descriptor_growth(const struct process_table *roster, const struct event_list *to);
/* Drops all that was measured, and returns the moment at which the first interval begins. */
uint64_t process_table_restart(struct process_table *roster);

/* After process_table_publish(): books what counting has cost in an interval of `wall_ns`. Returns the processes' CPU
 * time. */
double process_table_book_overhead(struct process_table *roster, uint64_t wall_ns);
/*
 * Sets one of the watch's reasons for context_bars_counters(), and takes every counter off the tasks or, if no reason
 * holds any more, puts them back.
 */
void process_table_bar_counters(struct process_table *roster, bool *reason, bool holds);
