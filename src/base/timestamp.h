/* Parses a point in time as people type it, to go to it in the history or a recording. All times are Unix seconds. */
#pragma once

#include "src/base/error.h"

/* What a typed time is relative to: the beginning and end of the history, and the moment that is shown. */
struct timestamp_context {
	double first, shown, last;
	bool counts_back; /* An unsigned duration counts back from `last`, not forward from `first`. */
	bool is_beginning; /* A relative time means the interval that begins there, not the one that ends there. */
};

/*
 * Parses 14:02, 14:02:11 or 2026-12-26 14:02:11 in local time; Unix seconds; -1m or +30s from what is shown; 10m;
 * start; or end. The user means the first interval that ends at `*time` or later.
 */
bool timestamp_parse(const char *text, const struct timestamp_context *context, double *time, struct error *err);
