#include "ui/report/report.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/model/notice.h"
#include "ui/report/prose.h"
#include "ui/report/report_kind.h"
#include "ui/report/run_records.h"

enum {
	KEPT_NOTICES = 50
};

void report_start(struct report *report, const struct table_columns *tables, size_t count)
{
	printer_start(&report->printer, tables, count);
	printer_record(&report->printer, &run_records_start, report->setup.header);
}

void report_set_events(struct report *report, struct event_list *events)
{
	/* The events of successive profiles can differ in nothing but their names. */
	bool has_changed = !report->events || !event_list_equals(report->events, events) ||
	                   strcmp(report->events->events->name, events->events->name) != 0;

	event_list_retain(events);
	event_list_release(report->events);
	report->events = events;
	if (has_changed)
		printer_record(&report->printer, &run_records_events, events);
}

void report_set_sampled_event(struct report *report, const struct sampling *sampling)
{
	struct event_list *events = event_list_create();

	events->events[events->count++] = sampling->event;
	report_set_events(report, events);
	event_list_release(events);
}

static const struct report_kind *choose_kind(const struct report_setup *setup)
{
	static const struct report_kind *const of_documents[] = {
		[DOCUMENT_STACKS] = &stacks_report, [DOCUMENT_PAGE] = &page_report, [DOCUMENT_TRACE] = &trace_report
	};

	if (setup->format->document)
		return of_documents[setup->format->document];
	return setup->query                ? &profile_report
	       : setup->of_syscalls        ? &syscall_report
	       : setup->finding_origin     ? &finding_report
	       : setup->of_waits           ? &wait_report
	       : setup->request            ? &call_report
	       : setup->format->series     ? &series_report
	       : setup->settings.groups.by ? &group_report
	                                   : &task_report;
}

struct report *report_open(const struct report_setup *setup)
{
	struct report *report = alloc_zeroed(1, sizeof *report);

	report->setup = *setup;
	report->kind = choose_kind(setup);
	report->state = alloc_zeroed(1, report->kind->state_size);
	blocking_write_open(&report->blocking, setup->signal_fd);
	destination_open(&report->destination, setup->fd, setup->destination, &report->blocking);
	report->printer =
		(struct printer){ setup->format, .out = report->destination.text, .header = setup->header,
		                  .with_arguments = setup->with_arguments, .sorted_by = report->setup.settings.sort };
	printer_fit(&report->printer, setup->fd);
	report->kind->open(report);
	return report;
}

bool report_flush(struct report *report)
{
	if (report->printer.width)
		printer_fit(&report->printer, report->setup.fd);
	printer_flush(&report->printer);
	if (*report->held_notice.message && report->has_updates && !*report->refusal.message &&
	    ftell(report->destination.text) > 0) {
		prose_tell(report->held_notice.message);
		*report->held_notice.message = '\0';
	}
	return destination_flush(&report->destination);
}

/* Programs get the message as it is. People get `told`, unless that is NULL. */
static void give_notice(struct report *report, const char *message, const char *told)
{
	bool outlives_output = report->setup.recording && report->destination.has_failed;

	if (told && report->setup.format->document && report->notices.count <= KEPT_NOTICES &&
	    !text_is_listed(&report->notices, told))
		vector_push(&report->notices,
		            alloc_string(report->notices.count < KEPT_NOTICES ? told : "further notices are left out"));
	if ((!outlives_output && printer_record(&report->printer, &run_records_notice, message)) || !told)
		return;
	if (notice_is_of_default_events(message))
		error_set(&report->held_notice, "%s", told);
	else
		prose_tell(told);
}

/* A page has all views, and a trace several. */
static bool is_concerned(const struct report *report, const char *message)
{
	return report->setup.format->document >= DOCUMENT_PAGE || notice_concerns(message, report->setup.view);
}

void report_notice(struct report *report, const char *message)
{
	give_notice(report, message,
	            !notice_is_of_default_events(message) ? message
	            : is_concerned(report, message)       ? NOTICE_NO_PMU "; see pfmtop doctor"
	                                                  : NULL);
}

void report_advise(struct report *report, const char *message)
{
	struct error for_next = notice_for_next_recording(message);

	give_notice(report, message, report->is_replay ? for_next.message : message);
}

void report_noticef(struct report *report, const char *format, ...)
{
	char message[sizeof(struct error)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	report_notice(report, message);
}

/* False once nothing more is expected of the source. */
static bool take_update(struct report *report, struct source *source, struct update *update, struct outcome *outcome)
{
	bool expects_more = report->kind->update(report, update, source);

	if (update->kind == UPDATE_NOTICE && update->is_recorded) {
		struct error told = notice_from_recording(update->message);

		give_notice(report, update->message, is_concerned(report, update->message) ? told.message : NULL);
	} else if (update->kind == UPDATE_NOTICE) {
		if (!report->kind->keeps_notice || !report->kind->keeps_notice(report, update->message))
			report_notice(report, update->message);
	} else if (update->kind == UPDATE_REPLY) { /* Progress is no part of the report. */
		prose_tell(update->message);
	} else if ((update->kind == UPDATE_SAMPLING_REFUSED && !report->setup.is_sampling_optional) ||
	           update->kind == UPDATE_CALLS_REFUSED || update->kind == UPDATE_FAILURE) {
		/* A live run that could not be recorded was measured all the same. Closing the recorder reports that.
		 */
		if (update->kind != UPDATE_FAILURE || source->extent)
			error_set(&report->refusal, "%s", update->message);
		source->send(source, &(struct command){ .kind = COMMAND_STOP });
	} else if (update->kind == UPDATE_END) {
		*outcome = update->outcome;
		if (!outcome->threads && report->setup.explain_absence && !*report->refusal.message)
			report->setup.explain_absence(report->setup.target, &report->refusal);
	}
	return expects_more || (update->kind != UPDATE_END && update->kind != UPDATE_CODE);
}

static void handle_failed_output(struct report *report, struct source *source)
{
	if (!report->setup.recording)
		source->send(source, &(struct command){ .kind = COMMAND_STOP });
	else if (!report->blocking.is_ending && !signals_end_is_pending())
		report_noticef(report, "the report %s, but the recording in %s goes on; end it with Ctrl-C or kill",
		               *report->destination.failure.message ? "cannot be written" : "has lost its reader",
		               report->setup.recording);
}

int report_run(struct report *report, struct source *source, struct outcome *outcome)
{
	struct pollfd waits[] = {
		{ .fd = source->fd, .events = POLLIN },
		{ .fd = report->setup.signal_fd, .events = POLLIN },
		{ .fd = report->setup.fd }, /* Reports a closed pipe without waiting for the next write. */
	};
	int stop_signal = 0;

	report->blocking.source = source;
	report->is_replay = source->extent;
	for (bool running = true, has_failed = false; running;) {
		if (!report_flush(report) && !has_failed) {
			handle_failed_output(report, source);
			has_failed = true;
			waits[2].fd = -1;
		}
		poll(waits, COUNT_OF(waits), -1);
		if (waits[2].revents)
			destination_fail(&report->destination, waits[2].revents & POLLNVAL ? EBADF : EPIPE);
		if (waits[1].revents)
			blocking_write_obey_stop(&report->blocking);
		int signal = waits[1].revents ? signals_take(waits[1].fd) : 0;

		/* A second signal ends the wait for symbols, whose reading may hang on a file system. */
		if (signal && stop_signal &&
		    (report->setup.query || report->setup.request || report->setup.finding_origin))
			break;
		if (signal) {
			source->send(source, &(struct command){ .kind = COMMAND_STOP,
			                                        .ns = stop_signal ? 0 : INTERRUPT_GRACE_NS });
			stop_signal = signal;
			report->blocking.is_ending = true;
		}
		struct update *update = source->take(source);

		if (update) {
			report->has_updates = true;
			running = take_update(report, source, update, outcome);
			source_free_update(update);
		}
	}
	if (!*report->refusal.message && !report->kind->finish(report))
		report_notice(report,
		              source->extent
		                      ? "this part of the recording has nothing of the kind; choose another with --from"
		                      : "nothing was measured: the run ended during --start-after; wait less");
	report_flush(report);
	report->blocking.source = NULL;
	return stop_signal;
}

bool report_close(struct report *report, const struct outcome *outcome, int exit_status, struct error *err)
{
	bool succeeded = !*report->refusal.message || error_set(err, "%s", report->refusal.message);

	printer_record(&report->printer, &run_records_end,
	               &(struct run_end){ *outcome, succeeded ? exit_status : err->status });
	if (report->kind->end)
		report->kind->end(report);
	printer_finish(&report->printer);
	succeeded = destination_close(&report->destination, err) && succeeded;
	blocking_write_close(&report->blocking);
	report->kind->close(report);
	event_list_release(report->events);
	vector_free_items(&report->notices);
	free(report->state);
	free(report);
	return succeeded;
}
