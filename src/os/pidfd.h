/*
 * Waiting for a process and signalling it through a pidfd, which still means the same process when its pid is reused.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "src/base/error.h"

/* A descriptor that becomes readable when the process's last thread has exited; or -1 with errno set. */
int pidfd_for(pid_t pid);
/* Signals the process that started at `start_ticks`, never a later owner of its id. */
bool pidfd_signal(pid_t pid, uint64_t start_ticks, int signal, struct error *err);
