/* The keys, the marks and columns, and the notices of this run. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/actions.h"
#include "ui/screen/view.h"

#define PROFILE_PREFIX "profile: "
#define CALLS_PREFIX "calls: "

enum {
	TERM_WIDTH = 19
};

static void add_entry(struct vector *lines, const char *term, const char *help)
{
	char *text = alloc_format("  %-*s %s", TERM_WIDTH, term, help);

	canvas_wrap(text, COLS - 2, TERM_WIDTH + 3, lines);
	free(text);
}

static void add_heading(struct vector *lines, const char *heading)
{
	if (lines->count)
		vector_push(lines, alloc_string(""));
	vector_push(lines, alloc_string(heading));
}

/* Those whose help begins with this, or with NULL the others. */
static void add_keys(const struct screen *screen, struct vector *lines, const char *prefix)
{
	for (const struct action *action = actions; action->run; action++) {
		const char *help = !action->help ? NULL : prefix ? text_after(action->help, prefix) : action->help;

		if (help && actions_suits_source(screen, action) &&
		    (prefix || !(text_after(help, PROFILE_PREFIX) || text_after(help, CALLS_PREFIX))))
			add_entry(lines, action->keys, help);
	}
}

static void add_calls(const struct screen *screen, struct vector *lines)
{
	add_heading(lines, "In the calls");
	add_keys(screen, lines, CALLS_PREFIX);
	add_entry(lines, "probe floor", "what an empty function shows; it is not subtracted");
	add_entry(lines, "probes take", "the most that they have taken of any thread's time");
	add_entry(lines, "N, 93x", "which entry in its thread; 93 times as long as the median");
	add_entry(lines, "open", "calls that have not returned yet");
	add_entry(lines, "abandoned", "calls that were left without a return, or met a loss");
	add_entry(lines, "lost", "entries and exits whose records found no room");
	add_entry(lines, "tail calls", "calls that left by a jump, and are measured up to it (>)");
}

static void add_profile(const struct screen *screen, struct vector *lines)
{
	add_heading(lines, "In a profile");
	add_entry(lines, "SELF%", "the share of the samples that fell in this very code");
	add_entry(lines, "TOTAL%", "the same with all that it calls; > if callers are missing");
	add_keys(screen, lines, PROFILE_PREFIX);
	add_entry(lines, "MODULE+0x...", "a function without a name, by where it starts");
	add_entry(lines, "lost, throttled", "samples that found no room; pauses that the kernel imposed");
	add_entry(lines, "whole stacks", "those that were followed to the start of their thread");
	add_entry(lines, "notifications", "how often the kernel woke pfmtop to empty a buffer");
	add_entry(lines, "drain", "sampling goes on while a buffer is emptied");
	add_entry(lines, "restart, stop", "a full buffer stops it, until that is emptied or until r");
}

static void compose(const struct screen *screen, struct vector *lines)
{
	char title[COLUMN_TITLE_SIZE];
	struct columns columns;
	bool is_from_profile = state_is_of_profile(screen->home_view);

	if (screen->home_view == VIEW_CALLS)
		add_calls(screen, lines);
	if (is_from_profile)
		add_profile(screen, lines);
	add_heading(lines, "Keys");
	add_keys(screen, lines, NULL);
	add_entry(lines, "mouse", "select; click again to open; click a title to sort");
	add_heading(lines, "Marks");
	add_entry(lines, "~", "an estimate, scaled up from part of the time");
	add_entry(lines, ">", "at least this: part of the time was not counted");
	add_entry(lines, "-", "not known; select the cell to see why");
	add_entry(lines, "[ ]", "the final total of a task that has exited");
	add_entry(lines, "+ -", "with a baseline: more, or less, than in that interval");
	add_entry(lines, "own cost, targets", "pfmtop's share of a CPU; the most that counters slow a thread");
	add_entry(lines, "spared", "threads that have no counters, to keep to --budget");
	add_entry(lines, ":u", "counted in user mode only");
	if (!is_from_profile)
		add_profile(screen, lines);
	if (screen->home_view != VIEW_CALLS)
		add_calls(screen, lines);
	add_heading(lines, "Columns");
	columns_make(&columns,
	             state_is_replay(screen) && state_present(screen) ? state_events(screen, state_present(screen))
	                                                              : screen->setup.plan->events,
	             &screen->setup.plan->metrics,
	             screen->setup.settings.of_cpus ? IN_CPUS : IN_PROCESSES | IN_THREADS);
	for (size_t i = 0; i < columns.count; i++) {
		column_title(&columns.items[i], MODE_RATE, title);
		add_entry(lines, title, column_help(&columns.items[i]));
	}
	if (screen->notices.count)
		add_heading(lines, "What is missing here (pfmtop doctor tries everything)");
	VECTOR_EACH (const char, notice, &screen->notices) {
		char *text = alloc_format("  %s", notice);

		canvas_wrap(text, COLS - 2, 4, lines);
		free(text);
	}
}

static void draw(struct screen *screen)
{
	struct cursor *cursor = state_cursor(screen);
	struct vector lines = { 0 };

	compose(screen, &lines);
	for (int i = 0; i < screen->body.height && cursor->top + (size_t)i < lines.count; i++) {
		const char *text = lines.items[cursor->top + (size_t)i];

		canvas_put(&screen->canvas, screen->body.top + i, 1, *text == ' ' ? A_NORMAL : A_BOLD, text);
	}
	if (cursor->top + (size_t)screen->body.height < lines.count)
		canvas_put(&screen->canvas, screen->body.top + screen->body.height, 1, screen->canvas.accent,
		           "more below: PgDn");
	vector_free_items(&lines);
}

static void move_window(struct screen *screen, enum motion motion)
{
	struct cursor *cursor = state_cursor(screen);
	struct vector lines = { 0 };

	compose(screen, &lines);
	size_t last_top = view_scroll(lines.count, lines.count - 1, lines.count, screen->body.height);

	cursor->top = view_step(cursor->top, last_top + 1, screen->body.height, motion);
	vector_free_items(&lines);
}

static void prepare(struct screen *screen)
{
	move_window(screen, MOVE_LEFT); /* Moves nothing, but keeps the window inside the text after a resize. */
}

const struct view help_view = { .prepare = prepare, .draw = draw, .move = move_window };
