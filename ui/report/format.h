/* The formats of a report. Each is told what happened, in order, and writes what it makes of it. */
#pragma once

#include <stdio.h>

#include "src/model/source.h"
#include "ui/report/findings.h"

/* What holds for a whole report. */
struct page {
	const struct event_list *events;
	const struct table_settings *settings;
	bool has_threads;
	bool is_profile; /* It has findings, and no lines. */
	const struct trigger *trigger; /* Then it has calls, and no lines; or NULL. */
};

/* Only `findings` is required, `line` for counts, and the last two for calls. Without `notice`, notices go to standard
 * error. */
struct format {
	const char *name;
	void (*start)(FILE *out, const struct page *page);
	void (*notice)(FILE *out, const char *message);
	/* Before an interval's lines, and with MODE_TOTAL before the totals. */
	void (*heading)(FILE *out, const struct page *page, const struct snapshot *snapshot, enum mode mode);
	void (*line)(FILE *out, const struct page *page, const struct line *line, enum mode mode);
	/* `exit_status` is -1 while a started command is still running. */
	void (*end)(FILE *out, const struct outcome *outcome, int exit_status);
	void (*findings)(FILE *out, const struct findings *findings);
	/* When a function is first probed; for each call that is listed; and at the end. */
	void (*probe)(FILE *out, const struct page *page, const struct call_stats *stats, size_t function);
	void (*call)(FILE *out, const struct page *page, const struct call *call);
	void (*call_totals)(FILE *out, const struct page *page, const struct call_stats *stats, size_t function);
};

extern const struct format text_format, csv_format, json_format, folded_format;

/* In any letter case; NULL if there is none. */
const struct format *format_find(const char *name);
