/* Named sets of events and metrics: those in events/sets, and the user's own. */
#pragma once

#include "events/sets/inifile.h"

#define SET_DEFAULT "overview"

enum {
	SET_NAME_SIZE = 32,
	SET_LIMIT = 200, /* Beside the built-in ones. */
};

struct set {
	char name[SET_NAME_SIZE];
	char description[SPEC_HELP_SIZE];
	struct vector events, metrics; /* Owned items. */
	bool is_built_in;
};

void set_free(struct set *set);
/* Takes an `events`, `metric NAME` or `help NAME` line. `other_keys` is for the message about any other. */
bool set_read_spec(struct set *set, const struct inifile_line *line, enum spec_need need, const char *other_keys,
                   struct error *err);

/* Adds owned lines: its events, and each metric with how to read it. */
void set_describe(const struct set *set, struct vector *lines);
/* Whether its name or description has this text, in any letter case. */
bool set_matches(const struct set *set, const char *text);

/* Whether it has an event or a metric of this name, in any letter case. False for NULL. */
bool set_contains(const struct set *set, const char *name);
bool set_is_built_in(const char *name);

/* The rest work on a vector of owned sets. */
bool set_add_built_in(struct vector *sets, struct error *err);
/* Takes a line under the heading [set NAME]. A set of the user's replaces a built-in one of that name. */
bool set_read_line(struct vector *sets, const char *name, const struct inifile_line *line, struct error *err);
/* In any letter case. NULL, with an error that lists them, if there is none. */
const struct set *set_find(const struct vector *sets, const char *name, struct error *err);
void set_free_all(struct vector *sets);
