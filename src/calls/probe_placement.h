/*
 * Keeps each process's probes where its code is. It checks /proc/PID/maps at growing intervals, starts a site search
 * when the code has changed, and gives the process probes of its own or inherited ones. A part of the prober.
 */
#pragma once

#include "src/calls/prober_state.h"

/* Starts a site search, unless the process has the same code as at the last check. */
void probe_placement_check(struct prober *prober, struct probed_process *process);
/* Opens the probes that a search has found. Returns whether the statistics should be posted. */
bool probe_placement_take_result(struct prober *prober, struct site_search *search);
/* For a process that has changed its code, or is about to: drops any search under way, and checks it again soon. */
void probe_placement_invalidate(struct prober *prober, struct probed_process *process);
/* Closes a process's probes and forgets its sites. */
void probe_placement_clear(struct prober *prober, struct probed_process *process);
/*
 * Notes that a process has been searched or has gone. After the last of the processes that existed at the start, the
 * request fails if a function is in none of them, unless the setup has `awaits_programs`.
 */
void probe_placement_finish_initial(struct prober *prober, struct probed_process *process);

/* Gives a process probes of its own at its sites. False if none of its threads can have any. */
bool probe_placement_open_window(struct prober *prober, struct probed_process *process, bool at_exec,
                                 struct error *why);
/* Like probe_placement_open_window(), but after a gap, in which the process may have changed its code unnoticed. */
void probe_placement_reopen_window(struct prober *prober, struct probed_process *process);

/* Drains every probed_tree, and handles its execs. `stopped_pid` is a process that ptrace has stopped at exec; or 0. */
void probe_placement_drain_trees(struct prober *prober, pid_t stopped_pid);
/* Closes a tree's inherited probes. Its processes get probes of their own, after a short gap. */
void probe_placement_end_tree(struct prober *prober, struct probed_tree *tree);

/*
 * Warns that the first calls may be missing: with `is_program` of programs that start later, otherwise of new threads.
 */
void probe_placement_warn_late(struct prober *prober, bool is_program);
