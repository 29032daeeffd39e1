#include "src/collect/bpf/amounts.h"

#include "src/base/clock.h"
#include "src/base/u64.h"

static const uint64_t many_rotations_ns = 50 * NS_PER_MS;

/* The amounts that add up to each figure. */
static const unsigned sources[FIGURE_COUNT] = {
	[FIGURE_CPU_NS] = 1 << AMOUNT_CPU_NS,
	[FIGURE_WAIT_NS] = 1 << AMOUNT_WAIT_NS,
	[FIGURE_TIMESLICES] = 1 << AMOUNT_TIMESLICES,
	[FIGURE_FAULTS] = 1 << AMOUNT_MINOR_FAULTS | 1 << AMOUNT_MAJOR_FAULTS,
	[FIGURE_MINOR_FAULTS] = 1 << AMOUNT_MINOR_FAULTS,
	[FIGURE_MAJOR_FAULTS] = 1 << AMOUNT_MAJOR_FAULTS,
	[FIGURE_SWITCHES] = 1 << AMOUNT_SWITCHES,
	[FIGURE_MIGRATIONS] = 1 << AMOUNT_MIGRATIONS,
	[FIGURE_USER_NS] = 1 << AMOUNT_USER_NS,
	[FIGURE_SYSTEM_NS] = 1 << AMOUNT_SYSTEM_NS,
	[FIGURE_IO_WAIT_NS] = 1 << AMOUNT_IO_WAIT_NS,
	[FIGURE_READ_BYTES] = 1 << AMOUNT_READ_BYTES,
	[FIGURE_WRITE_BYTES] = 1 << AMOUNT_WRITE_BYTES,
};

struct amounts amounts_advance(struct amounts *reported, const __u64 *reading)
{
	double ticks_ns = (double)(reading[AMOUNT_USER_NS] + reading[AMOUNT_SYSTEM_NS]);
	double system_share = ticks_ns > 0 ? (double)reading[AMOUNT_SYSTEM_NS] / ticks_ns : 0;
	uint64_t system_ns = (uint64_t)(system_share * (double)reading[AMOUNT_CPU_NS]);
	struct amounts gain;

	for (size_t i = 0; i < AMOUNT_COUNT; i++)
		gain.of[i] = delta_u64(reported->of[i], reading[i]);
	gain.of[AMOUNT_SYSTEM_NS] =
		min_u64(delta_u64(reported->of[AMOUNT_SYSTEM_NS], system_ns), gain.of[AMOUNT_CPU_NS]);
	gain.of[AMOUNT_USER_NS] = gain.of[AMOUNT_CPU_NS] - gain.of[AMOUNT_SYSTEM_NS];
	for (size_t i = 0; i < AMOUNT_COUNT; i++)
		reported->of[i] += gain.of[i];
	return gain;
}

void amounts_add_to_row(const struct amounts *gain, size_t known_count, struct row_builder *row,
                        const struct event_list *events)
{
	uint64_t cpu_ns = gain->of[AMOUNT_CPU_NS];

	for (size_t slot = 0; slot < row->slots; slot++) {
		unsigned source = sources[row_slot_figure(events, slot)];
		uint64_t number = 0;

		for (unsigned rest = source; rest; rest &= rest - 1)
			number += gain->of[__builtin_ctz(rest)];
		if (source >> known_count || (!source && known_count < AMOUNT_COUNT))
			row_builder_add(row, slot, count_unknown(VALUE_NOT_COUNTED, max_u64(cpu_ns, 1)));
		else if (source)
			row_builder_add(row, slot, count_exact((double)number, cpu_ns));
	}
}

void amounts_mark_uncounted(const struct amounts *gain, struct row_builder *row, const struct event_list *events)
{
	for (size_t slot = SLOT_FIRST_EVENT; slot < row->slots; slot++)
		if (row_slot_figure(events, slot) == FIGURE_NONE)
			row_builder_add(row, slot, count_unknown(VALUE_NOT_COUNTED, gain->of[AMOUNT_CPU_NS]));
}

struct count amounts_count_event(const struct event *event, struct column_gain gain, uint64_t cpu_ns)
{
	uint64_t unseen_ns = delta_u64(gain.sum.enabled_ns, cpu_ns);
	/* The counters are read a moment before the CPU time is. */
	bool lacks_time = (gain.has_gap && !gain.is_spared) || (gain.may_lack_time && unseen_ns > cpu_ns / 50);

	/* The CPU's share holds for a thread only if that has run through many turns of the counters. */
	if (gain.unscheduled_share > 0)
		gain.sum.running_ns = gain.sum.running_ns < many_rotations_ns
		                              ? 0
		                              : (uint64_t)((double)gain.sum.running_ns * (1 - gain.unscheduled_share));
	/* The time slices that were spared are like those in which the counter had no turn on the PMU. */
	if (gain.is_spared && !gain.may_lack_time)
		gain.sum.enabled_ns += max_u64(unseen_ns, 1);
	struct count count = count_from_parts(&gain.sum, 1, true);

	if (lacks_time || (gain.is_spared && gain.may_lack_time))
		count = count_add(count, count_unknown(VALUE_NOT_COUNTED, max_u64(unseen_ns, 1)));
	if (event->has_counted && count.counted_ns > 0 && !atomic_load(event->has_counted))
		return count_unknown(VALUE_NOT_COUNTED, (uint64_t)(count.counted_ns + count.missed_ns));
	return event->scale > 0 ? count_scale(count, event->scale) : count;
}
