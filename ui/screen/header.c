#include "ui/screen/header.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "ui/screen/alerts.h"
#include "ui/screen/machine_lines.h"
#include "ui/screen/strip_lines.h"
#include "ui/screen/tab_line.h"
#include "ui/screen/views/views.h"

enum {
	SHORTEST_WITH_ALERTS = 16,
	SHORTEST_WITH_HEADER = 10, /* On a screen with fewer lines, only the banner is shown. */
};

/* What gives way in a title that is too long, the last one first. */
enum {
	KEEP,
	DROP_DATE,
	DROP_MODE,
	DROP_RETURN_KEY,
	DROP_HOST,
	DROP_STEP_KEYS,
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

/* Joins the state, the shown moment unless the title has it, and as many of the keys as fit. */
static char *join_replay_banner(char *state, const struct snapshot *shown, const char *keys)
{
	char moment[NUMBER_SIZE];

	number_format_moment(moment, shown->time);
	bool has_moment = LINES < SHORTEST_WITH_HEADER;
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
	char ago[NUMBER_SIZE];

	number_format(ago, (timeline_newest(timeline)->time - timeline_shown(timeline)->time) * NS_PER_SECOND,
	              UNIT_TIME);
	return alloc_format("THE PAST: %s %s", ago, timeline->link->has_ended ? "before the end" : "ago");
}

/* The banner's line on the shown time; NULL in the present of a run that goes on, or if the title has it. */
static char *describe_time(const struct screen *screen, bool has_peaks)
{
	const struct timeline *timeline = &screen->timeline;
	const struct source_link *link = &screen->link;
	const struct snapshot *shown = timeline_shown(timeline);

	if (shown && source_link_can(link, SOURCE_CAN_SEEK))
		return describe_replay(timeline, has_peaks);
	if (shown && timeline->is_rewound)
		return LINES < SHORTEST_WITH_HEADER ? describe_past(timeline) : NULL;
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
	const char *const of_view[] = { time || screen->timeline.is_rewound ? "" : heading->stopped, heading->subject,
		                        heading->baseline };
	struct vector lines = { 0 };

	if (time)
		vector_push(&lines, time);
	for (size_t i = 0; i < COUNT_OF(of_view); i++)
		canvas_wrap(of_view[i], COLS - 1, 2, &lines);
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
	bool is_replay = is_past && source_link_can(&screen->link, SOURCE_CAN_SEEK);
	struct status_line title = { .count = 0 };
	char text[NUMBER_SIZE];

	status_line_add(&title, KEEP, A_BOLD, "pfmtop");
	status_line_add(&title, DROP_HOST, A_NORMAL, "  %.*s", (int)text_fit(host, COLS > 84 ? COLS - 70 : 14), host);
	status_line_add(&title, KEEP, A_NORMAL, " ");
	if (is_replay) {
		number_format_date(text, snapshot->time);
		status_line_add(&title, DROP_DATE, A_NORMAL, " %s", text);
	}
	number_format_clock(text, snapshot ? snapshot->time : clock_unix_seconds());
	status_line_add(&title, KEEP, A_NORMAL, " %s", text);
	if (is_replay) {
		number_format_zone(text, snapshot->time);
		status_line_add(&title, DROP_DATE, A_NORMAL, " %s", text);
	} else if (snapshot && screen->timeline.is_rewound) {
		char *past = describe_past(&screen->timeline);

		status_line_add(&title, KEEP, A_BOLD | canvas->warning, "  %s", past);
		status_line_add(&title, DROP_STEP_KEYS, canvas->warning, "; [ ] step");
		status_line_add(&title, DROP_RETURN_KEY, canvas->warning, "; Space returns");
		free(past);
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

static int strip_y(const struct screen *screen)
{
	return 1 + machine_lines_height(&screen->timeline);
}

static int tabs_y(const struct screen *screen)
{
	return strip_y(screen) + strip_lines_height(screen);
}

/* A view of measurements keeps the line even while it is empty, so that an alert does not move the rows. */
static bool has_alert_line(const struct view *view, const struct heading *heading)
{
	if (LINES < SHORTEST_WITH_ALERTS)
		return view->type->shows_measurements && *heading->limits;
	return view->type->shows_measurements || view_stack_root((struct view *)view)->type == &waits_view;
}

static bool make_alerts(const struct screen *screen, struct status_line *alerts)
{
	return LINES >= SHORTEST_WITH_ALERTS &&
	       alerts_describe(&screen->timeline, finding_control_worst(&screen->findings), &screen->canvas, alerts);
}

/* The alerts of the shown time; without any, the nearest finding on the strip, or else what the counters lack. */
static void draw_alert_line(const struct screen *screen, const struct heading *heading, int y)
{
	const struct canvas *canvas = &screen->canvas;
	struct status_line alerts = { .count = 0 };

	if (make_alerts(screen, &alerts)) {
		if (status_line_draw(&alerts, canvas, y, 1, COLS) + text_width(heading->limits) < COLS - 2)
			canvas_put_right(canvas, y, COLS - 1, A_DIM, heading->limits);
	} else if (strip_lines_finding(screen)) {
		strip_lines_draw_finding(screen, strip_lines_finding(screen), y);
	} else {
		canvas_put_cut(canvas, y, 1, COLS, A_DIM, heading->limits);
	}
}

int header_height(const struct view *view)
{
	struct heading heading;

	make_heading(view, &heading);
	struct vector banner = make_banner(view->screen, &heading);
	int height = (LINES < SHORTEST_WITH_HEADER ? 0 : tabs_y(view->screen) + 1 + has_alert_line(view, &heading)) +
	             (int)banner.count;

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
		draw_title(screen, &heading);
		strip_lines_draw(screen, strip_y(screen));
		tab_line_draw(screen, &heading, tabs_y(screen));
		if (has_alert_line(view, &heading))
			draw_alert_line(screen, &heading, tabs_y(screen) + 1);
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
	const struct view *view = view_stack_top(&screen->views);
	struct heading heading;

	make_heading(view, &heading);
	if (header_is_on_strip(screen, y))
		strip_lines_click(screen, y - strip_y(screen), x);
	else if (y == tabs_y(screen))
		tab_line_click(screen, &heading, x);
	else if (y == tabs_y(screen) + 1 && has_alert_line(view, &heading) && strip_lines_finding(screen))
		strip_control_go_to_finding(&screen->strip, strip_lines_finding(screen));
}
