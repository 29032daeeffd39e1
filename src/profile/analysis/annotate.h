/* Builds the annotation of one function of a profile: its disassembly and its source. Runs on the analyser thread. */
#pragma once

#include "src/model/annotation.h"
#include "src/profile/analysis/symbolizer.h"

/* Returns the annotation, for the caller to release. If anything is missing from it, its remark says why. */
struct annotation *annotate_symbol(const struct symbolizer *symbolizer, uint32_t symbol);
/* Likewise, but NULL for a function with more machine code than this. */
struct annotation *annotate_symbol_within(const struct symbolizer *symbolizer, uint32_t symbol, uint64_t code_bytes);
/* Whether the symbol has a file of code or of source, and none of its debug information is still to come. */
bool annotate_is_ready(const struct symbolizer *symbolizer, uint32_t symbol);

/*
 * Lists the function's sampled addresses, which are known to start an instruction. Returns some address inside the
 * function, or 0.
 */
uint64_t annotate_list_starts(const struct profile *profile, uint32_t symbol, struct symtab *starts);
