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
 * The command line as printable text with spaces between the arguments, for the caller to free. NULL if the process
 * has none, or holds its mmap lock.
 */
char *cmdline_read(struct cmdline_reader *reader, pid_t pid);
/* cmdline_read() without the worker, which is several times cheaper. For a process that cannot be holding its lock. */
char *cmdline_read_directly(struct cmdline_reader *reader, pid_t pid);
void cmdline_close(struct cmdline_reader *reader);
