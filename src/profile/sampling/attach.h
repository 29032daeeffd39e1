/* Puts sampling events on threads and CPUs in the way that suits each, and takes them off again. */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* Gives a thread what its subject's phase calls for, unless it has that already. */
void attach_open_thread(struct sample_source *source, struct sampler_state *state);
/* The same for every thread. */
void attach_open_threads(struct sampler_state *state);
void attach_open_cpu(struct sample_source *cpu, struct sampler_state *state);
/* Adds a member for each CPU, and returns whether any is sampled. */
bool attach_add_cpus(struct sampler_state *state, const struct id_list *cpus);

/* Takes all events off the threads of a subject whose phase is PHASE_PAUSE, or while the sampler is suspended. */
void attach_close_process(struct sampled_process *process, struct sampler_state *state);
/* Takes only its inherited events off. The threads that had them get new events. */
void attach_renew_inherited(struct sampled_process *owner, struct sampler_state *state);
/* From METHOD_THREADS, with no events left on threads. False, with nothing changed, if the CPUs refuse. */
bool attach_move_to_cpus(struct sampler_state *state);

/* Whether some event samples the thread; and whether one reports its process's mappings. */
bool attach_is_sampled(const struct sample_source *source, const struct sampler_state *state);
bool attach_has_sideband(const struct sample_source *source, const void *state);
