#include "ui/table/findings/pipeline_sums.h"

#include <stdlib.h>

static struct count *sum_of(struct pipeline_sums *sums, unsigned event_id)
{
	for (size_t i = 0; i < sums->events.count; i++)
		if (sums->events.items[i].event_id == event_id)
			return &sums->events.items[i].count;
	ARRAY_PUSH(&sums->events, (struct event_sum){ .event_id = event_id });
	return &sums->events.items[sums->events.count - 1].count;
}

void pipeline_sums_add(struct pipeline_sums *sums, const struct snapshot *snapshot, const struct row *thread)
{
	const struct event_list *list = snapshot->events;

	for (const struct event *event = list->events; event < list->events + list->count; event++) {
		if (!event->uses_core_counter || !shares_is_input(event->name))
			continue;
		struct count *sum = sum_of(sums, event->id);

		*sum = count_add(*sum, snapshot_event_count(snapshot, thread, event->id, PERIOD_INTERVAL));
	}
}

void pipeline_sums_collect(const struct pipeline_sums *sums, const struct event_list *events, struct count *counts)
{
	for (size_t i = 0; i < sums->events.count; i++) {
		int position = event_list_find(events, sums->events.items[i].event_id);

		if (position >= 0)
			counts[position] = count_add(counts[position], sums->events.items[i].count);
	}
}

void pipeline_sums_free(struct pipeline_sums *sums)
{
	free(sums->events.items);
	*sums = (struct pipeline_sums){ 0 };
}
