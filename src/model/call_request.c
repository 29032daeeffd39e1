#include "src/model/call_request.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"

const char *const probe_method_names[PROBE_METHOD_COUNT] = { "auto", "breakpoint", "uprobe" };

const char *call_request_noun(const struct call_request *request)
{
	return request->slice_period ? "slices" : "calls";
}

bool call_request_has_details(const struct call_request *request)
{
	return request->takes_stacks || request->takes_arguments;
}

const struct event *call_request_slice_event(const struct call_request *request)
{
	return &request->events->events[event_list_find(request->events, request->slice_event_id)];
}

const struct event_part *call_request_part(const struct event *event, unsigned core)
{
	if (!event->parts[0].core)
		return event->parts;
	for (unsigned i = 0; i < event->part_count; i++)
		if (event->parts[i].core == core)
			return &event->parts[i];
	return NULL;
}

uint32_t call_request_lacked_events(const struct call_request *request, unsigned core)
{
	uint32_t lacked = 0;

	for (size_t i = 0; i < request->events->count; i++) {
		const struct event *event = &request->events->events[i];

		if (event->via_perf && !call_request_part(event, core) && !(event->other_cores & core))
			lacked |= UINT32_C(1) << i;
	}
	return lacked;
}

bool call_request_copy_name(char name[NAME_SIZE], const char *typed, struct error *err)
{
	char *trimmed = text_trimmed(typed, strlen(typed));
	size_t length = strlen(trimmed);

	text_copy_clean(name, NAME_SIZE, trimmed);
	free(trimmed);
	if (length >= NAME_SIZE)
		return error_usage(
			err, "a function's name has at most %d bytes; leave out its arguments, or give its address",
			NAME_SIZE - 1);
	return length > 0 || error_usage(err, "the function's name is empty; give one as pfmtop profile prints it");
}

static bool add_function(struct call_request *request, const char *typed, struct error *err)
{
	char name[NAME_SIZE];

	if (!call_request_copy_name(name, typed, err))
		return false;
	for (size_t i = 0; i < request->function_count; i++)
		if (strcmp(request->functions[i], name) == 0)
			return true;
	if (request->function_count == FUNCTION_LIMIT)
		return error_usage(err, "at most %d functions are measured at once; leave some out", FUNCTION_LIMIT);
	memcpy(request->functions[request->function_count++], name, sizeof name);
	return true;
}

bool call_request_add_functions(struct call_request *request, const char *typed, struct error *err)
{
	const char *separators = strpbrk(typed, "(<[{/") || strstr(typed, "operator") ? "" : " ,";
	bool is_added = true;

	do {
		typed += strspn(typed, separators);
		char *name = text_trimmed(typed, strcspn(typed, separators));

		is_added = add_function(request, name, err);
		free(name);
		typed += strcspn(typed, separators);
	} while (is_added && typed[strspn(typed, separators)]);
	return is_added;
}
