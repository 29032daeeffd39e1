#include "events/plan/slots_leader.h"

#include <stdio.h>
#include <string.h>

#include "events/parse/encode.h"
#include "events/plan/grouping.h"
#include "events/topdown/shares.h"
#include "src/perf/slots.h"

/* The members count whatever their leader counts, so it must have their filters. */
static struct event *find_leader(const struct event_list *list, const struct event *member)
{
	for (size_t i = 0; list && i < event_list_originals(list); i++) {
		const struct event *event = &list->events[i];

		if (slots_event_has_part(event, slots_is_leader) && event->scope == member->scope &&
		    !event->code.pinned && event->code.exclude_guest == member->code.exclude_guest &&
		    event->code.exclude_host == member->code.exclude_host)
			return (struct event *)event;
	}
	return NULL;
}

static struct event *add_leader(struct event_list *list, const struct event_list *previous, struct resolver *resolver,
                                const struct event *member, struct error *err)
{
	const struct event *earlier = find_leader(previous, member);
	struct event *leader = &list->events[list->count];
	char name[EVENT_NAME_SIZE];
	const char *modifiers = member->name + encode_base_length(member->name);

	snprintf(name, sizeof name, "%sslots%s%s", shares_is_input(member->name) ? TOPDOWN_PREFIX : "",
	         *modifiers && *modifiers != ':' ? ":" : "", modifiers);
	if (list->count == EVENT_LIMIT) {
		error_usage(err, "%s needs the event slots, which makes more than %d; leave an event out", member->name,
		            EVENT_LIMIT);
		return NULL;
	}
	if (earlier && strcmp(earlier->name, name) == 0)
		*leader = *earlier;
	else if (!resolver_resolve(resolver, name, RESOLVE_COUNTED, leader, err))
		return NULL;
	leader->role = EVENT_FOR_METRIC;
	leader->is_default = true;
	leader->group = 0;
	list->count++;
	return leader;
}

bool slots_leader_join(struct event_list *list, const struct event_list *previous, struct resolver *resolver,
                       struct error *err)
{
	for (struct event *member = list->events; member < list->events + list->count; member++) {
		if (!slots_event_has_part(member, slots_must_lead))
			continue;
		struct event *leader = find_leader(list, member);

		if (!leader && !(leader = add_leader(list, previous, resolver, member, err)))
			return false;
		if (!grouping_join(list, (unsigned[]){ leader->id, member->id }, 2))
			return error_set(
				err,
				"cannot count %s: its counter is taken, by another name for the same event or by "
				"another program; name it once, or stop that program",
				member->name);
		leader->is_default &= member->is_default;
	}
	/* The budget takes a thread's default events away and leaves the others, but these cannot do without slots. */
	for (struct event *member = list->events; member < list->events + list->count; member++)
		if (slots_event_has_part(member, slots_must_lead))
			member->is_default = find_leader(list, member)->is_default;
	return true;
}
