/* Compares two ranges of time within one profile. Their weights become rates, since the ranges differ in length. */
#pragma once

#include "src/model/profile_history.h"

/*
 * A profile for a query with `is_diff`, whose `total` weights are the shown rates and whose `baseline` weights are the
 * others. It owns its stacks and borrows the other tables of `profile`. NULL unless both ranges are of its sampling.
 */
struct profile *profile_diff_create(const struct profile *profile, const struct profile_range *shown,
                                    const struct profile_range *baseline);
void profile_diff_free(struct profile *diff);

/* Whether the rates are percentages of the wall time; otherwise they are events a second. */
bool profile_diff_is_of_time(const struct sampling *sampling);
/* What the rates are of, such as "CPU%" or "page-faults/s". */
void profile_diff_name_unit(const struct sampling *sampling, char *text, size_t size);
