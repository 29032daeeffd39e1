/* A function's instructions, with their source lines. */
#pragma once

#include "src/model/annotation.h"
#include "src/symbols/dso.h"

/* Adds to the code's instructions. On failure, its remark says why. `starts` has addresses that were sampled. */
bool disassembly_read(struct dso *dso, const struct elf_symbol *function, const struct symtab *starts,
                      struct annotation *annotation);
