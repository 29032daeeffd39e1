#include "ui/report/report.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/signals.h"
#include "ui/report/archive.h"
#include "ui/report/sink.h"
#include "ui/table/summary.h"

/* Beyond this many, the totals of ended tasks wait in a temporary file, so that memory stays flat. */
enum {
	ARCHIVE_LIMIT = 2000
};

struct report {
	struct report_setup setup;
	struct page page;
	struct sink sink;
	struct archive archive;
	FILE *overflow;
	int overflow_failure; /* An errno. */
	struct table table;
	struct snapshot *latest;
	struct profile *profile; /* The latest. */
	struct code *code;
	uint32_t function;
	struct call_stats *call_stats; /* The latest. */
	struct error refusal; /* That came after the start. */
};

struct report *report_open(const struct report_setup *setup)
{
	struct report *report = alloc_zeroed(1, sizeof *report);

	report->setup = *setup;
	report->page = (struct page){ setup->events, &report->setup.settings, setup->settings.listing != LIST_PROCESSES,
		                      setup->lens != NULL, setup->trigger };
	sink_open(&report->sink, setup->fd, setup->destination, setup->signal_fd);
	if (setup->format->start)
		setup->format->start(report->sink.text, &report->page);
	return report;
}

void report_notice(struct report *report, const char *message)
{
	if (report->setup.format->notice)
		report->setup.format->notice(report->sink.text, message);
	else
		fprintf(stderr, "pfmtop: %s\n", message);
}

static void build_table(struct report *report, const struct snapshot *snapshot, enum mode mode)
{
	report->setup.settings.mode = mode;
	table_build(&report->table, snapshot, &report->setup.settings);
}

static void print_table(struct report *report, const struct snapshot *snapshot, enum mode mode)
{
	const struct format *format = report->setup.format;

	build_table(report, snapshot, mode);
	if (format->heading)
		format->heading(report->sink.text, &report->page, snapshot, mode);
	for (size_t i = 0; i < report->table.count; i++)
		format->line(report->sink.text, &report->page, &report->table.lines[i], mode);
}

static void keep_final_totals(struct report *report)
{
	if (archive_size(&report->archive) < ARCHIVE_LIMIT) {
		archive_take(&report->archive, report->latest, report->page.has_threads);
		return;
	}
	struct snapshot *merged = archive_merge(&report->archive, report->latest);

	if (!report->overflow)
		report->overflow = tmpfile();
	build_table(report, merged, MODE_TOTAL);
	for (size_t i = 0; report->overflow && i < report->table.count; i++)
		if (report->table.lines[i].row->task.life == ROW_JUST_ENDED)
			report->setup.format->line(report->overflow, &report->page, &report->table.lines[i],
			                           MODE_TOTAL);
	if (!report->overflow || fflush(report->overflow) != 0 || ferror(report->overflow))
		report->overflow_failure = errno;
	snapshot_release(merged);
}

static void print_totals(struct report *report)
{
	struct snapshot *merged = archive_merge(&report->archive, report->latest);
	char *line = NULL;
	size_t size = 0;

	print_table(report, merged, MODE_TOTAL);
	snapshot_release(merged);
	if (!report->overflow)
		return;
	rewind(report->overflow);
	for (size_t count = 1; getline(&line, &size, report->overflow) > 0 && strchr(line, '\n'); count++) {
		fputs(line, report->sink.text);
		if (count % ARCHIVE_LIMIT == 0)
			sink_flush(&report->sink);
	}
	free(line);
	fclose(report->overflow);
}

static void print_findings(struct report *report, bool recent)
{
	struct lens lens = *report->setup.lens;
	struct findings findings;

	lens.recent = recent;
	findings_make(&findings, report->profile, &lens, report->function, report->code);
	report->setup.format->findings(report->sink.text, &findings);
	findings_free(&findings);
}

static void print_profile(struct report *report)
{
	struct vector advice = { 0 };

	summary_advise(report->profile, report->setup.lens->by, &advice);
	if (report->profile->samples && report->setup.function && !report->function)
		vector_push(&advice, findings_refuse_function(report->profile, report->setup.function));
	if (report->code && *report->code->remark.message)
		vector_push(&advice, alloc_format("%s: %s", report->setup.function, report->code->remark.message));
	/* Last, so that a long table does not push the advice off the terminal. */
	print_findings(report, false);
	sink_flush(&report->sink);
	VECTOR_EACH (const char, sentence, &advice)
		report_notice(report, sentence);
	vector_free_items(&advice);
}

/* Returns whether there is any to wait for. */
static bool ask_for_code(struct report *report, struct source *source)
{
	const struct profile *profile = report->profile;

	report->function =
		profile && report->setup.function ? findings_find_function(profile, report->setup.function) : 0;
	if (report->function)
		source->send(source, &(struct command){
					     COMMAND_READ_CODE, .sampling.id = profile->sampling.id,
					     .symbol = annotated_host(profile, report->setup.lens, report->function) });
	return report->function;
}

static void take_call_stats(struct report *report, struct update *update)
{
	const struct format *format = report->setup.format;

	for (size_t i = 0; format->probe && i < FUNCTION_LIMIT; i++)
		if (update->call_stats->functions[i].pid &&
		    !(report->call_stats && report->call_stats->functions[i].pid))
			format->probe(report->sink.text, &report->page, update->call_stats, i);
	calls_free_stats(report->call_stats);
	report->call_stats = update->call_stats;
	update->call_stats = NULL;
}

static void print_call_totals(struct report *report)
{
	const struct call_stats *stats = report->call_stats;
	struct error unlisted;

	for (size_t i = 0; i < stats->trigger.function_count; i++) {
		const struct function_calls *calls = &stats->functions[i];

		if (calls->pid)
			report->setup.format->call_totals(report->sink.text, &report->page, stats, i);
		else if (!*report->refusal.message)
			error_set(&report->refusal, "cannot measure %s: %s", stats->trigger.functions[i],
			          *calls->refusal.message ? calls->refusal.message
			                                  : "no process was there for long enough; start it under "
			                                    "pfmtop, with --follow exact");
	}
	error_set(&unlisted,
	          "%" PRIu64 " %s are in the totals but not listed, as the output was too slow; use --slower-than or "
	          "--summary, or -o FILE",
	          stats->unlisted, trigger_noun(&stats->trigger));
	if (stats->unlisted)
		report_notice(report, unlisted.message);
}

/* False at the end. */
static bool take_update(struct report *report, struct source *source, struct update *update, struct outcome *outcome)
{
	if (update->kind == UPDATE_NOTICE) {
		report_notice(report, update->message);
	} else if (update->kind == UPDATE_SNAPSHOT && !report->setup.lens && !report->setup.trigger) {
		if (report->latest)
			keep_final_totals(report);
		snapshot_release(report->latest);
		report->latest = snapshot_retain(update->snapshot);
		print_table(report, report->latest, MODE_RATE);
	} else if (update->kind == UPDATE_PROFILE) {
		profile_release(report->profile);
		report->profile = profile_retain(update->profile);
		if (report->setup.lens->recent && report->profile->status.is_running)
			print_findings(report, true);
	} else if (update->kind == UPDATE_CALL_STATS) {
		take_call_stats(report, update);
	} else if (update->kind == UPDATE_CALLS) {
		for (size_t i = 0; i < update->calls->calls.count; i++)
			report->setup.format->call(report->sink.text, &report->page, &update->calls->calls.items[i]);
	} else if (update->kind == UPDATE_SAMPLING_REFUSED || update->kind == UPDATE_TRIGGER_REFUSED) {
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

static void print_ending(struct report *report)
{
	if (*report->refusal.message)
		return;
	if (report->profile)
		print_profile(report);
	else if (report->call_stats)
		print_call_totals(report);
	else if (report->latest)
		print_totals(report);
	else
		report_notice(report, "nothing was measured: the run ended during --start-after; wait less");
}

int report_follow(struct report *report, struct source *source, struct outcome *outcome)
{
	struct pollfd waits[] = {
		{ .fd = source->fd, .events = POLLIN },
		{ .fd = report->setup.signal_fd, .events = POLLIN },
		{ .fd = report->setup.fd }, /* Tells of a closed pipe without waiting for the next write. */
	};
	int stop_signal = 0;

	for (bool running = true; running;) {
		if ((!sink_flush(&report->sink) || report->overflow_failure) && waits[2].fd >= 0) {
			source->send(source, &(struct command){ .kind = COMMAND_STOP });
			waits[2].fd = -1;
		}
		poll(waits, COUNT_OF(waits), -1);
		if (waits[2].revents && !report->sink.failure)
			report->sink.failure = waits[2].revents & POLLNVAL ? EBADF : EPIPE;
		int signal = waits[1].revents ? signals_take(waits[1].fd) : 0;

		/* Reading a binary may be stuck on a file system that does not answer. */
		if (signal && stop_signal && (report->setup.lens || report->setup.trigger))
			break;
		if (signal) {
			source->send(source, &(struct command){ .kind = COMMAND_STOP,
			                                        .ns = stop_signal ? 0 : INTERRUPT_GRACE_NS });
			stop_signal = signal;
			report->sink.impatient = true;
		}
		struct update *update = source->take(source);

		if (update) {
			running = take_update(report, source, update, outcome);
			source_free_update(update);
		}
	}
	print_ending(report);
	sink_flush(&report->sink);
	return stop_signal;
}

bool report_close(struct report *report, const struct outcome *outcome, int exit_status, struct error *err)
{
	bool written = !report->overflow_failure ||
	               error_set(err, "cannot keep the totals of exited tasks in /tmp (%s); free some space there",
	                         strerror(report->overflow_failure));

	if (*report->refusal.message)
		written = error_set(err, "%s", report->refusal.message);
	if (report->setup.format->end)
		report->setup.format->end(report->sink.text, outcome, written ? exit_status : err->status);
	written = sink_close(&report->sink, err) && written;
	snapshot_release(report->latest);
	profile_release(report->profile);
	code_free(report->code);
	calls_free_stats(report->call_stats);
	table_free(&report->table);
	free(report);
	return written;
}
