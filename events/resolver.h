/* Turns names into events that this user can really count on this target, and says what is lost. Main thread only. */
#pragma once

#include "src/base/error.h"
#include "src/model/event.h"
#include "src/model/target.h"

/* What trials have shown of the target. */
struct resolver {
	int refusal; /* Why no thread of the target can have a session, or 0. */
	bool kernel_mode; /* Counters may include it. */
	bool reaches_all; /* The target is named, and all of it can have sessions. */
	unsigned last_id;
	char missing[128]; /* In a few words, the defaults that had to be left out. */
	struct vector notices; /* Owned strings, for the front end to take. */
};

void resolver_init(struct resolver *resolver, const struct target *target);
void resolver_free(struct resolver *resolver);

/* Adds a comma-separated list of names, passing over those that are there. On failure the list may hold some. */
bool resolver_add(struct resolver *resolver, struct event_list *list, const char *names, struct error *err);
/* Adds those of the default events that can be counted. */
void resolver_add_defaults(struct resolver *resolver, struct event_list *list);

/* One short line on what `list` lacks here; empty if nothing. */
void resolver_summarise(const struct resolver *resolver, const struct event_list *list, char *line, size_t size);
