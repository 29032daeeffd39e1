/*
 * Where the records of all rings arrive. It keeps only the target's, learns from births which tasks those are, and
 * notes whose budget pays for each.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

void record_filter_open(struct sampler_state *state);
/* Drains the sidebands of the CPUs, and acts on their records in the order of time. */
void record_filter_drain_sidebands(struct sampler_state *state);
/* The same, and then drains the sample rings of the CPUs. */
void record_filter_drain_cpus(struct sampler_state *state);
/* The subject whose events this living thread has inherited, or passes on; or NULL. */
struct sampled_process *record_filter_owner_of(const struct sampler_state *state, pid_t tid);
