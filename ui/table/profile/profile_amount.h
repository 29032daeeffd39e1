/* What a profile's weights stand for in absolute terms: nanoseconds, or events. */
#pragma once

#include "src/model/profile.h"
#include "ui/table/number.h"

/* UNIT_TIME, or UNIT_COUNT for events. */
enum unit profile_amount_unit(const struct sampling *sampling);
/* The nanoseconds or events that a `total` weight of 1 stands for. */
double profile_amount_per_weight(const struct sampling *sampling);
/* Whether every event or wait was measured, so that amounts are no estimates. */
bool profile_amount_is_exact(const struct profile *profile);
