/*
 * Opens and closes the perf events of uprobes on helper threads, because either can block: the kernel reads the probed
 * file and takes the mmap lock of every process that maps it. A close can take tenths of a second.
 */
#pragma once

#include <linux/perf_event.h>
#include <pthread.h>

#include "src/os/worker.h"

struct uprobe_target {
	pid_t pid, tid; /* Both 0 for the calling thread. */
	int file_fd;
	uint64_t offset; /* The instruction's offset in the file. */
};

/*
 * Opens a uprobe in the group of `leader_fd`, or with -1 in none. Fills in the type and the configuration; `attributes`
 * has the rest. Returns the descriptor, or -1 with errno set: to EWOULDBLOCK if the kernel has not answered within
 * seconds.
 */
int uprobe_open(struct worker_pool *workers, const struct perf_event_attr *attributes, struct uprobe_target target,
                int leader_fd);

/* Descriptors on their way to being closed. Belongs to one thread, and is zeroed at first. */
struct uprobe_closer {
	struct id_list queued_fds;
	pthread_t thread;
	bool has_thread;
};

/* Starts a thread that closes the queued descriptors, unless the previous one is still at work. Call it regularly. */
void uprobe_start_closing(struct uprobe_closer *closer);
/* Whether any descriptor is still open, so that its uprobe may still trap. */
bool uprobe_is_closing(const struct uprobe_closer *closer);
/* Waits until all the queued descriptors are closed. */
void uprobe_finish_closing(struct uprobe_closer *closer);
/* Ends the closer without waiting. Its threads finish by themselves. */
void uprobe_detach_closer(struct uprobe_closer *closer);
