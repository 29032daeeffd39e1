/*
 * The checks of pfmtop doctor. Each finds out whether one feature works on this machine for this user, by trying it on
 * pfmtop itself or on a child process.
 */
#pragma once

#include "src/base/error.h"

struct doctor_check {
	const char *name; /* Stable, for scripts. */
	const char *purpose; /* What the feature gives the user. */
	/* On failure `result` holds the cause and the remedy; on success it may hold a measurement to print. */
	bool (*run)(struct error *result);
};

/* Ends with a NULL name. Some checks fork, so run them before the collector starts. */
extern const struct doctor_check doctor_checks[];
