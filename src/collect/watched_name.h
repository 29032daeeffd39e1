/*
 * Finds the address that a breakpoint event such as mem:counter:w names. An event has one address for all of its
 * threads, so the target must be one program. It reads the program's files, so the collector thread must not call it.
 */
#pragma once

#include <stdint.h>

#include "src/base/error.h"
#include "src/model/target.h"

struct watched_name {
	const char *text; /* NAME or MODULE:NAME. */
	bool is_code; /* It names a function, and not a variable. */

	/* The results: */
	uint64_t address, size; /* The size is 0 if it is not known. */
	/* The address holds only if the command is started with `fixes_addresses`. */
	bool needs_fixed_addresses;
};

/* `command_pid` is the target's command once that has been started, and otherwise 0. */
bool watched_name_find(struct watched_name *name, const struct target *target, pid_t command_pid, struct error *why);
