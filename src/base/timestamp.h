/* Moments as people type them. All times are Unix seconds. */
#pragma once

#include "src/base/error.h"

/* What a typed moment is relative to. */
struct timestamp_context {
	double first, shown, last;
	bool counts_back; /* A bare length of time is one before `last`, and not one after `first`. */
	bool is_beginning; /* A relative moment means the interval that begins there, and not the one that ends there.
	                    */
};

/*
 * Takes 14:02, 14:02:11 or 2026-12-26 14:02:11 in local time; Unix seconds; -1m or +30s from what is shown; 10m;
 * start; or end. The interval that is meant is the first to end at `*time` or later.
 */
bool timestamp_parse(const char *text, const struct timestamp_context *frame, double *time, struct error *err);
