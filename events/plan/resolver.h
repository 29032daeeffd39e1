/*
 * Turns an event's name into a `struct event` that this user can really count on this target, or says why not. It finds
 * that out by opening and closing trial counters. A run has one resolver, which only the main thread may use.
 */
#pragma once

#include "events/catalog/catalog.h"
#include "events/plan/replay_plan.h"
#include "src/model/target.h"

/* The first fields say what trial counters have shown about the target. */
struct resolver {
	const struct target *target;
	int refusal; /* The errno with which all of the target's threads refuse counters, or 0. */
	bool kernel_mode; /* Counters may count in kernel mode too. */
	bool may_count_all; /* The target is a command or named tasks, and counters open on all of them. */
	bool tracepoints_open;
	bool counts_calls; /* For the caller to set if the events are chosen for single calls or slices. */
	bool counts_topdown; /* The latest plan does, and so may need every counter of the core. */
	pid_t command_pid; /* For the caller to set once the target's command has been started. */
	bool fixes_addresses; /* An event's address holds only if the command is started with addresses that are not
	                         random. */
	unsigned last_id;
	struct vector pmus;
	struct vendor_names vendor; /* Set its folder right after resolver_init(). */
	struct vector kept; /* Owns memory that events point to, so the resolver must outlive their counters. */
	struct catalog catalog; /* Use resolver_catalog(). */
	struct vector notices; /* Owned strings, for the front end to take. */
	const struct recorded_events *recorded; /* In a replay, what names are looked up in; otherwise NULL. */
};

enum resolve_purpose {
	RESOLVE_COUNTED,
	RESOLVE_DEFAULT, /* For the default set, which /proc must be able to supply when the budget closes counters. */
	RESOLVE_SAMPLED, /* /proc is no source, a clock keeps to its scope, and the event gets no id. */
	RESOLVE_TRIAL, /* See resolver_try(). */
};

/* Call before any other thread starts. Free the resolver even after a failure. */
bool resolver_init(struct resolver *resolver, const struct target *target, struct error *err);
void resolver_free(struct resolver *resolver);
struct catalog *resolver_catalog(struct resolver *resolver);

/*
 * Fills the event in, with a new id. A wrong name gives an error with STATUS_USAGE, which suggests the nearest right
 * ones. Any other error is the reason alone, without the name. A pattern must match a single tracepoint.
 */
bool resolver_resolve(struct resolver *resolver, const char *name, enum resolve_purpose purpose, struct event *event,
                      struct error *err);
/* Whether the event could be counted. It suggests no other names, so it is quick even for a wrong one. */
bool resolver_try(struct resolver *resolver, const char *name, struct error *why);
/* Tries a row of the catalog, unless that has been done. Returns why it cannot be counted, or NULL. */
const char *resolver_try_row(struct resolver *resolver, struct catalog_row *row);
