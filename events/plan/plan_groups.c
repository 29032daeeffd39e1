#include "events/plan/plan_groups.h"

#include <string.h>

#include "events/plan/grouping.h"
#include "events/plan/hybrid_metrics.h"
#include "events/plan/slots_leader.h"
#include "src/base/alloc.h"
#include "src/base/text.h"

static void join_braced(struct plan *plan, const struct vector *specs)
{
	const struct event_list *list = plan->events;

	VECTOR_EACH (const struct spec, first, specs) {
		unsigned ids[EVENT_LIMIT];
		size_t count = 0;

		if (!spec_leads_group(specs, first))
			continue;
		for (const struct event *event = list->events; event < list->events + list->count; event++) {
			const struct spec *spec = spec_find(specs, event->name);

			if (spec && spec->group == first->group)
				ids[count++] = event->id;
		}
		if (!grouping_join(plan->events, ids, count))
			vector_push(
				&plan->notices,
				alloc_format(
					"the group {%s,...} is split, because the PMU cannot count its events at once; "
					"make it smaller",
					first->name));
	}
}

/* A level's peak is kept in a hidden copy of its event. */
static bool add_peaks(struct event_list *list, struct copy_id_source id_source, struct error *err)
{
	for (size_t i = 0; i < event_list_originals(list); i++) {
		struct event peak = list->events[i];

		peak.copy_of = peak.id;
		if (figure_is_level(peak.figure) && !grouping_add_copy(list, id_source, peak))
			return error_usage(
				err, "%s takes the place of two events, which makes more than %d; leave an event out",
				peak.name, EVENT_LIMIT);
	}
	return true;
}

static void note_rough_estimate(struct plan *plan, const struct metric *metric)
{
	static const char *const of_topdown =
		"top-down needs more counters than are free, so its events take turns, and "
		"a thread whose work varies gets rough shares; read them over longer intervals";

	if (metric_share(metric) == SHARE_NONE)
		vector_push(&plan->notices,
		            alloc_format("the events of %s take turns on the counters, so it is a rough estimate; "
		                         "use fewer events",
		                         metric->name));
	else if (!text_is_listed(&plan->notices, of_topdown))
		vector_push(&plan->notices, alloc_string(of_topdown));
}

static bool join_metric(struct plan *plan, struct copy_id_source id_source, struct metric *metric, struct error *err)
{
	memcpy(metric->grouped_ids, metric->event_ids, sizeof metric->grouped_ids);
	if (!hybrid_metrics_narrow_metric(plan->events, id_source, metric))
		return error_usage(err, "%s needs copies of its events, which makes more than %d; leave an event out",
		                   metric->name, EVENT_LIMIT);
	if (metric_share(metric) == SHARE_NONE && hybrid_metrics_mixes_as_written(plan->events, metric))
		vector_push(&plan->notices,
		            alloc_format("%s sets one type of core's counts against those of all types, as its "
		                         "formula says; for one type's ratio, name its PMU in each event",
		                         metric->name));
	if (!grouping_join_or_copy(plan->events, id_source, metric->grouped_ids, metric->formula.operand_count))
		note_rough_estimate(plan, metric);
	return true;
}

/* Groups in braces get the counters first, and then the metrics do, in their order. */
bool plan_groups_form(struct plan *plan, const struct vector *set_events, const struct event_list *previous,
                      struct resolver *resolver, struct error *err)
{
	struct copy_id_source id_source = { previous, &resolver->last_id };

	if (!slots_leader_join(plan->events, previous, resolver, err))
		return false;
	join_braced(plan, &plan->choice.own.events);
	join_braced(plan, set_events);
	VECTOR_EACH (struct metric, metric, &plan->metrics)
		if (!join_metric(plan, id_source, metric, err))
			return false;
	hybrid_metrics_add_reference_counters(plan->events, id_source, resolver);
	return add_peaks(plan->events, id_source, err);
}
