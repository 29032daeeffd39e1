/* PAPI's preset names, such as PAPI_TOT_CYC, and the generic perf events that stand in for them. */
#pragma once

#include <stddef.h>

struct papi_preset {
	const char *name, *meaning;
	const char *event; /* The generic event that stands in for it; or NULL. */
	const char *formula; /* For a preset that needs several events; or NULL. */
};

/* Ends with a NULL name. */
extern const struct papi_preset papi_presets[];

/* The preset as it applies to this CPU, by its name in any letter case; or NULL. */
const struct papi_preset *papi_find(const char *name);
/* Describes a preset. The text names the event that is really counted, which can be narrower than the preset. */
void papi_describe(const struct papi_preset *preset, char *text, size_t size);
