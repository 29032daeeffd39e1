/* Signals as data on a descriptor, so that no work happens in a handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/*
 * Blocks the signals that end a run, and those of a terminal if asked, and returns a descriptor for them (or -1).
 * SIGCHLD is blocked too, as are SIGPIPE and SIGXFSZ so that writes fail instead. Call before starting any thread.
 */
int signals_open(bool for_terminal, sigset_t *original_mask);
/* A descriptor for SIGCHLD alone, or -1. */
int signals_open_children(void);
/* The next signal, or 0. */
int signals_take(int fd);
