/* The perf_event_attr with which a sampling event is opened. */
#pragma once

#include "src/perf/sample_event.h"

/* For one part of the sampled event. `setup->period` must not be NULL. */
struct perf_event_attr sample_attributes_make(const struct sample_event_setup *setup, struct event_code code,
                                              uint64_t sample_type);
/*
 * The kernel lowers its highest rate by itself when interrupts are slow, and then refuses new events above it. Each
 * sample carries its period, so a lower rate skews no share. Returns whether there is a lower rate to try.
 */
bool sample_attributes_lower_frequency(struct buffer_counts *counts, struct perf_event_attr *attributes);
/* For Intel's mem-loads-aux, as a counter that is always on and can lead an event with these attributes. */
struct perf_event_attr sample_attributes_of_aux(const struct perf_event_attr *attributes);
