#include "ui/table/top_consumers.h"

#include <math.h>

#include "src/base/clock.h"
#include "ui/table/own_process.h"

/* A single burst or allocation does not make a process stand out. */
static const uint64_t least_span_ns = 2500 * NS_PER_MS;

double top_consumers_threshold(enum figure_id figure)
{
	if (figure == FIGURE_READ_BYTES || figure == FIGURE_WRITE_BYTES)
		return 10 << 20;
	return figure_is_level(figure) ? 1 << 20 : INFINITY;
}

/* The slot of the first event that stands for the figure, or 0. */
static size_t slot_of(const struct snapshot *snapshot, enum figure_id figure)
{
	for (size_t i = 0; i < snapshot->events->count; i++)
		if (snapshot->events->events[i].figure == figure)
			return SLOT_FIRST_EVENT + i;
	return 0;
}

static bool has_stayed_high(const struct history *history, const struct snapshot *shown, uint64_t serial,
                            enum figure_id figure)
{
	size_t age = history_age(history, shown->end_ns - 1);

	for (const struct snapshot *snapshot = shown; snapshot; snapshot = history_at(history, age++)) {
		const struct row *row = row_find(&snapshot->processes, serial);
		size_t slot = slot_of(snapshot, figure);

		if (!row || !slot ||
		    row->figures[slot].interval.number < top_consumers_threshold(figure) * snapshot_seconds(snapshot))
			return false;
		if (shown->end_ns - snapshot->begin_ns >= least_span_ns)
			return true;
		if (!history_leads_on(history, age))
			return false;
	}
	return false;
}

struct standout top_consumers_find(const struct history *history, const struct snapshot *shown, enum figure_id figure)
{
	size_t slot = slot_of(shown, figure);
	double least = top_consumers_threshold(figure) * snapshot_seconds(shown);
	struct standout best = { 0 };

	if (!slot)
		return best;
	VECTOR_EACH (const struct row, process, &shown->processes) {
		if (process->figures[SLOT_CPU].interval.number == 0) /* Spares reading the rest of an idle row. */
			continue;
		struct count gain = process->figures[slot].interval;

		if (gain.number >= least && !own_process_is_bystander(shown, process) &&
		    has_stayed_high(history, shown, process->task.serial, figure)) {
			best = (struct standout){ process, count_scale(gain, 1 / snapshot_seconds(shown)) };
			least = gain.number;
		}
	}
	return best;
}
