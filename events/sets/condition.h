/* The conditions in headings like [set NAME if CONDITION], by which the built-in sets follow the CPU. */
#pragma once

#include "src/base/vector.h"

/*
 * A condition is one or more of these, joined by " or ":
 * - "amd"; or "zen2" and "zen4", which also hold for all later Zens;
 * - the kernel's name for an Intel PMU, as in caps/pmu_name: "skylake", "sapphire_rapids";
 * - the name of several of those, from `families` in condition.c;
 * - an event that a core PMU lists in sysfs, as Arm's do for each event that they have.
 */
bool condition_holds(const char *condition, const struct vector *pmus);
