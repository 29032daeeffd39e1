/* Prints the catalog's events, or the sets. Each is tried as it is printed. */
#pragma once

#include "events/plan/plan.h"
#include "ui/report/format.h"

struct catalog_report_setup {
	FILE *out;
	const struct format *format;
	struct resolver *resolver;
	const char *words;
	struct catalog_scope scope;
	bool with_unavailable;
};

/* Adds to `notices` owned strings on what was left out. */
void catalog_report_events(const struct catalog_report_setup *setup, struct vector *notices);
void catalog_report_sets(const struct catalog_report_setup *setup, const struct vector *sets);
