#include "src/store/stored_count.h"

#include <math.h>

enum {
	WHOLE = 1000
};

static const enum value_state states[QUALITY_COUNT] = {
	VALUE_EXACT, VALUE_ESTIMATED, VALUE_ESTIMATED, VALUE_NOT_COUNTED, VALUE_DENIED, VALUE_UNSUPPORTED, VALUE_NONE,
};

static bool is_known(struct stored_count amount)
{
	return amount.quality <= QUALITY_ESTIMATE;
}

struct stored_count stored_count_of(struct count count)
{
	struct stored_count amount = { count_is_known(count) ? count.number : NAN, QUALITY_EXACT, 0 };

	while (states[amount.quality] != count.state)
		amount.quality++;
	if (count.state == VALUE_ESTIMATED) {
		amount.quality = count.may_be_high ? QUALITY_ESTIMATE : QUALITY_LOWER_BOUND;
		amount.coverage = (unsigned)lround(WHOLE * count_coverage(count));
	}
	return amount;
}

struct count stored_count_to_count(struct stored_count amount, double cpu_ns)
{
	double share = amount.quality == QUALITY_EXACT ? 1 : (double)amount.coverage / WHOLE;
	double ns = amount.number > 0 || amount.coverage || amount.quality == QUALITY_NOT_COUNTED ? fmax(cpu_ns, 1)
	                                                                                          : cpu_ns;

	return (struct count){ is_known(amount) ? amount.number : 0, (float)(ns * share), (float)(ns * (1 - share)),
		               .state = states[amount.quality], .may_be_high = amount.quality == QUALITY_ESTIMATE };
}

bool stored_count_is_valid(struct stored_count amount)
{
	const double largest = 1e30;

	return amount.quality < QUALITY_COUNT && amount.coverage < WHOLE &&
	       is_known(amount) == (fabs(amount.number) < largest);
}

bool stored_count_equals(struct stored_count a, struct stored_count b)
{
	return a.quality == b.quality && a.coverage == b.coverage && (!is_known(a) || a.number == b.number);
}

struct stored_count stored_count_at_rest(struct stored_count total)
{
	return total.quality > QUALITY_NOT_COUNTED ? total : (struct stored_count){ 0 };
}

struct stored_count stored_count_next_total(struct stored_count total, struct stored_count interval)
{
	if (is_known(total) && is_known(interval))
		total.number += interval.number;
	return total;
}
