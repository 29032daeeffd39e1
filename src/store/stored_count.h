/* A `struct count` as a recording stores it: the number, and as much of its accuracy as is ever shown. */
#pragma once

#include "src/model/count.h"

/* These numbers are part of the format. */
enum quality {
	QUALITY_EXACT,
	QUALITY_LOWER_BOUND,
	QUALITY_ESTIMATE,
	QUALITY_NOT_COUNTED,
	QUALITY_DENIED,
	QUALITY_UNSUPPORTED,
	QUALITY_NONE,
	QUALITY_COUNT,
};

/* Zeroed means exactly 0. */
struct stored_count {
	double number; /* NAN if it is not known. */
	unsigned quality;
	/* The counted share of the time, in thousandths, for the two kinds of estimate; otherwise 0. */
	unsigned coverage;
};

struct stored_count stored_count_of(struct count count);
/* Rebuilds a count. `cpu_ns` is split into its counted and missed time, by the coverage. */
struct count stored_count_to_count(struct stored_count stored, double cpu_ns);
/* Whether a count that was read from a file makes sense. */
bool stored_count_is_valid(struct stored_count stored);
bool stored_count_equals(struct stored_count a, struct stored_count b);

/* An interval's count if `counts` has no row for it: exactly 0, unless the task's total cannot be known. */
struct stored_count stored_count_when_idle(struct stored_count total);
/* A total if `totals` has no row for it: the total before, plus the interval's count. */
struct stored_count stored_count_next_total(struct stored_count total, struct stored_count interval);
