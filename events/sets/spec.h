/*
 * A spec is one event or metric as the user wrote it, after -e or -m or in a set. Its syntax has been checked, but its
 * event names have not been looked up. Specs are kept in vectors that own them.
 */
#pragma once

#include "events/parse/formula.h"
#include "src/base/vector.h"

enum {
	METRIC_LIMIT = 16,
	METRIC_NAME_SIZE = 40,
	SPEC_HELP_SIZE = 200,
	SPEC_PLACE_SIZE = 256,
};

/* What the user gets if a spec cannot be counted. */
enum spec_need {
	SPEC_REQUIRED, /* An error. */
	SPEC_DEFAULT, /* A notice, but an error for a wrong name. */
	SPEC_OPTIONAL, /* A notice. */
};

struct spec_origin {
	enum spec_need need;
	char place[SPEC_PLACE_SIZE]; /* For messages, as in "config.ini:12"; may be empty. */
	size_t indent; /* How many columns of that line come before the spec's text. */
};

struct spec {
	char name[EVENT_NAME_SIZE];
	char title[EVENT_TITLE_SIZE]; /* From "NAME as TITLE"; or empty. */
	unsigned group; /* Events within one pair of braces share a number; 0 for the others. */
	char formula[FORMULA_SIZE]; /* Empty for an event. */
	char help[SPEC_HELP_SIZE];
	struct spec_origin origin;
};

/* Parses a list like a,{b,c}:u. A new spec replaces one of the same name. Errors do not name the place. */
bool spec_add_events(struct vector *specs, const char *list, const struct spec_origin *origin, struct error *err);
/* Like spec_add_events(), for one NAME=FORMULA. */
bool spec_add_metric(struct vector *specs, const char *definition, const struct spec_origin *origin, struct error *err);
void spec_add_copy(struct vector *specs, const struct spec *spec);

/* NULL if no spec has this name. */
struct spec *spec_find(const struct vector *specs, const char *name);
unsigned spec_last_group(const struct vector *specs);
/* Whether the spec is the first of a group in braces. */
bool spec_leads_group(const struct vector *specs, const struct spec *spec);
/* Removes the spec with this name. False if there is none. */
bool spec_remove(struct vector *specs, const char *name);
/* Puts the spec's place before an error's message, and the error's column unless that is 0. Returns false. */
bool spec_prefix_error(const struct spec_origin *origin, struct error *err);
