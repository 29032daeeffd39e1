/* Searches the catalog for words in the events' names and descriptions, and ranks what it finds. */
#pragma once

#include "events/catalog/catalog.h"

enum {
	SEARCH_WORD_LIMIT = 16
};

/*
 * Fills `rows` with the loaded rows that have all the words, the best first; with no word, with all the events. A unit
 * mask is listed only if it matches better than its event. Returns how many events were searched.
 */
size_t search_catalog(const struct catalog *catalog, struct catalog_scope scope, const char *words,
                      struct vector *rows);
