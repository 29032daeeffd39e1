#include "events/sets/condition.h"

#include <stdlib.h>
#include <string.h>

#include "events/parse/pmu_terms.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/cpu_model.h"

#define OR " or "

/* inih cuts a heading at 49 characters, so long lists get names. A width is that of the P-cores. */
static const struct {
	const char *name, *condition;
} families[] = {
	{ "six_wide_hybrid", "alderlake_hybrid or meteorlake_hybrid" },
	{ "skymont_hybrid", "lunarlake_hybrid or arrowlake_hybrid or arrowlake_h_hybrid" },
	{ "eight_wide_hybrid", "skymont_hybrid or pantherlake_hybrid" },
};

/* 1 for the first Zen, and so on; 0 for another CPU. Families 0x17 and 0x19 each hold two generations. */
static unsigned zen_generation(struct cpu_model cpu)
{
	if (cpu.vendor != VENDOR_AMD || cpu.family < 0x17)
		return 0;
	if (cpu.family == 0x17)
		return cpu.model < 0x30 || (cpu.model >= 0x50 && cpu.model < 0x60) ? 1 : 2;
	if (cpu.family == 0x19)
		return cpu.model < 0x10 || (cpu.model >= 0x20 && cpu.model < 0x60) ? 3 : 4;
	return 5;
}

static bool describes(const char *word, const struct pmu *pmu)
{
	const char *generation = text_after(word, "zen");
	char name[PMU_NAME_SIZE];

	if (sysfs_read_pmu_file(name, sizeof name, pmu->name, "caps/pmu_name"))
		return strcmp(name, word) == 0 || pmu_terms_has_event(pmu, word);
	if (generation && strcmp(pmu->name, "cpu") == 0)
		return zen_generation(cpu_model_identify()) >= strtoul(generation, NULL, 10);
	return pmu_terms_has_event(pmu, word);
}

bool condition_holds(const char *condition, const struct vector *pmus)
{
	const char *rest = strstr(condition, OR);
	char *word = text_trimmed(condition, rest ? (size_t)(rest - condition) : strlen(condition));
	bool holds = strcmp(word, "amd") == 0 && cpu_model_identify().vendor == VENDOR_AMD;

	for (size_t i = 0; i < COUNT_OF(families); i++)
		holds = holds || (strcmp(word, families[i].name) == 0 && condition_holds(families[i].condition, pmus));
	VECTOR_EACH (const struct pmu, pmu, pmus)
		holds = holds || (pmu->kind == PMU_CORE && describes(word, pmu));
	free(word);
	return holds || (rest && condition_holds(rest + strlen(OR), pmus));
}
