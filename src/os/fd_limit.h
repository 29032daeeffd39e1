/*
 * The limit on open files (RLIMIT_NOFILE). Each perf event takes a descriptor, and some must stay free to read /proc.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/base/error.h"

/* Raises the soft limit to the hard one. Fork a command before this, or it inherits the raised limit. */
void fd_limit_raise(void);
/*
 * False if too few descriptors are free even to read /proc, where a file that does not open would pass for a task that
 * has gone.
 */
bool fd_limit_check_free(struct error *err);
/* How many descriptors counters may use. */
uint64_t fd_limit_for_counters(void);
/* How many of the descriptors for counters are not in use. */
uint64_t fd_limit_left(void);
/*
 * Passes a newly opened descriptor, or -1, through. If the descriptor is one of those kept free for /proc, closes it
 * and fails with EMFILE.
 */
int fd_limit_admit(int fd);
