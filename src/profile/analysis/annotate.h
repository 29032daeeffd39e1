/* Builds the annotation of one function of a profile: its disassembly and its source. Runs on the analyser thread. */
#pragma once

#include "src/model/annotation.h"
#include "src/profile/analysis/symbolizer.h"

/* Returns the annotation, for the caller to release. If anything is missing from it, its remark says why. */
struct annotation *annotate_symbol(const struct symbolizer *symbolizer, uint32_t symbol);
