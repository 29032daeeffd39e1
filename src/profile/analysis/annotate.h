/* Reads the code of one function of a profile. */
#pragma once

#include "src/model/annotation.h"
#include "src/profile/analysis/call_tree.h"

/* For the caller to pass to annotation_release(). */
struct annotation *annotate_symbol(struct call_tree *tree, uint32_t symbol);
