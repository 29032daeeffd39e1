/*
 * Opens and closes one thread's probes. It chooses between breakpoints and uprobes, sizes the ring within the locked
 * memory, registers it with epoll, and explains a refusal. Collector thread only.
 */
#pragma once

#include "src/calls/probed_process.h"
#include "src/os/locked_memory.h"
#include "src/perf/probes/probe_overhead.h"

struct probe_opener {
	const struct call_request *request;
	struct probe_context *context;
	struct probe_overhead *overhead;
	struct locked_memory *locked_memory;
	int epoll_fd;
	uint64_t epoll_tag; /* The upper half of a ring's epoll data. The lower half is its thread's id. */
	size_t open_uprobes;
};

struct probe_options {
	size_t sharing_threads; /* Among how many threads to divide the locked memory that is left. */
	uint64_t hit_limit; /* For each breakpoint; or 0. */
	bool is_for_window; /* The probes close at `hit_limit`, so the ring need not hold more hits. */
	bool at_exec;
};

/* Whether any method that the request allows works on pfmtop itself. */
bool probe_opener_try(struct probe_opener *opener, struct error *why);
/* Whether breakpoints are allowed by the request, and not known to fail. */
bool probe_opener_may_use_breakpoints(const struct probe_opener *opener);
/* Whether threads with such probes get stack_events too. */
bool probe_opener_samples(const struct probe_opener *opener, enum probe_method method);
/* Opens the thread's probes. A thread that has gone gets none, but that is no failure. */
bool probe_opener_open(struct probe_opener *opener, struct probed_thread *thread, const struct probe_options *options,
                       struct error *why);
/* Closes the thread's probes. Call probed_process_stop_thread() first. */
void probe_opener_close(struct probe_opener *opener, struct probed_thread *thread);
