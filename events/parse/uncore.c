#include "events/parse/uncore.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/pmu_terms.h"
#include "src/base/alloc.h"
#include "src/base/text.h"

#define DIGITS "0123456789"

/* Some drivers number their boxes by address, in hexadecimal. */
void uncore_unit_name(const struct pmu *pmu, char pattern[PMU_NAME_SIZE])
{
	memcpy(pattern, pmu->name, PMU_NAME_SIZE);
	char *suffix = strrchr(pattern, '_');

	if (suffix && strpbrk(suffix, DIGITS) && !suffix[1 + strspn(suffix + 1, DIGITS "abcdef")])
		*suffix = '\0';
}

bool uncore_box_matches(const struct pmu *pmu, const char *pattern)
{
	char unit[PMU_NAME_SIZE];

	uncore_unit_name(pmu, unit);
	const char *names[] = { pmu->name, unit, text_after(pmu->name, "uncore_"), text_after(unit, "uncore_") };

	for (size_t i = 0; pmu->kind == PMU_CPUS_ONLY && i < COUNT_OF(names); i++)
		if (names[i] && fnmatch(pattern, names[i], FNM_CASEFOLD) == 0)
			return true;
	return false;
}

bool uncore_is_same_unit(const struct pmu *a, const struct pmu *b)
{
	char units[2][PMU_NAME_SIZE];

	uncore_unit_name(a, units[0]);
	uncore_unit_name(b, units[1]);
	for (const char *left = units[0], *right = units[1];; left++, right++) {
		left += strspn(left, DIGITS);
		right += strspn(right, DIGITS);
		if (*left != *right || !*left)
			return *left == *right;
	}
}

struct event_part *uncore_list_boxes(const struct vector *pmus, const struct encoding *encoding, unsigned *count,
                                     struct error *err)
{
	struct event_part *boxes = alloc_zeroed(pmus->count + 1, sizeof *boxes);

	*count = 0;
	VECTOR_EACH (const struct pmu, pmu, pmus) {
		struct encoding own = *encoding;
		struct error ignored;

		if (!uncore_box_matches(pmu, encoding->boxes) ||
		    (*encoding->box_terms && !pmu_terms_encode(pmu, encoding->box_terms, &own, &ignored)))
			continue;
		if (own.scale != encoding->scale || strcmp(own.unit, encoding->unit) != 0) {
			error_set(err,
			          "%s and %s count it in different units, which do not add up; name each by itself",
			          encoding->pmu->name, pmu->name);
			free(boxes);
			return NULL;
		}
		struct event_part *box = &boxes[(*count)++];

		box->code = event_code_with_modifiers(own.code, encoding->code);
		box->code.type = pmu->type;
		memcpy(box->pmu, pmu->name, sizeof box->pmu);
	}
	return alloc_resize(boxes, *count + 1, sizeof *boxes);
}
