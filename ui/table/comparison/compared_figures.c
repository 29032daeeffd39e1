#include "ui/table/comparison/compared_figures.h"

#include <string.h>
#include <strings.h>

#include "events/parse/generic.h"
#include "src/base/alloc.h"
#include "src/base/clock.h"

void compared_figures_list(struct compared_figures *figures, const struct event_list *events,
                           const struct vector *metrics)
{
	*figures = (struct compared_figures){ events, 2,
		                              .items = { [COMPARED_WALL] = { "wall-time", .unit = UNIT_TIME },
		                                         [COMPARED_CPU] = { "task-clock", .unit = UNIT_TIME } } };
	for (const struct event *event = events->events; event < events->events + event_list_originals(events); event++)
		if (event->figure != FIGURE_CPU_NS)
			figures->items[figures->count++] =
				(struct compared_figure){ event->name, number_unit_of(event), .event = event };
	VECTOR_EACH (const struct metric, metric, metrics)
		if (metric_applies(metric, events))
			figures->items[figures->count++] =
				(struct compared_figure){ metric->name, UNIT_RATIO, .metric = metric };
}

static bool is_other_name(const struct compared_figure *figure, const char *typed)
{
	const struct event *event = figure->event;
	struct event_code code = { 0 };

	if (!event)
		return figure->metric && strcasecmp(figure->metric->title, typed) == 0;
	return strcasecmp(event->title, typed) == 0 ||
	       (event->asked_scope == SCOPE_BOTH && !figure_find(event->name) && generic_parse(typed, &code) &&
	        code.type == event->code.type && code.config == event->code.config);
}

int compared_figures_find(const struct compared_figures *figures, const char *typed)
{
	static const char *const time_names[][5] = { [COMPARED_WALL] = { "wall", "wall_ns", "elapsed", "time",
		                                                         "wall time" },
		                                     [COMPARED_CPU] = { "cpu", "cpu_ns", "cpu-time", "cpu time" } };

	for (size_t i = 0; i < figures->count; i++)
		if (strcasecmp(figures->items[i].name, typed) == 0)
			return (int)i;
	for (size_t i = 0; *typed && i < figures->count; i++) {
		for (size_t j = 0; i < COUNT_OF(time_names) && j < COUNT_OF(*time_names); j++)
			if (time_names[i][j] && strcasecmp(time_names[i][j], typed) == 0)
				return (int)i;
		if (is_other_name(&figures->items[i], typed))
			return (int)i;
	}
	return -1;
}

/* Reads the copies that were counted at the same times, and on the same types of core, if the list has them. */
static struct count value_of_metric(const struct metric *metric, const struct event_list *events,
                                    const struct run_totals *totals)
{
	struct count operands[EVENT_LIMIT];

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		int copy = event_list_find(events, metric->grouped_ids[i]);
		int position = copy >= 0 ? copy : event_list_find(events, metric->event_ids[i]);

		operands[i] = totals->counts[position];
	}
	return formula_evaluate(&metric->formula, operands, count_exact(totals->wall_ns / NS_PER_SECOND, 0));
}

struct count compared_figures_value(const struct compared_figures *figures, size_t position,
                                    const struct run_totals *totals)
{
	const struct compared_figure *figure = &figures->items[position];

	if (figure->metric)
		return value_of_metric(figure->metric, figures->events, totals);
	if (figure->event)
		return totals->counts[figure->event - figures->events->events];
	return position == COMPARED_WALL ? count_exact(totals->wall_ns, 0) : totals->cpu;
}

struct cell compared_figures_title(const struct compared_figure *figure)
{
	bool is_narrowed = figure->metric ? strstr(figure->metric->title, ":u") != NULL
	                                  : figure->event && event_is_narrowed(figure->event);

	if (!figure->event && !figure->metric)
		return cell_text(strcmp(figure->name, "wall-time") == 0 ? "wall time" : "CPU time");
	return cell_format("%s%s", figure->name, is_narrowed ? ":u" : "");
}

double compared_figures_risk(size_t position, size_t tested, bool has_wall)
{
	if (tested <= 1)
		return COMPARISON_RISK;
	if (!has_wall)
		return COMPARISON_RISK / (double)tested;
	return COMPARISON_RISK / 2 / (position == COMPARED_WALL ? 1 : (double)(tested - 1));
}
