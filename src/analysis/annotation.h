/* Reads the code of one function of a profile. */
#pragma once

#include "src/analysis/tree.h"
#include "src/model/code.h"

/* For the caller to pass to code_release(). */
struct code *annotation_read(struct tree *tree, uint32_t symbol);
