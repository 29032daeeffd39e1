/*
 * On an AMD CPU, a tight loop that shares its cache line with an execution breakpoint runs at about half speed,
 * although it never hits the breakpoint. The samples of a probed thread show how much time goes to such code, so that
 * the budget can be charged for it. Collector thread only.
 */
#pragma once

#include "src/calls/site_search.h"
#include "src/perf/perf_record.h"

/* What the samples of one process have shown. Zeroed means none yet. */
struct slowed_code {
	uint64_t samples, slowed_samples;
};

/* Whether probes of this method can slow code so. Their threads must then be sampled, even if no stacks are wanted. */
bool slowed_code_needs_samples(const struct call_request *request, enum probe_method method);
/* Counts a clock sample of a thread with breakpoints at `sites`. Returns the time that they took from it, in ns. */
double slowed_code_take_sample(struct slowed_code *slowed, const struct site_set *sites, const struct sample *sample);
/* Whether so much of the process's time is in slowed code that the budget and the user must know. */
bool slowed_code_matters(const struct slowed_code *slowed);
