#include "ui/report/report.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/signals.h"
#include "ui/report/task_report.h"
#include "ui/table/profile/profile_summary.h"

struct report {
	struct report_setup setup;
	struct page page;
	struct blocking_write waiter;
	struct destination sink;
	struct event_list *events; /* Retained: those of the page. */
	struct task_report totals;
	struct series_set *series; /* Or NULL. */
	struct profile *profile; /* The latest. */
	struct annotation *code;
	uint32_t function;
	struct call_request request; /* That of the page. */
	struct call_stats *call_stats; /* The latest. */
	struct error refusal; /* That came after the start. */
};

static void set_events(struct report *report, struct event_list *events)
{
	bool is_news = !report->events || !event_list_equals(report->events, events) ||
	               strcmp(report->events->events->name, events->events->name) != 0;

	event_list_retain(events);
	event_list_release(report->events);
	report->page.events = report->events = events;
	if (is_news && report->setup.format->events)
		report->setup.format->events(report->sink.text, &report->page);
}

static void set_sampled_event(struct report *report, const struct sampling *sampling)
{
	struct event_list *events = event_list_create();

	events->events[events->count++] = sampling->event;
	set_events(report, events);
	event_list_release(events);
}

struct report *report_open(const struct report_setup *setup)
{
	struct report *report = alloc_zeroed(1, sizeof *report);

	report->setup = *setup;
	report->setup.settings.for_report = true;
	if (setup->request)
		report->request = *setup->request;
	report->page = (struct page){ setup->origin,
		                      setup->events,
		                      setup->all_events ? setup->all_events : setup->events,
		                      &report->setup.settings,
		                      setup->settings.nesting != NESTING_PROCESSES,
		                      setup->query != NULL,
		                      setup->request ? &report->request : NULL };
	report->series = setup->format->series ? series_create(setup->group_limit) : NULL;
	blocking_write_open(&report->waiter, setup->signal_fd);
	destination_open(&report->sink, setup->fd, setup->destination, &report->waiter);
	if (setup->format->start)
		setup->format->start(report->sink.text, &report->page);
	if (setup->query)
		set_sampled_event(report, setup->sampling);
	else
		set_events(report, setup->events);
	return report;
}

void report_notice(struct report *report, const char *message)
{
	if (report->setup.format->notice && !(report->setup.recording && report->sink.has_failed))
		report->setup.format->notice(report->sink.text, message);
	else
		fprintf(stderr, "pfmtop: %s\n", message);
}

static void tell_of_restart(struct report *report, const struct snapshot *snapshot)
{
	char clock[NUMBER_SIZE];
	struct error restart;

	if (!report->totals.latest || report->totals.latest->totals_begin_ns == snapshot->totals_begin_ns)
		return;
	number_format_clock(clock, snapshot_totals_time(snapshot));
	error_set(&restart,
	          "the totals were restarted at %s, and cover only what follows; --from start adds up the whole run",
	          clock);
	report_notice(report, restart.message);
}

static void take_snapshot(struct report *report, struct snapshot *snapshot)
{
	if (report->setup.all_events)
		set_events(report, snapshot->events);
	if (!report->series) {
		struct error notice = { 0 };

		tell_of_restart(report, snapshot);
		task_report_print_interval(&report->totals, &report->sink, report->setup.format, &report->page,
		                           snapshot, &notice);
		if (*notice.message)
			report_notice(report, notice.message);
		return;
	}
	series_add_snapshot(report->series, snapshot, report->events);
	if (report->setup.fd == DESTINATION_REPLACE)
		report->setup.format->series(report->sink.text, &report->page, report->series);
}

static void print_findings(struct report *report, bool recent)
{
	struct profile_query query = *report->setup.query;
	struct profile_report findings;

	query.recent = recent;
	profile_report_make(&findings, report->profile, &query, report->function, report->code);
	report->setup.format->findings(report->sink.text, &findings);
	profile_report_free(&findings);
}

static void print_profile(struct report *report, bool is_last)
{
	struct vector advice = { 0 };

	profile_summary_advice(report->profile, report->setup.query->by, &advice);
	if (report->setup.function && !report->function) {
		char *refusal = profile_report_refuse_function(report->profile, report->setup.function);

		if (is_last)
			error_set(&report->refusal, "%s", refusal);
		else
			report_notice(report, refusal);
		free(refusal);
	}
	if (report->code && *report->code->remark.message)
		vector_push(&advice, alloc_format("%s: %s", report->setup.function, report->code->remark.message));
	/* Last, so that a long table does not push the advice off the terminal. */
	print_findings(report, false);
	destination_flush(&report->sink);
	VECTOR_EACH (const char, sentence, &advice)
		report_notice(report, sentence);
	vector_free_items(&advice);
}

/* A recording can have one profile after another. */
static void take_profile(struct report *report, struct profile *profile)
{
	const char *function = report->setup.function;

	if (report->profile && report->profile->sampling.id != profile->sampling.id) {
		report->function = function ? profile_report_find_function(report->profile, function) : 0;
		print_profile(report, false);
		report->function = 0;
		set_sampled_event(report, &profile->sampling);
	}
	profile_release(report->profile);
	report->profile = profile_retain(profile);
	if (report->setup.query->recent && profile->status.is_running)
		print_findings(report, true);
}

/* Returns whether there is any to wait for. */
static bool ask_for_code(struct report *report, struct source *source)
{
	const struct profile *profile = report->profile;

	report->function =
		profile && report->setup.function ? profile_report_find_function(profile, report->setup.function) : 0;
	if (report->function)
		source->send(source, &(struct command){ COMMAND_READ_CODE, .profile = profile,
		                                        .symbol = code_listing_outer_function(
								profile, report->setup.query, report->function) });
	return report->function;
}

static void print_call_totals(struct report *report)
{
	const struct call_stats *stats = report->call_stats;
	struct error unlisted;

	for (size_t i = 0; i < stats->request.function_count; i++) {
		const struct function_calls *calls = &stats->functions[i];

		if (calls->pid)
			report->setup.format->call_totals(report->sink.text, &report->page, stats, i);
		else if (!*report->refusal.message)
			error_set(&report->refusal, "cannot measure %s: %s", stats->request.functions[i],
			          *calls->refusal.message ? calls->refusal.message
			                                  : "no process was there for long enough; start it under "
			                                    "pfmtop, with --follow exact");
	}
	error_set(&unlisted,
	          "%" PRIu64 " %s are in the totals but not listed, as the output was too slow; use --slower-than or "
	          "--summary, or -o FILE",
	          stats->unlisted, call_request_noun(&stats->request));
	if (stats->unlisted)
		report_notice(report, unlisted.message);
}

/* Likewise with triggers. That an earlier one found no function is no reason to fail. */
static void change_trigger(struct report *report, const struct call_request *request)
{
	if (report->call_stats)
		print_call_totals(report);
	if (*report->refusal.message)
		report_notice(report, report->refusal.message);
	*report->refusal.message = '\0';
	calls_release_stats(report->call_stats);
	report->call_stats = NULL;
	report->request = *request;
	report->request.lists_calls = report->setup.request->lists_calls;
	report->request.slower_than_ns = report->setup.request->slower_than_ns;
	set_events(report, request->events);
}

static void take_call_stats(struct report *report, struct call_stats *stats)
{
	const struct format *format = report->setup.format;

	if (stats->request.id != report->request.id)
		change_trigger(report, &stats->request);
	for (size_t i = 0; format->probe && i < FUNCTION_LIMIT; i++)
		if (stats->functions[i].pid && !(report->call_stats && report->call_stats->functions[i].pid))
			format->probe(report->sink.text, &report->page, stats, i);
	calls_release_stats(report->call_stats);
	report->call_stats = calls_retain_stats(stats);
}

static void print_calls(struct report *report, const struct call_list *list)
{
	for (size_t i = 0; report->request.lists_calls && i < list->calls.count; i++)
		if (list->calls.items[i].amounts[AMOUNT_WALL] >= report->request.slower_than_ns)
			report->setup.format->call(report->sink.text, &report->page, &list->calls.items[i]);
}

/* False at the end. */
static bool take_update(struct report *report, struct source *source, struct update *update, struct outcome *outcome)
{
	if (update->kind == UPDATE_NOTICE) {
		report_notice(report, update->message);
	} else if (update->kind == UPDATE_SNAPSHOT && !report->setup.query && !report->setup.request) {
		take_snapshot(report, update->snapshot);
	} else if (update->kind == UPDATE_PROFILE) {
		take_profile(report, update->profile);
	} else if (update->kind == UPDATE_CALL_STATS) {
		take_call_stats(report, update->call_stats);
	} else if (update->kind == UPDATE_CALLS) {
		print_calls(report, update->calls);
	} else if (update->kind == UPDATE_SAMPLING_REFUSED || update->kind == UPDATE_CALLS_REFUSED ||
	           update->kind == UPDATE_FAILURE) {
		/* What could not be recorded was measured all the same, and closing the recorder tells of that. */
		if (update->kind != UPDATE_FAILURE || source->extent)
			error_set(&report->refusal, "%s", update->message);
		source->send(source, &(struct command){ .kind = COMMAND_STOP });
	} else if (update->kind == UPDATE_CODE) {
		report->code = update->code;
		update->code = NULL;
		return false;
	} else if (update->kind == UPDATE_END) {
		*outcome = update->outcome;
		return ask_for_code(report, source);
	}
	return true;
}

static void print_ending(struct report *report, bool is_replay)
{
	if (*report->refusal.message)
		return;
	if (report->profile)
		print_profile(report, true);
	else if (report->call_stats)
		print_call_totals(report);
	else if (report->totals.latest)
		task_report_print(&report->totals, &report->sink, report->setup.format, &report->page);
	else if (report->series && report->series->latest)
		report->setup.format->series(report->sink.text, &report->page, report->series);
	else
		report_notice(report,
		              is_replay
		                      ? "this part of the recording has nothing of the kind; choose another with --from"
		                      : "nothing was measured: the run ended during --start-after; wait less");
}

static void end_output(struct report *report, struct source *source)
{
	struct error notice;

	if (!report->setup.recording) {
		source->send(source, &(struct command){ .kind = COMMAND_STOP });
	} else if (!report->waiter.is_ending && !signals_end_is_pending()) {
		error_set(&notice, "the report %s, but the recording in %s goes on; end it with Ctrl-C or kill",
		          *report->sink.failure.message ? "cannot be written" : "has lost its reader",
		          report->setup.recording);
		report_notice(report, notice.message);
	}
}

int report_run(struct report *report, struct source *source, struct outcome *outcome)
{
	struct pollfd waits[] = {
		{ .fd = source->fd, .events = POLLIN },
		{ .fd = report->setup.signal_fd, .events = POLLIN },
		{ .fd = report->setup.fd }, /* Tells of a closed pipe without waiting for the next write. */
	};
	int stop_signal = 0;

	report->waiter.source = source;
	for (bool running = true, has_failed = false; running;) {
		if (!destination_flush(&report->sink) && !has_failed) {
			end_output(report, source);
			has_failed = true;
			waits[2].fd = -1;
		}
		poll(waits, COUNT_OF(waits), -1);
		if (waits[2].revents)
			destination_fail(&report->sink, waits[2].revents & POLLNVAL ? EBADF : EPIPE);
		if (waits[1].revents)
			blocking_write_obey_stop(&report->waiter);
		int signal = waits[1].revents ? signals_take(waits[1].fd) : 0;

		/* Reading a binary may be stuck on a file system that does not answer. */
		if (signal && stop_signal && (report->setup.query || report->setup.request))
			break;
		if (signal) {
			source->send(source, &(struct command){ .kind = COMMAND_STOP,
			                                        .ns = stop_signal ? 0 : INTERRUPT_GRACE_NS });
			stop_signal = signal;
			report->waiter.is_ending = true;
		}
		struct update *update = source->take(source);

		if (update) {
			running = take_update(report, source, update, outcome);
			source_free_update(update);
		}
	}
	print_ending(report, source->extent != NULL);
	destination_flush(&report->sink);
	report->waiter.source = NULL;
	return stop_signal;
}

bool report_close(struct report *report, const struct outcome *outcome, int exit_status, struct error *err)
{
	bool written = !*report->refusal.message || error_set(err, "%s", report->refusal.message);

	if (report->setup.format->end)
		report->setup.format->end(report->sink.text, outcome, written ? exit_status : err->status);
	written = destination_close(&report->sink, err) && written;
	blocking_write_close(&report->waiter);
	task_report_free(&report->totals);
	if (report->series)
		series_free(report->series);
	event_list_release(report->events);
	profile_release(report->profile);
	annotation_release(report->code);
	calls_release_stats(report->call_stats);
	free(report);
	return written;
}
