/*
 * The rows of the table of waits: one for each thread, kind, object and stack, with the culprit that is most to blame.
 * For people, like threads are folded into one row, and idle threads and tiny shares are left out.
 */
#pragma once

#include "ui/table/table.h"
#include "ui/table/waits/wait_sums.h"

struct wait_query {
	bool folds; /* Threads that differ only in the numbers in their names share their rows. */
	bool hides_idle; /* Idle threads and tiny shares are left out, unless nothing else is there. */
	char filter[FILTER_SIZE]; /* Only rows with this text in a name, a kind, an object or a stack. */
};

/* It borrows from the sums. */
struct wait_row {
	uint64_t key; /* The same in every list that has this row. */
	const struct thread_sums *thread; /* The thread that has spent the most time in the wait. */
	unsigned threads;
	bool has_many_processes, has_many_names;
	const struct wait *wait; /* Of the waits that the row sums up, the heaviest with its culprit. */
	const char *object;
	double ns;
	double wall_ns; /* Of all the row's threads. */
	uint64_t readings;
	bool is_estimate;
	const struct culprit *culprit; /* NULL if none is known, or none accounts for much of the time. */
	double culprit_share; /* Of `ns`: the part of the culprit and of threads like it. */
	unsigned culprit_threads; /* How many like threads take turns as the culprit. */
};

/* Zeroed means empty. Waits for a child, and then those for work, come last. Otherwise the longest come first. */
struct wait_list {
	const struct wait_sums *sums;
	ARRAY(struct wait_row) rows;
	bool is_folded;
	unsigned threads, idle_threads, unread_threads; /* The last two are those that were left out. */
};

void wait_list_build(struct wait_list *list, const struct wait_sums *sums, const struct wait_query *query);
void wait_list_free(struct wait_list *list);

/* The row's share of its threads' wall time, in percent. */
struct count wait_list_percent(const struct wait_row *row);
/* A thread's name without the numbers in it, by which like threads are known. */
void wait_list_plain_name(const char *name, char plain[TASK_NAME_SIZE]);
