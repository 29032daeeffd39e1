/*
 * Finds the processes that counting takes over the budget, without waiting for the end of the interval. It goes by the
 * sessions' mapped pages, so it makes no system call for a process that is well within the budget.
 * In a named target it also reads the processes that have lost their counters, so that little goes with their exit.
 *
 * A spared thread pays a residue for as long as any other thread has counters. Where that is over the budget and /proc
 * has all the events, every session is closed, unless polling would cost pfmtop over twice what the target saves.
 */
#pragma once

#include "src/collect/tasks/process_table.h"

/* Reads those processes, which makes their costly threads lean. Returns when to call it again. */
uint64_t overhead_guard_check(struct process_table *roster);
