/* A search in the catalog of events: what matches, and the unit masks and modifiers chosen for one event. */
#pragma once

#include "events/plan/resolver.h"

enum {
	EVENT_BROWSER_VALUE_SIZE = 20,
	EVENT_BROWSER_NAME_SIZE = 512,
};

/* Start from zeros, with `resolver` set. */
struct event_browser {
	struct resolver *resolver;
	struct catalog_scope scope;
	char *searched_for; /* Owned; NULL if the rows are out of date. */
	struct vector rows; /* The catalog's rows that match, the best first. */
	size_t events_searched;
	bool is_loading; /* Some tables of other CPUs have yet to be loaded. */
	bool awaits_perf; /* perf has not given its list yet. */
	struct catalog_row *typed; /* Owned: the first row, if the search text itself names events; or NULL. */

	const struct catalog_row *configured; /* The row that the options belong to; or NULL. */
	struct event_option options[EVENT_OPTION_LIMIT];
	char values[EVENT_OPTION_LIMIT][EVENT_BROWSER_VALUE_SIZE]; /* Empty for an option that is not chosen. */
	size_t option_count;
};

void event_browser_free(struct event_browser *browser);

/* Brings `rows` up to date for this search text. */
void event_browser_search(struct event_browser *browser, const char *text);
void event_browser_set_scope(struct event_browser *browser, struct catalog_scope scope);
/* Loads some more of the other CPUs' tables or of perf's list, for a few milliseconds. False if there was nothing left.
 */
bool event_browser_load_some(struct event_browser *browser);

/* Fills in the options of a row, with its own unit mask chosen. */
void event_browser_configure(struct event_browser *browser, const struct catalog_row *row);
/* Writes the name of the configured event with the chosen options. */
void event_browser_compose(const struct event_browser *browser, char name[EVENT_BROWSER_NAME_SIZE]);
/* Adds owned paragraphs: the configured event's name and encoding, and why it cannot be counted if it cannot. */
void event_browser_describe(struct event_browser *browser, struct vector *paragraphs);
