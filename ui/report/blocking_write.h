/* A report's waits for its readers, during which a signal still ends or suspends the run. */
#pragma once

#include <stdio.h>

#include "src/base/error.h"
#include "src/model/source.h"

struct blocking_write {
	int signal_fd;
	bool is_ending; /* A signal has asked for that, so a stalled reader is given up on. */
	struct source *source; /* To be suspended with pfmtop; NULL once it is closed. */
	FILE *usual_errors; /* While blocking_write_open() has replaced `stderr`. */
	bool has_given_up_errors;
};

/* Until blocking_write_close(), what is printed to `stderr` waits in the same way. The waiter must not move. */
void blocking_write_open(struct blocking_write *waiter, int signal_fd);
void blocking_write_close(struct blocking_write *waiter);

/* If a stop signal is pending, suspends the source and stops. Returns whether pfmtop stopped. */
bool blocking_write_obey_stop(const struct blocking_write *waiter);
/* Writes all the bytes and returns 0, or else an errno: EPIPE for a reader that was given up on. Takes NULL. */
int blocking_write_all(const struct blocking_write *waiter, int fd, const char *bytes, size_t size);
