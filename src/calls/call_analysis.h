/*
 * Turns the evidence of calls into their details. It sets up each process's maps, and leaves the rest to call_stacks
 * and call_values. Runs on the analyser thread, and keeps nothing from one run to the next.
 */
#pragma once

#include "src/calls/call_evidence.h"
#include "src/symbols/dso_cache.h"

/* Fills in the detail of each `struct call_evidence`, and discards the evidence. `are_spans` is for --until. */
void call_analysis_run(const struct vector *evidence, struct dso_cache *dso_cache, bool are_spans);
