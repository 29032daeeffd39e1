/* The screen's strip and its moves in time, over a made-up recording with a gap. Curses draws to /dev/null. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ui/screen/footer.h"
#include "ui/screen/header.h"
#include "ui/screen/input.h"
#include "ui/screen/views/views.h"

#include "tests/unit/unit.h"
#include "tests/unit/unit_curses.h"

#define assert_shows(text)                                                                                             \
	do {                                                                                                           \
		if (line_with(text) < 0)                                                                               \
			fail_msg("no '%s' on:\n%s", text, whole_screen());                                             \
	} while (0)

enum {
	/* Intervals of a minute: two days, a day without any, and one more day. */
	DAY = 1440,
	BEFORE_GAP = 2 * DAY,
	INTERVALS = 3 * DAY,
	BUSY = 192,
	LEAD_IN = 120,
};

static const double midnight = 1798243200; /* 2026-12-26 in UTC. */

static struct screen *screen;
static struct strip strip;
static struct recording_extent extent;
static struct replay_position sought;

static double end_of(uint64_t number)
{
	return midnight + 60 * (double)(number + (number > BEFORE_GAP ? DAY : 0));
}

static struct snapshot *make_snapshot(uint64_t number)
{
	struct snapshot *snapshot = snapshot_create(screen->editor.plan->events);
	const struct figure figures[SLOT_FIRST_EVENT] = { { .interval = count_exact(number == BUSY ? 90e9 : 1e9, 0) } };
	struct row *row =
		row_create(&(struct task){ 1, ROW_PROCESS, .pid = 7, .name = "gzip" }, figures, SLOT_FIRST_EVENT);

	row->process = alloc_zeroed(1, sizeof *row->process);
	vector_push(&snapshot->processes, row);
	snapshot->number = number;
	snapshot->time = end_of(number);
	snapshot->end_ns = 60 * (number + 1) * NS_PER_SECOND;
	snapshot->begin_ns = snapshot->end_ns - 60 * NS_PER_SECOND;
	return snapshot;
}

static void deliver(struct update update)
{
	screen_state_take_update(screen, &update);
	snapshot_release(update.snapshot);
}

static void note_command(struct source *source, const struct command *command)
{
	if (command->kind == COMMAND_SEEK)
		sought = command->position;
}

/* Does what a replay would about the last command, and draws. */
static void settle(void)
{
	while (sought.interval || sought.time > 0) {
		uint64_t goal = 1;

		while (goal < INTERVALS &&
		       (goal < sought.interval || end_of(goal) < sought.time || end_of(goal) <= extent.first_time))
			goal++;
		sought = (struct replay_position){ 0 };
		deliver((struct update){ .kind = UPDATE_JUMP });
		for (uint64_t number = goal > LEAD_IN ? goal - LEAD_IN : 1; number <= goal; number++)
			if (end_of(number) > extent.first_time)
				deliver((struct update){ UPDATE_SNAPSHOT, .snapshot = make_snapshot(number) });
		deliver((struct update){ .kind = UPDATE_PAUSE });
	}
	struct view *view = screen_state_prepare(screen);

	erase();
	header_draw(view);
	view->type->draw(view);
	footer_draw(view);
}

static void type(const char *keys)
{
	for (; *keys; keys++) {
		input_take_key(screen, *keys);
		settle();
	}
}

static void add_finding(uint64_t first, uint64_t worst, uint64_t last, const char *summary)
{
	struct logged_finding finding = { strip.findings.count + 1, "lock", end_of(first) - 60, end_of(last),
		                          .worst_time = end_of(worst) };

	stpcpy(finding.summary, summary);
	strip_add_finding(&strip, &finding);
}

static void start(unsigned abilities)
{
	static struct source source = { .send = note_command, .extent = &extent, .strip = &strip };
	static struct screen_setup setup;
	static struct run_header origin;
	static struct resolver resolver;
	static struct target target;
	struct plan *plan = alloc_zeroed(1, sizeof *plan);

	setenv("TZ", "UTC", 1);
	tzset();
	plan->events = event_list_create();
	source.abilities = abilities;
	setup = (struct screen_setup){ &source,      &origin,
		                       &resolver,    .target = &target,
		                       .plan = plan, .settings = { .metrics = &plan->metrics, .sort = "cpu_pct" } };
	resize_term(24, 80);
	screen = screen_state_create(&setup);
	extent = (struct recording_extent){ midnight, end_of(INTERVALS), INTERVALS, true, .has_end = true };
}

static int start_replay(void **state)
{
	start(SOURCE_CAN_SEEK);
	for (uint64_t number = 1; number <= INTERVALS; number++) {
		struct snapshot *snapshot = make_snapshot(number);
		struct strip_piece piece = strip_piece_of(snapshot);

		strip_add_piece(&strip, &piece);
		snapshot_release(snapshot);
	}
	add_finding(BUSY, BUSY, BUSY, "gzip (7) is \033[2Jbusy.");
	add_finding(BEFORE_GAP + 200, BEFORE_GAP + 600, BEFORE_GAP + 900, "db (9) waits for a lock.");
	sought.interval = 1;
	settle();
	return 0;
}

static int stop(void **state)
{
	screen_state_free(screen);
	strip_free(&strip);
	return 0;
}

static const char *line_at(int y)
{
	static char line[400];

	mvinnstr(y, 0, line, COLS);
	return line;
}

static int line_with(const char *text)
{
	for (int y = 0; y < LINES; y++)
		if (strstr(line_at(y), text))
			return y;
	return -1;
}

static const char *whole_screen(void)
{
	static char text[8192];

	*text = '\0';
	for (int y = 0; y < LINES; y++)
		text_append(text, sizeof text, "%s\n", line_at(y));
	return text;
}

static uint64_t shown_number(void)
{
	return timeline_shown(&screen->timeline)->number;
}

static void the_strip_has_the_peak_the_gap_and_the_findings_in_ascii(void **state)
{
	resize_term(24, 85);
	settle();
	assert_shows(" Dec 26 00:00      _#_______________________//////////_____________ Dec 30 00:00 UTC");
	assert_shows(" target CPU 0-150% ^!                                  /===!===     ( ) findings");
	assert_shows(" next 03:12:00 gzip (7) is ?[2Jbusy.");
	assert_shows("2026-12-26 00:01:00 UTC");
	resize_term(17, 80);
	settle();
	assert_true(line_with("Dec 30") < 0);
}

static void keys_go_from_finding_to_finding(void **state)
{
	type(")");
	assert_int_equal(shown_number(), BUSY);
	assert_shows("finding 1 of 2: lock, from 03:11:00 to 03:12:00");
	type(")");
	assert_int_equal(shown_number(), BEFORE_GAP + 600);
	assert_shows(" worst at 10:00:00 db (9) waits for a lock.");
	type(")");
	assert_shows("no finding is later");
	type("](");
	assert_int_equal(shown_number(), BEFORE_GAP + 600);
	type("(");
	assert_int_equal(shown_number(), BUSY);
}

static void moves_along_the_strip_stop_at_peaks_and_get_over_the_gap_both_ways(void **state)
{
	type(".");
	assert_int_equal(shown_number(), BUSY);
	for (uint64_t before = BUSY; before < INTERVALS; before = shown_number()) {
		type(".");
		assert_in_range(shown_number(), before + 1, before + 300);
	}
	for (uint64_t before = INTERVALS; before > 1; before = shown_number()) {
		type(",");
		assert_in_range(before - shown_number(), 1, 300);
	}
	type(",");
	assert_shows("the recording begins here");
}

static void a_click_goes_to_the_column_s_finding_or_out_of_the_gap(void **state)
{
	int y = line_with("( ) findings");

	header_click(screen, y, (int)(strrchr(line_at(y), '!') - line_at(y)));
	settle();
	assert_int_equal(shown_number(), BEFORE_GAP + 600);
	header_click(screen, y - 1, (int)(strchr(line_at(y - 1), '/') - line_at(y - 1)));
	settle();
	assert_int_equal(shown_number(), BEFORE_GAP + 1);
	assert_shows("this is the first interval after a gap of 24:00:00");
}

static void steps_and_times_tell_of_the_gap_and_charts_and_findings_keep_to_it(void **state)
{
	resize_term(24, 200);
	type("g2026-12-28 12:00\r");
	assert_shows("after a gap of 24:00:00: nothing was measured from 2026-12-28 00:00:00 UTC to Dec 29 00:00:00");
	assert_int_equal(screen->findings.evidence.growth_begin_ns, timeline_shown(&screen->timeline)->begin_ns);
	assert_non_null(strstr(line_at(line_with("gzip   ")), "_/_ "));
	type("[");
	assert_shows("passed a gap of 24:00:00: nothing was measured from");
	type("[");
	assert_true(line_with("gap") < 0);
	type("gend\r");
	assert_shows("passed gaps, in which nothing was measured for about 24:00:00");
}

static void a_time_without_a_day_is_confirmed(void **state)
{
	type("gDec 27 20:00\r");
	assert_true(line_with("took the nearest") < 0);
	type("g03:12\r");
	assert_shows("took the nearest, 2026-12-28 03:12:00 UTC; for another day, put a date");
	type("g2026-12-26 04:12 +01:00\ry");
	assert_shows("In the 60.0s up to 2026-12-26 03:12:00 UTC:");
}

static void what_a_folder_has_dropped_is_left_out(void **state)
{
	extent.first_time = end_of(DAY);
	type("gstart\r[");
	assert_shows("the recording begins here");
	assert_shows(" Dec 27 00:00     _");
	type(")");
	assert_shows("finding 1 of 1");
}

static void the_past_of_a_live_run_has_a_strip_and_the_present_has_none(void **state)
{
	start(SOURCE_CAN_COUNT);
	for (uint64_t number = 1; number <= 300; number++)
		deliver((struct update){ UPDATE_SNAPSHOT, .snapshot = make_snapshot(number) });
	settle();
	assert_true(line_with("target CPU 0-") < 0);
	type(",");
	assert_shows("target CPU 0-150%");
	assert_shows(" Dec 26 00:00      ___");
	assert_shows("04:48:00  THE PAST: 720s ago");
	for (int i = 0; i < 30 && shown_number() > BUSY; i++)
		type(",");
	assert_int_equal(shown_number(), BUSY);
	type("(");
	assert_shows("nothing has been found so far");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_strip_has_the_peak_the_gap_and_the_findings_in_ascii, start_replay,
		                                stop),
		cmocka_unit_test_setup_teardown(keys_go_from_finding_to_finding, start_replay, stop),
		cmocka_unit_test_setup_teardown(moves_along_the_strip_stop_at_peaks_and_get_over_the_gap_both_ways,
		                                start_replay, stop),
		cmocka_unit_test_setup_teardown(a_click_goes_to_the_column_s_finding_or_out_of_the_gap, start_replay,
		                                stop),
		cmocka_unit_test_setup_teardown(steps_and_times_tell_of_the_gap_and_charts_and_findings_keep_to_it,
		                                start_replay, stop),
		cmocka_unit_test_setup_teardown(a_time_without_a_day_is_confirmed, start_replay, stop),
		cmocka_unit_test_setup_teardown(what_a_folder_has_dropped_is_left_out, start_replay, stop),
		cmocka_unit_test_teardown(the_past_of_a_live_run_has_a_strip_and_the_present_has_none, stop),
	};

	return cmocka_run_group_tests(tests, unit_curses_open, unit_curses_close);
}
