#include "ui/report/page/page.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/report/page/page_sections.h"
#include "ui/report/profile_report.h"
#include "ui/report/run_title.h"
#include "ui/report/syscall_report.h"
#include "ui/report/wait_report.h"
#include "ui/table/profile/profile_advice.h"

struct page_section {
	const char *id, *title;
	enum run_view view; /* The view that moves it up; or RUN_VIEW_COUNT. */
	bool (*has_content)(const struct page *page);
	void (*print)(struct printer *printer, const struct page *page);
};

struct finding_origin page_origin(struct finding_origin origin, bool with_arguments, char *words[3])
{
	if (with_arguments)
		return origin;
	if (origin.recording) {
		const char *name = origin.recording;

		/* A folder's name may end in a slash. */
		for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
			name = slash[1] && slash[1] != '/' ? slash + 1 : name;
		origin.recording = name;
	}
	if (origin.command) {
		words[0] = basename(origin.command[0]);
		words[1] = origin.command[1] ? "ARGUMENTS..." : NULL;
		words[2] = NULL;
		origin.command = words;
	}
	return origin;
}

/* Frees the sentences. */
static void print_notes(struct printer *printer, struct vector *sentences)
{
	VECTOR_EACH (const char, sentence, sentences)
		html_print_element(printer, "p class=\"note\"", sentence);
	vector_free_items(sentences);
}

static void print_profile_span(struct printer *printer, const struct merged_profile *merged)
{
	char *span = run_title_span(merged->begin_time, merged->profile->time);
	char *part = profile_merge_describe(merged);
	char *line = alloc_format("%s%s%s", span, part ? "; " : "", part ? part : "");

	html_print_element(printer, "p class=\"note\"", line);
	free(line);
	free(part);
	free(span);
}

static size_t count_profiles(const struct page *page, bool of_syscalls)
{
	size_t count = 0;

	for (size_t i = 0; i < page->profile_count; i++)
		count += page->profiles[i].profile->sampling.of_syscalls == of_syscalls;
	return count;
}

static void print_comparison(struct printer *printer, const struct page *page)
{
	struct profile_query query = page->query;

	query.is_diff = true;
	html_print_element(printer, "h3", "The shown interval against the baseline");
	printer->format->profile(printer, page->comparison, &query);
	html_print_element(printer, "h3", "The profile");
}

static void print_profiles(struct printer *printer, const struct page *page)
{
	struct vector advice = { 0 };

	if (page->comparison)
		print_comparison(printer, page);
	for (size_t i = 0; i < page->profile_count; i++) {
		const struct profile *profile = page->profiles[i].profile;
		struct profile_query query = page->query;

		if (profile->sampling.of_syscalls)
			continue;
		if (count_profiles(page, false) > 1)
			html_print_element(printer, "h3", sampling_subject(&profile->sampling));
		query.by = query.by == BY_DATA && !profile->sampling.with_data ? BY_FUNCTION : query.by;
		print_profile_span(printer, &page->profiles[i]);
		profile_report_print(printer, profile, &query, i ? 0 : page->function, i ? NULL : page->code);
		profile_advice_give(profile, query.by, &advice);
		print_notes(printer, &advice);
	}
}

static void print_syscalls(struct printer *printer, const struct page *page)
{
	struct vector advice = { 0 };

	for (size_t i = 0; i < page->profile_count; i++) {
		if (!page->profiles[i].profile->sampling.of_syscalls)
			continue;
		print_profile_span(printer, &page->profiles[i]);
		syscall_report_print(printer, page->profiles[i].profile, &page->query, &advice);
		print_notes(printer, &advice);
	}
}

static void print_waits(struct printer *printer, const struct page *page)
{
	wait_report_print(printer, page->waits, &page->wait_query);
	if (page->has_only_glances)
		html_print_element(printer, "p class=\"note\"",
		                   "These waits rest on occasional readings; pfmtop waits reads them closely.");
	if (page->waits->refusal)
		html_print_element(printer, "p class=\"note\"", page->waits->refusal);
}

static void print_notices(struct printer *printer, const struct page *page)
{
	VECTOR_EACH (const char, notice, page->notices)
		html_print_element(printer, "p", notice);
}

static bool has_findings(const struct page *page)
{
	return page->verdict || (page->strip && !page->tasks->settings.of_cpus);
}

static bool has_timeline(const struct page *page)
{
	return page->strip && page->strip->last_time > page->strip->first_time;
}

static bool has_profiles(const struct page *page)
{
	return count_profiles(page, false);
}

static bool has_calls(const struct page *page)
{
	return page->calls[0];
}

static bool has_syscalls(const struct page *page)
{
	return count_profiles(page, true);
}

static bool has_waits(const struct page *page)
{
	return page->waits && page->waits->threads.count;
}

static bool has_tasks(const struct page *page)
{
	return page->tasks->snapshot;
}

static bool has_notices(const struct page *page)
{
	return page->notices && page->notices->count;
}

enum {
	LEADING_SECTIONS = 2 /* These stay above the section of the page's view. */
};

static const struct page_section sections[] = {
	{ "findings", "Findings", RUN_VIEW_COUNT, has_findings, page_findings_print },
	{ "timeline", "Timeline", RUN_VIEW_COUNT, has_timeline, page_timeline_print },
	{ "profile", "Profile", RUN_PROFILE, has_profiles, print_profiles },
	{ "calls", "Calls", RUN_CALLS, has_calls, page_calls_print },
	{ "syscalls", "System calls", RUN_SYSCALLS, has_syscalls, print_syscalls },
	{ "waits", "Waits", RUN_WAITS, has_waits, print_waits },
	{ "tasks", "Tasks", RUN_TASKS, has_tasks, page_tasks_print },
	{ "notices", "Notices", RUN_VIEW_COUNT, has_notices, print_notices },
};

static void print_top(struct printer *printer, const struct page *page, const struct vector *shown)
{
	const struct run_header *header = printer->header;
	char *span = run_title_span(page->begin_time, page->end_time);

	html_print_element(printer, "h1", run_title_target(header));
	printer_text(printer, "%s   %s   Linux %s", span, header->host, header->kernel);
	free(span);
	run_title_date(printer->date, page->begin_time);
	if (page->subject)
		html_print_element(printer, "p class=\"note\"", page->subject);
	if (page->sum)
		page_tasks_print_sum(printer, page);
	fputs("<nav>", html_markup(printer));
	VECTOR_EACH (const struct page_section, section, shown)
		fprintf(printer->out, "<a href=\"#%s\">%s</a>", section->id, section->title);
	fputs("</nav>\n", printer->out);
}

void page_print(struct printer *printer, const struct page *page)
{
	struct vector shown = { 0 };
	size_t leading = 0;

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		if (!sections[i].has_content(page))
			continue;
		vector_insert(&shown, sections[i].view == page->view ? leading : shown.count, (void *)&sections[i]);
		leading += i < LEADING_SECTIONS;
	}
	print_top(printer, page, &shown);
	VECTOR_EACH (const struct page_section, section, &shown) {
		fprintf(html_markup(printer), "<section id=\"%s\"><h2>%s</h2>\n", section->id, section->title);
		section->print(printer, page);
		fputs("</section>\n", html_markup(printer));
	}
	vector_free(&shown);
	fprintf(printer->out,
	        "<footer>~ marks an estimate, &gt; a lower bound, and - a figure that is not known. %sMade by pfmtop "
	        "%s.</footer>\n",
	        printer_hides_arguments(printer) ? "The arguments of commands and calls are left out. " : "",
	        PACKAGE_VERSION);
}
