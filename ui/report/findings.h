/* What a report prints of a profile, worked out once for all the formats. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "ui/table/annotated.h"
#include "ui/table/hotlist.h"

enum {
	MOST_RECENT_ROWS = 20
};

struct findings {
	const struct profile *profile;
	struct lens lens; /* Recent for an interval's findings, and not for the final ones. */
	struct hotlist list, touches;
	/* If the user named a function: */
	uint32_t function;
	struct relatives relatives;
	struct annotated lines, instructions;
};

/* The busiest function of that name, which may lack its scopes, arguments and parameters, or follow MODULE:; or 0. */
uint32_t findings_find_function(const struct profile *profile, const char *name);
/* Says that there is none, with the nearest name. For the caller to free. */
char *findings_refuse_function(const struct profile *profile, const char *name);
/* `function` may be 0, and `code` NULL. */
void findings_make(struct findings *findings, const struct profile *profile, const struct lens *lens, uint32_t function,
                   const struct code *code);
void findings_free(struct findings *findings);

/* Hands over each record in turn. */
void findings_write_records(FILE *out, const struct findings *findings, void (*write)(FILE *out, json_t *record));
void findings_write_text(FILE *out, const struct findings *findings);
/* The lines of its summary, each after `prefix`. */
void findings_write_summary(FILE *out, const struct profile *profile, const char *prefix);
