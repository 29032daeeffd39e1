/*
 * Finds the processes that counting takes over the budget, without waiting for the end of the interval. It goes by the
 * sessions' mapped pages, so it makes no system call for a process that is well within the budget.
 */
#pragma once

#include "src/live/roster.h"

/* Reads those processes, which makes their costly threads lean. Returns when to call it again. */
uint64_t guard_check(struct roster *roster);
