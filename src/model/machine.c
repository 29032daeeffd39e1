#include "src/model/machine.h"

#include <math.h>
#include <stdlib.h>

struct machine machine_unknown(void)
{
	struct machine machine = { .load = NAN,
		                   .busy_share = NAN,
		                   .forks = NAN,
		                   .memory_used_bytes = NAN,
		                   .memory_bytes = NAN,
		                   .swap_used_bytes = NAN,
		                   .swap_bytes = NAN };

	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		machine.cpu_shares[part] = NAN;
	for (size_t kind = 0; kind < PRESSURE_COUNT; kind++)
		machine.pressure[kind] = NAN;
	return machine;
}

void machine_copy(struct machine *to, const struct machine *from)
{
	struct machine copy = *from;

	ARRAY_UNSHARE(&copy.cpu_busy);
	machine_free(to);
	*to = copy;
}

void machine_free(struct machine *machine)
{
	free(machine->cpu_busy.items);
}

/* An interval that is shorter than a clock tick has no shares, so the longer of the two may stand for both. */
static double join_shares(double later, double earlier, double earlier_share)
{
	if (isnan(later) || isnan(earlier))
		return earlier_share > 0.5 ? earlier : later;
	return earlier * earlier_share + later * (1 - earlier_share);
}

static double busy_or_nan(const struct machine *machine, size_t cpu)
{
	return cpu < machine->cpu_busy.count && machine->cpu_busy.items[cpu] >= 0 ? machine->cpu_busy.items[cpu] : NAN;
}

void machine_join(struct machine *later, const struct machine *earlier, double earlier_share)
{
	later->busy_share = join_shares(later->busy_share, earlier->busy_share, earlier_share);
	later->forks += earlier->forks;
	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		later->cpu_shares[part] =
			join_shares(later->cpu_shares[part], earlier->cpu_shares[part], earlier_share);
	for (size_t kind = 0; kind < PRESSURE_COUNT; kind++)
		later->pressure[kind] = join_shares(later->pressure[kind], earlier->pressure[kind], earlier_share);
	for (size_t cpu = 0; cpu < later->cpu_busy.count; cpu++) {
		double busy = join_shares(busy_or_nan(later, cpu), busy_or_nan(earlier, cpu), earlier_share);

		if (later->cpu_busy.items[cpu] != CPU_BUSY_OFFLINE)
			later->cpu_busy.items[cpu] = (int8_t)(isnan(busy) ? CPU_BUSY_UNKNOWN : lround(busy));
	}
}

bool machine_has_pressure(const struct machine *machine)
{
	for (size_t kind = 0; kind < PRESSURE_COUNT; kind++)
		if (!isnan(machine->pressure[kind]))
			return true;
	return false;
}
