/*
 * An uncore unit, such as the memory controller, has a PMU for each of its boxes: uncore_imc_0, uncore_imc_1 and so on.
 * An event that names no single box is counted on all of them, and added up.
 */
#pragma once

#include "events/parse/encoding.h"

/* Whether the PMU is a box that `pattern` stands for: uncore_imc, imc, or a wildcard such as uncore_imc_[01]. */
bool uncore_box_matches(const struct pmu *pmu, const char *pattern);
/* Writes the name of the box's unit, which as a pattern matches all of that unit's boxes. */
void uncore_unit_name(const struct pmu *pmu, char pattern[PMU_NAME_SIZE]);
/* Whether two boxes' names differ only in numbers. */
bool uncore_is_same_unit(const struct pmu *a, const struct pmu *b);

/*
 * An array, for the caller to free, with a counter for each box of `encoding->boxes` that has the event. NULL if the
 * boxes count it in different units of measure.
 */
struct event_part *uncore_list_boxes(const struct vector *pmus, const struct encoding *encoding, unsigned *count,
                                     struct error *err);
