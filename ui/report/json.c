/* JSON Lines: one object a line. */
#include <sys/utsname.h>

#include "src/base/clock.h"
#include "ui/report/call_records.h"
#include "ui/report/format.h"
#include "ui/report/record.h"

enum {
	FORMAT_VERSION = 1
};

static void write_start(FILE *out, const struct page *page)
{
	struct utsname system = { 0 };
	json_t *events = json_array();

	uname(&system);
	record_print(out, json_pack("{ss si ss so so so}", "type", "start", "format", FORMAT_VERSION, "version",
	                            PACKAGE_VERSION, "host", record_string(system.nodename), "kernel",
	                            record_string(system.release), "time", record_real(clock_unix_seconds(), 3)));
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

static void write_line(FILE *out, const struct page *page, const struct line *line, enum mode mode)
{
	record_print(out, record_for_line(line, page->settings, mode));
}

static void write_end(FILE *out, const struct outcome *outcome, int exit_status)
{
	double own_cpu = (double)clock_read(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_SECOND;

	record_print(out, json_pack("{ss sI sI si so so so so}", "type", "end", "threads", (json_int_t)outcome->threads,
	                            "threads_counted", (json_int_t)outcome->threads_counted, "threads_spared",
	                            (int)outcome->cost.spared, "self_cpu_s", record_real(own_cpu, 6),
	                            "estimated_target_cpu_s", record_real(outcome->cost.cpu_ns / NS_PER_SECOND, 6),
	                            "estimated_slowdown_pct", record_real(100 * outcome->cost.worst_share, 3),
	                            "exit_status", exit_status < 0 ? json_null() : json_integer(exit_status)));
}

static void write_findings(FILE *out, const struct findings *findings)
{
	findings_write_records(out, findings, record_print);
}

static void write_probe(FILE *out, const struct page *page, const struct call_stats *stats, size_t function)
{
	if (!page->trigger->period)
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

const struct format json_format = { "json",    write_start,    write_notice, NULL,       write_line,
	                            write_end, write_findings, write_probe,  write_call, write_call_totals };
