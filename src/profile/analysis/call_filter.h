/*
 * Keeps a profile to the samples inside certain calls, for --during. Whether a call counts is known only once it has
 * ended, so the weight of each sample is held back until the prober has reported on its time. It belongs to the
 * analyser thread.
 */
#pragma once

#include "src/profile/analysis/call_tree.h"

/* The time for which a thread was inside a call. */
struct call_span {
	pid_t tid;
	uint64_t begin_ns, end_ns;
};

/* What the prober has seen since its last report. Zeroed means nothing. */
struct call_spans {
	ARRAY(struct call_span) ended; /* The calls that count. */
	ARRAY(struct call_span) open; /* The oldest open call of each thread that has one; without an end. */
	uint64_t until_ns; /* Any other call that began before this time is over, and does not count. */
};

struct held_weight {
	pid_t tid;
	uint32_t stack;
	uint64_t time_ns;
	struct weights weights;
};

/* Starts as zeros. */
struct call_filter {
	struct call_spans spans; /* `ended` also has earlier calls, whose samples may be yet to come. */
	ARRAY(struct held_weight) held;
	uint64_t sampled_until_ns;
	size_t settled_count; /* The spans and weights that the last call_filter_settle() has left. */
};

void call_filter_free(struct call_filter *filter);

/*
 * Adds weight to a stack, at once if the profile is not of calls. `time_ns` is that of the sample, or any moment of a
 * wait.
 */
void call_filter_add(struct call_filter *filter, struct call_tree *tree, const struct held_weight *weight);
/* Takes over the arrays of a report. */
void call_filter_take_spans(struct call_filter *filter, struct call_tree *tree, struct call_spans *spans);
/* Adds the held weights that have turned out to count, and drops those that never will. */
void call_filter_settle(struct call_filter *filter, struct call_tree *tree, uint64_t sampled_until_ns);
