/* JSON Lines: one object a line. */
#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "ui/report/call_records.h"
#include "ui/report/format.h"
#include "ui/report/record.h"

enum {
	FORMAT_VERSION = 1
};

static void write_start(FILE *out, const struct page *page)
{
	const struct run_header *origin = page->origin;

	record_print(out, json_pack("{ss si ss ss ss so}", "type", "start", "format", FORMAT_VERSION, "version",
	                            origin->version, "host", origin->host, "kernel", origin->kernel, "time",
	                            record_real(origin->time, 3)));
}

static void write_events(FILE *out, const struct page *page)
{
	json_t *events = json_array();

	for (size_t i = 0; i < event_list_originals(page->events); i++) {
		const struct event *event = &page->events->events[i];

		json_array_append_new(events, json_pack("{ss ss ss ss}", "name", event->name, "unit",
		                                        *event->unit ? event->unit : "count", "scope",
		                                        event_scope_name(event->scope), "via",
		                                        event->via_perf ? "perf" : "proc"));
	}
	record_print(out, json_pack("{ss so}", "type", "events", "events", events));
}

static void write_notice(FILE *out, const char *message)
{
	record_print(out, json_pack("{ss so}", "type", "notice", "message", record_string(message)));
}

static void write_line(FILE *out, const struct page *page, const struct task_line *line, enum count_mode mode)
{
	record_print(out, record_for_line(line, page->events, page->settings, mode));
}

static void write_end(FILE *out, const struct outcome *outcome, int exit_status)
{
	const struct {
		const char *name;
		double number;
		int decimals;
	} fields[] = {
		{ "threads", (double)outcome->threads, 0 },
		{ "threads_counted", (double)outcome->threads_counted, 0 },
		{ "threads_spared", outcome->cost.spared, 0 },
		{ "self_cpu_s", (double)outcome->own_cpu_ns / NS_PER_SECOND, 6 },
		{ "estimated_target_cpu_s", outcome->cost.cpu_ns / NS_PER_SECOND, 6 },
		{ "estimated_slowdown_pct", 100 * outcome->cost.worst_share, 3 },
	};
	json_t *record = json_pack("{ss}", "type", "end");

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		json_object_set_new(record, fields[i].name,
		                    outcome->is_unknown
		                            ? json_null()
		                            : record_count(count_exact(fields[i].number, 0), fields[i].decimals));
	json_object_set_new(record, "exit_status", exit_status < 0 ? json_null() : json_integer(exit_status));
	record_print(out, record);
}

static void write_findings(FILE *out, const struct profile_report *findings)
{
	profile_report_write_records(out, findings, record_print);
}

static void write_probe(FILE *out, const struct page *page, const struct call_stats *stats, size_t function)
{
	if (!page->request->slice_period)
		record_print(out, call_records_probe(page, stats, function));
}

static void write_call_record(FILE *out, const struct page *page, json_t *record)
{
	record_print(out, record);
}

static void write_call(FILE *out, const struct page *page, const struct call *call)
{
	record_print(out, call_records_call(page, call));
}

static void write_call_totals(FILE *out, const struct page *page, const struct call_stats *stats, size_t function)
{
	call_records_totals(out, page, stats, function, write_call_record);
}

const struct format json_format = { "json",    write_start,    write_events, write_notice, .line = write_line,
	                            write_end, write_findings, write_probe,  write_call,   write_call_totals };
