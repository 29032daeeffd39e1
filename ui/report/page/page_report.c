/* The report of --format html: adds up all that a run or a replay measures, in bounded memory, for one page at its end.
 */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/report/count_report.h"
#include "ui/report/exited_tasks.h"
#include "ui/report/finding_report.h"
#include "ui/report/formats/html.h"
#include "ui/report/group_totals.h"
#include "ui/report/page/page.h"
#include "ui/report/profile_report.h"
#include "ui/report/wait_report.h"
#include "ui/table/call_summary.h"
#include "ui/table/findings/finding_log.h"
#include "ui/table/profile/hotspots.h"

enum {
	MOST_EXITED = 4000, /* Then all but the busiest HTML_TABLE_ROWS of the exited tasks are dropped. */
	MOST_WAITING_THREADS = 100000,
	/* One verdict on a longer time would average its troubles away, so the timeline's findings take its place. */
	LONGEST_VERDICT_SECONDS = 300,
};

struct page_report {
	struct snapshot *latest; /* Retained; or NULL. */
	double totals_time; /* When the totals of the tasks began. */
	struct exited_tasks exited;
	size_t dropped_tasks;
	struct group_totals groups;

	struct strip strip;
	struct finding_log *log; /* NULL for CPUs. */
	struct run_evidence evidence;
	bool has_no_verdict;

	struct run_waits waits;
	bool are_waits_cut;
	struct profile_merge profiles;
	struct annotation *code; /* Retained; or NULL. */
	struct call_stats *calls[PAGE_CALL_REQUESTS]; /* Retained: the latest of each request, the newest first. */
	bool has_dropped_calls;
	bool is_printed;
};

static void log_finding(void *strip, const struct logged_finding *finding)
{
	strip_add_finding(strip, finding);
}

static void open_report(struct report *report)
{
	struct page_report *state = report->state;
	const struct task_settings *settings = &report->setup.settings;

	state->groups.by = settings->of_cpus ? GROUP_OF_ALL : settings->groups.by ? settings->groups.by : GROUP_BY_NAME;
	state->has_no_verdict = settings->of_cpus;
	state->log = settings->of_cpus ? NULL : finding_log_open(log_finding, &state->strip);
	report_start(report, NULL, 0);
}

static void take_snapshot(struct report *report, struct snapshot *snapshot)
{
	struct page_report *state = report->state;
	struct strip_piece piece = strip_piece_of(snapshot);
	bool goes_on = state->latest && state->latest->totals_begin_ns == snapshot->totals_begin_ns;

	state->has_no_verdict |= state->latest && history_gap_seconds(state->latest, snapshot) > 0;
	strip_add_piece(&state->strip, &piece);
	count_report_begin_interval(report, state->latest, snapshot);
	group_totals_add(&state->groups, snapshot);
	if (goes_on) {
		exited_tasks_take(&state->exited, state->latest, report->setup.settings.nesting != NESTING_PROCESSES);
	} else {
		exited_tasks_free(&state->exited);
		state->dropped_tasks = 0;
		state->totals_time = snapshot_totals_time(snapshot);
	}
	if (exited_tasks_size(&state->exited) > MOST_EXITED)
		state->dropped_tasks += exited_tasks_keep_busiest(&state->exited, HTML_TABLE_ROWS);
	snapshot_release(state->latest);
	state->latest = snapshot_retain(snapshot);
	state->has_no_verdict |= state->strip.last_time - state->strip.first_time > LONGEST_VERDICT_SECONDS;
	if (!state->are_waits_cut && state->waits.sums.threads.count > MOST_WAITING_THREADS) {
		state->are_waits_cut = true;
		report_noticef(report, "the waits cover only the time of the first %d threads; choose a shorter part",
		               MOST_WAITING_THREADS);
	}
}

static void take_calls(struct page_report *state, struct call_stats *stats)
{
	struct call_stats **calls = state->calls;
	size_t replaced = calls[0] && calls[0]->request.id != stats->request.id ? PAGE_CALL_REQUESTS - 1 : 0;

	state->has_dropped_calls |= replaced && calls[replaced];
	calls_release_stats(calls[replaced]);
	for (; replaced > 0; replaced--)
		calls[replaced] = calls[replaced - 1];
	calls[0] = calls_retain_stats(stats);
}

static void copy_findings(struct strip *strip, const struct strip *recorded)
{
	for (size_t i = 0; i < recorded->findings.count; i++) {
		const struct logged_finding *finding = &recorded->findings.items[i];

		if (finding->end_time > strip->first_time && finding->begin_time < strip->last_time)
			strip_add_finding(strip, finding);
	}
	strip->findings_left_out += recorded->findings_left_out;
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	struct page_report *state = report->state;
	const struct merged_profile *longest = state->profiles.kinds;

	/* A replay that gives its recorded findings holds the samples back until its end, so they cannot be judged. */
	state->has_no_verdict |= source->strip != NULL;
	if (state->log && !source->strip)
		finding_log_take_update(state->log, update);
	if (update->kind == UPDATE_END && source->strip)
		copy_findings(&state->strip, source->strip);
	if (!state->has_no_verdict)
		finding_report_add(&state->evidence, update, source);
	if (!state->are_waits_cut)
		wait_report_add(&state->waits, update);
	profile_merge_take(&state->profiles, update);
	if (update->kind == UPDATE_SNAPSHOT) {
		take_snapshot(report, update->snapshot);
	} else if (update->kind == UPDATE_CALL_STATS) {
		take_calls(state, update->call_stats);
	} else if (update->kind == UPDATE_SAMPLING_REFUSED && report->setup.is_sampling_optional) {
		report_noticef(report, "there is no profile: %s", update->message);
	} else if (update->kind == UPDATE_CODE) {
		state->code = update->code;
		update->code = NULL;
	} else if (update->kind == UPDATE_END && report->setup.query) {
		profile_merge_finish(&state->profiles);
		return longest->parts == 1 && profile_report_ask_for_code(report, source, longest->profile);
	}
	return false;
}

/* The page is made all the same, but the run fails if what the user has named was not found. */
static void check_names(struct report *report, struct page *page)
{
	const struct report_setup *setup = &report->setup;
	const struct call_stats *stats = page->calls[0];
	bool wants_calls = setup->view == RUN_CALLS || (setup->query && *setup->sampling->during);

	for (size_t i = 0; wants_calls && stats && i < stats->request.function_count; i++)
		if (!stats->functions[i].pid && !*report->refusal.message)
			call_summary_refusal(stats, i, &report->refusal);
	if (setup->query && setup->function && page->profile_count) {
		struct error doubt = { 0 };

		page->function = hotspots_find_function(page->profiles->profile, setup->function, &doubt);
		if (!page->function)
			report->refusal = doubt;
		else if (*doubt.message)
			report_notice(report, doubt.message);
	}
}

static void tell_omissions(struct report *report)
{
	const struct page_report *state = report->state;

	if (state->dropped_tasks)
		report_noticef(
			report,
			"%zu exited tasks that used little CPU time are only in the sums; --format csv lists them",
			state->dropped_tasks);
	if (state->groups.is_full)
		report_noticef(report, "only the first %d groups have totals of their own; choose a coarser --by",
		               GROUP_TOTALS_LIMIT);
	if (state->profiles.left_out)
		report_noticef(report, "%u more profiles have found no room; choose a part with --from",
		               state->profiles.left_out);
	if (state->has_dropped_calls)
		report_noticef(report, "only the last %d measurements of calls are shown; choose a part with --from",
		               PAGE_CALL_REQUESTS);
}

/* The sums by name get a table if the user has asked for groups, or if several processes share a name. */
static void choose_task_tables(struct report *report, struct page *page, const struct snapshot *tasks,
                               const struct snapshot *groups)
{
	static const char *const titles[] = { [GROUP_BY_NAME] = "Totals by name",
		                              [GROUP_BY_USER] = "Totals by user",
		                              [GROUP_BY_CGROUP] = "Totals by cgroup",
		                              [GROUP_BY_TREE] = "Totals of each process with its descendants" };
	struct task_settings settings = report->setup.settings;
	struct page_tasks *table = page->tasks;
	bool has_groups = settings.groups.by;

	VECTOR_EACH (const struct row, group, &groups->processes)
		has_groups |=
			!task_groups_is_sum(group) && group->process->members.live + group->process->members.gone > 1;
	settings.metrics = page->metrics;
	settings.mode = MODE_TOTAL;
	settings.for_report = true;
	if (has_groups && !settings.of_cpus) {
		*table = (struct page_tasks){ .snapshot = groups, .settings = settings };
		table->settings.groups.by = ((const struct page_report *)report->state)->groups.by;
		table->settings.nesting = NESTING_PROCESSES;
		table->title = titles[table->settings.groups.by];
		table++;
	}
	settings.groups.by = GROUP_NONE;
	*table = (struct page_tasks){ settings.of_cpus                        ? "Totals of each CPU"
		                      : settings.nesting == NESTING_PROCESSES ? "Totals of each process"
		                                                              : "Totals of each thread",
		                      tasks, settings };
}

static void print_page(struct report *report, struct page page)
{
	struct page_report *state = report->state;
	struct snapshot *tasks = exited_tasks_merge(&state->exited, state->latest);
	struct snapshot *groups = group_totals_finish(&state->groups);
	struct verdict verdict = { 0 };
	char *words[3];

	if (!state->has_no_verdict &&
	    finding_report_judge(&state->evidence,
	                         page_origin(*report->setup.finding_origin, report->setup.with_arguments, words),
	                         &verdict))
		page.verdict = &verdict;
	page.sum = groups;
	choose_task_tables(report, &page, tasks, groups);
	page_print(&report->printer, &page);
	state->is_printed = true;
	finding_free_verdict(&verdict);
	snapshot_release(groups);
	snapshot_release(tasks);
}

static bool finish(struct report *report)
{
	static const struct vector no_metrics;
	struct page_report *state = report->state;
	const struct report_setup *setup = &report->setup;

	if (!state->latest)
		return false;
	finding_log_close(state->log);
	state->log = NULL;
	profile_merge_finish(&state->profiles);
	struct page page = {
		.view = setup->view,
		.begin_time = state->totals_time,
		.end_time = state->latest->time,
		.metrics = setup->settings.metrics ? setup->settings.metrics : &no_metrics,
		.strip = &state->strip,
		.sum_mode = MODE_TOTAL,
		.waits = &state->waits.sums,
		.wait_query = { .folds = !setup->lists_threads, .hides_idle = !setup->shows_idle_waits },
		.has_only_glances = !state->waits.request_id,
		.profiles = state->profiles.kinds,
		.profile_count = state->profiles.count,
		.query = setup->query ? *setup->query : (struct profile_query){ 0 },
		.code = state->code,
		.notices = &report->notices,
	};

	page.query.recent = false;
	memcpy(page.calls, state->calls, sizeof page.calls);
	check_names(report, &page);
	tell_omissions(report);
	print_page(report, page);
	return true;
}

/* A page without figures says why it has none. */
static void end_page(struct report *report)
{
	if (((const struct page_report *)report->state)->is_printed)
		return;
	html_print_element(&report->printer, "h1", "Nothing was measured");
	printer_text(&report->printer, "%s", report->refusal.message);
	VECTOR_EACH (const char, notice, &report->notices)
		printer_text(&report->printer, "%s", notice);
}

static void close_report(struct report *report)
{
	struct page_report *state = report->state;

	finding_log_close(state->log);
	snapshot_release(state->latest);
	exited_tasks_free(&state->exited);
	group_totals_free(&state->groups);
	strip_free(&state->strip);
	finding_report_free(&state->evidence);
	wait_report_free(&state->waits);
	profile_merge_free(&state->profiles);
	annotation_release(state->code);
	for (size_t i = 0; i < PAGE_CALL_REQUESTS; i++)
		calls_release_stats(state->calls[i]);
}

const struct report_kind page_report = {
	sizeof(struct page_report), open_report, take_update, finish, close_report, .end = end_page
};
