/* Prints what a source delivers. */
#pragma once

#include "src/base/error.h"
#include "ui/report/format.h"

struct report;

struct report_setup {
	const struct format *format;
	int fd;
	const char *destination; /* For messages. */
	int signal_fd;
	const char *recording; /* The file that the run is recorded in, which it goes on for if the output fails; or
	                          NULL. */
	const struct run_header *origin;
	struct event_list *events;
	struct event_list *all_events; /* Then the report follows the events of the snapshots; or NULL. */
	size_t group_limit;
	struct task_settings settings;
	const struct profile_query *query; /* For a report of a profile, which prints no counts; otherwise NULL. */
	const struct sampling *sampling; /* Which it begins with. */
	const char *function; /* To print in full there; or NULL. */
	const struct call_request *request; /* For a report of calls or slices; otherwise NULL. */
};

struct report *report_open(const struct report_setup *setup);
void report_notice(struct report *report, const char *message);
/*
 * Prints each interval and then the totals. Stops the source when the output fails, unless it is recorded, or when a
 * signal arrives. Returns that signal, or 0.
 */
int report_run(struct report *report, struct source *source, struct outcome *outcome);
/* Prints the last record. False if anything could not be written, unless the reader just left. */
bool report_close(struct report *report, const struct outcome *outcome, int exit_status, struct error *err);
