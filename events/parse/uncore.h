/*
 * An uncore unit, such as the memory controller, has a PMU for each of its boxes: uncore_imc_0, uncore_imc_1 and so on.
 * An event that names no single box is counted on all of them, and added up.
 */
#pragma once

#include "events/parse/encoding.h"

/* Whether the PMU is a box that `pattern` stands for: uncore_imc, imc, or a wildcard such as uncore_imc_[01]. */
bool uncore_box_matches(const struct pmu *pmu, const char *pattern);
/* The pattern for all boxes of this one's unit. */
void uncore_unit_name(const struct pmu *pmu, char pattern[PMU_NAME_SIZE]);
/* Whether their names differ only in numbers. */
bool uncore_is_same_unit(const struct pmu *a, const struct pmu *b);

/* A counter for each box in `encoding->boxes` that has the event, in an array to free. NULL if their units differ. */
struct event_part *uncore_list_boxes(const struct vector *pmus, const struct encoding *encoding, unsigned *count,
                                     struct error *err);
