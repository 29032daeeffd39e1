#include "events/plan/core_pmus.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "events/parse/generic.h"
#include "events/parse/pmu_terms.h"

static bool is_generic(struct event_code code)
{
	return code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE;
}

bool core_pmus_can_count(const struct encoding *encoding)
{
	return is_generic(encoding->code) || encoding->code.type == PERF_TYPE_RAW ||
	       (encoding->pmu && encoding->pmu->kind == PMU_CORE);
}

/* Replaces the part's code by this PMU's code for the terms, and keeps its modifiers. */
static bool encode_on(const struct pmu *pmu, const char *terms, struct event_part *part)
{
	struct encoding own;
	struct error ignored;

	if (!pmu_terms_encode(pmu, terms, &own, &ignored))
		return false;
	part->code = event_code_with_modifiers(own.code, part->code);
	return true;
}

/* Gives the part the code that a vendor's list has for this type of core. False if the list has none. */
static bool use_listed_code(const struct pmu *pmu, const struct encoding *encoding, struct event_part *part)
{
	for (size_t i = 0; i < encoding->core_code_count; i++) {
		if (encoding->core_codes[i].type == pmu->type) {
			part->code = event_code_with_modifiers(encoding->core_codes[i], part->code);
			return true;
		}
	}
	return false;
}

/*
 * Arm's driver names the generic events in sysfs too. That helps where it takes no PMU's type in a generic code, as
 * before Linux 6.6, and where it maps `branches` to an event that Neoverse cores lack, as before 6.4.
 */
static int try_generic(const struct pmu *pmu, const struct generic_event *generic, core_pmus_trial *trial,
                       const void *context, struct event_part *part)
{
	int refusal = trial(part, context);

	if (refusal == ENOENT && pmu && generic && generic->arm_name && encode_on(pmu, generic->arm_name, part))
		return trial(part, context);
	return refusal;
}

static int try_on_core(const struct pmu *pmu, const struct encoding *encoding, core_pmus_trial *trial,
                       const void *context, struct event_part *part)
{
	*part = (struct event_part){ .code = encoding->code };
	memcpy(part->pmu, pmu->name, sizeof part->pmu);
	if (*encoding->core_terms && !encode_on(pmu, encoding->core_terms, part))
		return ENOENT;
	if (encoding->core_code_count && !use_listed_code(pmu, encoding, part))
		return ENOENT;
	if (!is_generic(part->code))
		return trial(part, context);
	const struct generic_event *generic = generic_find(part->code);

	part->code.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	return try_generic(pmu, generic, trial, context, part);
}

int core_pmus_choose_parts(const struct vector *pmus, const struct encoding *encoding, core_pmus_trial *trial,
                           const void *context, struct event *event)
{
	bool on_any_core = *encoding->core_terms || encoding->core_code_count > 1 ||
	                   (!encoding->pmu && is_generic(encoding->code));
	const struct pmu *core_pmu = NULL;
	size_t core_types = 0;
	int refusal = ENOENT;

	VECTOR_EACH (const struct pmu, pmu, pmus) {
		core_types += pmu->kind == PMU_CORE;
		core_pmu = pmu->kind == PMU_CORE ? pmu : core_pmu;
	}
	event->part_count = 0;
	if (core_types < 2 || !core_pmus_can_count(encoding) || (!on_any_core && !encoding->pmu)) {
		event->parts[0] = (struct event_part){ .code = encoding->code };
		if (encoding->pmu && encoding->pmu->kind == PMU_CPUS_ONLY)
			memcpy(event->parts[0].pmu, encoding->pmu->name, PMU_NAME_SIZE);
		refusal = try_generic(core_pmu, generic_find(encoding->code), trial, context, &event->parts[0]);
		event->part_count = refusal == 0;
	} else {
		unsigned core = 1;

		VECTOR_EACH (const struct pmu, pmu, pmus) {
			if (pmu->kind != PMU_CORE)
				continue;
			bool is_wanted = (on_any_core || pmu == encoding->pmu) && event->part_count < EVENT_PART_LIMIT;

			if (is_wanted)
				refusal = try_on_core(pmu, encoding, trial, context, &event->parts[event->part_count]);
			if (is_wanted && refusal == 0)
				event->parts[event->part_count++].core = core;
			else
				event->missing_cores |= core;
			core <<= 1;
		}
	}
	event->misses_some_cores = core_pmus_can_count(encoding) && event->part_count < core_types;
	return event->part_count ? 0 : refusal;
}
