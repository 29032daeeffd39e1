/* Where a report goes. Text gathers in memory and leaves in whole lines; a stalled reader cannot block a signal. */
#pragma once

#include <stdio.h>

#include "src/base/error.h"

enum {
	SINK_REPLACE = -2 /* For a descriptor: each flush puts a new file in place of the old. */
};

struct sink {
	FILE *text; /* Write here. */
	char *bytes;
	size_t size;
	int fd;
	const char *name;
	int signal_fd; /* While this is readable, a stalled reader is given up on. May be -1. */
	bool impatient; /* Likewise, for good. */
	int failure; /* The first errno; nothing is written after it. */
};

/* Empties a file from sink_open_file(), or with SINK_REPLACE takes `name` for the path. The sink must not move, and
 * does not own `fd`. */
void sink_open(struct sink *sink, int fd, const char *name, int signal_fd);
/* False once writing has failed. */
bool sink_flush(struct sink *sink);
/* False if writing failed for any reason but that the reader left. */
bool sink_close(struct sink *sink, struct error *err);

/* Opens `path` for writing but leaves it as it is, or gives standard output for NULL and "-". -1 on failure. */
int sink_open_file(const char *path, struct error *err);
/* The same, but SINK_REPLACE for a regular file or a new one, once a trial has shown that it can be replaced. */
int sink_open_replaceable(const char *path, struct error *err);
