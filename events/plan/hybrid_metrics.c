#include "events/plan/hybrid_metrics.h"

/* The types of core that lack any of the metric's events. None if the formula names a core PMU itself. */
static unsigned cores_to_leave_out(const struct event_list *list, const struct metric *metric)
{
	unsigned cores = 0;

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		if (event_names_its_cores(metric_operand(metric, list, i)))
			return 0;
		cores |= metric_operand(metric, list, i)->missing_cores;
	}
	return cores;
}

static unsigned cores_of(const struct event *event)
{
	unsigned cores = 0;

	for (unsigned i = 0; i < event->part_count; i++)
		cores |= event->parts[i].core;
	return cores;
}

static void leave_out(struct event *event, unsigned cores)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < event->part_count; i++)
		if (!(event->parts[i].core & cores))
			event->parts[kept++] = event->parts[i];
	event->part_count = kept;
	event->missing_cores |= cores;
	event->misses_some_cores = true;
}

bool hybrid_metrics_check_metric(const struct event_list *list, const struct metric *metric, struct error *why)
{
	unsigned left_out = cores_to_leave_out(list, metric);
	unsigned known = 0;

	for (size_t i = 0; i < metric->formula.operand_count; i++)
		known |= cores_of(metric_operand(metric, list, i));
	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		const struct event *event = metric_operand(metric, list, i);

		if (known && event->misses_some_cores && !cores_of(event) && !event_names_its_cores(event))
			return error_set(why,
			                 "libpfm4 does not say which type of core counts %s; name it as "
			                 "PMU/EVENT/ or by its raw code",
			                 event->name);
		if (event->missing_cores && !(cores_of(event) & ~left_out))
			return error_set(
				why,
				"no type of core counts all of its events: %s is counted only on %s; use events "
				"that one type has",
				event->name, event->parts[0].pmu);
	}
	return true;
}

bool hybrid_metrics_mixes_as_written(const struct event_list *list, const struct metric *metric)
{
	unsigned named = 0;
	unsigned others = 0;

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		const struct event *event = metric_operand(metric, list, i);

		*(event_names_its_cores(event) ? &named : &others) |= cores_of(event);
	}
	return named && others && named != others;
}

bool hybrid_metrics_narrow_metric(struct event_list *list, struct copy_id_source id_source, struct metric *metric)
{
	unsigned left_out = cores_to_leave_out(list, metric);

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		struct event copy = *metric_operand(metric, list, i);

		if (!(cores_of(&copy) & left_out))
			continue;
		leave_out(&copy, left_out);
		copy.copy_of = copy.id;
		copy.group = 0;
		const struct event *listed = grouping_find_copy(list, &copy, false);

		if (!(metric->grouped_ids[i] = listed ? listed->id : grouping_add_copy(list, id_source, copy)))
			return false;
	}
	return true;
}

void hybrid_metrics_add_reference_counters(struct event_list *list, struct copy_id_source id_source,
                                           struct resolver *resolver)
{
	const struct event *first = NULL;
	unsigned counted = 0;
	struct event reference;
	struct error ignored;

	for (const struct event *event = list->events; event < list->events + list->count; event++) {
		counted |= cores_of(event);
		first = !first && event->missing_cores ? event : first;
	}
	/* Instructions have a fixed counter on Intel, which the NMI watchdog leaves free. */
	if (!first || !(first->missing_cores & ~counted) || resolver->target->kind == TARGET_CPUS ||
	    !resolver_resolve(resolver, "instructions:u", RESOLVE_COUNTED, &reference, &ignored))
		return;
	leave_out(&reference, counted);
	reference.copy_of = first->id;
	reference.role = EVENT_FOR_METRIC;
	if (reference.part_count)
		grouping_add_copy(list, id_source, reference);
}
