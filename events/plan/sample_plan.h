/* Completes a request for samples with its event and its rate, within what the kernel allows. Main thread only. */
#pragma once

#include "events/plan/resolver.h"
#include "src/model/sampling.h"

/*
 * A NULL name gives the usual event for the kind of request, and without a frequency or a period it gets the usual
 * rate. Adds owned strings to `notices` for what had to be changed.
 */
bool sample_plan_resolve(struct resolver *resolver, const char *name, struct sampling *sampling, struct vector *notices,
                         struct error *err);
/* Whether its samples can tell the address of the data. */
bool sample_plan_has_addresses(const struct event *event);
