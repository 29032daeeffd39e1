/*
 * The sink for the records of all of a sampler's rings. It keeps only the target's records, learns from fork records
 * which tasks those are, counts each record against the budget of a process, and queues it for the analyser. Runs on
 * the collector thread.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* Sets `state->sink`. */
void record_filter_open(struct sampler_state *state);
/* Drains the sidebands of the CPUs, and handles their records in the order of time. */
void record_filter_drain_sidebands(struct sampler_state *state);
/* Calls record_filter_drain_sidebands(), and then drains the sample rings of the CPUs. */
void record_filter_drain_cpus(struct sampler_state *state);
/* The process whose inheritable events sample this living thread, as copies or as the originals; or NULL. */
struct sampled_process *record_filter_owner_of(const struct sampler_state *state, pid_t tid);
