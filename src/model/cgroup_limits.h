/* The CPU quotas of the target's cgroups in one interval, and how much those have throttled them. */
#pragma once

#include <stdbool.h>

#include "src/base/array.h"

/* The limits that apply to the processes of one cgroup: its own, and those of its ancestors. */
struct cgroup_limit {
	const char *path; /* A retained shared text, as in `struct process_info`. */
	/* The path of the cgroup or ancestor that throttles most, or else has the lowest quota. Also retained. */
	const char *owner;
	double quota; /* The lowest quota, in CPUs; INFINITY without any, and NAN if it could not be read. */
	double throttled_share; /* The share of wall time spent throttled; NAN if it is not known. */
	bool is_estimate; /* It was throttled on several CPUs or at several levels, whose times overlap. */
};

/* Zeroed means that nothing is known of any cgroup. */
struct cgroup_limits {
	bool is_known; /* Quotas were read, so a cgroup that is not listed has none. */
	ARRAY(struct cgroup_limit) limited; /* In the order of their paths. */
};

/*
 * The limit of the cgroup at `path`, which may be NULL. The result borrows its texts, and has none if the cgroup is not
 * listed.
 */
struct cgroup_limit cgroup_limits_find(const struct cgroup_limits *limits, const char *path);
/* The cgroup that was throttled for the longest; NULL if none was. */
const struct cgroup_limit *cgroup_limits_worst(const struct cgroup_limits *limits);
bool cgroup_limit_equals(const struct cgroup_limit *a, const struct cgroup_limit *b);

/*
 * Lists a limit in place of any for the same path, and retains its texts. A quota of INFINITY only removes the old one.
 */
void cgroup_limits_put(struct cgroup_limits *limits, const struct cgroup_limit *limit);
/* Copies `from`, and frees what `to` held before. */
void cgroup_limits_copy(struct cgroup_limits *to, const struct cgroup_limits *from);
/* Makes `later` cover the interval before it too, which takes `earlier_share` of the two intervals' time. */
void cgroup_limits_join(struct cgroup_limits *later, const struct cgroup_limits *earlier, double earlier_share);
void cgroup_limits_free(struct cgroup_limits *limits);
