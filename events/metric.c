#include "events/metric.h"

#include "src/base/clock.h"

struct count metric_value(const struct metric *metric, const struct snapshot *snapshot, const struct row *process,
                          const struct row *row, enum period period)
{
	struct count operands[EVENT_LIMIT];
	uint64_t task_ns = row->task.since_ns ? row->task.since_ns : process->task.since_ns;
	uint64_t begin_ns = task_ns;

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		int position = event_list_find(snapshot->events, metric->event_ids[i]);

		if (position < 0)
			return count_unknown(VALUE_NOT_COUNTED, 0);
		uint64_t since_ns = clock_max(task_ns, snapshot->counted_since_ns[position]);

		if (period == PERIOD_TOTAL && i > 0 && since_ns != begin_ns)
			return count_unknown(VALUE_NOT_COUNTED, 0);
		begin_ns = since_ns;
		operands[i] = snapshot_count(row, SLOT_FIRST_EVENT + (size_t)position, period);
	}
	uint64_t lived_ns = clock_span(begin_ns, row->task.until_ns ? row->task.until_ns : snapshot->end_ns);
	struct count seconds = count_exact(snapshot_seconds(snapshot), 0);

	if (period == PERIOD_TOTAL)
		seconds = begin_ns ? count_exact((double)lived_ns / NS_PER_SECOND, 0) : (struct count){ 0 };
	return formula_evaluate(&metric->formula, operands, seconds);
}

bool metric_uses(const struct metric *metric, unsigned event_id)
{
	for (size_t i = 0; i < metric->formula.operand_count; i++)
		if (metric->event_ids[i] == event_id)
			return true;
	return false;
}
