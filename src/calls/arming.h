/* Opening and closing threads' probes: by which method, with how large a buffer, and why not. */
#pragma once

#include <pthread.h>

#include "src/calls/host.h"
#include "src/kernel/floor.h"
#include "src/kernel/lockable.h"

/* Set the first four; the rest starts as zeros. */
struct arming {
	const struct trigger *trigger;
	struct lockable *lockable;
	int epoll_fd;
	uint64_t wake; /* The upper half of its epoll data. The lower is a thread's id. */

	bool was_tried[PROBE_COUNT];
	int refusals[PROBE_COUNT];
	struct floor floors[PROBE_COUNT];
	size_t uprobes; /* That are open. */
	struct id_list slow_fds;
	pthread_t closer;
	bool has_closer;
	struct ring_spare spare;
};

struct arming_request {
	size_t claimants; /* Among how many to share the memory. */
	uint64_t hit_limit; /* For each breakpoint; or 0. */
	bool is_brief; /* For one window, which needs no more memory than that many hits take. */
	bool at_exec;
};

/* Whether any method that the request allows works on ourselves. */
bool arming_try(struct arming *arming, struct error *why);
/* A thread that has gone is no failure, but gets no probes. */
bool arming_open(struct arming *arming, struct strand *strand, const struct arming_request *request, struct error *why);
/* After host_finish(). */
void arming_close(struct arming *arming, struct strand *strand);
/* Whether some uprobes that have been given up are still open. */
bool arming_is_closing(const struct arming *arming);
/* Waits until none is. */
void arming_finish_closing(struct arming *arming);
/* Has a thread of its own close the descriptors that are slow to close. The last time, that is left to itself. */
void arming_tidy(struct arming *arming, bool is_last);
