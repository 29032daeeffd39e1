/* Suggests what the user may have meant by an event name that does not exist. */
#pragma once

#include "events/catalog/catalog.h"

/* Writes up to three names from the catalog, as "a, b or c". False if none is close. */
bool suggest_names(struct catalog *catalog, const char *name, char *text, size_t size);
/* Replaces the remedy in the error about a wrong name, if there is a better one, such as "did you mean cycles?". */
void suggest_remedy(struct catalog *catalog, const char *name, struct error *err);
