/* The config's section [profile]: defaults for the options of pfmtop profile, and for the screen's profiles. */
#pragma once

#include "events/sets/inifile.h"
#include "ui/table/profile/profile_query.h"

struct options;

/* Zeroed means that the section says nothing. */
struct config_profile {
	char event[EVENT_NAME_SIZE];
	struct spec_origin event_origin;
	uint64_t frequency, period, buffer_bytes;
	enum stack_method stacks;
	enum profile_grouping by;
	bool by_total, credits_inlined, by_own;
};

/* The limit of --buffer and of the key `buffer`. */
bool config_profile_check_buffer(uint64_t bytes, const char *typed, struct error *err);
/* Reads a line of the section. `key` has been through catalog_fold(). */
bool config_profile_read(struct config_profile *profile, const char *key, const struct inifile_line *line,
                         struct error *err);
/* Fills in what the command line has left open of `sampling` and `query`, other than the event and its period. */
void config_profile_apply(const struct config_profile *profile, const struct options *options,
                          struct sampling *sampling, struct profile_query *query);
