/* The state of a search in the catalog: what matches, and the unit masks and modifiers chosen for one event. */
#pragma once

#include "events/resolver.h"

enum {
	BROWSER_VALUE_SIZE = 20,
	BROWSER_NAME_SIZE = 512,
};

/* Set `resolver` and `scope`; the rest starts as zeros. */
struct browser {
	struct resolver *resolver;
	struct catalog_scope scope;
	char *searched_for; /* Owned; NULL if the rows are out of date. */
	struct vector rows;
	size_t events_searched;
	bool is_loading;
	struct catalog_row *typed; /* Owned: the first row, if the text is itself a way to name events; or NULL. */

	const struct catalog_row *configured;
	struct event_option options[NATIVE_OPTION_LIMIT];
	char values[NATIVE_OPTION_LIMIT][BROWSER_VALUE_SIZE]; /* Empty for an option that is not chosen. */
	size_t option_count;
};

void browser_free(struct browser *browser);

/* Brings `rows` up to date. */
void browser_search(struct browser *browser, const char *text);
void browser_set_scope(struct browser *browser, struct catalog_scope scope);
/* Loads some more of the other CPUs' tables, for a few milliseconds. False if there was nothing left. */
bool browser_load_some(struct browser *browser);

/* Fills in the options of a row, with its own unit mask chosen. */
void browser_configure(struct browser *browser, const struct catalog_row *row);
/* The name of that row's event with the chosen options. */
void browser_compose(const struct browser *browser, char name[BROWSER_NAME_SIZE]);
/* Adds owned paragraphs: that name with its encoding, and why it cannot be counted. */
void browser_describe(struct browser *browser, struct vector *paragraphs);
