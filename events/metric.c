#include "events/metric.h"

#include <linux/perf_event.h>

static bool is_hardware(const struct event *event, uint64_t config)
{
	return event->code.type == PERF_TYPE_HARDWARE && event->code.config == config;
}

size_t metric_list(const struct event_list *events, struct metric metrics[METRIC_LIMIT])
{
	const struct event *end = events->events + events->count;

	for (const struct event *instructions = events->events; instructions < end; instructions++) {
		for (const struct event *cycles = events->events; cycles < end; cycles++) {
			if (is_hardware(instructions, PERF_COUNT_HW_INSTRUCTIONS) &&
			    is_hardware(cycles, PERF_COUNT_HW_CPU_CYCLES) && instructions->scope == cycles->scope) {
				metrics[0] = (struct metric){ "ipc", "IPC",
					                      "instructions per cycle; below 1 suggests stalls",
					                      instructions->id, cycles->id };
				return 1;
			}
		}
	}
	return 0;
}

struct count metric_value(const struct metric *metric, const struct event_list *events, const struct row *row,
                          enum period period)
{
	return count_divide(snapshot_event_count(events, row, metric->dividend, period),
	                    snapshot_event_count(events, row, metric->divisor, period));
}
