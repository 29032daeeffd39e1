/*
 * Steps through the frame that the kernel puts on the stack for a signal handler, on AArch64. The handler returns to a
 * trampoline in the vDSO, which has no unwind rules that lead to the interrupted registers. On x86-64 the trampoline is
 * the C library's, and has such rules.
 */
#pragma once

#include "src/symbols/maps.h"

/* The interrupted registers lie within this distance from the start of a signal frame. */
#define SIGNAL_FRAME_BYTES 1024

/* Gives the frame the interrupted code's registers. False, with the frame unchanged, unless it is at the trampoline. */
bool signal_frame_step(struct maps *maps, struct unwind_frame *frame);
