#include "src/model/count.h"

#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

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

struct counter_reading count_between(struct counter_reading before, struct counter_reading after)
{
	return (struct counter_reading){ after.count - before.count, after.enabled_ns - before.enabled_ns,
		                         after.running_ns - before.running_ns };
}

static struct counter_reading add_parts(const struct counter_reading *parts, size_t part_count)
{
	struct counter_reading sum = { .enabled_ns = parts[0].enabled_ns };

	for (size_t i = 0; i < part_count; i++) {
		sum.enabled_ns = min_u64(sum.enabled_ns, parts[i].enabled_ns);
		sum.running_ns += parts[i].running_ns;
		sum.count += parts[i].count;
	}
	return sum;
}

bool count_missed_by_multiplexing(const struct counter_reading *parts, size_t part_count, uint64_t elsewhere_ns)
{
	struct counter_reading sum = add_parts(parts, part_count);

	/* A thread that is pinned as it starts has had a moment elsewhere. */
	return elsewhere_ns <= sum.enabled_ns / 50 &&
	       sum.running_ns + elsewhere_ns + sum.enabled_ns / 1000 < sum.enabled_ns;
}

struct count count_from_parts(const struct counter_reading *parts, size_t part_count, bool may_scale)
{
	struct counter_reading sum = add_parts(parts, part_count);
	uint64_t enabled = sum.enabled_ns;
	uint64_t running = sum.running_ns;
	double number = (double)sum.count;
	/* The counters are read one after another, so a thread that moves between cores can seem to fall short. */
	uint64_t slack = part_count > 1 ? enabled / 1000 : 0;

	if (running + slack >= enabled) /* Includes a sleeping thread: a true zero. */
		return count_exact(number, enabled);
	/* A moment on the PMU says too little of a period that is many times as long. */
	if (running == 0 || (may_scale && running < NS_PER_MS && running < enabled / 5))
		return (struct count){ .missed_ns = (float)enabled,
			               .unscheduled_ns = may_scale ? (float)enabled : 0,
			               .state = VALUE_NOT_COUNTED };
	/* Scale this period only: the share of PMU time varies. */
	return (struct count){ .number = may_scale ? round(number * (double)enabled / (double)running) : number,
		               .counted_ns = (float)running,
		               .missed_ns = (float)(enabled - running),
		               .state = VALUE_ESTIMATED,
		               .may_be_high = may_scale };
}

bool count_equals(struct count a, struct count b)
{
	return a.number == b.number && a.state == b.state && a.counted_ns == b.counted_ns &&
	       a.missed_ns == b.missed_ns && a.unscheduled_ns == b.unscheduled_ns && a.may_be_high == b.may_be_high;
}

bool count_is_known(struct count count)
{
	return count.state == VALUE_EXACT || count.state == VALUE_ESTIMATED;
}

/* By how much the number is scaled up for the periods in which its counter never got onto the PMU. */
static double unscheduled_factor(struct count count)
{
	double scheduled_ns = (double)count.counted_ns + count.missed_ns - count.unscheduled_ns;

	return count.unscheduled_ns > 0 && count.counted_ns > 0
	               ? 1 + count.unscheduled_ns / fmax(scheduled_ns, count.counted_ns)
	               : 1;
}

struct count count_add(struct count a, struct count b)
{
	if (a.state == VALUE_NONE || b.state == VALUE_NONE)
		return a.state == VALUE_NONE ? b : a;
	if (a.state == VALUE_EXACT && b.state == VALUE_EXACT && a.missed_ns + b.missed_ns == 0)
		return (struct count){ a.number + b.number, a.counted_ns + b.counted_ns, .state = VALUE_EXACT,
			               .may_be_high = a.may_be_high || b.may_be_high };
	struct count sum = { .number = a.number / unscheduled_factor(a) + b.number / unscheduled_factor(b),
		             .counted_ns = a.counted_ns + b.counted_ns,
		             .missed_ns = a.missed_ns + b.missed_ns,
		             .unscheduled_ns = a.unscheduled_ns + b.unscheduled_ns,
		             .state = a.state > b.state ? a.state : b.state,
		             .may_be_high = a.may_be_high || b.may_be_high || a.unscheduled_ns + b.unscheduled_ns > 0 };

	sum.number *= unscheduled_factor(sum);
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

struct count count_derive(double number, struct count a, struct count b)
{
	if (!count_is_known(a) || !count_is_known(b))
		return count_is_known(a) ? b : a;
	if (!isfinite(number))
		return (struct count){ .state = VALUE_NONE };
	struct count result = count_coverage(a) < count_coverage(b) ? a : b;

	result.number = number == 0 ? 0 : number; /* No negative zero. */
	result.may_be_high = result.state == VALUE_ESTIMATED;
	return result;
}

double count_coverage(struct count count)
{
	if (count.state != VALUE_ESTIMATED)
		return count.state == VALUE_EXACT ? 1 : 0;
	double thousandths = round(1000.0 * count.counted_ns / ((double)count.counted_ns + count.missed_ns));

	return fmin(fmax(thousandths, 1), 999) / 1000;
}
