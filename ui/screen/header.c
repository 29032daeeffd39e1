#include "ui/screen/header.h"

#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "ui/screen/banner.h"
#include "ui/screen/widgets/chart.h"

enum {
	LINE_SIZE = 512,
	TABS_Y = 2,
	FIXED_LINES = 3,
	SHORTEST_WITH_HEADER = 10,
	METER_WIDTH = 5,
};

static void format_known(char text[NUMBER_SIZE], double number, enum unit unit)
{
	number_format_count(text, isnan(number) ? count_unknown(VALUE_NOT_COUNTED, 0) : count_exact(number, 0), unit);
}

static void name_mode(enum count_mode mode, const struct snapshot *snapshot, char *text, size_t size)
{
	static const char *const modes[] = { "per second", "per interval", "totals" };
	char clock[NUMBER_SIZE];

	snprintf(text, size, "%s", modes[mode]);
	if (mode != MODE_TOTAL || !snapshot)
		return;
	number_format_clock(clock, snapshot_totals_time(snapshot));
	text_append(text, size, " since %s", clock);
}

static void draw_title(const struct screen *screen, const struct snapshot *snapshot)
{
	const struct canvas *canvas = &screen->canvas;
	char mode[2 * NUMBER_SIZE];
	char date[NUMBER_SIZE] = "";
	char clock[NUMBER_SIZE];
	char interval[NUMBER_SIZE];
	char set[SET_NAME_SIZE + 8] = "";

	name_mode(screen->setup.settings.mode, snapshot, mode, sizeof mode);
	number_format_clock(clock, snapshot ? snapshot->time : clock_unix_seconds());
	number_format(interval, (double)screen->setup.preferences.interval_ns, UNIT_TIME);
	if (snapshot && (screen->is_rewound || state_is_replay(screen)))
		number_format(interval, (double)(snapshot->end_ns - snapshot->begin_ns), UNIT_TIME);
	if (snapshot && state_is_replay(screen))
		number_format_date(date, snapshot->time);
	if (screen->setup.plan->choice.set && !state_is_of_profile(screen->view) && screen->view != VIEW_CALLS)
		text_append(set, sizeof set, "set: %s", screen->setup.plan->choice.set->name);
	if (state_is_of_profile(screen->view) && screen->profiler.query.credits_inlined)
		text_append(set, sizeof set, "inlined apart");
	int x = canvas_put(canvas, 0, 1, A_BOLD, "pfmtop  ");

	x = canvas_put_until(canvas, 0, x, x + (COLS > 84 ? COLS - 70 : 14), A_NORMAL, screen->setup.origin->host);
	canvas_print(canvas, 0, x, A_NORMAL, "  %s%s%s  every %s  %s  %s", date, *date ? " " : "", clock, interval,
	             screen->view == VIEW_CALLS                                  ? "since the probes began"
	             : !state_is_of_profile(screen->view)                        ? mode
	             : screen->view == VIEW_PROFILE && screen->profiler.contrast ? "this interval"
	             : screen->profiler.query.recent                             ? "recent samples"
	                                                                         : "all samples",
	             set);
	if (screen->setup.recorder && !*screen->failure.message)
		canvas_put_right(canvas, 0, COLS - 1, A_BOLD | canvas->warning, " REC");
}

static int draw_meter(const struct canvas *canvas, int x, const char *name, double share)
{
	int width = COLS >= 120 ? 4 * METER_WIDTH : COLS >= 92 ? 2 * METER_WIDTH : METER_WIDTH;

	x = canvas_print(canvas, 1, x, A_NORMAL, "%s ", name);
	chart_meter(canvas, (struct chart_box){ 1, x, width, 1 }, share);
	return x + width + 1;
}

/* Our own share of a CPU, and by how much the counters slow the thread that they slow most. */
static void draw_costs(const struct canvas *canvas, const struct snapshot *snapshot, int x)
{
	static const char *const forms[][2] = { { "own cost %.1f%% CPU", ", to targets ~%.1f%%" },
		                                { "own cost %.1f%%", " targets ~%.1f%%" },
		                                { "own %.1f%%", " targets ~%.1f%%" },
		                                { "own cost %.1f%%", "" } };
	char text[2 * NUMBER_SIZE];

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		*text = '\0';
		text_append(text, sizeof text, forms[i][0],
		            100.0 * (double)snapshot->own_cpu_ns / (double)(snapshot->end_ns - snapshot->begin_ns));
		if (snapshot->threads)
			text_append(text, sizeof text, forms[i][1], 100 * snapshot->overhead.worst_share);
		if (x + text_width(text) < COLS - 1) {
			canvas_put_right(canvas, 1, COLS - 1, A_NORMAL, text);
			return;
		}
	}
}

static void draw_machine(const struct canvas *canvas, const struct snapshot *snapshot)
{
	const struct machine *machine = &snapshot->machine;
	char first[NUMBER_SIZE];
	char second[NUMBER_SIZE];
	int x = draw_meter(canvas, 1, "CPU", machine->busy_share);

	format_known(first, 100 * machine->busy_share, UNIT_PERCENT);
	x = canvas_print(canvas, 1, x, A_NORMAL, "%4s%% of %d", first, machine->cpus);
	snprintf(first, sizeof first, isnan(machine->load) ? "-" : "%.2f", machine->load);
	x = canvas_print(canvas, 1, x, A_NORMAL, "  load %s  ", first);
	x = COLS < 92 ? canvas_put(canvas, 1, x, A_NORMAL, "mem ")
	              : draw_meter(canvas, x, "memory", machine->memory_used_bytes / machine->memory_bytes);
	format_known(first, machine->memory_used_bytes, UNIT_BYTES);
	format_known(second, machine->memory_bytes, UNIT_BYTES);
	x = canvas_print(canvas, 1, x, A_NORMAL, "%s of %s", first, second);
	draw_costs(canvas, snapshot, x);
}

static void describe_focus(const struct task *focus, char *text, size_t size)
{
	if (focus->serial)
		text_append(text, size, focus->pid ? " > %s (%d)" : " > %s", focus->name,
		            focus->kind == ROW_THREAD ? focus->tid : focus->pid);
}

/* What is sampled, and the part of it that is shown. */
static void describe_samples(const struct profiler *profiler, char *text, size_t size)
{
	const struct profile_query *query = &profiler->query;
	const struct profile *profile = profiler->shown;
	const char *task = NULL;

	describe_focus(&profiler_sampling(profiler)->focus, text, size);
	for (size_t i = 0; profile && query->only_pid && i < profile->symbols.count; i++) {
		const struct symbol *symbol = &profile->symbols.items[i];

		if (symbol->pid == query->only_pid && (!query->only_tid || symbol->tid == query->only_tid))
			task = query->only_tid ? symbol->name : profile->modules.items[symbol->module].name;
	}
	if (query->only_pid)
		text_append(text, size, " > %s (%d)", task ? task : "only",
		            query->only_tid ? query->only_tid : query->only_pid);
	if (profile && query->only_datum)
		text_append(text, size, " > %s", profile->symbols.items[query->only_datum].name);
	if (profile && query->only_module)
		text_append(text, size, " > %s", profile->modules.items[query->only_module].name);
}

static void describe_place(const struct screen *screen, char *text, size_t size)
{
	const struct row *process = state_opened(screen, false);
	const struct row *row = state_opened(screen, true);
	const char *filter = screen->cursors[screen->view].filter;

	text_append(text, size, "%s", screen->setup.origin->target);
	if (state_is_of_profile(screen->view))
		describe_samples(&screen->profiler, text, size);
	if (screen->view == VIEW_CALLS)
		describe_focus(screen->caller.shown ? &screen->caller.shown->request.focus
		                                    : &screen->caller.asked.focus,
		               text, size);
	if (process && process != row)
		text_append(text, size, " > %s (%d)", process->task.name, process->task.pid);
	if (row)
		text_append(text, size, row->task.tid ? " > %s (%d)" : " > %s", row->task.name, row->task.tid);
	if (screen->view == VIEW_TASKS && screen->setup.settings.filters_by_uid)
		text_append(text, size, "  user: %s", screen->user_filter);
	if (*filter && screen->view <= VIEW_CODE)
		text_append(text, size, "  filter: %s", filter);
	if (screen->view <= VIEW_THREADS && screen->setup.settings.hide_idle)
		text_append(text, size, "  idle hidden");
}

/* Where room is short the first steps go, because the last one says what is shown. */
static const char *last_steps(const char *place, int width)
{
	for (const char *next; text_width(place) > width && (next = strstr(place, " > "));)
		place = next + 1;
	return place;
}

static void tab_title(const struct screen *screen, enum view_id view, char title[NUMBER_SIZE])
{
	static const char *const titles[VIEW_COUNT] = {
		[VIEW_OUTPUT] = "Output", [VIEW_EVENTS] = "Events", [VIEW_HELP] = "Help"
	};
	size_t written = screen->transcript.dropped + scrollback_length(&screen->transcript);
	char lines[NUMBER_SIZE];

	number_format(lines, (double)written, UNIT_COUNT);
	stpcpy(title, titles[view] ? titles[view] : screen->setup.settings.of_cpus ? "CPUs" : "Tasks");
	if (state_is_of_profile(view))
		stpcpy(title, screen->profiler.asked.cause != CAUSE_NONE && !state_is_replay(screen) ? "Profile (on)"
		                                                                                     : "Profile");
	if (view == VIEW_CALLS)
		stpcpy(title, screen->caller.is_on && !state_is_replay(screen) ? "Calls (on)" : "Calls");
	if (view == VIEW_OUTPUT && written)
		text_append(title, NUMBER_SIZE, " (%s)", lines);
}

/* To the right of `x`. That some threads lack counters is worth a shorter form. */
static void draw_counted(const struct screen *screen, const struct snapshot *snapshot, int x)
{
	static const char *const forms[] = { "%u of %u threads counted", "%u/%u counted" };
	const struct row *process = state_opened(screen, false);
	unsigned threads = process ? process->process->threads : snapshot->threads;
	unsigned counted = process ? process->process->threads_counted : snapshot->threads_counted;

	for (size_t i = 0; threads > 0 && i < (counted < threads ? COUNT_OF(forms) : 1); i++) {
		char text[2 * NUMBER_SIZE] = "";

		text_append(text, sizeof text, forms[i], counted, threads);
		if (!process && snapshot->overhead.spared)
			text_append(text, sizeof text, ", %u spared", snapshot->overhead.spared);
		if (x + text_width(text) < COLS - 2) {
			canvas_put_right(&screen->canvas, TABS_Y, COLS - 1, A_NORMAL, text);
			return;
		}
	}
}

static void draw_tabs(const struct screen *screen, const struct snapshot *snapshot)
{
	const struct canvas *canvas = &screen->canvas;
	enum view_id tabs[VIEW_COUNT];
	size_t count = state_tabs(screen, tabs);
	char place[LINE_SIZE] = "";
	char title[NUMBER_SIZE];
	int x = 1;

	for (size_t i = 0; i < count; i++) {
		tab_title(screen, tabs[i], title);
		x = canvas_put(canvas, TABS_Y, x, tabs[i] == state_tab(screen) ? A_BOLD | A_UNDERLINE : A_NORMAL,
		               title);
		x = canvas_put(canvas, TABS_Y, x, A_NORMAL, i + 1 < count ? " | " : "   ");
	}
	describe_place(screen, place, sizeof place);
	x = canvas_put(canvas, TABS_Y, x, A_NORMAL, last_steps(place, COLS - x));
	if (snapshot && screen->view != VIEW_DETAIL && screen->view != VIEW_CALLS && !state_is_of_profile(screen->view))
		draw_counted(screen, snapshot, x);
}

static void describe_limits(const struct screen *screen, char *text, size_t size)
{
	snprintf(text, size, "%s",
	         state_is_of_profile(screen->view) || screen->view == VIEW_CALLS ? "" : screen->setup.plan->limits);
	if (*text && !state_is_replay(screen))
		text_append(text, size, "; see pfmtop doctor");
}

int header_height(const struct screen *screen)
{
	struct vector banner = { 0 };
	char limits[LINE_SIZE];

	banner_compose(screen, &banner);
	describe_limits(screen, limits, sizeof limits);
	int height = (LINES < SHORTEST_WITH_HEADER ? 0 : FIXED_LINES + (*limits != '\0')) + (int)banner.count;

	vector_free_items(&banner);
	return height;
}

void header_draw(const struct screen *screen)
{
	const struct snapshot *snapshot = state_present(screen);
	struct vector banner = { 0 };
	char text[LINE_SIZE];

	if (LINES >= SHORTEST_WITH_HEADER) {
		draw_title(screen, snapshot);
		if (snapshot)
			draw_machine(&screen->canvas, snapshot);
		draw_tabs(screen, snapshot);
		describe_limits(screen, text, sizeof text);
		canvas_put(&screen->canvas, FIXED_LINES, 1, screen->canvas.warning, text);
	}
	banner_compose(screen, &banner);
	VECTOR_EACH (const char, line, &banner)
		canvas_put(&screen->canvas, screen->body.top - (int)(banner.count - line_index), 1,
		           A_BOLD | screen->canvas.warning, line);
	vector_free_items(&banner);
}

void header_click(struct screen *screen, int y, int x)
{
	enum view_id tabs[VIEW_COUNT];
	size_t count = state_tabs(screen, tabs);
	char title[NUMBER_SIZE];

	for (size_t i = 0; y == TABS_Y && x >= 0 && i < count; i++) {
		tab_title(screen, tabs[i], title);
		x -= text_width(title) + (int)strlen(" | ");
		if (x < 0)
			state_show(screen, tabs[i]);
	}
}
