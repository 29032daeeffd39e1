/* Where a report goes. Text gathers in memory and leaves in whole lines; a stalled reader cannot block a signal. */
#pragma once

#include <stdio.h>

#include "ui/report/blocking_write.h"

enum {
	DESTINATION_REPLACE = -2 /* For a descriptor: each flush puts a new file in place of the old. */
};

struct destination {
	FILE *text; /* Write here. */
	char *bytes;
	size_t size;
	int fd;
	const char *name;
	const struct blocking_write *waiter;
	bool has_failed; /* Nothing is written after that. */
	struct error failure; /* Empty if the reader only left. */
};

/* Empties a file from destination_open_file(), or with DESTINATION_REPLACE takes `name` for the path. The sink must not
 * move, and does not own `fd`. `waiter` is NULL where no signal is blocked. */
void destination_open(struct destination *sink, int fd, const char *name, const struct blocking_write *waiter);
/* False once writing has failed. */
bool destination_flush(struct destination *sink);
/* Notes a failure, by its errno, unless there has been one. */
void destination_fail(struct destination *sink, int cause);
/* Whether it is /dev/null. */
bool destination_discards(const struct destination *sink);
/* False if writing failed for any reason but that the reader left. */
bool destination_close(struct destination *sink, struct error *err);

/*
 * Opens `path` for writing but leaves it as it is, or gives standard output for NULL and "-". -1 on failure, and for a
 * file of a recording.
 */
int destination_open_file(const char *path, struct error *err);
/* The same, but DESTINATION_REPLACE for a regular file or a new one, once a trial has shown that it can be replaced. */
int destination_open_replaceable(const char *path, struct error *err);
