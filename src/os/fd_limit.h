/* The limit on open files. Counters take one each, and must leave some for reading /proc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/base/error.h"

/* Raises our soft limit to the hard one. A started command must be forked before this. */
void fd_limit_raise(void);
/* False if too few are free even for reading /proc, where a file that does not open would pass for a task that has
 * gone. */
bool fd_limit_check_free(struct error *err);
/* How many descriptors counters may use. */
uint64_t fd_limit_for_counters(void);
/* How many of those are not in use. */
uint64_t fd_limit_left(void);
/* Passes on a new descriptor (or -1), unless it is one of the last: then closes it and fails with EMFILE. */
int fd_limit_admit(int fd);
