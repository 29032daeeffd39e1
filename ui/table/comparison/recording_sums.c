#include "ui/table/comparison/recording_sums.h"

#include <math.h>
#include <signal.h>

#include "src/base/u64.h"
#include "ui/table/task_groups.h"

size_t recording_sums_part(const struct recording_sums *sums)
{
	uint64_t before = delta_u64(1, sums->intervals_read);

	return min_u64(before * RECORDING_PARTS / max_u64(sums->intervals, RECORDING_PARTS), RECORDING_PARTS - 1);
}

static struct count higher_peak(struct count a, struct count b)
{
	return !count_is_known(a) || (count_is_known(b) && b.number > a.number) ? b : a;
}

static void add_period(struct run_totals *totals, const struct event_list *events, const struct snapshot *grouped,
                       enum period period)
{
	const struct row *sum = task_groups_sum(grouped);

	if (!sum)
		return;
	struct count cpu = snapshot_count(sum, SLOT_CPU, period);

	totals->cpu = count_add(totals->cpu, cpu);
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];
		bool was_counted = event_list_find(grouped->events, event->id) >= 0;
		struct count count = was_counted ? snapshot_event_count(grouped, sum, event->id, period)
		                                 : count_unknown(VALUE_NOT_COUNTED, (uint64_t)fmax(cpu.number, 1));

		totals->counts[i] =
			(figure_is_level(event->figure) ? higher_peak : count_add)(totals->counts[i], count);
	}
}

void recording_sums_add_interval(struct recording_sums *sums, const struct snapshot *grouped)
{
	double length_ns = (double)delta_u64(grouped->begin_ns, grouped->end_ns);
	size_t part_before = recording_sums_part(sums);

	sums->intervals_read++;
	size_t part = recording_sums_part(sums);

	if (part != part_before)
		function_sums_end_part(&sums->functions, part_before);
	sums->totals.wall_ns += length_ns;
	sums->parts[part].wall_ns += length_ns;
	add_period(&sums->parts[part], sums->figures.events, grouped, PERIOD_INTERVAL);
}

void recording_sums_add_totals(struct recording_sums *sums, const struct snapshot *grouped)
{
	const struct row *sum = task_groups_sum(grouped);

	sums->stretches++;
	add_period(&sums->totals, sums->figures.events, grouped, PERIOD_TOTAL);
	if (sum)
		sums->wait = count_add(sums->wait, snapshot_count(sum, SLOT_WAIT, PERIOD_TOTAL));
}

bool recording_sums_is_whole_run(const struct recording_sums *sums)
{
	const struct outcome *outcome = &sums->outcome;

	return sums->run->target_kind == TARGET_COMMAND && !sums->is_part && sums->stretches == 1 &&
	       !outcome->is_unknown && outcome->ending == ENDED_BY_TARGET &&
	       outcome->exit_status != STATUS_SIGNAL_BASE + SIGINT &&
	       outcome->exit_status != STATUS_SIGNAL_BASE + SIGTERM;
}

double recording_sums_margin(const struct recording_sums *sums, const double amounts[RECORDING_PARTS], double risk)
{
	double longest_ns = 0;
	double rates[RECORDING_PARTS];
	size_t count = 0;

	for (size_t i = 0; i < RECORDING_PARTS; i++)
		longest_ns = fmax(longest_ns, sums->parts[i].wall_ns);
	/* The last interval may be too short to have a steady rate. */
	for (size_t i = 0; i < RECORDING_PARTS; i++)
		if (sums->parts[i].wall_ns > longest_ns / 4 && !isnan(amounts[i]))
			rates[count++] = amounts[i] / sums->parts[i].wall_ns;
	return statistics_series_margin(rates, count, risk) * sums->totals.wall_ns;
}
