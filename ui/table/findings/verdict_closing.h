/* The paragraphs that close a verdict: what a target without findings does, and what was ruled out or not checked. */
#pragma once

#include "ui/table/findings/finding.h"

/* Adds them to `paragraphs`, for the caller to free. */
void verdict_closing_tell(const struct verdict *verdict, struct vector *paragraphs);
