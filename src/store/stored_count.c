#include "src/store/stored_count.h"

#include <math.h>

enum {
	FULL_COVERAGE = 1000
};

static const enum value_state states[QUALITY_COUNT] = {
	VALUE_EXACT, VALUE_ESTIMATED, VALUE_ESTIMATED, VALUE_NOT_COUNTED, VALUE_DENIED, VALUE_UNSUPPORTED, VALUE_NONE,
};

static bool is_known(struct stored_count stored)
{
	return stored.quality <= QUALITY_ESTIMATE;
}

struct stored_count stored_count_of(struct count count)
{
	struct stored_count stored = { count_is_known(count) ? count.number : NAN, QUALITY_EXACT, 0 };

	while (states[stored.quality] != count.state)
		stored.quality++;
	if (count.state == VALUE_ESTIMATED) {
		stored.quality = count.may_be_high ? QUALITY_ESTIMATE : QUALITY_LOWER_BOUND;
		stored.coverage = (unsigned)lround(FULL_COVERAGE * count_coverage(count));
	}
	return stored;
}

struct count stored_count_to_count(struct stored_count stored, double cpu_ns)
{
	double share = stored.quality == QUALITY_EXACT ? 1 : (double)stored.coverage / FULL_COVERAGE;
	double ns = stored.number > 0 || stored.coverage || stored.quality == QUALITY_NOT_COUNTED ? fmax(cpu_ns, 1)
	                                                                                          : cpu_ns;

	return (struct count){ is_known(stored) ? stored.number : 0, (float)(ns * share), (float)(ns * (1 - share)),
		               .state = states[stored.quality], .may_be_high = stored.quality == QUALITY_ESTIMATE };
}

bool stored_count_is_valid(struct stored_count stored)
{
	const double largest = 1e30;

	return stored.quality < QUALITY_COUNT && stored.coverage < FULL_COVERAGE &&
	       is_known(stored) == (fabs(stored.number) < largest);
}

bool stored_count_equals(struct stored_count a, struct stored_count b)
{
	return a.quality == b.quality && a.coverage == b.coverage && (!is_known(a) || a.number == b.number);
}

struct stored_count stored_count_when_idle(struct stored_count total)
{
	return total.quality > QUALITY_NOT_COUNTED ? total : (struct stored_count){ 0 };
}

struct stored_count stored_count_next_total(struct stored_count total, struct stored_count interval)
{
	if (is_known(total) && is_known(interval))
		total.number += interval.number;
	return total;
}
