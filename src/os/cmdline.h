/*
 * Reads /proc/PID/cmdline. The kernel takes the process's mmap lock for that, so a worker thread does the reading. A
 * reader belongs to one thread, and is zeroed at first.
 */
#pragma once

#include "src/os/worker.h"

enum {
	/* A longer command line is cut. A recording takes no value over 1 MiB. */
	CMDLINE_LIMIT = 512 << 10
};

struct cmdline_reader {
	struct worker_pool workers;
	char *buffer; /* Or NULL. */
};

/*
 * Reads the command lines of `count` processes, as printable text with spaces between the arguments, for the caller to
 * free. A line is NULL if its process has none, or holds its mmap lock. Reading many in one call is several times
 * cheaper.
 */
void cmdline_read(struct cmdline_reader *reader, const pid_t *pids, size_t count, char **lines);
void cmdline_close(struct cmdline_reader *reader);
