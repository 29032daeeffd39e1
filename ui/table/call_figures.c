#include "ui/table/call_figures.h"

#include <string.h>

#include "src/base/clock.h"

const struct call_context *call_figures_context(const struct table_column *column)
{
	return column->options.context;
}

const struct call_stats *call_figures_stats(const struct table_column *column)
{
	return call_figures_context(column)->stats;
}

const struct function_calls *call_figures_function(const struct table_column *column)
{
	return &call_figures_stats(column)->functions[call_figures_context(column)->function];
}

size_t call_figures_amount(const struct table_column *column)
{
	const struct event_list *events = call_figures_context(column)->request->events;

	for (size_t i = 0; column->event && i < events->count; i++)
		if (strcmp(events->events[i].name, column->event->name) == 0)
			return AMOUNT_FIRST_EVENT + i;
	return column->event ? AMOUNT_LIMIT : column->spec->offset;
}

struct cell call_figures_read(const struct table_column *column, const void *row)
{
	const struct call_request *request = call_figures_context(column)->request;
	struct count counts[EVENT_LIMIT];

	if (!column->metric)
		return call_figures_amount(column) < AMOUNT_LIMIT
		               ? cell_count(calls_amount(request, row, call_figures_amount(column)))
		               : cell_text(NULL);
	for (size_t i = 0; i < request->events->count; i++)
		counts[i] = calls_amount(request, row, AMOUNT_FIRST_EVENT + i);
	return cell_count(metric_of_counts(column->metric, request->events, counts,
	                                   count_scale(calls_amount(request, row, AMOUNT_WALL), 1.0 / NS_PER_SECOND)));
}

struct cell call_figures_read_function(const struct table_column *column, const void *row)
{
	const struct call_context *context = call_figures_context(column);

	return cell_text(context->request->functions[context->function]);
}
