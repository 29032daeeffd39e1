/* Chooses how to do top-down analysis on a machine, and writes out the formulas and the events of that method. */
#pragma once

#include "events/parse/formula.h"
#include "events/topdown/cores.h"
#include "src/os/sysfs.h"

struct method_machine {
	struct cpu_model model;
	const struct vector *pmus; /* From sysfs_list_pmus(). */
	bool has_smt;
	bool has_metrics; /* Intel's PERF_METRICS register can be used. */
};

struct method {
	/* By `enum core_kind`; both are NULL for a kind that the machine lacks. */
	const struct core *cores[CORE_KIND_COUNT];
	const struct pmu *pmus[CORE_KIND_COUNT];
	bool is_hybrid;
};

/* This machine. The result borrows `pmus`. */
struct method_machine method_this_machine(const struct vector *pmus);
/* False, with a reason that names the CPU, unless the formulas of all its types of core are known. */
bool method_choose(struct method *method, struct method_machine machine, struct error *why);
/* The share's formula, in percent. False if the method cannot tell that share. */
bool method_write_formula(const struct method *method, enum share share, char formula[FORMULA_SIZE]);

/* One of the events that the formulas use. */
struct method_input {
	enum core_kind kind;
	uint64_t code;
	char description[160];
};

/* False if the method has no event of this name. */
bool method_find_input(const struct method *method, const char *name, struct method_input *input);
