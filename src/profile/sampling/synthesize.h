/*
 * Makes records from /proc for what the kernel's own cannot tell, because it happened before the events were opened or
 * leaves no record: mappings, names, and the stack of a thread that is blocked already. perf calls these synthesized
 * events. They go into the sampler's queue.
 *
 * Called on the collector thread. Reading maps or a stack takes the target's mmap lock, so a worker thread does that,
 * and the record is left out if the worker blocks. The analyser reads missing maps by itself when it needs them.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

enum {
	MAX_EAGER_MAPS = 256 /* For any more running processes, the analyser reads the maps at their first sample. */
};

/* Queues the maps of the thread's process. Open the thread's sideband first, so that no mapping is missed. */
void synthesize_maps(struct sampler_state *state, const struct sample_source *source, bool is_newborn);
/*
 * When whole CPUs are sampled: queues the maps and names of the newest processes that are running or have just started.
 * They may be gone by the time that the analyser comes to their first samples. Open the CPUs' sidebands first.
 */
void synthesize_newest_maps(struct sampler_state *state);
/* If data addresses are sampled, queues the maps of each process with new samples, unless they were just read. */
void synthesize_maps_updates(struct sampler_state *state);
/* Queues the thread's present name. */
void synthesize_name(struct sampler_state *state, const struct task *task);
/*
 * In an off-CPU profile, queues a sample of the wait that a thread is in when it gets its event, counted from
 * `since_ns`. The thread is neither stopped nor woken.
 */
void synthesize_current_wait(struct sampler_state *state, const struct sample_source *source, uint64_t since_ns);
