/* The rules that turn evidence into findings. doc/why.md has the same table in words. */
#pragma once

#include "ui/table/findings/finding.h"

/* Fills in an empty verdict, all but the findings' texts. The evidence must outlive it. */
void finding_rules_judge(struct verdict *verdict, const struct evidence *evidence);
