/*
 * A report: prints the updates of a source, live or replayed, until it ends. It runs on the main thread in place of the
 * screen. Notices go to standard error, unless the format has a record for them.
 */
#pragma once

#include "src/model/recorded_settings.h"
#include "src/model/source.h"
#include "ui/report/format.h"
#include "ui/table/task_list.h"

struct finding_origin;
struct report;

/* Whatever the pointers here point to must last until report_close(). */
struct report_setup {
	const struct format *format;
	enum run_view view;
	int fd; /* From destination_open_file() or destination_open_replaceable(). */
	const char *destination; /* The output's name, for messages. */
	int signal_fd;
	const char
		/* The file that the run is recorded in; or NULL. A recorded run goes on even if the output fails. */
		*recording;
	const struct run_header *header;
	struct event_list *events;
	/* In a replay whose events may change: all its events, as many as fit in one list. Otherwise NULL. */
	struct event_list *all_events;
	size_t group_limit; /* The most groups that get series of their own; 0 for the default. */
	struct task_settings settings;
	bool with_arguments; /* A page or a trace keeps the arguments of commands and calls. */
	bool only_totals; /* For tasks, groups, CPUs or system calls: --summary. */
	const struct profile_query *query; /* For a report of a profile; otherwise NULL. */
	const struct sampling *sampling; /* The request of the report's first profile. */
	const char *function; /* The function whose callers, callees and code to print as well; or NULL. */
	bool of_syscalls; /* For a report of system calls. */
	const struct finding_origin *finding_origin; /* For a report of findings, or a page; otherwise NULL. */
	bool is_sampling_optional; /* A refused profile does not end the report. */
	bool of_waits, shows_idle_waits, lists_threads; /* For a report of waits. */
	const struct call_request *request; /* For a report of calls or slices; otherwise NULL. */
	/* Gives the refusal that replaces the totals if the run has seen no task of `target`. May be NULL. */
	void (*explain_absence)(const struct target *target, struct error *why);
	const struct target *target;
};

struct report *report_open(const struct report_setup *setup);
void report_notice(struct report *report, const char *message);
/*
 * Prints each update and then the totals. Stops the source when a signal arrives, and when the output fails unless the
 * run is recorded. Returns that signal, or 0.
 */
int report_run(struct report *report, struct source *source, struct outcome *outcome);
/* Prints the last record. False if the request was refused or the output failed, but not for a closed pipe. */
bool report_close(struct report *report, const struct outcome *outcome, int exit_status, struct error *err);
