#include "ui/cli/repeat_events.h"

#include <pthread.h>
#include <string.h>

#include "src/base/text.h"
#include "src/perf/counted_run.h"
#include "src/perf/switch_overhead.h"

static const double default_budget = 0.02;

/* A gate's figure that the plan lacks is counted too, if it is an event. Either way, the user has now named it. */
static bool add_gated(struct setup *setup, const struct gate *gate, struct error *err)
{
	struct compared_figures figures;
	struct choice choice;

	compared_figures_list(&figures, setup->plan->events, &setup->plan->metrics);
	int position = compared_figures_find(&figures, gate->figure);

	if (position >= 0)
		return true;
	choice_copy(&choice, &setup->plan->choice);
	struct plan *plan = choice_add_events(&choice, gate->figure, err)
	                            ? plan_make(&setup->resolver, &choice, setup->plan, err)
	                            : NULL;

	choice_free(&choice);
	if (!plan)
		return err->status == STATUS_USAGE ? gate_refuse(gate, &figures, err)
		                                   : error_prefix(err, "--fail-over");
	plan_free(setup->plan);
	setup->plan = plan;
	compared_figures_list(&figures, plan->events, &plan->metrics);
	return compared_figures_find(&figures, gate->figure) >= 0 || gate_refuse(gate, &figures, err);
}

/* As in perf stat, the times in user and kernel mode are among the defaults. */
static bool add_default_times(struct setup *setup, struct error *err)
{
	return setup_names_events(setup) ||
	       choice_add_events(&setup->config.saved.choice, "user-time,system-time", err);
}

static bool is_gated(const struct event *event, const struct plan *plan, const struct gates *gates)
{
	struct compared_figures figures;

	compared_figures_list(&figures, plan->events, &plan->metrics);
	for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++) {
		const struct compared_figure *figure = &figures.items[compared_figures_find(&figures, gate->figure)];
		unsigned id = event->copy_of ? event->copy_of : event->id;

		if ((figure->event && figure->event->id == id) || (figure->metric && metric_uses(figure->metric, id)))
			return true;
	}
	return false;
}

struct event_list *repeat_events_plan(struct setup *setup, const struct gates *gates, struct error *err)
{
	if (!setup_begin_live(setup, err) || !add_default_times(setup, err))
		return NULL;
	*setup->preferences.sort = '\0';
	if (!setup_plan(setup, err))
		return NULL;
	for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++)
		if (!add_gated(setup, gate, err))
			return NULL;
	const struct event_list *planned = setup->plan->events;
	struct event_list *events = event_list_create();

	for (size_t i = 0; i < planned->count; i++) {
		struct event event = planned->events[i];

		event.via_perf &= !counted_run_is_accounted(&event);
		event.is_default &= !is_gated(&event, setup->plan, gates);
		if (event.via_perf || counted_run_is_accounted(&event))
			events->events[events->count++] = event;
		else if (!event.copy_of)
			vector_push(&setup->resolver.notices,
			            alloc_format("not counting %s: it can be read only while a command runs; measure a "
			                         "single run with pfmtop --summary",
			                         event.name));
	}
	return events;
}

static bool has_counter(const struct event *event)
{
	return event->via_perf;
}

struct overhead_job {
	struct event_list *events;
	uint64_t switch_ns;
};

static void *measure_overhead(void *argument)
{
	struct overhead_job *job = argument;

	job->switch_ns = switch_overhead_measure_ns(job->events);
	return NULL;
}

/* The measurement pins its thread, and a command must not inherit that. */
static double overhead_of_switch_ns(const struct event_list *events)
{
	struct overhead_job job = { .events = event_list_filter(events, has_counter) };
	pthread_t thread;

	if (pthread_create(&thread, NULL, measure_overhead, &job) == 0)
		pthread_join(thread, NULL);
	uint64_t switch_ns = job.switch_ns ? job.switch_ns : switch_overhead_typical_ns(job.events);

	event_list_release(job.events);
	return (double)switch_ns;
}

bool repeat_events_keep_budget(struct event_list *events, uint64_t switches, double cpu_ns, struct vector *notices)
{
	const uint64_t few_switches = 50;
	char names[256] = "";

	if (switches < few_switches || !counters_in_a_session(events))
		return false;
	double share = (double)switches * overhead_of_switch_ns(events) / cpu_ns;

	if (share <= default_budget)
		return false;
	for (struct event *event = events->events; event < events->events + events->count; event++) {
		if (!event->via_perf || !event->is_default)
			continue;
		event->via_perf = false;
		if (!event->copy_of)
			text_append(names, sizeof names, "%s%s", *names ? ", " : "", event->name);
	}
	if (*names)
		vector_push(notices,
		            alloc_format("no longer counting %s: the context switches are so many that counters would "
		                         "take about %.0f%% of the CPU time; name them with -e to count them anyway",
		                         names, 100 * share));
	else if (!notices->count) /* Once for all commands. */
		vector_push(notices,
		            alloc_format("the context switches are so many that the counters take about %.0f%% "
		                         "of the CPU time; for exact times, count only -e task-clock",
		                         100 * share));
	return *names;
}
