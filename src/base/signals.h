/*
 * Reads pfmtop's own signals from a signalfd, so that no work happens in a handler, and stops pfmtop for job control.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

/*
 * Blocks the signals that end a run or stop it (SIGTSTP, SIGTTIN and SIGTTOU), and those of the screen if asked, and
 * returns a descriptor for them (or -1). SIGCHLD and SIGCONT are blocked too, as are SIGPIPE and SIGXFSZ so that writes
 * fail instead. Call before starting any thread.
 */
int signals_open(bool for_terminal, sigset_t *original_mask);
/* A descriptor for SIGCHLD alone, or -1. */
int signals_open_children(void);
/* The next signal, or 0. A stop signal is left pending, for signals_stop() or signals_discard_stop(). */
int signals_take(int fd);

/* Whether SIGINT, SIGTERM, SIGHUP or SIGQUIT is pending. */
bool signals_end_is_pending(void);
bool signals_stop_is_pending(void);
/* Lets a pending stop signal take effect. False if pfmtop did not stop, as in a job that no shell could continue. */
bool signals_stop(void);
void signals_discard_stop(void);

/*
 * Whether pfmtop is a background job of the terminal `fd`. If so, the whole job is sent SIGTTOU, as it would be for
 * using the terminal.
 */
bool signals_stop_if_in_background(int fd);
