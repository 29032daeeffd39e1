/* The samples of two stretches of one profile, side by side as rates. */
#pragma once

#include "src/model/profile_history.h"
#include "ui/table/profile/caption.h"

/*
 * A profile to fold with a lens that compares. It borrows the tables of `profile`, and has only its stacks for itself.
 * NULL unless both stretches are of its request.
 */
struct profile *profile_diff_create(const struct profile *profile, const struct profile_range *shown,
                                    const struct profile_range *baseline);
void profile_diff_free(struct profile *contrast);

/* Whether the rates are percentages of the wall time; otherwise they are events a second. */
bool profile_diff_is_of_time(const struct sampling *sampling);
/* What the rates are of, such as "CPU%" or "page-faults/s". */
void profile_diff_name_unit(const struct sampling *sampling, char *text, size_t size);
/* Puts the rates in place of a caption's shares. With NULL, their titles. */
void profile_diff_caption(const struct sampling *sampling, const struct weights *weights, struct caption *caption);
