/*
 * Events that a thread passes on to the tasks that it creates, so that they are sampled from their first instruction.
 * The kernel needs one for each CPU, and all those of a CPU write to one ring.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* They replace any buffer that the thread has. False if it cannot have them. */
bool inherit_open(struct sample_source *source, struct sampler_state *state);
/* Takes the events of a subject's threads off all the tasks that have them. */
void inherit_close(struct sampled_process *owner, struct sampler_state *state);
/* Brings the counts up to date. */
void inherit_read(const struct sampled_process *owner);
/* Closes and frees the members that stand for CPUs. */
void inherit_drop_rings(struct sampler_state *state);
