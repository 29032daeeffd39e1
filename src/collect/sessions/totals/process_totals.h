/*
 * Reads a process's own totals, against which the sum of its threads is checked. They come from the kernel's accounting
 * and, for a target with descendants, from inherited counters. With neither, the process's figure is the sum of its
 * threads.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/*
 * Adds what the process has used since its last reading to its `residual`, which yields its "(unattributed)" row. False
 * if the process is gone. `threads_were_read` says that some of its threads have been read since that reading.
 */
bool process_totals_read(struct counted_process *process, struct session_engine *engine, bool threads_were_read);
/* Reads a new process's totals, without adding anything. Call it after its threads have their baselines. */
void process_totals_take_baseline(struct counted_process *process, const struct context *context);
/* Credits a newborn process with the kernel's figures, and where the kernel has none with those of its threads. */
void process_totals_credit_birth(struct counted_process *process, const struct context *context);
/* Whether the counters of all the process's threads have stopped. */
bool process_totals_is_exiting(const struct counted_process *process);
/* Whether the process lacks its inherited counters, but every thread that it had in this interval has a row. */
bool process_totals_saw_all_threads(const struct counted_process *process, const struct session_engine *engine);

/* Opens or replaces the inherited counters, if the target has descendants and the budget allows. */
void process_totals_open_inherited(struct counted_process *process, const struct session_engine *engine);
/* Whether the inherited counters must stay whatever they cost, because events that are counted in full need them. */
bool process_totals_needs_inherited(const struct counted_process *process, const struct context *context);
/* Closes the inherited counters for the time being. Call right after process_totals_read(). */
void process_totals_drop_inherited(struct counted_process *process, const struct context *context);
/* Reopens dropped inherited counters if the process needs them, or can afford them again. Call between intervals. */
void process_totals_review_inherited(struct counted_process *process, const struct session_engine *engine);
/* Replaces the inherited counters that an exec has removed, and marks the time without them as not counted. */
void process_totals_recover_from_exec(struct counted_process *process, struct session_engine *engine);
/* Moves the inherited counters to the context's events, which have changed from `from`. */
void process_totals_switch(struct counted_process *process, const struct session_engine *engine,
                           const struct event_list *from);
/* Closes the inherited counters' descriptors if they have been read since the last thread's counters stopped. */
void process_totals_release_finished(struct counted_process *process);

/* Closes the stat file that is kept open to make the next reading cheaper. */
void process_totals_close_file(struct counted_process *process, struct session_engine *engine);
/* Closes the stat file and the inherited counters, at the end of the process. */
void process_totals_close(struct counted_process *process, struct session_engine *engine);
