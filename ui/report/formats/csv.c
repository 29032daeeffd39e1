/* CSV: the JSON records of tasks, of CPUs, of a profile or of calls, flattened under one header. */
#include <string.h>

#include "src/base/text.h"
#include "ui/report/call_records.h"
#include "ui/report/cell.h"
#include "ui/report/format.h"
#include "ui/report/record.h"

static const char *const profile_fields[] = { "type",
	                                      "time",
	                                      "name",
	                                      "module",
	                                      "self",
	                                      "total",
	                                      "self_pct",
	                                      "total_pct",
	                                      "inlined",
	                                      "pid",
	                                      "tid",
	                                      "process",
	                                      "function",
	                                      "file",
	                                      "line",
	                                      "address",
	                                      "text",
	                                      "latency",
	                                      "event",
	                                      "scope",
	                                      "frequency",
	                                      "period",
	                                      "off_cpu",
	                                      "samples",
	                                      "lost",
	                                      "dropped",
	                                      "skipped",
	                                      "throttled",
	                                      "notifications",
	                                      "restarts",
	                                      "stopped_ns",
	                                      "on_full",
	                                      "buffer_bytes",
	                                      "entries",
	                                      "smallest_batch",
	                                      "largest_batch",
	                                      "overshoot",
	                                      "threads",
	                                      "threads_sampled",
	                                      "cpus",
	                                      "cpus_sampled",
	                                      "unsampleable_pct",
	                                      "missed_pct",
	                                      "whole_stacks_pct",
	                                      "estimated",
	                                      NULL };

static const char *const *fields_of(const struct page *page)
{
	static const char *const of_tasks[] = { "type",       "time",     "interval",    "pid",     "tid",
		                                "name",       "user",     "state",       "threads", "exited",
		                                "cpu_pct",    "wait_pct", "blocked_pct", "cpu_ns",  "wait_ns",
		                                "blocked_ns", NULL };
	static const char *const of_cpus[] = { "type", "time", "interval", "cpu", "online", "cpu_pct", "cpu_ns", NULL };
	static const char *const of_calls[] = {
		"type",           "time",        "function", "pid",        "tid",     "name",       "n",
		"depth",          "tail_call",   "wall_ns",  "cpu_ns",     "entries", "exits",      "skipped",
		"measured",       "abandoned",   "open",     "past_limit", "lost",    "tail_calls", "changed_thread",
		"open_ns",        "wall_sum_ns", "min",      "p50",        "p99",     "max",        "probed_share",
		"scaled_entries", NULL
	};

	return page->request ? of_calls : page->settings->of_cpus ? of_cpus : of_tasks;
}

enum {
	LIST_SIZE = EVENT_LIMIT * (EVENT_NAME_SIZE + 16)
};

static void write_value(FILE *out, const json_t *value)
{
	cell_write(out, value);
	fputc(',', out);
}

static void write_header(FILE *out, const struct page *page)
{
	struct columns columns;

	for (const char *const *field = profile_fields; page->is_profile && *field; field++)
		fprintf(out, "%s%c", *field, field[1] ? ',' : '\n');
	if (page->is_profile)
		return;
	for (const char *const *field = fields_of(page); *field; field++)
		fprintf(out, "%s,", *field);
	task_list_all_columns(&columns, page->all_events, page->settings);
	for (size_t i = 0; i < columns.count; i++) {
		if (!columns.items[i].type->title) {
			cell_write_text(out, column_name(&columns.items[i]));
			fputc(',', out);
		}
	}
	fputs("coverage,estimated,scope\n", out);
}

static void write_qualifiers(FILE *out, const struct event_list *events, json_t *record)
{
	char coverage[LIST_SIZE] = "";
	char scope[LIST_SIZE] = "";

	for (const struct event *event = events->events; event < events->events + event_list_originals(events);
	     event++) {
		const json_t *share = json_object_get(json_object_get(record, "coverage"), event->name);

		if (share)
			text_append(coverage, sizeof coverage, "%s%s=%g", *coverage ? " " : "", event->name,
			            json_real_value(share));
		if (event->scope != SCOPE_BOTH)
			text_append(scope, sizeof scope, "%s%s=%s", *scope ? " " : "", event->name,
			            event_scope_name(event->scope));
	}
	cell_write_text(out, coverage);
	fputc(',', out);
	write_value(out, json_object_get(record, "estimated"));
	cell_write_text(out, scope);
}

static void write_record(FILE *out, const struct page *page, json_t *record)
{
	struct columns columns;

	for (const char *const *field = fields_of(page); *field; field++)
		write_value(out, json_object_get(record, *field));
	task_list_all_columns(&columns, page->all_events, page->settings);
	for (size_t i = 0; i < columns.count; i++) {
		const struct column *column = &columns.items[i];

		if (!column->type->title)
			write_value(out, json_object_get(json_object_get(record, column->event ? "counts" : "metrics"),
			                                 column_name(column)));
	}
	write_qualifiers(out, page->all_events, record);
	fputc('\n', out);
	json_decref(record);
}

static void write_line(FILE *out, const struct page *page, const struct task_line *line, enum count_mode mode)
{
	write_record(out, page, record_for_line(line, page->all_events, page->settings, mode));
}

static void write_call(FILE *out, const struct page *page, const struct call *call)
{
	write_record(out, page, call_records_call(page, call));
}

static void write_call_total(FILE *out, const struct page *page, json_t *record)
{
	json_object_update(record, json_object_get(record, "wall_ns"));
	json_object_del(record, "wall_ns");
	write_record(out, page, record);
}

static void write_call_totals(FILE *out, const struct page *page, const struct call_stats *stats, size_t function)
{
	call_records_totals(out, page, stats, function, write_call_total);
}

static void write_profile_record(FILE *out, json_t *record)
{
	for (const char *const *field = profile_fields; *field; field++) {
		cell_write(out, json_object_get(record, *field));
		fputc(field[1] ? ',' : '\n', out);
	}
	json_decref(record);
}

static void write_findings(FILE *out, const struct profile_report *findings)
{
	profile_report_write_records(out, findings, write_profile_record);
}

const struct format csv_format = { "csv",
	                           .start = write_header,
	                           .line = write_line,
	                           .findings = write_findings,
	                           .call = write_call,
	                           .call_totals = write_call_totals };
