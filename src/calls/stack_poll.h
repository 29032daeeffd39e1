/*
 * What the details of calls need every few milliseconds. The poll drains the rings, reads from /proc the stack and the
 * scheduler's totals of each thread that is blocked inside a call, and decides which threads are sampled. A part of the
 * prober.
 *
 * A sampling clock costs several microseconds at each context switch. So a thread that switches often, or whose process
 * is over the budget, is sampled only while a poll finds it running in a long call.
 */
#pragma once

#include "src/calls/prober_state.h"

/* Polls once, and returns when to do that again. */
uint64_t stack_poll_run(struct prober *prober);
