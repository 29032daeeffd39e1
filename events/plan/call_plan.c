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

static bool is_on_hybrid_cpu(const struct event *event)
{
	return event->part_count > 1 || event->misses_some_cores || event->other_cores;
}

/*
 * Adds a hardware event to the probes' group, if the PMU can always count it there. That rules out a hybrid CPU, where
 * a group is off while the thread runs on another type of core, and the probes would be off with it.
 */
static bool joins_group(const struct event *event, struct perf_event_attr *members, size_t *count)
{
	if (!event->uses_core_counter)
		return true;
	if (is_on_hybrid_cpu(event) || slots_must_lead(event->parts[0].code))
		return false;
	members[*count] = perf_attributes(event->parts[0].code, event->scope);
	members[*count].pinned = 0;
	bool fits = perf_group_fits(members, *count + 1);

	*count += fits;
	return fits;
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

static const char *why_left_out(const struct event *event)
{
	if (has_no_counter(event))
		return "it is read from /proc, only once an interval; show it for whole threads instead";
	if (!event->uses_core_counter)
		return "that takes the kernel's mode; run as root or with CAP_PERFMON";
	if (is_on_hybrid_cpu(event))
		return "on a CPU with several types of core, the probes would be off on all types but one; count "
		       "hardware events for whole threads instead";
	if (slots_must_lead(event->parts[0].code))
		return "the event slots must lead their group, which the probes rule out; pfmtop calls -S topdown uses "
		       "other events";
	return "each needs a counter of its own, and there are too few; name fewer hardware events with -e";
}

bool call_plan_resolve(struct resolver *resolver, const struct event_list *planned, const char *every,
                       struct call_request *request, struct vector *notices, struct error *err)
{
	struct event_list *list = request->events = event_list_create();
	struct perf_event_attr members[EVENT_LIMIT];
	size_t member_count = 0;
	struct vector left_out = { 0 };

	/* A default event without a counter, such as rss, would only be an empty column. */
	for (size_t i = 0; i < event_list_originals(planned); i++)
		if (!planned->events[i].is_default || !has_no_counter(&planned->events[i]))
			list->events[list->count++] = planned->events[i];
	request->counts_switch_records = false;
	if (every && !add_slice_event(resolver, every, request, err))
		return error_prefix(err, "--every");
	if (every) {
		const struct event *slice_event = &list->events[event_list_find(list, request->slice_event_id)];

		if (!joins_group(slice_event, members, &member_count))
			return error_set(err,
			                 "--every: that event cannot keep a counter on every core; use task-clock");
		if (slice_event->is_clock && !resolver->kernel_mode)
			vector_push(notices,
			            alloc_string("without privilege a slice can end only in user mode, so some are "
			                         "longer; run as root or with CAP_PERFMON"));
	}
	for (struct event *event = list->events; event < list->events + list->count; event++) {
		event->via_perf = make_countable(event, request) &&
		                  (event->id == request->slice_event_id || joins_group(event, members, &member_count));
		if (!event->via_perf)
			omissions_add(&left_out, event->name, why_left_out(event));
	}
	if (!resolver->refusal)
		omissions_explain_for_single(&left_out, call_request_noun(request), notices);
	vector_free_items(&left_out);
	return true;
}
