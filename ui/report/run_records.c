#include "ui/report/run_records.h"

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/model/run_header.h"

enum {
	JSON_FORMAT_VERSION = 1
};

COLUMN_READER(read_version, cell_number(JSON_FORMAT_VERSION));

static const struct column_spec start_specs[] = {
	{ "type", .constant = "start" },
	{ "format", .read = read_version },
	{ "version", COLUMN_MEMBER(struct run_header, version) },
	{ "host", COLUMN_MEMBER(struct run_header, host) },
	{ "kernel", COLUMN_MEMBER(struct run_header, kernel) },
	{ "time", COLUMN_MEMBER(struct run_header, time), .decimals = 3 },
};

static struct cell read_events(const struct table_column *column, const void *row)
{
	const struct event_list *events = row;
	struct cell list = { .kind = CELL_LIST };

	for (const struct event *event = events->events; event < events->events + event_list_originals(events);
	     event++) {
		struct cell object = { .kind = CELL_OBJECT };

		cell_add(&object, "name", cell_text(event->name));
		cell_add(&object, "unit", cell_text(*event->unit ? event->unit : "count"));
		cell_add(&object, "scope", cell_text(event_scope_name(event->scope)));
		cell_add(&object, "via", cell_text(event->via_perf ? "perf" : "proc"));
		cell_add(&list, NULL, object);
	}
	return list;
}

static const struct column_spec events_specs[] = {
	{ "type", .constant = "events" },
	{ "events", .read = read_events },
};

static const struct column_spec notice_specs[] = {
	{ "type", .constant = "notice" },
	{ "message", .member_type = MEMBER_CHARS },
};

static const struct outcome *outcome_of(const void *row)
{
	return &((const struct run_end *)row)->outcome;
}

/* A recording that was cut short has no outcome. */
static struct cell if_known(const void *row, double number)
{
	return cell_or_null(!outcome_of(row)->is_unknown, cell_number(number));
}

COLUMN_READER(read_threads, if_known(row, (double)outcome_of(row)->threads));
COLUMN_READER(read_counted, if_known(row, (double)outcome_of(row)->threads_counted));
COLUMN_READER(read_spared, if_known(row, outcome_of(row)->cost.spared));
COLUMN_READER(read_own_cpu, if_known(row, (double)outcome_of(row)->own_cpu_ns / NS_PER_SECOND));
COLUMN_READER(read_overhead, if_known(row, outcome_of(row)->cost.cpu_ns / NS_PER_SECOND));
COLUMN_READER(read_slowdown, if_known(row, 100 * outcome_of(row)->cost.worst_share));

static struct cell read_exit_status(const struct table_column *column, const void *row)
{
	int status = ((const struct run_end *)row)->exit_status;

	return cell_or_null(status >= 0, cell_number(status));
}

static const struct column_spec end_specs[] = {
	{ "type", .constant = "end" },
	{ "threads", .read = read_threads },
	{ "threads_counted", .read = read_counted },
	{ "threads_spared", .read = read_spared },
	{ "self_cpu_s", .read = read_own_cpu, .decimals = 6 },
	{ "estimated_target_cpu_s", .read = read_overhead, .decimals = 6 },
	{ "estimated_slowdown_pct", .read = read_slowdown, .decimals = 3 },
	{ "exit_status", .read = read_exit_status },
};

const struct table run_records_start = { start_specs, COUNT_OF(start_specs), AUDIENCE_JSON };
const struct table run_records_events = { events_specs, COUNT_OF(events_specs), AUDIENCE_JSON };
const struct table run_records_notice = { notice_specs, COUNT_OF(notice_specs), AUDIENCE_JSON };
const struct table run_records_end = { end_specs, COUNT_OF(end_specs), AUDIENCE_JSON };
