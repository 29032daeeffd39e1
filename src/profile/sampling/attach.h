/* Puts sampling events on threads and CPUs in the way that suits each, and takes them off again. */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* Gives a thread what its subject's phase calls for, unless it has that already. */
void attach_open_thread(struct sample_source *member, struct sampler_state *common);
/* The same for every thread. */
void attach_open_threads(struct sampler_state *common);
void attach_open_cpu(struct sample_source *cpu, struct sampler_state *common);
/* Adds a member for each CPU, and returns whether any is sampled. */
bool attach_add_cpus(struct sampler_state *common, const struct id_list *cpus);

/* Takes all events off the threads of a subject whose phase is PHASE_PAUSE, or while the sampler is suspended. */
void attach_close_subject(struct sampled_process *subject, struct sampler_state *common);
/* Takes only its inherited events off. The threads that had them get new events. */
void attach_renew_inherited(struct sampled_process *owner, struct sampler_state *common);
/* From METHOD_THREADS, with no events left on threads. False, with nothing changed, if the CPUs refuse. */
bool attach_move_to_cpus(struct sampler_state *common);

/* Whether some event samples the thread; and whether one reports its process's mappings. */
bool attach_cover(const struct sample_source *member, const struct sampler_state *common);
bool attach_have_records(const struct sample_source *member, const void *common);
