/*
 * The recurring work of a prober. A round drains every ring and reviews every process's budget. Between rounds, a ring
 * that fills fast is drained at once. Collector thread only.
 */
#pragma once

#include "src/calls/prober.h"

struct probed_process;

/* Acts on a ring that epoll has reported. `tid` is the lower half of its epoll data, and 0 for inherited probes. */
void probe_rounds_handle_ring(struct prober *prober, pid_t tid, uint32_t epoll_events);
/* Does the work that is due, and returns when to call it again. */
uint64_t probe_rounds_run_timers(struct prober *prober);

/* The rest is for the prober itself. */
void probe_rounds_run(struct prober *prober);
/* Drains the rings of one process, and opens or ends its window if its budget says so. */
void probe_rounds_review(struct prober *prober, struct probed_process *process);
/* Runs a round, and returns what the probes have cost since the last call. */
struct probe_cost probe_rounds_update_stats(struct prober *prober);
void probe_rounds_post_stats(struct prober *prober, bool is_running);
