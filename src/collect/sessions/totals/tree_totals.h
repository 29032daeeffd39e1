/*
 * The totals of a target with its descendants, and the "(unattributed)" row for what the processes that were too short
 * for a row have used. A started command whose events are counted in full has counters that its whole tree inherits.
 * For any other tree, the totals rest on the kernel's accounting of the children that each parent has reaped.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

struct tree_totals;

/* `command` is the pid of a started command, which is still held before its exec; or 0. */
struct tree_totals *tree_totals_open(struct session_engine *engine, pid_t command);
/* Accepts NULL. */
void tree_totals_close(struct tree_totals *tree);

/* This and the next four run at the end of an interval, in this order. Call this one before the processes are read. */
void tree_totals_read(struct tree_totals *tree);
/*
 * Gives the tree's counts to a childless command that has dropped its inherited counters. Call before summing threads.
 */
void tree_totals_stand_in_for_command(struct tree_totals *tree);
/*
 * Compares the tree's totals with its processes' rows, to find what is unattributed. `reaped` is what
 * exited_children_settle() has summed, by slot. Returns the tree's CPU time in the interval.
 */
double tree_totals_reconcile(struct tree_totals *tree, const struct count *reaped);
/* In the last interval: completes the totals from what the kernel reported when the command was reaped. */
void tree_totals_complete(struct tree_totals *tree, const struct task_acct *reaped);
void tree_totals_publish(struct tree_totals *tree, struct snapshot *snapshot);

void tree_totals_zero(struct tree_totals *tree, uint64_t now_ns);
/* Drops what was measured so far, in this interval too. */
void tree_totals_restart(struct tree_totals *tree, uint64_t now_ns);
/* Moves to the context's events, which have changed from `from`. Living tasks cannot inherit a new counter. */
void tree_totals_switch(struct tree_totals *tree, const struct event_list *from);
/* Takes the tree's counters off its tasks for good, before pfmtop is stopped as a job. */
void tree_totals_suspend(struct tree_totals *tree);
