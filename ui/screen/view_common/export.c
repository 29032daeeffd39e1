#include "ui/screen/view_common/export.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "src/base/text.h"
#include "ui/report/destination.h"
#include "ui/report/page/page.h"
#include "ui/report/stacks_report.h"
#include "ui/screen/views/views.h"
#include "ui/table/findings/finding_rules.h"

/* A page of the screen's state, with what it borrows. */
struct screen_page {
	struct page page;
	struct merged_profile profile;
	struct verdict verdict;
	char *command_words[3];
	char subject[2 * HEADING_SIZE];
};

/* What the view is narrowed to, as the header says it. A filter may be a command's argument, so it is not quoted. */
static void describe_subject(struct view *view, char *text, size_t size)
{
	struct heading heading = { 0 };
	char first = *view->filter;

	if (!view->screen->setup->with_arguments)
		*view->filter = '\0';
	if (view->type->describe)
		view->type->describe(view, &heading);
	text_append(text, size, "exported from the %s view%s%s%s%s", view->type->name, heading.path,
	            first && !*view->filter ? "  with a filter" : "", *heading.subject ? "; " : "", heading.subject);
	*view->filter = first;
}

static void add_findings(struct screen_page *made, struct screen *screen)
{
	struct finding_control *control = &screen->findings;

	strip_control_update(&screen->strip);
	made->page.strip = strip_control_cells(&screen->strip).strip;
	if (screen->display.table.of_cpus)
		return;
	finding_control_update(control, true);
	struct finding_origin origin = page_origin(control->origin, screen->setup->with_arguments, made->command_words);

	finding_rules_judge(&made->verdict, &control->evidence);
	finding_text_tell(&made->verdict, &origin);
	made->page.verdict = &made->verdict;
}

/* The page has all that the screen knows of the shown time. The view then puts in its own choices. */
static void make_page(struct screen_page *made, struct view *view)
{
	struct screen *screen = view->screen;
	struct page *page = &made->page;
	const struct snapshot *shown = timeline_shown(&screen->timeline);
	struct task_settings settings = screen->display.table;
	struct profile *profile = screen->sampling.shown ? screen->sampling.shown : screen->sampling.syscalls;
	bool has_close_waits = wait_control_shown_request(&screen->waits).id;

	if (profile)
		made->profile = profile_merge_single(profile);
	settings.nesting = settings.groups.by ? NESTING_PROCESSES : settings.nesting;
	describe_subject(view, made->subject, sizeof made->subject);
	*page = (struct page){
		.view = RUN_WHY,
		.subject = made->subject,
		.begin_time = settings.mode == MODE_TOTAL ? snapshot_totals_time(shown)
		                                          : shown->time - snapshot_seconds(shown),
		.end_time = shown->time,
		.metrics = settings.metrics,
		.marked_time = shown->time,
		.sum = group_cache_get(&screen->groups, shown, &(struct group_query){ .by = GROUP_OF_ALL }),
		.sum_mode = settings.mode,
		.tasks = { { NULL, group_cache_get(&screen->groups, shown, &settings.groups), settings } },
		.waits = has_close_waits ? wait_control_sums(&screen->waits) : NULL,
		.wait_query = { .folds = true, .hides_idle = !screen->setup->shows_idle_waits },
		.has_only_glances = !has_close_waits,
		.profiles = &made->profile,
		.profile_count = profile != NULL,
		.query = screen->sampling.query,
		.calls = { screen->calls.shown },
		.notices = &screen->messages.notices,
	};
	if (view->type->export)
		view->type->export(view, page);
	add_findings(made, screen);
}

static void print_view(struct view *view, struct printer *printer)
{
	struct screen_page made = { 0 };
	struct page *page = &made.page;

	make_page(&made, view);
	printer_start(printer, NULL, 0);
	if (printer->format->document == DOCUMENT_PAGE) {
		page_print(printer, page);
	} else {
		/* pprof has no place for a comparison, nor for weights that decay. */
		page->query.is_diff = page->comparison && !printer->format->is_binary;
		page->query.recent &= !page->query.is_diff && !printer->format->is_binary;
		if (page->query.is_diff || page->query.recent)
			text_append(made.subject, sizeof made.subject, "%s",
			            page->query.recent ? "; the recent samples"
			                               : "; the shown interval against the baseline");
		stacks_report_print(printer, &made.profile, page->query.is_diff ? page->comparison : NULL, &page->query,
		                    made.subject);
	}
	printer_finish(printer);
	finding_free_verdict(&made.verdict);
}

/* The screen goes on while the user types, so this is checked at the last moment. */
static bool check_content(const struct screen *screen, const struct format *format, struct error *err)
{
	if (!timeline_shown(&screen->timeline))
		return error_set(err, "nothing has been measured yet; press E again once figures show");
	return format->document == DOCUMENT_PAGE || screen->sampling.shown ||
	       error_set(err, "%s is for a profile, and there is none of this time; end the name with .html",
	                 format->suffix);
}

static bool write_file(struct view *view, const char *path, int fd, struct error *err)
{
	const struct screen_setup *setup = view->screen->setup;
	struct destination destination;

	destination_open(&destination, fd, path, NULL);
	print_view(view, &(struct printer){ format_for_file(path), destination.text, .header = setup->origin,
	                                    .with_arguments = setup->with_arguments });
	bool is_written = destination_close(&destination, err);

	close(fd);
	return is_written;
}

static void save(struct screen *screen, const char *path, bool may_replace)
{
	struct view *view = screen_state_prepare(screen);
	struct error err = { 0 };
	int fd = !check_content(screen, format_for_file(path), &err) ? -1
	         : may_replace                                       ? destination_open_file(path, &err)
	                                                             : destination_create_file(path, &err);

	if (fd >= 0 && write_file(view, path, fd, &err)) {
		char *whole_path = realpath(path, NULL);

		messages_say(&screen->messages, "exported to %s", whole_path ? whole_path : path);
		free(whole_path);
		return;
	}
	if (fd >= 0 && !may_replace)
		unlink(path);
	messages_say(&screen->messages, "%s", err.message);
}

static void confirm(struct view *view, const char *text)
{
	char *path = alloc_string(view->unconfirmed_path);

	*view->unconfirmed_path = '\0';
	if (*path && strcasecmp(text, "y") == 0)
		save(view->screen, path, true);
	else
		messages_say(&view->screen->messages, "nothing was exported");
	free(path);
}

/* As a shell would take it, and with .html if it has no ending. The caller frees it. */
static char *complete_path(const char *typed)
{
	const char *home = text_after(typed, "~/") ? getenv("HOME") : NULL;

	return alloc_format("%s%s%s", home ? home : "", home ? typed + 1 : typed,
	                    strchr(basename(typed), '.') || !*basename(typed) ? "" : ".html");
}

static void take_name(struct view *view, const char *typed)
{
	struct screen *screen = view->screen;
	char *path = complete_path(typed);
	struct stat status;

	if (!*typed) {
		messages_say(&screen->messages, "nothing was exported");
	} else if (!format_for_file(path) || !format_for_file(path)->document) {
		messages_say(&screen->messages,
		             "the name's ending chooses the format; end it with .html, .svg or .pb.gz");
	} else if (lstat(path, &status) < 0) {
		save(screen, path, false);
	} else if (!S_ISREG(status.st_mode)) {
		messages_say(&screen->messages, "%s exists, and is no plain file; give another name", path);
	} else {
		snprintf(view->unconfirmed_path, sizeof view->unconfirmed_path, "%s", path);
		prompt_open(&screen->prompt, confirm, "replace the file %.*s? y/N", (int)text_fit(basename(path), 50),
		            basename(path));
		screen->prompt.kind = PROMPT_ONE_KEY;
	}
	free(path);
}

void export_ask(struct view *view, int key)
{
	struct screen *screen = view->screen;
	const struct snapshot *shown = timeline_shown(&screen->timeline);
	time_t moment = shown ? (time_t)shown->time : time(NULL);
	struct tm local = { 0 };
	char stamp[NUMBER_SIZE];

	localtime_r(&moment, &local);
	strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", &local);
	prompt_open(&screen->prompt, take_name, "export to (.html, .svg or .pb.gz):");
	snprintf(screen->prompt.text, sizeof screen->prompt.text, "pfmtop-%s.html", stamp);
}
