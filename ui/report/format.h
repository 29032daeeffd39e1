/* The formats of a report. Each is told what happened, in order, and writes what it makes of it. */
#pragma once

#include <stdio.h>

#include "src/model/run_header.h"
#include "src/model/source.h"
#include "ui/report/profile_report.h"
#include "ui/report/series.h"

/* What a report is of. Only in a replay can the events and the trigger change. */
struct page {
	const struct run_header *origin;
	const struct event_list *events;
	const struct event_list *all_events; /* That it will ever have, as far as a list holds them. */
	const struct task_settings *settings;
	bool has_threads;
	bool is_profile; /* It has findings, and no lines. */
	const struct call_request *request; /* Then it has calls, and no lines; or NULL. */
};

/*
 * A format has `series`, or else `line`, `findings`, `call` and `call_totals` for what it can print. Without `notice`,
 * notices go to standard error.
 */
struct format {
	const char *name;
	void (*start)(FILE *out, const struct page *page);
	void (*events)(FILE *out, const struct page *page); /* After the start, and at each change. */
	void (*notice)(FILE *out, const char *message);
	/* Before an interval's lines, and with MODE_TOTAL before the totals. */
	void (*heading)(FILE *out, const struct page *page, const struct snapshot *snapshot, enum count_mode mode);
	void (*line)(FILE *out, const struct page *page, const struct task_line *line, enum count_mode mode);
	/* `exit_status` is -1 while a started command is still running. */
	void (*end)(FILE *out, const struct outcome *outcome, int exit_status);
	void (*findings)(FILE *out, const struct profile_report *findings);
	/* When a function is first probed; for each call that is listed; and at the end. */
	void (*probe)(FILE *out, const struct page *page, const struct call_stats *stats, size_t function);
	void (*call)(FILE *out, const struct page *page, const struct call *call);
	void (*call_totals)(FILE *out, const struct page *page, const struct call_stats *stats, size_t function);
	/* Everything so far: in place of the file at each interval, or else once at the end. */
	void (*series)(FILE *out, const struct page *page, const struct series_set *set);
};

extern const struct format text_format, csv_format, json_format, folded_format, prometheus_format;

/* In any letter case; NULL if there is none. */
const struct format *format_find(const char *name);
