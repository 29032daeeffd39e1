/*
 * The frames of generated code. Unlike a binary's, such code is replaced while the process runs, and its runtime may
 * describe it only after it was sampled. A frame of which more may yet be learnt is therefore changed in place later.
 */
#pragma once

#include "src/profile/analysis/symbolizer.h"

/* The frame for an address of generated code, or for a runtime's token; 0 if there is no room. */
uint32_t jit_frames_find(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address);
/* Gives frames the names and lines that the runtime has written since they were sampled. */
void jit_frames_complete(struct symbolizer *symbolizer, struct process_entry *process);
