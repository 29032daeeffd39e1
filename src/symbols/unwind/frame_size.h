/*
 * Works out from a function's machine code how much stack it has taken at one of its instructions. That gives the frame
 * of a function whose unwind rules need the frame pointer, when only the stack pointer is known. For x86-64 and
 * AArch64.
 */
#pragma once

#include "src/symbols/dso.h"

/*
 * The distance from the stack pointer up to the canonical frame address (CFA), before the instruction that holds this
 * virtual address of the dso. False unless it is the same on every path from the function's entry, which it is not
 * after alloca() or after the stack has been aligned.
 */
bool frame_size_find(struct dso *dso, uint64_t address, uint32_t *size);
