#include "events/grouping.h"

#include <string.h>

#include "src/kernel/perf.h"

/* Each type of core has a group of its own. */
static bool fits_on(const char *pmu, struct event *const *members, size_t count)
{
	struct perf_event_attr attributes[EVENT_LIMIT];
	size_t used = 0;

	for (size_t i = 0; i < count; i++)
		for (unsigned part = 0; part < members[i]->part_count; part++)
			if (strcmp(members[i]->parts[part].pmu, pmu) == 0)
				attributes[used++] = perf_attributes(members[i]->parts[part].code, members[i]->scope);
	return used < 2 || perf_group_fits(attributes, used);
}

static bool is_drawn_in(const struct event_list *list, const struct event *event, const unsigned *ids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct event *named = &list->events[event_list_find(list, ids[i])];

		if (named == event || (named->group && named->group == event->group))
			return event->uses_core_counter && !event->code.pinned;
	}
	return false;
}

bool grouping_join(struct event_list *list, const unsigned *ids, size_t count)
{
	struct event *members[EVENT_LIMIT];
	size_t member_count = 0;

	for (struct event *event = list->events; event < list->events + list->count; event++)
		if (is_drawn_in(list, event, ids, count))
			members[member_count++] = event;
	if (member_count < 2)
		return true;
	for (size_t i = 0; i < member_count; i++)
		for (unsigned part = 0; part < members[i]->part_count; part++)
			if ((i == 0 || *members[i]->parts[part].pmu) &&
			    !fits_on(members[i]->parts[part].pmu, members, member_count))
				return false;
	for (size_t i = 0; i < member_count; i++)
		members[i]->group = members[0]->id;
	return true;
}
