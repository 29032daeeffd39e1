/* Prints the catalog's events, or the sets. Each is tried as it is printed. */
#pragma once

#include "events/plan.h"
#include "ui/report/format.h"

struct listing_setup {
	FILE *out;
	const struct format *format;
	struct resolver *resolver;
	const char *words;
	struct catalog_scope scope;
	bool with_unavailable;
};

/* Adds to `notices` owned strings on what was left out. */
void listing_print_events(const struct listing_setup *setup, struct vector *notices);
void listing_print_sets(const struct listing_setup *setup, const struct vector *sets);
