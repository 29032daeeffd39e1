/*
 * Turns the figures in the process table into rows at the end of an interval, and decides how long exited tasks stay
 * listed. An engine calls the first three functions in the order in which they are declared.
 */
#pragma once

#include "src/collect/tasks/process_table.h"

/* One pass over the processes at the end of an interval. No thread may be freed during it. */
struct publishing {
	struct snapshot *snapshot;
	const struct row_builder *idle; /* The latest idle thread, whose figures the next may share; NULL at first. */
};

/*
 * Publishes the rows of a process's threads, and adds them and the unattributed residual to the process's figures.
 * `saw_all_threads` says that every thread of this interval has a row, so that their sum is exact without a total.
 */
void process_rows_sum_threads(struct process *process, const struct context *context, bool saw_all_threads,
                              struct publishing *publishing);
/* Publishes the rows of all processes, and adds them to the snapshot. */
void process_rows_publish(struct process_table *table, struct snapshot *snapshot);
/*
 * Frees the tasks that have ended and need no row any more. For the screen, the latest stay for ROW_LINGER_NS and those
 * that used the most CPU time stay for good; the others are added to the rows of those that exited earlier.
 */
void process_rows_expire(struct process_table *table, uint64_t now_ns);

/* Before publishing: raises a process's total to `number`, which is known to be complete. The rise is unattributed. */
void process_rows_complete_total(struct process *process, const struct event_list *events, size_t slot, double number);

/* Restarts all totals from 0, and frees the tasks that have ended. Call this and the next between intervals. */
void process_rows_zero(struct process_table *table, uint64_t now_ns);
/* Rearranges all figures after the context's event list has changed from `from`. */
void process_rows_switch(struct process_table *table, const struct event_list *from);
