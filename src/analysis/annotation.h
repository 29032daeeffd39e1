/* Reads the code of one function of a profile. */
#pragma once

#include "src/analysis/tree.h"
#include "src/model/code.h"

/* For the caller to pass to annotation_release(). */
struct annotation *annotate_symbol(struct call_tree *tree, uint32_t symbol);
