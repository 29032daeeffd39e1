#include "events/plan/metric.h"

#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

/* Finds when the operands' totals began. False if the snapshot lacks an operand, or if their totals began apart. */
static bool find_operands(const struct snapshot *snapshot, const unsigned *ids, size_t count, enum period period,
                          uint64_t *begin_ns)
{
	uint64_t common_ns = *begin_ns;

	for (size_t i = 0; i < count; i++) {
		int position = event_list_find(snapshot->events, ids[i]);

		if (position < 0)
			return false;
		uint64_t since_ns = max_u64(*begin_ns, snapshot->counted_since_ns[position]);

		if (period == PERIOD_TOTAL && i > 0 && since_ns != common_ns)
			return false;
		common_ns = since_ns;
	}
	*begin_ns = common_ns;
	return true;
}

/* Whether the events count on different types of core, although no name among them asks for that. */
static bool mixes_cores(const struct event_list *events, const unsigned *ids, size_t count)
{
	const struct event *first = NULL;
	bool mixes = false;

	for (size_t i = 0; i < count; i++) {
		const struct event *event = &events->events[event_list_find(events, ids[i])];

		if (event_names_its_cores(event))
			return false;
		if (!event->uses_core_counter)
			continue;
		first = first ? first : event;
		mixes |= event->misses_some_cores != first->misses_some_cores ||
		         event->missing_cores != first->missing_cores;
	}
	return mixes;
}

struct count metric_value(const struct metric *metric, const struct snapshot *snapshot, const struct row *process,
                          const struct row *row, enum period period)
{
	struct count operands[EVENT_LIMIT];
	const unsigned *ids = metric->grouped_ids;
	size_t count = metric->formula.operand_count;
	uint64_t begin_ns = row->task.since_ns ? row->task.since_ns : process->task.since_ns;

	/* Fall back on the original events, whose counts reach further back than those of copies added later. */
	if (!find_operands(snapshot, ids, count, period, &begin_ns)) {
		ids = metric->event_ids;
		if (!find_operands(snapshot, ids, count, period, &begin_ns))
			return count_unknown(VALUE_NOT_COUNTED, 0);
	}
	if (mixes_cores(snapshot->events, ids, count))
		return count_unknown(VALUE_NOT_COUNTED, 0);
	for (size_t i = 0; i < count; i++)
		operands[i] = snapshot_event_count(snapshot, row, ids[i], period);
	uint64_t lived_ns = delta_u64(begin_ns, row->task.until_ns ? row->task.until_ns : snapshot->end_ns);
	struct count seconds = count_exact(snapshot_seconds(snapshot), 0);

	if (period == PERIOD_TOTAL)
		seconds = begin_ns ? count_exact((double)lived_ns / NS_PER_SECOND, 0) : (struct count){ 0 };
	return formula_evaluate(&metric->formula, operands, seconds);
}

static struct count evaluate_by_ids(const struct metric *metric, const unsigned *ids, const struct event_list *events,
                                    const struct count *counts, struct count seconds)
{
	struct count operands[EVENT_LIMIT];

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		int position = event_list_find(events, ids[i]);

		operands[i] = position < 0 ? count_unknown(VALUE_NOT_COUNTED, 0) : counts[position];
	}
	return formula_evaluate(&metric->formula, operands, seconds);
}

struct count metric_of_counts(const struct metric *metric, const struct event_list *events, const struct count *counts,
                              struct count seconds)
{
	float least_missed_ns = formula_uses_interval(&metric->formula) ? 0 : INFINITY;
	float most_missed_ns = 0;

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		int position = event_list_find(events, metric->event_ids[i]);
		float missed_ns = position < 0 ? 0 : counts[position].missed_ns;

		least_missed_ns = fminf(least_missed_ns, missed_ns);
		most_missed_ns = fmaxf(most_missed_ns, missed_ns);
	}
	if (least_missed_ns < most_missed_ns)
		return count_unknown(VALUE_NOT_COUNTED, 0);
	return evaluate_by_ids(metric, metric->event_ids, events, counts, seconds);
}

struct count metric_of_grouped_counts(const struct metric *metric, const struct event_list *events,
                                      const struct count *counts)
{
	return evaluate_by_ids(metric, metric->grouped_ids, events, counts, (struct count){ 0 });
}

const struct event *metric_operand(const struct metric *metric, const struct event_list *events, size_t position)
{
	return &events->events[event_list_find(events, metric->event_ids[position])];
}

bool metric_applies(const struct metric *metric, const struct event_list *events)
{
	for (size_t i = 0; i < metric->formula.operand_count; i++)
		if (event_list_find(events, metric->event_ids[i]) < 0)
			return false;
	return true;
}

enum share metric_share(const struct metric *metric)
{
	return metric->formula.operand_count && shares_is_input(metric->formula.operands[0].name)
	               ? shares_find(metric->name)
	               : SHARE_NONE;
}

bool metric_uses(const struct metric *metric, unsigned event_id)
{
	for (size_t i = 0; i < metric->formula.operand_count; i++)
		if (metric->event_ids[i] == event_id)
			return true;
	return false;
}
