/* What a new user sees on a screen of 80 by 24: a header that keeps still, true messages, and texts in full. */
#include <linux/perf_event.h>

#include "events/sets/topdown_set.h"
#include "src/base/shared_text.h"
#include "ui/screen/view_common/menu.h"

#include "tests/unit/view_scene.h"

/* The resolver is a replay's, which looks names up in this list. So every set can be had without a PMU. */
static struct {
	struct vector events, definitions;
	struct recorded_events recorded;
} known;

static void know_event(const char *name)
{
	struct event *event = alloc_zeroed(1, sizeof *event);

	*event = (struct event){ .id = (unsigned)known.events.count + 1,
		                 .figure = figure_find(name),
		                 .scope = SCOPE_BOTH,
		                 .asked_scope = SCOPE_BOTH,
		                 .description = "an event" };
	text_copy_clean(event->name, sizeof event->name, name);
	vector_push(&known.events, event);
}

static void forget_events(struct source *source, const struct command *command)
{
	event_list_release(command->events);
}

static void use_set(const struct set *set)
{
	assert_true(plan_editor_use_set(&screen->editor, set));
	deliver_tasks("a");
	press("Ctrl-L");
}

static int start_with_sets(void **state)
{
	struct error err;

	start(LIVE, 0);
	setup.source->send = forget_events;
	assert_true(set_add_built_in((struct vector *)setup.sets, &err));
	VECTOR_EACH (const struct set, set, setup.sets)
		VECTOR_EACH (const struct spec, spec, &set->events)
			know_event(spec->name);
	known.recorded = (struct recorded_events){ &known.events, &known.definitions, "" };
	*setup.resolver = (struct resolver){ setup.target, .kernel_mode = true, .recorded = &known.recorded };
	use_set(set_find(setup.sets, SET_DEFAULT, &err));
	return 0;
}

static int stop_with_sets(void **state)
{
	stop(state);
	setup.source->send = note_command;
	set_free_all((struct vector *)setup.sets);
	vector_free_items(&known.events);
	return 0;
}

static void select_column(const char *name)
{
	tasks_show_column(screen, name);
	press("Ctrl-L");
}

static void list_columns(struct table_columns *columns)
{
	table_columns_make(columns, &task_columns,
	                   (struct table_options){ AUDIENCE_SCREEN, TASKS_PROCESSES, MODE_RATE,
	                                           screen->editor.plan->events,
	                                           .metrics = &screen->editor.plan->metrics });
}

/* Returns whether it was dropped. */
static bool check_drop(const char *column_name)
{
	struct table_columns columns;
	char name[COLUMN_TITLE_SIZE];
	char claim[2 * COLUMN_TITLE_SIZE];

	text_copy_clean(name, sizeof name, column_name);
	select_column(name);
	snprintf(claim, sizeof claim, "dropped %s", top()->selected.column->title);
	press("x");
	bool is_claimed = text_after(screen->messages.text, claim);
	bool is_listed = false;

	list_columns(&columns);
	for (size_t i = 0; i < columns.count; i++)
		is_listed |= strcmp(columns.items[i].name, name) == 0;
	if (is_listed == is_claimed || (is_listed && screen->editor.plan->choice.dropped.count))
		fail_msg("x on %s said: %s", name, screen->messages.text);
	return is_claimed;
}

static void x_drops_any_column_of_any_set_or_does_not_claim_to(void **state)
{
	struct table_columns columns;
	unsigned dropped = 0;

	VECTOR_EACH (const struct set, set, setup.sets) {
		for (size_t i = 0; !plan_editor_set_refusal(&screen->editor, set); i++) {
			use_set(set);
			list_columns(&columns);
			if (i == columns.count)
				break;
			dropped += check_drop(columns.items[i].name);
		}
	}
	assert_true(dropped > 40);
}

static void a_size_and_its_growth_go_together(void **state)
{
	select_column("rss-growth");
	press("x");
	assert_true(shows("RSS/s is the growth of RSS, and goes only with it"));
	press("Left x");
	assert_true(shows("dropped RSS, and with it RSS/s"));
}

static void the_key_bar_names_the_event_that_p_samples_unless_that_is_cpu_time(void **state)
{
	assert_true(shows("p profile  "));
	select_column("rss-growth");
	assert_true(shows("p profile page-faults  "));
	select_column("context-switches");
	assert_true(shows("p profile context-switches  "));
	select_column("write-bytes");
	assert_true(shows("p profile  "));
}

static void b_says_at_once_why_there_are_no_top_down_shares(void **state)
{
	struct error why;

	assert_false(plan_try_set(setup.resolver, set_find(setup.sets, TOPDOWN_SET, &why), &why));
	press("B");
	assert_string_equal(screen->messages.text, why.message);
}

static void a_column_is_explained_in_full_and_clear_of_the_selection(void **state)
{
	deliver_tasks("abcdefghijklmnopqrstuvwxyz");
	select_column("MOSTLY IN");
	press("End");
	assert_int_equal(line_with("MOSTLY IN: "), LINES - 4);
	assert_true(shows(strrchr(top()->selected.column->help, ' ')));
	assert_in_range(line_with(" 122 z "), screen->body.top, LINES - 5);
	press("X");
	assert_false(shows("MOSTLY IN: "));
}

static size_t one_row(struct view *view)
{
	return 1;
}

static void no_line(struct view *view, size_t index, struct menu_line *line)
{
}

static void no_caption(struct view *view, char *left, char *right, size_t size)
{
}

static void long_pane(struct view *view, struct vector *paragraphs)
{
	for (int i = 1; i <= 12; i++)
		vector_push(paragraphs, alloc_format("paragraph %d", i));
}

static void a_menu_s_pane_grows_for_a_long_text_and_marks_what_it_cuts(void **state)
{
	const struct menu menu = { { "A", "B", "C", "D" }, { 9, 9, 9 }, one_row, no_line, no_caption, long_pane, NULL };
	struct view view = { .type = &(struct view_type){ .menu = &menu } };

	start(LIVE, 0);
	view.screen = screen;
	menu_draw(&view);
	assert_int_equal(line_with("paragraph 12"), LINES - 2);
	view.cursor.line = 6;
	menu_draw(&view);
	assert_int_equal(line_with("paragraph 8+"), LINES - 2);
}

static void an_empty_profile_says_where_to_go_on(void **state)
{
	struct profile *profile = make_profile(1);

	start(LIVE, 1);
	deliver_tasks("a");
	profile->sampling.event.code.type = PERF_TYPE_SOFTWARE;
	deliver_samples(profile, 0, 0);
	assert_true(shows("For CPU time, press e and choose cpu-clock."));
	profile->sampling.event.is_clock = true;
	deliver_samples(profile, 0, 0);
	assert_true(shows("w shows what it waits for"));
	profile_release(profile);
}

static void the_past_says_when_the_profile_had_ended(void **state)
{
	struct profile *profile = make_profile(1);

	setenv("TZ", "UTC", 1);
	tzset();
	start(LIVE, 1);
	deliver_tasks("a");
	profile->status.is_running = false;
	deliver_samples(profile, 1, 1);
	for (int i = 0; i < 3; i++)
		deliver_tasks("a");
	assert_true(shows("sampling has ended; z begins anew"));
	press("[");
	assert_true(shows("this profile was not running then: it had ended at 00:00:01"));
	assert_false(shows("begins anew"));
	press("[ [");
	assert_false(shows("not running then"));
	profile_release(profile);
}

static void no_tab_gives_way_to_a_filter_a_grouping_or_a_measurement(void **state)
{
	start(LIVE, 1);
	stpcpy(((struct run_header *)setup.origin)->target, "all");
	deliver_tasks("a");
	timeline_newest(&screen->timeline)->threads = timeline_newest(&screen->timeline)->threads_counted = 6;
	press("Esc");
	assert_true(shows("Calls | Events | Help   all   6/6 counted"));
	press("/ a b c Enter");
	assert_true(shows("Calls | Events | Help   all  filter: abc"));
	assert_false(shows("counted"));
	press("w Esc b / d Enter");
	assert_true(shows("Waits (on)|Profile (on)|Calls|Events|Help   by name  filter: abcd"));
}

static void an_alert_takes_the_place_of_the_note_and_moves_nothing(void **state)
{
	start(LIVE, 0);
	deliver_tasks("a");
	int titles = line_with("PID NAME");

	stpcpy(screen->editor.plan->limits, "no PMU, so no IPC, cycles or misses");
	draw();
	assert_int_equal(line_with("no PMU"), titles - 1);
	press("?");
	assert_false(shows("no PMU"));
	assert_int_equal(line_with("Tasks |"), titles - 2);
	press("?");
	const char *path = shared_text_create("/batch.service");

	cgroup_limits_put(&timeline_newest(&screen->timeline)->cgroups,
	                  &(struct cgroup_limit){ path, path, 1, 0.5, false });
	shared_text_release(path);
	draw();
	assert_int_equal(line_with("! batch.service is throttled 50%"), titles - 1);
	assert_int_equal(line_with("PID NAME"), titles);
}

static void esc_at_the_top_returns_to_the_present_and_then_says_how_to_end_what_is_on(void **state)
{
	start(LIVE, 1);
	for (int i = 0; i < 3; i++)
		deliver_tasks("a");
	press("Esc w Esc Enter [ [");
	assert_int_equal(line_with("THE PAST: 2.00s ago"), 0);
	assert_int_equal(screen->body.top, 7);
	press("Esc");
	assert_true(shows("THE PAST"));
	press("Esc");
	assert_null(screen->timeline.held);
	press("Esc");
	assert_true(shows("still on: Waits, Profile; X ends that"));
	commands = 0;
	press("X");
	assert_int_equal(commands, 2);
	press("Esc");
	assert_false(shows("(on)") || shows("still on"));
}

static void the_help_begins_with_the_main_keys_and_the_columns_and_searches_all_views(void **state)
{
	start(LIVE, 0);
	press("?");
	assert_true(shows("  y   "));
	assert_true(shows("  w   "));
	assert_true(shows("  p   "));
	assert_true(shows("  [ ] { }   "));
	assert_true(shows("process id"));
	assert_true(shows("PgDn more"));
	press("/ S T A L L Enter");
	assert_true(shows("% of the time that some task waited"));
	assert_false(shows("PgDn more") || shows("process id"));
	press("Esc / f Enter");
	assert_true(shows("the flame graph"));
	assert_false(shows("filter by"));
}

static void the_close_look_keeps_its_notices_about_sampling_to_the_help(void **state)
{
	const char *notice = "sampling all the time would slow the target; raise --budget";

	start(LIVE, 1);
	deliver_tasks("a");
	screen->findings.sampling_id = 1; /* As if the close look had begun that profile. */
	deliver((struct update){ UPDATE_NOTICE, .message = alloc_string(notice) });
	draw();
	assert_false(shows("would slow"));
	assert_string_equal(screen->messages.notices.items[0], notice);
	screen->findings.sampling_id = 0;
	deliver((struct update){ UPDATE_NOTICE, .message = alloc_string(notice) });
	draw();
	assert_true(shows("would slow"));
}

static void a_near_miss_of_a_function_s_name_reopens_the_prompt_with_the_nearest(void **state)
{
	start(LIVE, 0);
	view_stack_show_tab(&screen->views, &calls_view);
	call_control_adopt(&screen->calls,
	                   &(struct call_request){ .id = 1, .function_count = 1, .is_interactive = true });
	deliver((struct update){ UPDATE_CALLS_REFUSED, .message = alloc_string("it was inlined"), .request_id = 1 });
	assert_null(screen->prompt.answer);
	deliver((struct update){ UPDATE_CALLS_REFUSED, .message = alloc_string("no; the nearest: a::pay, a::pop"),
	                         .request_id = 1 });
	assert_string_equal(screen->prompt.text, "a::pay");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(x_drops_any_column_of_any_set_or_does_not_claim_to, start_with_sets,
		                                stop_with_sets),
		cmocka_unit_test_setup_teardown(a_size_and_its_growth_go_together, start_with_sets, stop_with_sets),
		cmocka_unit_test_setup_teardown(the_key_bar_names_the_event_that_p_samples_unless_that_is_cpu_time,
		                                start_with_sets, stop_with_sets),
		cmocka_unit_test_setup_teardown(b_says_at_once_why_there_are_no_top_down_shares, start_with_sets,
		                                stop_with_sets),
		cmocka_unit_test_setup_teardown(a_column_is_explained_in_full_and_clear_of_the_selection,
		                                start_with_sets, stop_with_sets),
		cmocka_unit_test_teardown(a_menu_s_pane_grows_for_a_long_text_and_marks_what_it_cuts, stop),
		cmocka_unit_test_teardown(an_empty_profile_says_where_to_go_on, stop),
		cmocka_unit_test_teardown(the_past_says_when_the_profile_had_ended, stop),
		cmocka_unit_test_teardown(no_tab_gives_way_to_a_filter_a_grouping_or_a_measurement, stop),
		cmocka_unit_test_teardown(an_alert_takes_the_place_of_the_note_and_moves_nothing, stop),
		cmocka_unit_test_teardown(esc_at_the_top_returns_to_the_present_and_then_says_how_to_end_what_is_on,
		                          stop),
		cmocka_unit_test_teardown(the_help_begins_with_the_main_keys_and_the_columns_and_searches_all_views,
		                          stop),
		cmocka_unit_test_teardown(the_close_look_keeps_its_notices_about_sampling_to_the_help, stop),
		cmocka_unit_test_teardown(a_near_miss_of_a_function_s_name_reopens_the_prompt_with_the_nearest, stop),
	};

	return cmocka_run_group_tests(tests, unit_curses_open, unit_curses_close);
}
