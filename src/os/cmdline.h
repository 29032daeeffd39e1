/*
 * Reads command lines without waiting for a process's memory lock, which the kernel takes for that, and which a process
 * can hold for seconds while it fills a large mapping, or for good on a file system that does not answer. So a worker
 * thread reads, and is left behind if it blocks. A reader belongs to one thread, and is zeroed at first.
 */
#pragma once

#include "src/base/vector.h"

enum {
	/* A longer one is cut. A recording takes no value over 1 MiB. */
	CMDLINE_LIMIT = 512 << 10
};

struct cmdline_reader {
	struct cmdline_worker *worker; /* An idle one, or NULL. */
	char *text; /* Room for cmdline_read_directly(); or NULL. */
	struct vector blocked; /* Workers, each waiting for another process. */
};

/* As clean text with spaces between the arguments, for the caller to free. NULL if it has none, or its lock is held. */
char *cmdline_read(struct cmdline_reader *reader, pid_t pid);
/* The same without the worker, which is several times cheaper, for a process that cannot be holding its lock. */
char *cmdline_read_directly(struct cmdline_reader *reader, pid_t pid);
void cmdline_close(struct cmdline_reader *reader);
