/* The command line. One table gives the parser, --help and the man page their options. */
#pragma once

#include "events/catalog/catalog.h"
#include "events/sets/choice.h"
#include "src/collect/schedule.h"
#include "src/model/run_info.h"
#include "ui/report/format.h"

enum job {
	JOB_MONITOR,
	JOB_DOCTOR,
	JOB_HELP,
	JOB_VERSION,
};

struct profile_options {
	bool is_wanted; /* pfmtop profile */
	const char *first_option; /* Of those that only it takes; or NULL. */
	char event[EVENT_NAME_SIZE]; /* Empty for the usual one. */
	struct sampling sampling; /* Still without its event. */
	struct profile_query query;
	const char *function; /* Or NULL. */
};

struct calls_options {
	bool is_wanted; /* pfmtop calls */
	const char *every; /* Or NULL. */
	const char *function_option,
		*listing_option; /* The first that only calls take, and that slices take too; or NULL. */
	struct call_request request; /* Still without its events. */
	bool is_summary;
};

struct options {
	enum job job;
	struct target target;
	struct timing timing; /* Its interval is 0 unless given. */
	struct choice choice; /* From -e and -m. */
	const char *set, *sort, *config; /* Or NULL. */
	bool threads, hide_idle, batch, names_follow;
	bool browses, lists_sets; /* pfmtop events, and what follows here. */
	char words[EVENT_NAME_SIZE];
	struct catalog_scope scope;
	struct profile_options profile;
	struct calls_options calls;
	const struct format *format;
	const char *output;
	uint64_t groups; /* Or 0. */
	bool replays;
	const char *record, *replay, *from; /* Or NULL. */
	enum run_view view; /* RUN_VIEW_COUNT unless given. */
	uint64_t given; /* A bit for each of the option types. */
};

struct option_type {
	char letter; /* Or 0. */
	const char *name;
	const char *argument; /* Or NULL. */
	const char *help;
	bool (*apply)(struct options *options, const char *argument, struct error *err);
};

/* Ends with a NULL name. */
extern const struct option_type option_types[];

/* The options point into `argv`. Free them even after a failure. */
bool options_parse(struct options *options, int argc, char **argv, struct error *err);
void options_free(struct options *options);
