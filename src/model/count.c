#include "src/model/count.h"

#include <math.h>

struct count count_exact(double number, uint64_t cpu_ns)
{
	/* Whatever was counted took some time, even if no clock showed it. */
	return (struct count){ .number = number,
		               .counted_ns = (float)(cpu_ns == 0 && number > 0 ? 1 : cpu_ns),
		               .state = VALUE_EXACT };
}

struct count count_unknown(enum value_state why, uint64_t cpu_ns)
{
	return (struct count){ .missed_ns = (float)cpu_ns, .state = why };
}

struct count count_between(struct reading before, struct reading after)
{
	uint64_t enabled = after.enabled_ns - before.enabled_ns;
	uint64_t running = after.running_ns - before.running_ns;
	double number = (double)(after.count - before.count);

	if (running >= enabled) /* Includes a sleeping thread: a true zero. */
		return count_exact(number, running);
	if (running == 0)
		return count_unknown(VALUE_NOT_COUNTED, enabled);
	/* Scale this stretch only: the share of PMU time varies. */
	return (struct count){ .number = round(number * (double)enabled / (double)running),
		               .counted_ns = (float)running,
		               .missed_ns = (float)(enabled - running),
		               .state = VALUE_ESTIMATED,
		               .is_guess = true };
}

bool count_is_known(struct count count)
{
	return count.state == VALUE_EXACT || count.state == VALUE_ESTIMATED;
}

struct count count_add(struct count a, struct count b)
{
	if (a.state == VALUE_NONE || b.state == VALUE_NONE)
		return a.state == VALUE_NONE ? b : a;
	struct count sum = { .number = a.number + b.number,
		             .counted_ns = a.counted_ns + b.counted_ns,
		             .missed_ns = a.missed_ns + b.missed_ns,
		             .state = a.state > b.state ? a.state : b.state,
		             .is_guess = a.is_guess || b.is_guess };

	if (sum.missed_ns == 0 && (count_is_known(a) || count_is_known(b)))
		sum.state = VALUE_EXACT;
	else if (sum.counted_ns > 0)
		sum.state = VALUE_ESTIMATED;
	return sum;
}

struct count count_scale(struct count count, double factor)
{
	count.number *= factor;
	return count;
}

struct count count_divide(struct count dividend, struct count divisor)
{
	if (!count_is_known(dividend) || !count_is_known(divisor))
		return count_is_known(dividend) ? divisor : dividend;
	if (divisor.number == 0)
		return (struct count){ .state = VALUE_NONE };
	double spans[] = { (double)dividend.counted_ns + dividend.missed_ns,
		           (double)divisor.counted_ns + divisor.missed_ns };

	if (fabs(spans[0] - spans[1]) > 0.01 * spans[1])
		return count_unknown(VALUE_NOT_COUNTED, 0);
	struct count quotient = count_coverage(dividend) < count_coverage(divisor) ? dividend : divisor;

	quotient.number = dividend.number / divisor.number;
	quotient.is_guess = quotient.state == VALUE_ESTIMATED;
	return quotient;
}

double count_coverage(struct count count)
{
	if (count.state != VALUE_ESTIMATED)
		return count.state == VALUE_EXACT ? 1 : 0;
	double thousandths = round(1000.0 * count.counted_ns / ((double)count.counted_ns + count.missed_ns));

	return fmin(fmax(thousandths, 1), 999) / 1000;
}
