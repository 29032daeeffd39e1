/*
 * Decides when a process's inheritable sampling events must be closed and opened again, which is the only way to change
 * or remove the copies that its descendants have inherited. Runs on the collector thread.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/*
 * Renews the events after fork records were lost or the period has changed. With `checks_descendants`, which takes a
 * pass over all threads, it also renews those whose descendants are better off with events of their own.
 */
void inherited_renewal_run(struct sampler_state *state, bool checks_descendants);
