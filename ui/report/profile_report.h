/* What a report prints of a profile, worked out once for all the formats. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "ui/table/profile/code_listing.h"
#include "ui/table/profile/hotspots.h"

enum {
	MOST_RECENT_ROWS = 20
};

struct profile_report {
	const struct profile *profile;
	struct profile_query query; /* Recent for an interval's findings, and not for the final ones. */
	struct hotspots list, touches;
	/* If the user named a function: */
	uint32_t function;
	struct function_hotspots relatives;
	struct code_listing lines, instructions;
};

/* The busiest function of that name, which may lack its scopes, arguments and parameters, or follow MODULE:; or 0. */
uint32_t profile_report_find_function(const struct profile *profile, const char *name);
/* Says that there is none, with the nearest name. For the caller to free. */
char *profile_report_refuse_function(const struct profile *profile, const char *name);
/* `function` may be 0, and `code` NULL. */
void profile_report_make(struct profile_report *findings, const struct profile *profile,
                         const struct profile_query *query, uint32_t function, const struct annotation *code);
void profile_report_free(struct profile_report *findings);

/* Hands over each record in turn. */
void profile_report_write_records(FILE *out, const struct profile_report *findings,
                                  void (*write)(FILE *out, json_t *record));
void profile_report_write_text(FILE *out, const struct profile_report *findings);
/* The lines of its summary, each after `prefix`. */
void profile_report_write_summary(FILE *out, const struct profile *profile, const char *prefix);
