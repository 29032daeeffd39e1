/* PAPI's preset names, and the generic events that stand in for them. */
#pragma once

#include <stddef.h>

struct papi_preset {
	const char *name, *meaning;
	const char *event; /* Or NULL. */
	const char *formula; /* For one that takes several events; or NULL. */
};

/* Ends with a NULL name. */
extern const struct papi_preset papi_presets[];

/* In any letter case; NULL if there is none. */
const struct papi_preset *papi_find(const char *name);
/* Always names the event that is really counted, which can be narrower than the preset. */
void papi_describe(const struct papi_preset *preset, char *text, size_t size);
