/* Parses a point in time as people type it, to go to it in the history or a recording. All times are Unix seconds. */
#pragma once

#include "src/base/error.h"

enum {
	TIMESTAMP_SIZE = 40
};

/* What a typed time is relative to: the beginning and end of the history, and the moment that is shown. */
struct timestamp_context {
	double first, shown, last;
	bool counts_back; /* An unsigned duration counts back from `last`, not forward from `first`. */
	bool is_beginning; /* A relative time means the interval that begins there, not the one that ends there. */
};

/*
 * Parses a day, a time of day and a zone, as doc/timeline.md lists them; Unix seconds; -1m or +30s from what is shown;
 * 10m; start; or end. A day or a year that is left out is the one that puts the time inside the history, and nearest to
 * what is shown. The user means the first interval that ends at `*time` or later.
 */
bool timestamp_parse(const char *text, const struct timestamp_context *context, double *time, struct error *err);
/* Whether the text is a time of day without a day. */
bool timestamp_lacks_day(const char *text);

/*
 * Writes a moment that leads to the interval between the two times, whatever the reader's zone: in ISO 8601, as one
 * word that needs no quoting, and in whole seconds if those suffice.
 */
void timestamp_format_interval(char text[TIMESTAMP_SIZE], double begin_time, double end_time);
