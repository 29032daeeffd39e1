/*
 * Runs a call that may block on a target or a file system, such as a read of /proc/PID/maps, on a worker thread. The
 * caller waits for the result while the worker runs or waits for a CPU, and gives up if it sleeps in the kernel. A
 * process can hold its mmap lock for seconds while it fills a large mapping, and for good on a file system that does
 * not answer; this way it cannot stall the collector.
 */
#pragma once

#include <stdint.h>

#include "src/base/vector.h"

/* Belongs to one thread. Zeroed means ready; the first job starts a worker, which then serves the later ones. */
struct worker_pool {
	struct worker *idle; /* Or NULL. */
	struct vector blocked; /* Workers that were given up on, each for a different process. */
	uint64_t cpu_ns; /* The CPU time of all the jobs that were completed. */
};

struct worker_job {
	pid_t pid; /* The process that the job may block on. */
	uint64_t patience_ns; /* How long the caller waits before it looks whether the worker is asleep. */
	void (*run)(void *data);
	/* Frees what `data` holds if the caller gives up, whether or not `run` was called. Any thread. May be NULL. */
	void (*discard)(void *data);
	void *data; /* Inputs and results. `run` gets a copy, so it must not point to anything of the caller's. */
	size_t size;
};

/*
 * True once the job has run and `data` holds its results. False, with errno EWOULDBLOCK, if it has blocked, if an
 * earlier job for the same process is still blocked, or if no worker can be had.
 */
bool worker_run(struct worker_pool *pool, const struct worker_job *job);
/* Whether a job for this process is still blocked. */
bool worker_is_blocked_on(struct worker_pool *pool, pid_t pid);
/* procfs_read_maps() as a job. NULL with errno set, to EWOULDBLOCK if worker_run() has given up. */
char *worker_read_maps(struct worker_pool *pool, pid_t pid, pid_t tid, uint64_t patience_ns);
/* Ends the workers without waiting: a blocked worker exits when its call returns. */
void worker_close_pool(struct worker_pool *pool);
