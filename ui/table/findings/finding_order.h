/* Puts findings in order: the worst first, but never a symptom before its cause. */
#pragma once

#include "ui/table/findings/finding.h"

/* Moves the findings that count from the verdict's `others` to its `findings`, and marks their kinds as found. */
void finding_order_rank(struct verdict *verdict);
