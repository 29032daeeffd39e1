/* Turns a name into an event that this user can really count on this target, or says why not. Main thread only. */
#pragma once

#include "events/catalog/catalog.h"
#include "events/plan/replay_plan.h"
#include "src/model/target.h"

/* What trials have shown of the target. */
struct resolver {
	const struct target *target;
	int refusal; /* Why no thread of the target can have a session, or 0. */
	bool kernel_mode; /* Counters may include it. */
	bool may_count_all; /* The target is named, and all of it can have sessions. */
	bool tracepoints_open;
	unsigned last_id;
	struct vector pmus;
	struct vector kept; /* Owns what events point to, so they can be counted only while the resolver lives. */
	struct catalog catalog; /* Use resolver_catalog(). */
	struct vector notices; /* Owned strings, for the front end to take. */
	const struct recorded_events *recorded; /* In a replay, where only resolver_resolve() works; otherwise NULL. */
};

/* Before any other thread starts. Free it even after a failure. */
bool resolver_init(struct resolver *resolver, const struct target *target, struct error *err);
void resolver_free(struct resolver *resolver);
struct catalog *resolver_catalog(struct resolver *resolver);

/*
 * Gives the event a new id. A wrong name has the status of a wrong command line, and gets the nearest right ones. Any
 * other error is the reason alone, without the name.
 */
bool resolver_resolve(struct resolver *resolver, const char *name, struct event *event, struct error *err);
/* The same for an event of the default set, which /proc must be able to supply when the budget closes its counters. */
bool resolver_resolve_default(struct resolver *resolver, const char *name, struct event *event, struct error *err);
/* The same for sampling: /proc is no source, and a clock samples only in its scope. It gets no id. */
bool resolver_resolve_sampled(struct resolver *resolver, const char *name, struct event *event, struct error *err);
/* Whether resolver_resolve() would succeed. Quick even for a wrong name. */
bool resolver_try(struct resolver *resolver, const char *name, struct error *why);
/* Tries a row of the catalog, unless that has been done. Returns why it cannot be counted, or NULL. */
const char *resolver_try_row(struct resolver *resolver, struct catalog_row *row);
