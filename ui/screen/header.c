#include "ui/screen/header.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "ui/screen/alerts.h"
#include "ui/screen/machine_lines.h"
#include "ui/screen/strip_lines.h"
#include "ui/screen/views/views.h"

#define TAB_SEPARATOR " | "

enum {
	NARROWEST_FOR_LONG_BANNER = 98,
	SHORTEST_WITH_ALERTS = 16,
	SHORTEST_WITH_HEADER = 10, /* On a screen with fewer lines, only the banner is shown. */
};

/* What gives way in a title that is too long, the last one first. */
enum {
	KEEP,
	DROP_DATE,
	DROP_MODE,
	DROP_HOST,
	DROP_INTERVAL,
	DROP_NOTE,
};

static void make_heading(const struct view *view, struct heading *heading)
{
	static const char *const modes[] = { "per second", "per interval", "totals" };
	const struct screen *screen = view->screen;
	const struct snapshot *snapshot = timeline_shown(&screen->timeline);
	const struct plan *plan = screen->editor.plan;
	char clock[NUMBER_SIZE];

	*heading = (struct heading){ 0 };
	stpcpy(heading->mode, modes[screen->display.table.mode]);
	if (snapshot && screen->display.table.mode == MODE_TOTAL) {
		number_format_near(clock, snapshot_totals_time(snapshot), snapshot->time);
		text_append(heading->mode, HEADING_SIZE, " since %s", clock);
	}
	if (plan->choice.set)
		text_append(heading->note, HEADING_SIZE, "set: %s", plan->choice.set->name);
	text_append(heading->path, HEADING_SIZE, "%s", screen->setup->origin->target);
	text_append(heading->limits, HEADING_SIZE, "%s%s", plan->limits,
	            *plan->limits && source_link_can(&screen->link, SOURCE_CAN_COUNT) ? "; see pfmtop doctor" : "");
	if (snapshot) {
		heading->threads = snapshot->threads;
		heading->threads_counted = snapshot->threads_counted;
		heading->threads_spared = snapshot->overhead.spared;
	}
	if (screen->baseline.snapshot)
		number_format_near(heading->baseline_time, screen->baseline.snapshot->time,
		                   snapshot ? snapshot->time : 0);
	if (screen->baseline.snapshot && view->type->shows_measurements)
		text_append(heading->baseline, HEADING_SIZE,
		            "only the tables and the list of functions compare with the baseline of %s",
		            heading->baseline_time);
	if (view->type->describe)
		view->type->describe(view, heading);
}

/* Joins the state, the shown moment and the keys. Where the title has the moment, it gives way; then the last keys do.
 */
static char *join_replay_banner(char *state, const struct snapshot *shown, const char *keys)
{
	char moment[NUMBER_SIZE];

	number_format_moment(moment, shown->time);
	bool has_moment =
		LINES < SHORTEST_WITH_HEADER || text_width(state) + text_width(moment) + text_width(keys) + 5 <= COLS;
	char *banner = alloc_format("%s%s%s; %s", state, has_moment ? ", " : "", has_moment ? moment : "", keys);

	for (char *comma; text_width(banner) >= COLS && (comma = strrchr(strchr(banner, ';'), ','));)
		*comma = '\0';
	free(state);
	return banner;
}

static char *describe_replay(const struct timeline *timeline, bool has_peaks)
{
	const struct recording_extent *extent = timeline->link->source->extent;
	const struct snapshot *shown = timeline_shown(timeline);
	bool is_last = shown->number == extent->intervals;
	char place[NUMBER_SIZE];
	char length[NUMBER_SIZE];

	number_format_duration(place, shown->time - extent->first_time);
	number_format_duration(length, extent->last_time - extent->first_time);
	if (!timeline->held)
		return join_replay_banner(alloc_format("REPLAY at %gx, %s of %s%s", timeline->speed, place, length,
		                                       is_last && !extent->is_finished ? ", waiting for more" : ""),
		                          shown, "Space pauses, + - speed");
	const char *state = !is_last              ? "paused"
	                    : extent->has_end     ? "at the end"
	                    : extent->is_finished ? "cut short"
	                                          : "so far";

	return join_replay_banner(alloc_format("REPLAY %s, %s of %s", state, place, length), shown,
	                          has_peaks ? "Space plays, [ ] step, g go to, ^ peak"
	                                    : "Space plays, [ ] step, g go to");
}

static char *describe_past(const struct timeline *timeline)
{
	const struct snapshot *shown = timeline_shown(timeline);
	char moment[NUMBER_SIZE];
	char ago[NUMBER_SIZE];

	number_format_moment(moment, shown->time);
	number_format_duration(ago, timeline_newest(timeline)->time - shown->time);
	return alloc_format("THE PAST: %s, %s %s; [ ] step, Space returns", moment, ago,
	                    timeline->link->has_ended          ? "before the end"
	                    : COLS < NARROWEST_FOR_LONG_BANNER ? "ago"
	                                                       : "ago, while measuring goes on");
}

/* The banner's line on the shown time; NULL if that is the present of a run that goes on. */
static char *describe_time(const struct screen *screen, bool has_peaks)
{
	const struct timeline *timeline = &screen->timeline;
	const struct source_link *link = &screen->link;
	const struct snapshot *shown = timeline_shown(timeline);

	if (shown && source_link_can(link, SOURCE_CAN_SEEK))
		return describe_replay(timeline, has_peaks);
	if (shown && timeline->is_rewound)
		return describe_past(timeline);
	if (timeline->held)
		return alloc_string("FROZEN while measuring goes on; Space resumes");
	if (link->has_ended && link->outcome.exit_status >= 0)
		return alloc_format("%s exited with status %d; these figures are final; q quits",
		                    basename(screen->setup->target->command[0]), link->outcome.exit_status);
	return link->has_ended ? alloc_string("the target has exited; these figures are final; q quits") : NULL;
}

/* Returns owned lines. */
static struct vector make_banner(const struct screen *screen, const struct heading *heading)
{
	char *time = describe_time(screen, heading->has_peaks);
	const char *const of_view[] = { time ? "" : heading->stopped, heading->subject, heading->baseline };
	struct vector lines = { 0 };

	if (time)
		vector_push(&lines, time);
	for (size_t i = 0; i < COUNT_OF(of_view); i++)
		if (*of_view[i])
			vector_push(&lines, alloc_string(of_view[i]));
	canvas_wrap(screen->link.failure.message, COLS - 2, 2, &lines);
	return lines;
}

/* The machine's lines come with it, since they may add to the title. */
static void draw_title(const struct screen *screen, const struct heading *heading)
{
	const struct canvas *canvas = &screen->canvas;
	const struct snapshot *snapshot = timeline_shown(&screen->timeline);
	const char *host = screen->setup->origin->host;
	bool is_past = snapshot && timeline_is_past(&screen->timeline);
	struct status_line title = { .count = 0 };
	char text[NUMBER_SIZE];

	status_line_add(&title, KEEP, A_BOLD, "pfmtop");
	status_line_add(&title, DROP_HOST, A_NORMAL, "  %.*s", (int)text_fit(host, COLS > 84 ? COLS - 70 : 14), host);
	status_line_add(&title, KEEP, A_NORMAL, " ");
	if (is_past) {
		number_format_date(text, snapshot->time);
		status_line_add(&title, DROP_DATE, A_NORMAL, " %s", text);
	}
	number_format_clock(text, snapshot ? snapshot->time : clock_unix_seconds());
	status_line_add(&title, KEEP, A_NORMAL, " %s", text);
	if (is_past) {
		number_format_zone(text, snapshot->time);
		status_line_add(&title, DROP_DATE, A_NORMAL, " %s", text);
	}
	number_format(
		text,
		(double)(is_past ? snapshot->end_ns - snapshot->begin_ns : screen->display.preferences.interval_ns),
		UNIT_TIME);
	status_line_add(&title, DROP_INTERVAL, A_DIM, "  every %s", text);
	status_line_add(&title, DROP_MODE, A_NORMAL, "  %s", heading->mode);
	status_line_add(&title, DROP_NOTE, A_NORMAL, "  %s", heading->note);
	machine_lines_draw(&screen->timeline, canvas, &title);
	title.adds_right = true;
	if (screen->link.is_recorded && !*screen->link.failure.message)
		status_line_add(&title, KEEP, A_BOLD | canvas->warning, " REC");
	status_line_draw(&title, canvas, 0, 1, COLS - 1);
}

static bool make_alerts(const struct view *view, struct status_line *alerts)
{
	const struct finding *worst = finding_control_worst(&view->screen->findings);

	alerts->count = 0;
	alerts->adds_right = false;
	return LINES >= SHORTEST_WITH_ALERTS &&
	       (view->type->shows_measurements ||
	        (worst && view_stack_root((struct view *)view)->type == &waits_view)) &&
	       alerts_describe(&view->screen->timeline, worst, &view->screen->canvas, alerts);
}

static int strip_y(const struct screen *screen)
{
	return 1 + machine_lines_height(&screen->timeline);
}

/* Under the machine's charts, the line for alerts is always there. */
static int tabs_y(const struct view *view)
{
	struct status_line alerts;

	return strip_y(view->screen) + strip_lines_height(view->screen) +
	       (machine_lines_have_charts() || make_alerts(view, &alerts));
}

/* Empty if the heading has no threads. */
static void describe_counted(const struct heading *heading, bool is_short, char text[2 * NUMBER_SIZE])
{
	*text = '\0';
	if (heading->threads)
		text_append(text, (size_t)2 * NUMBER_SIZE, is_short ? "%u/%u counted" : "%u of %u threads counted",
		            heading->threads_counted, heading->threads);
	if (heading->threads && heading->threads_spared)
		text_append(text, (size_t)2 * NUMBER_SIZE, ", %u spared", heading->threads_spared);
}

/* Draws to the right of `x`, if there is room. */
static void draw_counted(const struct canvas *canvas, const struct heading *heading, int y, int x)
{
	char text[2 * NUMBER_SIZE];

	describe_counted(heading, false, text);
	if (x + text_width(text) >= COLS - 2)
		describe_counted(heading, true, text);
	if (x + text_width(text) < COLS - 2)
		canvas_put_right(canvas, y, COLS - 1, heading->threads_counted < heading->threads ? A_NORMAL : A_DIM,
		                 text);
}

static void tab_title(struct view *top, char title[NUMBER_SIZE])
{
	const struct view_type *type = view_stack_root(top)->type;

	snprintf(title, NUMBER_SIZE, "%s", type->tab);
	if (type->describe_tab)
		type->describe_tab(top->screen, title, NUMBER_SIZE);
}

static int tabs_width(const struct view_stack *views, size_t count)
{
	char title[NUMBER_SIZE];
	int width = 1;

	for (size_t i = 0; i < count; i++) {
		tab_title(views->tabs.items[i], title);
		width += text_width(title) + text_width(TAB_SEPARATOR);
	}
	return width;
}

static int path_and_count_width(const struct heading *heading, bool is_short)
{
	char text[2 * NUMBER_SIZE];

	describe_counted(heading, is_short, text);
	return text_width(heading->path) + (*text ? text_width(text) + 3 : 0);
}

/*
 * How many tabs are named. The last two, the events and the help, have keys of their own. They give way if that makes
 * room for the path and the count of threads, or for the path's last step.
 */
static size_t count_named_tabs(const struct screen *screen, const struct heading *heading)
{
	const struct view_stack *views = &screen->views;
	size_t count = views->tabs.count;
	int room = COLS - tabs_width(views, count);
	const char *last_step = heading->path;

	for (const char *next; (next = strstr(last_step, HEADING_STEP));)
		last_step = next + 1;
	if (views->current + 2 >= count || path_and_count_width(heading, heading->threads_counted > 0) <= room)
		return count;
	return text_width(last_step) > room ||
	                       path_and_count_width(heading, true) <= COLS - tabs_width(views, count - 2)
	               ? count - 2
	               : count;
}

static void draw_tabs(const struct screen *screen, const struct heading *heading, int y)
{
	const struct canvas *canvas = &screen->canvas;
	const char *path = heading->path;
	char title[NUMBER_SIZE];
	int x = 1;

	for (size_t i = 0, count = count_named_tabs(screen, heading); i < count; i++) {
		tab_title(screen->views.tabs.items[i], title);
		x = canvas_put(canvas, y, x, i == screen->views.current ? A_BOLD | A_UNDERLINE : A_NORMAL, title);
		x = canvas_put(canvas, y, x, A_DIM, i + 1 < count ? TAB_SEPARATOR : "   ");
	}
	/* Where room is short the first steps of the path go, because the last one says what is shown. */
	for (const char *next; text_width(path) > COLS - x && (next = strstr(path, HEADING_STEP));)
		path = next + 1;
	draw_counted(canvas, heading, y, canvas_put(canvas, y, x, A_NORMAL, path));
}

int header_height(const struct view *view)
{
	struct heading heading;

	make_heading(view, &heading);
	struct vector banner = make_banner(view->screen, &heading);
	int height =
		(LINES < SHORTEST_WITH_HEADER ? 0 : tabs_y(view) + 1 + (*heading.limits != '\0')) + (int)banner.count;

	vector_free_items(&banner);
	return height;
}

void header_draw(const struct view *view)
{
	const struct screen *screen = view->screen;
	const struct canvas *canvas = &screen->canvas;
	struct heading heading;

	make_heading(view, &heading);
	struct vector banner = make_banner(screen, &heading);

	if (LINES >= SHORTEST_WITH_HEADER) {
		struct status_line alerts;
		int y = screen->body.top - (int)banner.count - (*heading.limits != '\0') - 1;

		draw_title(screen, &heading);
		strip_lines_draw(screen, strip_y(screen));
		if (make_alerts(view, &alerts))
			status_line_draw(&alerts, canvas, y - 1, 1, COLS);
		draw_tabs(screen, &heading, y);
		canvas_put(canvas, y + 1, 1, A_DIM, heading.limits);
	}
	VECTOR_EACH (const char, line, &banner)
		canvas_put(canvas, screen->body.top - (int)(banner.count - line_index), 1, A_BOLD | canvas->warning,
		           line);
	vector_free_items(&banner);
}

bool header_is_on_strip(const struct screen *screen, int y)
{
	return y >= strip_y(screen) && y < strip_y(screen) + strip_lines_height(screen);
}

void header_click(struct screen *screen, int y, int x)
{
	struct heading heading;
	char title[NUMBER_SIZE];

	if (header_is_on_strip(screen, y)) {
		strip_lines_click(screen, y - strip_y(screen), x);
		return;
	}
	if (y != tabs_y(view_stack_top(&screen->views)))
		return;
	make_heading(view_stack_top(&screen->views), &heading);
	for (size_t i = 0, count = count_named_tabs(screen, &heading); x >= 0 && i < count; i++) {
		tab_title(screen->views.tabs.items[i], title);
		x -= text_width(title) + text_width(TAB_SEPARATOR);
		if (x < 0)
			view_stack_show_position(&screen->views, i);
	}
}
