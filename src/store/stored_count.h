/* A count as a recording has it: all that is shown of it, and no more. */
#pragma once

#include "src/model/count.h"

/* These numbers are in the files. */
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
	unsigned coverage; /* In thousandths, for the two kinds of estimate; otherwise 0. */
};

struct stored_count stored_count_of(struct count count);
/* The counted and the missed time are shares of `cpu_ns`. */
struct count stored_count_to_count(struct stored_count stored, double cpu_ns);
bool stored_count_is_valid(struct stored_count stored);
bool stored_count_equals(struct stored_count a, struct stored_count b);

/* What a recording leaves out: an interval's count that is as for a task that did not run, */
struct stored_count stored_count_when_idle(struct stored_count total);
/* and a total that follows from the one before. */
struct stored_count stored_count_next_total(struct stored_count total, struct stored_count interval);
