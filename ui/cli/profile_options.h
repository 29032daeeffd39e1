/* The options of pfmtop profile: the functions of their rows in the table of options, and the check of them all. */
#pragma once

#include "ui/cli/options.h"

typedef bool profile_option(struct options *options, const char *argument, struct error *err);

profile_option profile_options_frequency, profile_options_period, profile_options_stacks, profile_options_by,
	profile_options_buffer, profile_options_on_full, profile_options_entries, profile_options_off_cpu,
	profile_options_recent, profile_options_inlined, profile_options_function;

/* After the last option. It takes the event and the order from -e and --sort. */
bool profile_options_finish(struct options *options, struct error *err);
