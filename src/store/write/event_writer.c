#include "src/store/write/event_writer.h"

static void write_list(struct database *database, uint64_t list, const struct event_list *events,
                       const struct snapshot *snapshot, uint64_t uncounted)
{
	static const struct event times[SLOT_FIRST_EVENT] = {
		[SLOT_CPU] = { .name = "cpu_ns", .unit = "ns", .scope = SCOPE_BOTH, .asked_scope = SCOPE_BOTH },
		[SLOT_WAIT] = { .name = "wait_ns", .unit = "ns", .scope = SCOPE_BOTH, .asked_scope = SCOPE_BOTH },
	};

	for (size_t slot = 0; slot < SLOT_FIRST_EVENT; slot++)
		sql_table_write(
			database, &schema_events,
			&(struct event_row){ list, slot, snapshot ? snapshot->totals_begin_ns : 0, times[slot] });
	for (size_t i = 0; i < events->count; i++) {
		struct event_row row = { list, SLOT_FIRST_EVENT + i, snapshot ? snapshot->counted_since_ns[i] : 0,
			                 events->events[i] };

		row.event.via_perf &= !(uncounted >> i & 1);
		sql_table_write(database, &schema_events, &row);
	}
}

uint64_t event_writer_add(struct database *database, const struct event_list *events, const struct snapshot *snapshot)
{
	uint64_t list = 1 + (uint64_t)database_number(database, "SELECT max(list) FROM events", 0);

	write_list(database, list, events, snapshot, 0);
	return list;
}

void event_writer_replace(struct database *database, uint64_t list, const struct event_list *events, uint64_t uncounted)
{
	sql_table_delete(database, &schema_events, list);
	write_list(database, list, events, NULL, uncounted);
}
