/* An event or a metric that somebody has asked for, as text: checked for its form, but not yet tried. */
#pragma once

#include "events/parse/formula.h"
#include "src/base/vector.h"

enum {
	METRIC_LIMIT = 16,
	METRIC_NAME_SIZE = 40,
	SPEC_HELP_SIZE = 200,
	SPEC_PLACE_SIZE = 256,
};

/* What it means if an item cannot be had. */
enum spec_need {
	SPEC_REQUIRED, /* An error. */
	SPEC_DEFAULT, /* A notice, but an error for a wrong name. */
	SPEC_OPTIONAL, /* A notice. */
};

struct spec_origin {
	enum spec_need need;
	char place[SPEC_PLACE_SIZE]; /* For messages, as in "config.ini:12"; may be empty. */
	size_t indent; /* The columns before the text there. */
};

struct spec {
	char name[EVENT_NAME_SIZE];
	char title[EVENT_TITLE_SIZE]; /* From "NAME as TITLE"; or empty. */
	unsigned group; /* The same, and not 0, for the events within one pair of braces. */
	char formula[FORMULA_SIZE]; /* Empty for an event. */
	char help[SPEC_HELP_SIZE];
	struct spec_origin origin;
};

/* All add owned items, which replace those of the same name. An error does not name the place or the column. */
bool spec_add_events(struct vector *specs, const char *list, const struct spec_origin *origin, struct error *err);
/* Of the form NAME=FORMULA. */
bool spec_add_metric(struct vector *specs, const char *definition, const struct spec_origin *origin, struct error *err);
void spec_add_copy(struct vector *specs, const struct spec *spec);

/* NULL if there is none. */
struct spec *spec_find(const struct vector *specs, const char *name);
unsigned spec_last_group(const struct vector *specs);
/* Whether it is the first of a group. */
bool spec_leads_group(const struct vector *specs, const struct spec *spec);
/* False if there is none. */
bool spec_remove(struct vector *specs, const char *name);
/* Puts the place before an error, with the error's column unless that is 0. Returns false. */
bool spec_prefix_error(const struct spec_origin *origin, struct error *err);
