/* What report.c shares with the kinds of report. Each kind is one file, which turns updates into prose and tables. */
#pragma once

#include "ui/report/destination.h"
#include "ui/report/printer.h"
#include "ui/report/report.h"

struct report {
	struct report_setup setup;
	const struct report_kind *kind;
	void *state; /* The kind's own: `state_size` bytes, zeroed at first. */
	struct printer printer;
	struct blocking_write blocking;
	struct destination destination;
	struct event_list *events; /* Retained: the events that the last `events` record named. */
	struct vector notices; /* Owned copies of the first notices, if the format is a document. */
	bool is_replay, has_updates;
	struct error held_notice; /* It is told before the first figures, and so never before a refusal; or empty. */
	struct error refusal; /* Why the report fails after it has begun; or empty. */
};

struct report_kind {
	size_t state_size;
	/* Sets the state up, and must call report_start(). */
	void (*open)(struct report *report);
	/* Gets every update. True if it has asked the source for something that comes after UPDATE_END. */
	bool (*update)(struct report *report, struct update *update, struct source *source);
	/* Prints the totals. False if nothing was measured. */
	bool (*finish)(struct report *report);
	void (*close)(struct report *report);
	/* Ends the output, also after a refusal. May be NULL. */
	void (*end)(struct report *report);
	/* True if it keeps a notice of the source, to print it later or not at all. May be NULL. */
	bool (*keeps_notice)(struct report *report, const char *message);
};

extern const struct report_kind task_report, group_report, series_report, profile_report, syscall_report, call_report,
	wait_report, finding_report, stacks_report, page_report, trace_report;

/* Begins the output, given the columns of each table that a format for programs will get. */
void report_start(struct report *report, const struct table_columns *tables, size_t count);
/* Retains the list, and prints an `events` record if it differs from the last. */
void report_set_events(struct report *report, struct event_list *events);
/* Like report_set_events(), for a list of only the sampled event. */
void report_set_sampled_event(struct report *report, const struct sampling *sampling);
/* Writes out all that has been printed. False once writing has failed. */
bool report_flush(struct report *report);
/* Like report_notice(), for a remedy that a replay cannot follow. */
void report_advise(struct report *report, const char *message);
void report_noticef(struct report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));
