#include "ui/table/profile/profile_amount.h"

enum unit profile_amount_unit(const struct sampling *sampling)
{
	return sampling_has_waits(sampling) || sampling->event.is_clock ? UNIT_TIME : UNIT_COUNT;
}

double profile_amount_per_weight(const struct sampling *sampling)
{
	return sampling_has_waits(sampling) || sampling_has_varying_period(sampling)
	               ? 1
	               : (double)sampling_period(sampling);
}

bool profile_amount_is_exact(const struct profile *profile)
{
	const struct sampling *sampling = &profile->sampling;
	const struct buffer_counts *counts = &profile->status.counts;

	if (profile_lost(profile) || counts->skipped || counts->throttled || counts->stopped_ns)
		return false;
	if (sampling->polls_waits)
		return profile->estimated_ns == 0;
	return sampling->off_cpu || (sampling->period == 1 && !sampling->event.is_clock);
}
