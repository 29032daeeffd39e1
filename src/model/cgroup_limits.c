#include "src/model/cgroup_limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/shared_text.h"

/* Where the cgroup is listed, or belongs. */
static size_t position_of(const struct cgroup_limits *limits, const char *path, bool *is_listed)
{
	size_t low = 0;

	for (size_t high = limits->limited.count; low < high;) {
		size_t middle = (low + high) / 2;

		if (strcmp(limits->limited.items[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	*is_listed = low < limits->limited.count && strcmp(limits->limited.items[low].path, path) == 0;
	return low;
}

struct cgroup_limit cgroup_limits_find(const struct cgroup_limits *limits, const char *path)
{
	bool is_listed = false;

	if (!path || !limits->is_known)
		return (struct cgroup_limit){ .quota = NAN, .throttled_share = NAN };
	size_t position = position_of(limits, path, &is_listed);

	return is_listed ? limits->limited.items[position] : (struct cgroup_limit){ .quota = INFINITY };
}

const struct cgroup_limit *cgroup_limits_worst(const struct cgroup_limits *limits)
{
	const struct cgroup_limit *worst = NULL;

	for (size_t i = 0; i < limits->limited.count; i++)
		if (limits->limited.items[i].throttled_share > (worst ? worst->throttled_share : 0))
			worst = &limits->limited.items[i];
	return worst;
}

static bool is_same_number(double a, double b)
{
	return a == b || (isnan(a) && isnan(b));
}

bool cgroup_limit_equals(const struct cgroup_limit *a, const struct cgroup_limit *b)
{
	return is_same_number(a->quota, b->quota) && is_same_number(a->throttled_share, b->throttled_share) &&
	       a->is_estimate == b->is_estimate && strcmp(a->owner ? a->owner : "", b->owner ? b->owner : "") == 0;
}

static void release_texts(const struct cgroup_limit *limit)
{
	shared_text_release(limit->path);
	shared_text_release(limit->owner);
}

void cgroup_limits_put(struct cgroup_limits *limits, const struct cgroup_limit *limit)
{
	bool is_listed = false;
	size_t at = position_of(limits, limit->path, &is_listed);

	if (is_listed) {
		release_texts(&limits->limited.items[at]);
		memmove(&limits->limited.items[at], &limits->limited.items[at + 1],
		        (--limits->limited.count - at) * sizeof *limit);
	}
	if (isinf(limit->quota))
		return;
	ARRAY_PUSH(&limits->limited, *limit);
	memmove(&limits->limited.items[at + 1], &limits->limited.items[at],
	        (limits->limited.count - 1 - at) * sizeof *limit);
	limits->limited.items[at] = *limit;
	shared_text_retain(limit->path);
	shared_text_retain(limit->owner);
}

void cgroup_limits_copy(struct cgroup_limits *to, const struct cgroup_limits *from)
{
	struct cgroup_limits old = *to;

	*to = *from;
	ARRAY_UNSHARE(&to->limited);
	for (size_t i = 0; i < to->limited.count; i++) {
		shared_text_retain(to->limited.items[i].path);
		shared_text_retain(to->limited.items[i].owner);
	}
	cgroup_limits_free(&old);
}

void cgroup_limits_join(struct cgroup_limits *later, const struct cgroup_limits *earlier, double earlier_share)
{
	for (size_t i = 0; i < later->limited.count; i++) {
		struct cgroup_limit *limit = &later->limited.items[i];
		struct cgroup_limit before = cgroup_limits_find(earlier, limit->path);

		limit->throttled_share += (before.throttled_share - limit->throttled_share) * earlier_share;
		limit->is_estimate |= before.is_estimate;
	}
	for (size_t i = 0; i < earlier->limited.count; i++) {
		struct cgroup_limit ended = earlier->limited.items[i];

		ended.throttled_share *= earlier_share;
		if (isinf(cgroup_limits_find(later, ended.path).quota))
			cgroup_limits_put(later, &ended);
	}
}

void cgroup_limits_free(struct cgroup_limits *limits)
{
	for (size_t i = 0; i < limits->limited.count; i++)
		release_texts(&limits->limited.items[i]);
	free(limits->limited.items);
	*limits = (struct cgroup_limits){ 0 };
}
