/*
 * The file or pipe that a report goes to. Text is gathered in memory and written out in whole lines by
 * destination_flush(), so that a stalled reader cannot keep pfmtop from seeing a signal.
 */
#pragma once

#include <stdio.h>

#include "ui/report/blocking_write.h"

enum {
	DESTINATION_REPLACE = -2 /* In place of a descriptor: each flush renames a new file over the old. */
};

struct destination {
	FILE *text; /* What a report prints to: a memory stream over `bytes`. */
	char *bytes;
	size_t size;
	int fd;
	const char *name;
	const struct blocking_write *blocking;
	bool has_failed; /* A write has failed, and nothing more is written. */
	struct error failure; /* Empty if the reader only closed its pipe. */
};

/*
 * Starts writing to `fd`, and truncates it if it is a file from destination_open_file(). With DESTINATION_REPLACE,
 * `name` is the path. The struct must not move, and does not own `fd`. `blocking` may be NULL where no signal is
 * blocked.
 */
void destination_open(struct destination *destination, int fd, const char *name, const struct blocking_write *blocking);
/* False once writing has failed. */
bool destination_flush(struct destination *destination);
/* Notes a failure by its errno, unless one is noted already. */
void destination_fail(struct destination *destination, int cause);
/* Whether the destination is /dev/null. */
bool destination_discards(const struct destination *destination);
/* Flushes. False if writing has failed, except for a reader that closed its pipe. */
bool destination_close(struct destination *destination, struct error *err);

/*
 * Opens `path` for writing without truncating it, or gives standard output for NULL and "-". Returns -1 on failure,
 * and refuses a file that belongs to a recording.
 */
int destination_open_file(const char *path, struct error *err);
/* Like destination_open_file(), but only for a file that does not exist yet. */
int destination_create_file(const char *path, struct error *err);
/*
 * Like destination_open_file(), but returns DESTINATION_REPLACE for a regular or new file, once a trial has shown that
 * the file can be replaced.
 */
int destination_open_replaceable(const char *path, struct error *err);
