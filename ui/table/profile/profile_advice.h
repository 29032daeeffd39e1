/* What a profile lacks, in sentences with a cause and a remedy: lost samples, and hot code without names or lines. */
#pragma once

#include "ui/table/profile/profile_summary.h"

/* Adds the sentences, which the caller frees. */
void profile_advice_give(const struct profile *profile, enum profile_grouping by, struct vector *advice);
