#include "events/topdown/method.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "events/parse/pmu_terms.h"
#include "src/base/text.h"
#include "src/perf/diagnosis.h"

#define OTHER_SETS "use the sets ipc, cache and branch instead"

static const struct {
	const char *pmu, *prefix, *name;
} kinds[CORE_KIND_COUNT] = {
	[CORE_MAIN] = { "cpu_core", TOPDOWN_PREFIX, "P-cores" },
	[CORE_EFFICIENT] = { "cpu_atom", TOPDOWN_E_CORE_PREFIX, "E-cores" },
	[CORE_LOW_POWER] = { "cpu_lowpower", TOPDOWN_LOW_POWER_PREFIX, "low-power E-cores" },
};

struct method_machine method_this_machine(const struct vector *pmus)
{
	struct method_machine machine = { cpu_model_identify(), pmus, .has_smt = cpu_model_has_smt() };

	VECTOR_EACH (const struct pmu, pmu, pmus)
		machine.has_metrics |= pmu->kind == PMU_CORE && pmu_terms_has_event(pmu, "slots") &&
		                       pmu_terms_has_event(pmu, "topdown-fe-bound");
	return machine;
}

static const struct core *adapt_core(const struct core *core, const struct method_machine *machine)
{
	if (core->with_smt && machine->has_smt)
		return core->with_smt;
	if (core->without_metrics && !machine->has_metrics)
		return core->without_metrics;
	return core->before_r0p3 && machine->model.revision < 3 ? core->before_r0p3 : core;
}

/* CORE_KIND_COUNT if the PMU's type of core cannot be told. */
static enum core_kind kind_of(const struct pmu *pmu, const struct cpu_row *row, const struct method_machine *machine,
                              size_t core_pmus)
{
	if (!row->cores[CORE_EFFICIENT])
		return core_pmus == 1 ? CORE_MAIN : CORE_KIND_COUNT;
	/*
	 * A hybrid model with one plain PMU has only P-cores if that has PERF_METRICS. Otherwise this is a VM, whose
	 * CPUs may run on either type.
	 */
	if (!machine->has_metrics)
		return CORE_KIND_COUNT;
	enum core_kind kind = CORE_MAIN;

	while (core_pmus > 1 && kind < CORE_KIND_COUNT && strcmp(kinds[kind].pmu, pmu->name) != 0)
		kind++;
	return kind;
}

bool method_choose(struct method *method, struct method_machine machine, struct error *why)
{
	const struct cpu_row *row = cores_find(machine.model);
	char cpu[CPU_MODEL_TEXT_SIZE];
	size_t core_pmus = 0;

	VECTOR_EACH (const struct pmu, pmu, machine.pmus)
		core_pmus += pmu->kind == PMU_CORE;
	*method = (struct method){ .is_hybrid = core_pmus > 1 };
	cpu_model_describe(machine.model, cpu);
	if (core_pmus == 0)
		return diagnosis_no_pmu(why);
	if (!row)
		return error_set(why, "pfmtop has no top-down formulas for this CPU (%s); " OTHER_SETS, cpu);
	if (!row->cores[CORE_MAIN])
		return error_set(why, "this CPU (%s) does not count pipeline slots; use the set stalls instead",
		                 row->name);
	VECTOR_EACH (const struct pmu, pmu, machine.pmus) {
		if (pmu->kind != PMU_CORE)
			continue;
		enum core_kind kind = kind_of(pmu, row, &machine, core_pmus);

		if (kind == CORE_KIND_COUNT || !row->cores[kind])
			return error_set(why,
			                 "pfmtop cannot tell which type of core the PMU %s of this CPU (%s) counts; %s",
			                 pmu->name, row->name, OTHER_SETS);
		method->cores[kind] = adapt_core(row->cores[kind], &machine);
		method->pmus[kind] = pmu;
	}
	return true;
}

static void write_out(char text[FORMULA_SIZE], const char *formula, const struct method *method, enum core_kind kind)
{
	text_append(text, FORMULA_SIZE, "%s", *text ? " + " : "");
	for (; *formula; formula++) {
		if (*formula == 'W')
			text_append(text, FORMULA_SIZE, "%u", method->cores[kind]->width);
		else if (*formula == '$')
			text_append(text, FORMULA_SIZE, "%s", kinds[kind].prefix);
		else
			text_append(text, FORMULA_SIZE, "%c", *formula);
	}
}

/* On a hybrid CPU, a share is of the slots of all types of core that can tell it. */
bool method_write_formula(const struct method *method, enum share share, char formula[FORMULA_SIZE])
{
	char part[FORMULA_SIZE] = "";
	char whole[FORMULA_SIZE] = "";

	for (enum core_kind kind = 0; kind < CORE_KIND_COUNT; kind++) {
		const struct core *core = method->cores[kind];

		if (core && core->formulas->shares[share]) {
			write_out(part, core->formulas->shares[share], method, kind);
			write_out(whole, core->formulas->all, method, kind);
		}
	}
	/* Counts that were scaled or rounded separately can give a little less than nothing, or more than all. */
	*formula = '\0';
	text_append(formula, FORMULA_SIZE, "100 * min(1, max(0, (%s) / (%s)))", part, whole);
	return *part;
}

bool method_find_input(const struct method *method, const char *name, struct method_input *input)
{
	for (enum core_kind kind = 0; kind < CORE_KIND_COUNT; kind++) {
		const char *rest = method->cores[kind] ? text_after(name, kinds[kind].prefix) : NULL;

		for (enum input i = 0; rest && i < INPUT_COUNT; i++) {
			if (!method->cores[kind]->codes[i] || strcasecmp(rest, input_types[i].name) != 0)
				continue;
			*input = (struct method_input){ kind, .code = method->cores[kind]->codes[i] };
			snprintf(input->description, sizeof input->description, "%s%s%s (r%" PRIx64 ")",
			         input_types[i].description, method->is_hybrid ? ", on the " : "",
			         method->is_hybrid ? kinds[kind].name : "", input->code);
			return true;
		}
	}
	return false;
}
