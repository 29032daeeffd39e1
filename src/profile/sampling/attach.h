/*
 * Opens and closes a sampler's events, in one of three ways. A thread can have an event of its own. A thread that
 * creates tasks gets inheritable events instead, so that its descendants are sampled from their first instruction; the
 * kernel needs one such event for each CPU, and all those of a CPU write to one ring. Or each CPU has an event, and the
 * record filter keeps the target's samples. Runs on the collector thread.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* Opens a thread's events, unless some event samples it already or its process is between sampling windows. */
void attach_open_thread(struct sample_source *source, struct sampler_state *state);
void attach_open_threads(struct sampler_state *state);
void attach_open_cpu(struct sample_source *cpu, struct sampler_state *state);
/* Adds a source for each CPU and opens its events. Returns whether any CPU is sampled. */
bool attach_add_cpus(struct sampler_state *state, const struct id_list *cpus);
/* Closes and frees the sources of all CPUs. */
void attach_remove_cpus(struct sampler_state *state);
/* Takes all events off a process's threads. Its phase must be PHASE_PAUSE, or the sampler suspended. */
void attach_close_process(struct sampled_process *process, struct sampler_state *state);
/* Closes a process's inheritable events, and opens new events for the threads that had those or copies of them. */
void attach_renew_inherited(struct sampled_process *owner, struct sampler_state *state);
/*
 * Changes from METHOD_THREADS to METHOD_TARGET_ON_CPUS; the threads must have no events left. False, with the method
 * unchanged, if no CPU can be sampled.
 */
bool attach_move_to_cpus(struct sampler_state *state);
/* Whether some event samples the thread: its own, an inherited one, or those of the CPUs. */
bool attach_is_sampled(const struct sample_source *source, const struct sampler_state *state);
