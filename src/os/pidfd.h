/* Process descriptors, which keep meaning the same process when its id is reused. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "src/base/error.h"

/* A descriptor that turns readable when the last thread has exited; -1 with errno set. */
int pidfd_for(pid_t pid);
/* Signals the process that started at `start_ticks`, never a later owner of its id. */
bool pidfd_signal(pid_t pid, uint64_t start_ticks, int signal, struct error *err);
