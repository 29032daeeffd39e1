/* A named target with its descendants, and the row for what the processes too short to catch used. */
#pragma once

#include "src/collect/tasks/process_table.h"

struct tree_totals;

/*
 * Call while the command is held before exec, with its process in the roster. For running processes `command` is 0:
 * their descendants have no counters in common, so the row has only what their parents have reaped.
 */
struct tree_totals *tree_totals_open(struct process_table *roster, pid_t command);
void tree_totals_close(struct tree_totals *family);

/* Each goes with the roster's step of the same name: measure and publish before it, the others after. */
void tree_totals_measure(struct tree_totals *family);
/* Before process_table_settle(): a command without children that has dropped its tally gets the family's counts
 * instead. */
void tree_totals_stand_in_for_tally(struct tree_totals *family);
/* `exited` is what exited_children_settle() has summed up. Returns the CPU time of them all in the interval. */
double tree_totals_settle(struct tree_totals *family, const struct count *exited);
void tree_totals_publish(struct tree_totals *family, struct snapshot *snapshot);
void tree_totals_zero(struct tree_totals *family, uint64_t now_ns);
void tree_totals_restart(struct tree_totals *family, uint64_t now_ns);
/* Before the roster's. */
void tree_totals_switch(struct tree_totals *family, const struct event_list *to);

/* After the last tree_totals_settle(): completes the totals from what the kernel reported on reaping the command. */
void tree_totals_complete(struct tree_totals *family, const struct task_acct *reaped);
/* Takes its counters off the tasks, before pfmtop stops. */
void tree_totals_suspend(struct tree_totals *family);
