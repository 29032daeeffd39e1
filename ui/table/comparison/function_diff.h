/* Compares the functions of two recordings by what each has used: nanoseconds or events, and not shares. */
#pragma once

#include "ui/table/comparison/figure_diff.h"
#include "ui/table/comparison/symbol_match.h"

struct function_change {
	const char *name, *module;
	struct count amounts[DIFF_SIDES];
	double gain;
	bool is_judged, is_significant;
};

struct function_diff {
	struct symbol_match match;
	ARRAY(struct function_change) rows; /* The largest change comes first. */
	double scales[DIFF_SIDES], sums[DIFF_SIDES];
	enum unit unit;
	bool is_of_rates, leaves_out_kernel;
};

/* False, with the reason, if the recordings have no profiles to compare. Otherwise free the diff. */
bool function_diff_make(struct function_diff *diff, const struct diff_basis *basis, struct error *why);
/* Gives the profile of `match` the stacks of both sides, for a query with `is_diff`. */
void function_diff_add_stacks(struct function_diff *diff, const struct diff_basis *basis);
void function_diff_free(struct function_diff *diff);
