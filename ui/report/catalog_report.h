/* The report of `pfmtop events`: the events or the sets that match a search, each tried on this machine. */
#pragma once

#include "events/plan/plan.h"
#include "ui/report/printer.h"

struct catalog_report_setup {
	struct printer *printer; /* Not started yet. */
	struct resolver *resolver;
	const char *words; /* The words to search for. */
	struct catalog_scope scope;
	bool with_unavailable;
};

/* Prints the matching events. Adds to `notices` sentences on what was left out, which the caller frees. */
void catalog_report_events(const struct catalog_report_setup *setup, struct vector *notices);
void catalog_report_sets(const struct catalog_report_setup *setup, const struct vector *sets);
