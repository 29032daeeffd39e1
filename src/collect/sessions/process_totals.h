/* Reads a process as a whole, for its ledger. */
#pragma once

#include "src/collect/sessions/process.h"

/* With the CPU time among the usage. False if the process is gone. */
bool process_totals_read_facts(const struct context *watch, pid_t pid, struct process_stat *facts);
/* Whether the counters of all its threads have stopped. */
bool process_totals_is_tearing_down(const struct process *process);
/* Replaces the tally, for a named target. */
void process_totals_open_tally(struct process *process, const struct context *watch);
/* Whether events in full would lose counts without a tally, so that it stays whatever it costs. */
bool process_totals_needs_tally(const struct process *process, const struct context *watch);
/* Closes the tally for the time being. Call right after process_totals_read(). */
void process_totals_drop_tally(struct process *process, const struct context *watch);
/* Whether a process has dropped its tally, but every thread that it had in this interval is known to have a row. */
bool process_totals_is_sum_of_threads(const struct process *process, const struct context *watch);
/* Between intervals: brings back a dropped tally if the process needs it, or can afford it again. */
void process_totals_review_tally(struct process *process, const struct context *watch);
/*
 * Adds to the ledger what the process as a whole used since the last reading. False if it is gone.
 * `out_of_turn` says that threads have been read since the tally was.
 */
bool process_totals_read(struct process *process, struct context *watch, bool out_of_turn);
/* Credits a newborn process with the kernel's figures, and where it has none with those of the threads. */
void process_totals_credit_birth(struct process *process, const struct context *watch);
/* `watch` already has the new events. */
void process_totals_switch(struct process *process, const struct context *watch, const struct event_list *from);
/* Gives back the descriptor that makes the next reading cheap. */
void process_totals_close_file(struct process *process, struct context *watch);
