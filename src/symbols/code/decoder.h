/* capstone, set up for a module's machine. */
#pragma once

#include <capstone.h>

#include "src/symbols/dso.h"

enum {
	MAX_FUNCTION_BYTES = 1 << 20
};

/* As in ELF. */
int decoder_machine(const struct dso *dso);
/* False unless that is x86 or AArch64. */
bool decoder_open(const struct dso *dso, csh *decoder);
