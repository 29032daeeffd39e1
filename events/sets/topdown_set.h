/* Gives the built-in set "topdown" its metrics, which depend on the CPU. */
#pragma once

#include "events/sets/set.h"
#include "events/topdown/method.h"

/* Whether the set, which may be NULL, is that one. */
bool topdown_set_is(const struct set *set);
/* Adds a metric for each share that the method can tell. With NULL, level 1 is added only to be described. */
void topdown_set_fill(struct set *set, const struct method *method);
