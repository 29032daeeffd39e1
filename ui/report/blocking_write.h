/*
 * Writing that may have to wait for a slow reader. pfmtop blocks its signals and reads them from a signalfd, so a plain
 * write() to a full pipe would ignore Ctrl-C and Ctrl-Z. These waits watch that descriptor too. Main thread only.
 */
#pragma once

#include <stdio.h>

#include "src/base/error.h"
#include "src/model/source.h"

struct blocking_write {
	int signal_fd;
	bool is_ending; /* A signal has asked pfmtop to end, so a stalled reader is given up on. */
	struct source *source; /* Suspended whenever pfmtop is stopped as a job; NULL once it is closed. */
	FILE *real_stderr; /* The stream that blocking_write_open() has replaced. */
	bool has_given_up_stderr;
};

/* Until blocking_write_close(), what is printed to `stderr` waits in the same way. The struct must not move. */
void blocking_write_open(struct blocking_write *blocking, int signal_fd);
void blocking_write_close(struct blocking_write *blocking);

/* If a stop signal is pending, suspends the source and stops. Returns whether pfmtop stopped. */
bool blocking_write_obey_stop(const struct blocking_write *blocking);
/*
 * Writes all the bytes. Returns 0, or an errno: EPIPE if a stalled reader was given up on. With a NULL `blocking`, no
 * signal is watched.
 */
int blocking_write_all(const struct blocking_write *blocking, int fd, const char *bytes, size_t size);
