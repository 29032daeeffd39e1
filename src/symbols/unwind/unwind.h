/*
 * Recovers the user-mode call chain of a sample: by DWARF unwinding if the sample has a copy of the stack, and
 * otherwise from the chain that the kernel followed through frame pointers.
 */
#pragma once

#include "src/symbols/maps.h"

enum stack_completeness {
	STACK_UNVERIFIED, /* Frame pointers alone cannot tell whether the chain is complete. */
	STACK_COMPLETE,
	STACK_BROKEN,
};

/* Stands in place of an address where one or more callers are missing. */
#define SKIPPED_CALLERS UINT64_MAX

/* Stands before callers that are not from the sample, but were read from the thread's stack later. */
#define LATE_CALLERS (UINT64_MAX - 1)

/* Stands for an interpreter's frames that no reading has given. */
#define UNREAD_CALLERS (UINT64_MAX - 2)

/* The frame at which unwinding stopped because it needed memory that the copy of the stack lacks. */
struct stack_cut {
	size_t depth; /* How many addresses there are up to and including this frame's; 0 if there was no such stop. */
	struct registers registers; /* The program counter is the frame's address as in `struct callchain`. */
	uint64_t return_slot; /* As in `struct unwind_frame`. */
	uint64_t needed_end; /* The next step needs the stack up to this address. */
};

struct callchain {
	size_t depth;
	/* From the innermost out. A caller's address lies inside its call instruction. */
	uint64_t addresses[MAX_STACK_DEPTH];
	enum stack_completeness completeness;
	bool has_gap; /* It has SKIPPED_CALLERS. */
	bool ends_at_start; /* The frame pointers of an unverified chain have led to where a stack begins. */
	bool is_truncated; /* The frame pointers went on beyond the most frames that the kernel follows. */
	uint64_t stack_end; /* The stack pointer of the outermost frame that was unwound from the copy; or 0. */
	struct stack_cut cut;
};

void unwind(struct maps *maps, const struct sample *sample, struct callchain *callchain);
/*
 * Also gives each frame's registers, for the same index as its address. None is known for a frame that is from the
 * kernel's chain.
 */
void unwind_with_registers(struct maps *maps, const struct sample *sample, struct callchain *callchain,
                           struct registers registers[MAX_STACK_DEPTH]);
