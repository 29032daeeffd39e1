/*
 * /proc gives only the stack pointer and the program counter of a blocked thread. This works out the two other
 * registers that unwinding may need: the frame pointer, and on AArch64 the link register. Both follow from the code,
 * and are checked against the stack. Neither is guessed from the stack alone, which is full of stale return addresses.
 */
#pragma once

#include "src/symbols/maps.h"

/* Whether a function can return to this address: it follows a call, or is a signal's trampoline. */
bool register_recovery_is_return_address(struct maps *maps, uint64_t address);

/*
 * Applies the unwind rules at `address`, which lies in the frame's function, with a frame pointer that is worked out
 * from the size of the frame. False, with the frame unchanged, unless that leads to a return address.
 */
bool register_recovery_step_by_size(struct maps *maps, uint64_t address, struct unwind_frame *frame);

/*
 * Steps from a leaf function at `address` to its caller, which is known if just one function fits: it calls the leaf,
 * and where its unwind rules put its own return address, there is one that follows a call of that function. `shown` is
 * as in `struct leaf_caller`. False, with the frame unchanged, if the caller is not known.
 */
bool register_recovery_step_from_leaf(struct maps *maps, uint64_t address, struct unwind_frame *frame, uint64_t *shown);

/*
 * For x86-64: steps from a function of a binary that has no unwind rules, such as one in assembly, by the size of its
 * frame. False, with the frame unchanged, unless that leads to a return address.
 */
bool register_recovery_step_without_rules(struct maps *maps, uint64_t address, struct unwind_frame *frame);
