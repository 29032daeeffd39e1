/*
 * A set is a named list of events and metrics. The .ini files in this folder are compiled in as the built-in sets, and
 * the config adds the user's own. The config owns all the sets.
 */
#pragma once

#include "events/sets/inifile.h"

#define SET_DEFAULT "overview"

enum {
	SET_NAME_SIZE = 32,
	SET_LIMIT = 200, /* Not counting the built-in sets. */
};

struct set {
	char name[SET_NAME_SIZE];
	char description[SPEC_HELP_SIZE];
	struct vector events, metrics; /* Owned specs. */
	bool is_built_in;
};

void set_free(struct set *set);
/* Reads an `events`, `metric NAME` or `help NAME` line. The error about any other key lists `other_keys` too. */
bool set_read_spec(struct set *set, const struct inifile_line *line, enum spec_need need, const char *other_keys,
                   struct error *err);

/* Adds owned lines of text: the set's events, and each metric with its help. */
void set_describe(const struct set *set, struct vector *lines);
/* Whether the set's name or description contains this text, in any letter case. */
bool set_matches(const struct set *set, const char *text);

/* Whether the set, which may be NULL, has an event or a metric of this name, in any letter case. */
bool set_contains(const struct set *set, const char *name);
bool set_is_built_in(const char *name);

/* In the functions below, `sets` is a vector of owned sets. */
bool set_add_built_in(struct vector *sets, struct error *err);
/* Reads a line under the heading [set NAME]. A set of the user's replaces a built-in one of that name. */
bool set_read_line(struct vector *sets, const char *name, const struct inifile_line *line, struct error *err);
/* Finds a set by its name in any letter case. NULL, with an error that lists the sets, if there is none. */
const struct set *set_find(const struct vector *sets, const char *name, struct error *err);
void set_free_all(struct vector *sets);
