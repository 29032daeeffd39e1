/* What each CPU needs for top-down analysis, as data: its types of core, their raw event codes, and their formulas. */
#pragma once

#include <stdint.h>

#include "events/topdown/shares.h"
#include "src/os/cpu_model.h"

/* The events that the formulas use. A core has only some of them. */
enum input {
	INPUT_SLOTS,
	INPUT_CYCLES,
	INPUT_RETIRED,
	INPUT_ISSUED,
	INPUT_BAD,
	INPUT_FRONTEND,
	INPUT_BACKEND,
	INPUT_STALLED,
	INPUT_RECOVERY,
	INPUT_DROPPED,
	INPUT_CLEARS,
	INPUT_BRANCH_MISSES,
	INPUT_ALONE,
	INPUT_REFERENCE,
	INPUT_HEAVY,
	INPUT_MISPREDICTED,
	INPUT_LATENCY,
	INPUT_MEMORY,
	INPUT_COUNT,
};

struct input_type {
	const char *name, *description;
};

extern const struct input_type input_types[INPUT_COUNT];

/*
 * Formulas that each give a number of slots, so that those of several types of core can be added up. $NAME stands for
 * an input, and W for the core's width.
 */
struct core_formulas {
	const char *all;
	const char *shares[SHARE_COUNT]; /* NULL for a share that the core cannot tell. */
};

struct core {
	unsigned width; /* Slots in a cycle. */
	const struct core_formulas *formulas;
	const uint64_t *codes; /* For each input, its `config`; 0 if the core lacks it. */
	const uint64_t *sampled_codes; /* For each share, the event whose samples show where it arises; or 0. */

	/* What takes this core's place in some circumstances; or NULL. */
	const struct core *with_smt;
	const struct core *without_metrics; /* Where Intel's PERF_METRICS register cannot be used. */
	const struct core *before_r0p3; /* On Arm. */
};

enum core_kind {
	CORE_MAIN, /* The only type, or the P-core of a hybrid CPU. */
	CORE_EFFICIENT,
	CORE_LOW_POWER,
	CORE_KIND_COUNT,
};

struct cpu_row {
	const char *name;
	enum vendor vendor;
	unsigned family;
	const char *models; /* In hexadecimal, as in "4e 60-af". */
	const struct core *cores[CORE_KIND_COUNT]; /* None for a CPU that is known to count no slots. */
};

/* NULL for an unknown CPU. */
const struct cpu_row *cores_find(struct cpu_model model);
