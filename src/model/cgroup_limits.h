/* The CPU quotas of the target's cgroups in one interval, and how much those have throttled them. */
#pragma once

#include <stdbool.h>

#include "src/base/array.h"

/* The limits that apply to the processes of one cgroup: its own, and those of its ancestors. */
struct cgroup_limit {
	const char *path; /* A retained shared text, as in `struct process_info`. */
	/* Likewise: the cgroup or ancestor that throttles most, or else the one with the lowest quota. */
	const char *owner;
	double quota; /* The lowest, in CPUs; INFINITY without any, and NAN if it could not be read. */
	double throttled_share; /* Of wall time, from 0 to 1; NAN if it is not known. */
	bool is_estimate; /* It was throttled on several CPUs or at several levels, whose times overlap. */
};

/* Zeroed means that nothing is known of any cgroup. */
struct cgroup_limits {
	bool is_known; /* Quotas were read, so a cgroup that is not listed has none. */
	ARRAY(struct cgroup_limit) limited; /* In the order of their paths. */
};

/* The result borrows its texts. A cgroup that is not listed has none, and `path` may be NULL. */
struct cgroup_limit cgroup_limits_find(const struct cgroup_limits *limits, const char *path);
/* The cgroup that was throttled for the longest; NULL if none was. */
const struct cgroup_limit *cgroup_limits_worst(const struct cgroup_limits *limits);
bool cgroup_limit_equals(const struct cgroup_limit *a, const struct cgroup_limit *b);

/* Retains the limit's texts, and replaces what was listed for its path. A quota of INFINITY only removes that. */
void cgroup_limits_put(struct cgroup_limits *limits, const struct cgroup_limit *limit);
/* Replaces `to`. */
void cgroup_limits_copy(struct cgroup_limits *to, const struct cgroup_limits *from);
/* Makes `later` cover the interval before it too, which takes `earlier_share` of the two intervals' time. */
void cgroup_limits_join(struct cgroup_limits *later, const struct cgroup_limits *earlier, double earlier_share);
void cgroup_limits_free(struct cgroup_limits *limits);
