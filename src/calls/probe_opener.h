/* Opening and closing threads' probes: by which method, with how large a buffer, and why not. */
#pragma once

#include <pthread.h>

#include "src/calls/probed_process.h"
#include "src/os/locked_memory.h"
#include "src/perf/probes/probe_overhead.h"

/* Set the first four; the rest starts as zeros. */
struct probe_opener {
	const struct call_request *request;
	struct locked_memory *lockable;
	int epoll_fd;
	uint64_t wake; /* The upper half of its epoll data. The lower is a thread's id. */

	bool was_tried[PROBE_METHOD_COUNT];
	int refusals[PROBE_METHOD_COUNT];
	struct probe_overhead floors[PROBE_METHOD_COUNT];
	size_t uprobes; /* That are open. */
	struct id_list slow_fds;
	pthread_t closer;
	bool has_closer;
	struct ring_scratch spare;
};

struct probe_options {
	size_t claimants; /* Among how many to share the memory. */
	uint64_t hit_limit; /* For each breakpoint; or 0. */
	bool is_brief; /* For one window, which needs no more memory than that many hits take. */
	bool at_exec;
};

/* Whether any method that the request allows works on ourselves. */
bool probe_opener_try(struct probe_opener *arming, struct error *why);
/* A thread that has gone is no failure, but gets no probes. */
bool probe_opener_open(struct probe_opener *arming, struct probed_thread *strand, const struct probe_options *options,
                       struct error *why);
/* After probed_process_finish(). */
void probe_opener_close(struct probe_opener *arming, struct probed_thread *strand);
/* Whether some uprobes that have been given up are still open. */
bool probe_opener_is_closing(const struct probe_opener *arming);
/* Waits until none is. */
void probe_opener_finish_closing(struct probe_opener *arming);
/* Has a thread of its own close the descriptors that are slow to close. The last time, that is left to itself. */
void probe_opener_tidy(struct probe_opener *arming, bool is_last);
