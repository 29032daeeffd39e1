/*
 * Tells the collector thread how much of each thread's stack is worth copying out of a ring. The kernel copies up to
 * the end of the stack's memory, and most of that is often the environment, thread-local data or another stack. The
 * analyser thread learns from the stacks that it unwinds where each one begins. One thread may learn while another
 * trims, without a lock. Zeroed means that nothing is known.
 */
#pragma once

#include "src/symbols/unwind/unwind.h"

struct stack_bounds {
	/* By tid, modulo the size. Each holds the tid, and the end of its stack or else a number of bytes. */
	_Atomic uint64_t limits[1024];
	/* Only the thread that learns touches these. */
	struct learnt_stack {
		pid_t tid;
		unsigned moves; /* How often a stack has ended elsewhere than the one before. */
		uint64_t last_end, end, deepest_bytes;
	} learnt[1024];
};

/* Shortens the sample's `stack_bytes` to what unwinding will need. */
void stack_bounds_trim(const struct stack_bounds *bounds, pid_t tid, struct sample *sample);
/* Call it with each sample and the chain that was unwound from it. */
void stack_bounds_learn(struct stack_bounds *bounds, pid_t tid, const struct sample *sample,
                        const struct callchain *callchain);
/* For a thread that is new, or has called exec. */
void stack_bounds_forget(struct stack_bounds *bounds, pid_t tid);
