/* What works on this machine for this user, found by trying it on ourselves and on a child of our own. */
#pragma once

#include "src/base/error.h"

struct feature_check {
	const char *name; /* For scripts. */
	const char *purpose; /* What it is good for. */
	/* On failure `result` holds the cause and the remedy; on success it may hold a figure. */
	bool (*run)(struct error *result);
};

/* Ends with a NULL name. Run them before starting any thread. */
extern const struct feature_check feature_checks[];
