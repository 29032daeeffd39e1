/*
 * The unwinder's fast path, for a stack whose frames all have cached rules that need only the stack pointer and the
 * frame pointer. Nearly all stacks are such. It restores no other register, and gives the same chain as unwind.c.
 */
#pragma once

#include "src/symbols/unwind/unwind.h"

/* The plain form of a simple row at an address of the process. Its kind is PLAIN_NOT if there is none. */
struct plain_rule plain_frames_rule(const struct cfi_row *row, uint64_t address);
/* Fills in a complete chain. If it returns false, only the chain's addresses have been written to. */
bool plain_frames_unwind(struct recovery_cache *cache, const struct sample *sample, struct callchain *callchain);
