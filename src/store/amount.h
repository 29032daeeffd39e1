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
struct amount {
	double number; /* NAN if it is not known. */
	unsigned quality;
	unsigned coverage; /* In thousandths, for the two kinds of estimate; otherwise 0. */
};

struct amount amount_of(struct count count);
/* The counted and the missed time are shares of `cpu_ns`. */
struct count amount_to_count(struct amount amount, double cpu_ns);
bool amount_is_valid(struct amount amount);
bool amount_equals(struct amount a, struct amount b);

/* What a recording leaves out: an interval's count that is as for a task that did not run, */
struct amount amount_at_rest(struct amount total);
/* and a total that follows from the one before. */
struct amount amount_next_total(struct amount total, struct amount interval);
