/* Chooses the event and the rate of a profile, within what the kernel allows. Main thread only. */
#pragma once

#include "events/plan/resolver.h"
#include "src/model/sampling.h"

/*
 * Completes `sampling`. With a NULL name it picks the default event, and without a frequency or a period the default
 * rate. Adds owned strings to `notices` for whatever it had to change.
 */
bool sample_plan_resolve(struct resolver *resolver, const char *name, struct sampling *sampling, struct vector *notices,
                         struct error *err);
/* Whether the event's samples carry the address of the data that was accessed. */
bool sample_plan_has_addresses(const struct event *event);
/* The default rate for sampling so many CPUs at once. One thread has to read and unwind all their samples. */
uint64_t sample_plan_frequency_for_cpus(size_t cpus);
