/*
 * Resolves the event of a profile, with all that precise sampling needs: mem-loads and mem-stores mean the same on
 * Intel and AMD, and :P gets the highest precision that opens. Main thread only.
 */
#pragma once

#include "events/plan/resolver.h"
#include "src/model/sampling.h"

/* Fills in the event of `sampling`, and adds owned strings to `notices`. Errors are those of resolver_resolve(). */
bool precise_plan_resolve(struct resolver *resolver, const char *name, struct sampling *sampling,
                          struct vector *notices, struct error *err);
/* The `enum memory_access` that a name such as mem-loads:u or cpu/mem-stores/ samples; 0 for any other name. */
unsigned precise_plan_accesses(const char *name);
