/*
 * Plans profiles on AMD's instruction-based sampling (IBS), the only precise sampling that those CPUs have. IBS picks
 * operations of every kind, in user and kernel mode alike, so the plan also says which samples to keep.
 */
#pragma once

#include "events/plan/resolver.h"
#include "src/model/sampling.h"

enum {
	IBS_PERIOD_STEP = 16, /* IBS takes only multiples of this as its period, */
	IBS_SHORTEST_PERIOD = 144, /* and none below this. */
};

/*
 * Fills in the event and the filters of `sampling` if the name stands for IBS on this machine: ibs_op/.../,
 * ibs_fetch/.../, precise cycles, or any name for which `accesses` is not 0. `accesses` is a set of `enum
 * memory_access`.
 */
enum encode_result ibs_resolve(const struct resolver *resolver, const char *name, unsigned accesses,
                               struct sampling *sampling, struct error *err);
