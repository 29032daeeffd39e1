/* What a wrong name may have been meant as. */
#pragma once

#include "events/catalog/catalog.h"

/* Writes up to three names from the catalog, as "a, b or c". False if none is close. */
bool suggest_names(struct catalog *catalog, const char *name, char *text, size_t size);
/* Replaces the remedy in the error about a wrong name, if it has a better one. */
void suggest_remedy(struct catalog *catalog, const char *name, struct error *err);
