#include "src/store/amount.h"

#include <math.h>

enum {
	WHOLE = 1000
};

static const enum value_state states[QUALITY_COUNT] = {
	VALUE_EXACT, VALUE_ESTIMATED, VALUE_ESTIMATED, VALUE_NOT_COUNTED, VALUE_DENIED, VALUE_UNSUPPORTED, VALUE_NONE,
};

static bool is_known(struct amount amount)
{
	return amount.quality <= QUALITY_ESTIMATE;
}

struct amount amount_of(struct count count)
{
	struct amount amount = { count_is_known(count) ? count.number : NAN, QUALITY_EXACT, 0 };

	while (states[amount.quality] != count.state)
		amount.quality++;
	if (count.state == VALUE_ESTIMATED) {
		amount.quality = count.is_guess ? QUALITY_ESTIMATE : QUALITY_LOWER_BOUND;
		amount.coverage = (unsigned)lround(WHOLE * count_coverage(count));
	}
	return amount;
}

struct count amount_to_count(struct amount amount, double cpu_ns)
{
	double share = amount.quality == QUALITY_EXACT ? 1 : (double)amount.coverage / WHOLE;
	double ns = amount.number > 0 || amount.coverage || amount.quality == QUALITY_NOT_COUNTED ? fmax(cpu_ns, 1)
	                                                                                          : cpu_ns;

	return (struct count){ is_known(amount) ? amount.number : 0, (float)(ns * share), (float)(ns * (1 - share)),
		               .state = states[amount.quality], .is_guess = amount.quality == QUALITY_ESTIMATE };
}

bool amount_is_valid(struct amount amount)
{
	const double largest = 1e30;

	return amount.quality < QUALITY_COUNT && amount.coverage < WHOLE &&
	       is_known(amount) == (fabs(amount.number) < largest);
}

bool amount_equals(struct amount a, struct amount b)
{
	return a.quality == b.quality && a.coverage == b.coverage && (!is_known(a) || a.number == b.number);
}

struct amount amount_at_rest(struct amount total)
{
	return total.quality > QUALITY_NOT_COUNTED ? total : (struct amount){ 0 };
}

struct amount amount_next_total(struct amount total, struct amount interval)
{
	if (is_known(total) && is_known(interval))
		total.number += interval.number;
	return total;
}
