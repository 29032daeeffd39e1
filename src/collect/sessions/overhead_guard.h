/*
 * Finds the processes that counting takes over the budget, without waiting for the end of the interval. It goes by the
 * sessions' mapped pages, so it makes no system call for a process that is well within the budget. In a target with
 * descendants it also reads the processes that have lost their counters, so that little is lost when they exit.
 *
 * A reduced thread pays the empty-context overhead for as long as any other thread has counters. Where that is over the
 * budget and /proc has all the events, the guard pauses all counters, unless reading every thread from /proc would cost
 * pfmtop more than twice what the target saves.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/* Reads the processes that are over the budget, which reduces their costly threads. Returns when to call it again. */
uint64_t overhead_guard_check(struct session_engine *engine);
/* Sets (`holds`) or clears a reason for a pause. No task has counters for as long as any reason is set. */
void overhead_guard_pause(struct session_engine *engine, enum pause_reason reason, bool holds);
/* After the rows are published: adds what counting has cost in `wall_ns` to the budget. Returns the rows' CPU time. */
double overhead_guard_end_interval(struct session_engine *engine, uint64_t wall_ns);
