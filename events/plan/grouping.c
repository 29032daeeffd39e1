#include "events/plan/grouping.h"

#include <string.h>

#include "src/perf/slots.h"

/* Whether one PMU can count its parts of the members at once. On a hybrid CPU each PMU has a group of its own. */
static bool fits_on(const char *pmu, struct event *const *members, size_t count)
{
	struct perf_event_attr attributes[EVENT_LIMIT];
	size_t used = 0;

	for (size_t i = 0; i < count; i++) {
		for (const struct event_part *part = members[i]->parts;
		     part < members[i]->parts + members[i]->part_count; part++) {
			if (strcmp(part->pmu, pmu) != 0)
				continue;
			size_t place = slots_is_leader(part->code) ? 0 : used;

			memmove(attributes + place + 1, attributes + place, (used++ - place) * sizeof *attributes);
			attributes[place] = perf_attributes(part->code, members[i]->scope);
		}
	}
	return used < 2 || perf_group_fits(pmu, attributes, used);
}

static bool belongs_to_joined_group(const struct event_list *list, const struct event *event, const unsigned *ids,
                                    size_t count)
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
		if (belongs_to_joined_group(list, event, ids, count))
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

static bool is_same_copy(const struct event *a, const struct event *b)
{
	return a->copy_of == b->copy_of && a->missing_cores == b->missing_cores && strcmp(a->name, b->name) == 0;
}

static unsigned id_for_copy(const struct event_list *list, struct copy_id_source id_source, const struct event *copy)
{
	for (size_t i = 0; id_source.previous && i < id_source.previous->count; i++) {
		const struct event *old = &id_source.previous->events[i];

		if (is_same_copy(old, copy) && event_list_find(list, old->id) < 0)
			return old->id;
	}
	return ++*id_source.last_id;
}

unsigned grouping_add_copy(struct event_list *list, struct copy_id_source id_source, struct event copy)
{
	if (list->count == EVENT_LIMIT)
		return 0;
	copy.id = id_for_copy(list, id_source, &copy);
	list->events[list->count++] = copy;
	return copy.id;
}

const struct event *grouping_find_copy(const struct event_list *list, const struct event *copy, bool by_group)
{
	for (const struct event *other = list->events; other < list->events + list->count; other++)
		if (is_same_copy(other, copy) && (!by_group || other->group == copy->group))
			return other;
	return NULL;
}

/* The id of the event, or of a copy of it, that can join `group` (0 for a new group). 0 if a copy does not fit. */
static unsigned event_for_group(struct event_list *list, struct copy_id_source id_source, unsigned id, unsigned group)
{
	struct event copy = list->events[event_list_find(list, id)];

	if (!copy.group || copy.group == group)
		return id;
	copy.copy_of = id;
	copy.group = group;
	const struct event *listed = group ? grouping_find_copy(list, &copy, true) : NULL;

	return listed ? listed->id : grouping_add_copy(list, id_source, copy);
}

static bool join_with_copies(struct event_list *list, struct copy_id_source id_source, unsigned *ids, size_t count,
                             unsigned group)
{
	size_t count_before = list->count;
	unsigned member_ids[EVENT_LIMIT];
	size_t found = 0;

	while (found < count && (member_ids[found] = event_for_group(list, id_source, ids[found], group)))
		found++;
	if (found == count && grouping_join(list, member_ids, count)) {
		memcpy(ids, member_ids, count * sizeof *ids);
		return true;
	}
	list->count = count_before;
	return false;
}

bool grouping_join_or_copy(struct event_list *list, struct copy_id_source id_source, unsigned *ids, size_t count)
{
	if (grouping_join(list, ids, count))
		return true;
	for (size_t i = event_list_originals(list); i < list->count; i++)
		if (join_with_copies(list, id_source, ids, count, list->events[i].group))
			return true;
	return join_with_copies(list, id_source, ids, count, 0);
}
