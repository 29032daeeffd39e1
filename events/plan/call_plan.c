#include "events/plan/call_plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/plan/omissions.h"
#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/perf/diagnosis.h"
#include "src/perf/slots.h"

static const uint64_t shortest_slice_ns = 100 * NS_PER_US;

/*
 * /proc cannot be read at each call, so an event that was planned to come from there needs another source: a user-mode
 * counter for page faults, or perf's switch records for context switches. False if it has none.
 */
static bool make_countable(struct event *event, struct call_request *request)
{
	bool is_of_faults = event->figure == FIGURE_FAULTS || event->figure == FIGURE_MINOR_FAULTS ||
	                    event->figure == FIGURE_MAJOR_FAULTS;

	if (event->via_perf)
		return true;
	if (is_of_faults) {
		event->scope = SCOPE_USER;
		event->parts[0] = (struct event_part){ .code = event->code };
		event->part_count = 1;
	}
	request->counts_switch_records |= event->figure == FIGURE_SWITCHES;
	event->via_perf = is_of_faults || event->figure == FIGURE_SWITCHES;
	return event->via_perf;
}

/* The hardware events that have joined the probes' group so far, for each type of core. */
struct hardware_members {
	struct event core_types; /* On a hybrid CPU, an event that every core has: its parts are the types. */
	struct perf_event_attr attributes[EVENT_PART_LIMIT][EVENT_LIMIT];
	size_t counts[EVENT_PART_LIMIT];
};

static bool is_on_hybrid_cpu(const struct event *event)
{
	return event->parts[0].core || event->misses_some_cores;
}

/* Instructions have a fixed counter on Intel, which the NMI watchdog leaves free. */
static bool find_core_types(struct resolver *resolver, struct event *core_types)
{
	return core_types->part_count ||
	       resolver_resolve(resolver, "instructions:u", RESOLVE_TRIAL, core_types, &(struct error){ 0 });
}

/* Why the probes cannot count this event of a hybrid CPU on each type of core; or NULL. */
static const char *check_core_types(struct resolver *resolver, const struct call_request *request,
                                    const struct event *event, struct event *core_types)
{
	if (request->slice_period)
		return "on a CPU with several types of core, a slice would end on only one of them; count hardware "
		       "events for calls or for whole threads instead";
	if (!event->parts[0].core)
		return "the name does not say which type of core counts it; name it as PMU/EVENT/ or by its raw code";
	if (!find_core_types(resolver, core_types) || core_types->misses_some_cores)
		return "some type of core cannot even count instructions, so the probes would be off there; count "
		       "hardware events for whole threads instead";
	return NULL;
}

/* Adds a hardware event to the probes' groups, if each PMU can always count it there. Otherwise returns why not. */
static const char *join_groups(struct resolver *resolver, const struct call_request *request, const struct event *event,
                               struct hardware_members *members)
{
	const char *refusal =
		is_on_hybrid_cpu(event) ? check_core_types(resolver, request, event, &members->core_types) : NULL;
	size_t types[EVENT_PART_LIMIT] = { 0 };

	for (unsigned i = 0; !refusal && i < event->part_count; i++) {
		const struct event_part *part = &event->parts[i];
		size_t type = types[i] = part->core ? (size_t)__builtin_ctz(part->core) : 0;
		struct perf_event_attr *attributes = members->attributes[type];

		if (slots_must_lead(part->code))
			return "the event slots must lead their group, which the probes rule out; pfmtop calls -S "
			       "topdown uses other events";
		attributes[members->counts[type]] = perf_attributes(part->code, event->scope);
		attributes[members->counts[type]].pinned = 0;
		if (!perf_group_fits(part->pmu, attributes, members->counts[type] + 1))
			return "each needs a counter of its own, and there are too few; name fewer hardware events "
			       "with -e";
	}
	for (unsigned i = 0; !refusal && i < event->part_count; i++)
		members->counts[types[i]]++;
	return refusal;
}

static bool has_no_counter(const struct event *event)
{
	return event->code.type == ENCODING_TYPE_OF_FIGURE;
}

static bool parse_period(const struct event *event, const char *amount, uint64_t *period, struct error *err)
{
	if (!parse_count(amount, period, err) && !(event->is_clock && parse_duration(amount, period, err)))
		return false;
	return !event->is_clock || *period >= shortest_slice_ns ||
	       error_usage(
		       err,
		       "a clock's slices take 0.1ms or more, and a bare number is nanoseconds; give a time like 10ms");
}

static bool add_slice_event(struct resolver *resolver, const char *every, struct call_request *request,
                            struct error *err)
{
	struct event_list *list = request->events;
	const char *equals = strrchr(every, '=');
	struct event slice_event;
	size_t at = 0;

	if (!equals || equals == every || strchr(equals, '/'))
		return error_usage(err, "'%s' is not EVENT=AMOUNT; write one like task-clock=10ms or instructions=1e9",
		                   every);
	char *name = text_trimmed(every, (size_t)(equals - every));
	bool works = resolver_resolve(resolver, name, RESOLVE_COUNTED, &slice_event, err) &&
	             parse_period(&slice_event, equals + 1 + strspn(equals + 1, " "), &request->slice_period, err);

	free(name);
	if (!works)
		return false;
	if (has_no_counter(&slice_event))
		return error_set(err, "%s is read from /proc, and only a counter can end a slice; use task-clock",
		                 slice_event.name);
	if (!make_countable(&slice_event, request) ||
	    (slice_event.figure == FIGURE_SWITCHES && request->counts_switch_records))
		return resolver->refusal ? diagnosis_no_session(resolver->refusal, err) : diagnosis_no_kernel_mode(err);
	while (at < list->count && strcmp(list->events[at].name, slice_event.name) != 0)
		at++;
	if (at == EVENT_LIMIT)
		return error_usage(err, "that makes more than %d events; leave one out", EVENT_LIMIT);
	if (at == list->count)
		list->events[list->count++] = slice_event;
	list->events[at].role = list->events[at].figure == FIGURE_CPU_NS ? EVENT_OF_SET : EVENT_ASKED_FOR;
	request->slice_event_id = list->events[at].id;
	request->function_count = 1;
	text_copy_clean(request->functions[0], NAME_SIZE, every);
	return true;
}

/* Makes an event one that the probes can read. Otherwise returns why it cannot be. */
static const char *admit(struct resolver *resolver, struct call_request *request, struct event *event,
                         struct hardware_members *members)
{
	if (!make_countable(event, request))
		return has_no_counter(event)
		               ? "it is read from /proc, only once an interval; show it for whole threads instead"
		               : "that takes the kernel's mode; run as root or with CAP_PERFMON";
	return event->uses_core_counter ? join_groups(resolver, request, event, members) : NULL;
}

static void note_core_types(const struct resolver *resolver, const struct hardware_members *members,
                            struct call_request *request)
{
	size_t joined = 0;

	for (size_t type = 0; type < EVENT_PART_LIMIT; type++)
		joined += members->counts[type];
	request->core_type_count = joined ? members->core_types.part_count : 0;
	memcpy(request->core_types, members->core_types.parts, sizeof request->core_types);
	request->may_sample_kernel = resolver->kernel_mode;
	/* A group's counter of switches may not yet have the switch at which it is read. */
	request->counts_switch_records |= request->core_type_count > 0;
}

bool call_plan_resolve(struct resolver *resolver, const struct event_list *planned, const char *every,
                       struct call_request *request, struct vector *notices, struct error *err)
{
	struct event_list *list = request->events = event_list_create();
	struct hardware_members members = { 0 };
	struct vector left_out = { 0 };

	/* A default event without a counter, such as rss, would only be an empty column. */
	for (size_t i = 0; i < event_list_originals(planned); i++)
		if (!planned->events[i].is_default || !has_no_counter(&planned->events[i]))
			list->events[list->count++] = planned->events[i];
	request->counts_switch_records = false;
	if (every && !add_slice_event(resolver, every, request, err))
		return error_prefix(err, "--every");
	if (every) {
		struct event *slice_event = &list->events[event_list_find(list, request->slice_event_id)];

		if (admit(resolver, request, slice_event, &members))
			return error_set(err,
			                 "--every: that event cannot keep a counter on every core; use task-clock");
		if (slice_event->is_clock && !resolver->kernel_mode)
			vector_push(notices,
			            alloc_string("without privilege a slice can end only in user mode, so some are "
			                         "longer; run as root or with CAP_PERFMON"));
	}
	for (struct event *event = list->events; event < list->events + list->count; event++) {
		const char *refusal =
			event->id == request->slice_event_id ? NULL : admit(resolver, request, event, &members);

		event->via_perf = !refusal;
		if (refusal)
			omissions_add(&left_out, event->name, refusal);
	}
	note_core_types(resolver, &members, request);
	if (!resolver->refusal)
		omissions_explain_for_single(&left_out, call_request_noun(request), notices);
	vector_free_items(&left_out);
	return true;
}
