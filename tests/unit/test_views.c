/* How the views behave: updates and keys in, state out. */
#include <signal.h>

#include "tests/unit/view_scene.h"

static void the_selection_follows_its_task_once_the_user_has_moved(void **state)
{
	start(LIVE, 0);
	deliver_tasks("abc");
	deliver_tasks("cab");
	assert_int_equal(selected_letter(), 'c');
	press("Down");
	deliver_tasks("bca");
	assert_int_equal(selected_letter(), 'a');
	press("R");
	assert_int_equal(selected_letter(), 'a');
	assert_int_equal(top()->cursor.line, 0);
	deliver_tasks("bc");
	assert_int_equal(selected_letter(), 'c');
}

static void hiding_threads_hands_the_selection_to_the_process(void **state)
{
	start(LIVE, 0);
	deliver_tasks("abc");
	press("H Down Down Down");
	assert_int_equal(top()->selected.line->row->task.kind, ROW_THREAD);
	press("H");
	assert_int_equal(selected_letter(), 'b');
}

static void esc_clears_the_filter_and_then_pops_one_view_at_a_time(void **state)
{
	start(REPLAY, 0);
	deliver_tasks("ab");
	deliver((struct update){ .kind = UPDATE_PAUSE });
	press("Down Enter / b Enter Enter");
	assert_ptr_equal(top()->type, &detail_view);
	press("Tab Shift-Tab ? Esc");
	assert_ptr_equal(top()->type, &detail_view);
	press("Esc");
	assert_string_equal(top()->filter, "b");
	press("Esc");
	assert_ptr_equal(top()->type, &threads_view);
	press("Esc Esc");
	assert_ptr_equal(top()->type, &tasks_view);
	assert_int_equal(selected_letter(), 'b');
}

static void an_opened_process_keeps_its_last_figures_even_while_its_tab_is_hidden(void **state)
{
	start(LIVE, 0);
	deliver_tasks("ab");
	press("Enter Tab");
	deliver_tasks("ba");
	deliver_tasks("b");
	press("Esc");
	assert_int_equal(top()->selected.line->snapshot->number, 2);
	assert_true(shows("a is no longer watched"));
}

static void a_signal_goes_to_the_process_that_was_selected_when_the_prompt_opened(void **state)
{
	start(LIVE, 0);
	deliver_tasks("ab");
	press("F9");
	deliver_tasks("ba");
	press("H U P Enter");
	assert_int_equal(commands, 0);
	press("y");
	assert_int_equal(last_command.kind, COMMAND_SIGNAL);
	assert_int_equal(last_command.signal, SIGHUP);
	assert_int_equal(last_command.task.pid, 'a');
}

static void assert_refused(const char *names, const char *reason)
{
	for (; *names; names = key_codes_rest(names)) {
		unsigned before = commands;

		assert_null(keymap_find(top(), key_codes_parse(names)));
		input_take_key(screen, key_codes_parse(names));
		assert_non_null(strstr(screen->messages.text, reason));
		assert_null(screen->prompt.answer);
		assert_int_equal(commands, before);
	}
}

static void keys_are_refused_by_what_the_source_can_do(void **state)
{
	start(LIVE & ~SOURCE_CAN_SIGNAL, 0);
	deliver_tasks("a");
	assert_refused("F9", "works in a live run");
	assert_non_null(keymap_find(top(), 't'));
	assert_null(keymap_find(top(), '+'));
	setup.source->abilities = REPLAY;
	assert_refused("F9 t e s z d W", "works in a live run");
	press("+");
	assert_int_equal(last_command.kind, COMMAND_SEEK);
	assert_true(last_command.position.speed == 2);
}

static void keys_that_act_on_the_present_are_refused_in_the_past_but_not_while_frozen(void **state)
{
	start(LIVE, 0);
	deliver_tasks("a");
	deliver_tasks("a");
	resize_term(24, WIDEST);
	press("[");
	assert_refused("F9 t e s z d", "this is the past");
	assert_false(shows("add event"));
	press("Space Space");
	deliver_tasks("a");
	assert_int_equal(timeline_shown(&screen->timeline)->number, 2);
	assert_true(shows("add event"));
	press("z");
	assert_int_equal(last_command.kind, COMMAND_ZERO_TOTALS);
}

static void a_peak_is_shown_with_its_task_selected(void **state)
{
	start(LIVE, 0);
	deliver_tasks("ab");
	deliver_tasks("cdba");
	deliver_tasks("ab");
	press("Down ^");
	assert_int_equal(timeline_shown(&screen->timeline)->number, 2);
	assert_int_equal(selected_letter(), 'c');
}

static void the_end_of_a_run_shows_totals_until_the_user_rewinds(void **state)
{
	start(LIVE, 0);
	deliver_tasks("a");
	deliver_tasks("a");
	deliver((struct update){ UPDATE_END, .outcome.exit_status = -1 });
	assert_int_equal(screen->display.table.mode, MODE_TOTAL);
	press("z");
	assert_int_equal(commands, 0);
	press("[");
	assert_int_equal(screen->display.table.mode, MODE_RATE);
}

static void the_selection_follows_its_function_and_rewinding_shows_the_profile_of_that_time(void **state)
{
	struct profile *profile = make_profile(1);

	start(LIVE, 1);
	deliver_tasks("a");
	deliver_samples(profile, 20, 10);
	press("Down");
	deliver_tasks("a");
	deliver_samples(profile, 20, 50);
	assert_int_equal(top()->cursor.line, 0);
	press("[");
	assert_int_equal(screen->sampling.shown->samples, 30);
	assert_int_equal(top()->cursor.line, 1);
	press("Enter a");
	assert_int_equal(last_command.kind, COMMAND_READ_CODE);
	assert_int_equal(last_command.symbol, 2);
	profile_release(profile);
}

static void views_of_a_function_close_when_another_profile_replaces_theirs(void **state)
{
	struct profile *profiles[] = { make_profile(1), make_profile(2) };

	start(REPLAY, 1);
	deliver_tasks("a");
	deliver_samples(profiles[0], 20, 10);
	press("Enter a");
	deliver_samples(profiles[0], 30, 10);
	assert_ptr_equal(top()->type, &code_view);
	deliver_samples(profiles[1], 1, 2);
	assert_ptr_equal(top()->type, &profile_view);
	assert_true(shows("beta"));
	profile_release(profiles[0]);
	profile_release(profiles[1]);
}

/* Presses Tab until this view is shown. */
static void tab_to(const struct view_type *type)
{
	for (size_t i = 0; i < screen->views.tabs.count && top()->type != type; i++)
		press("Tab");
}

static void leaving_a_profile_ends_the_sampling_of_a_selection_but_not_of_the_target(void **state)
{
	start(LIVE, 1);
	press("Esc");
	tab_to(&profile_view);
	assert_int_equal(commands, 0);
	screen->sampling.asked.purpose = SAMPLING_FOR_SELECTION;
	press("Shift-Tab Tab");
	assert_int_equal(commands, 0);
	press("Esc");
	assert_int_equal(last_command.kind, COMMAND_END_SAMPLING);
	assert_ptr_equal(top()->type, &tasks_view);
}

static void a_refused_sampling_request_gives_way_to_the_one_before(void **state)
{
	start(LIVE, 2);
	screen->sampling.fallback = (struct sampling_order){ { .id = 1 }, SAMPLING_FOR_TARGET };
	deliver((struct update){ UPDATE_SAMPLING_REFUSED, .message = alloc_string("outdated"), .request_id = 1 });
	assert_int_equal(screen->sampling.asked.sampling.id, 2);
	deliver((struct update){ UPDATE_SAMPLING_REFUSED, .message = alloc_string("no memory"), .request_id = 2 });
	assert_int_equal(screen->sampling.asked.sampling.id, 1);
	assert_ptr_equal(top()->type, &profile_view);
	assert_true(shows("no memory"));
}

static void a_refusal_that_leaves_nothing_sampled_returns_to_the_tasks(void **state)
{
	start(LIVE, 1);
	deliver((struct update){ UPDATE_SAMPLING_REFUSED, .message = alloc_string("no memory"), .request_id = 1 });
	assert_ptr_equal(top()->type, &tasks_view);
}

static void leaving_the_calls_removes_only_probes_that_a_key_placed(void **state)
{
	start(LIVE, 0);
	call_control_adopt(&screen->calls, &(struct call_request){ .id = 1, .function_count = 1 });
	tab_to(&calls_view);
	press("Esc");
	assert_true(screen->calls.is_on);
	screen->calls.asked.is_interactive = true;
	tab_to(&calls_view);
	press("Esc");
	assert_false(screen->calls.is_on);
	assert_int_equal(last_command.kind, COMMAND_MEASURE_CALLS);
	assert_null(last_command.call_request);
}

static void a_replay_steps_within_the_history_and_seeks_beyond_it(void **state)
{
	start(REPLAY, 0);
	for (int i = 0; i < 3; i++)
		deliver_tasks("a");
	deliver((struct update){ .kind = UPDATE_PAUSE });
	press("[");
	assert_int_equal(timeline_shown(&screen->timeline)->number, 2);
	assert_int_equal(last_command.position.interval, 0);
	press("} }");
	assert_int_equal(last_command.position.interval, 22);
	deliver_tasks("a");
	assert_int_equal(timeline_shown(&screen->timeline)->number, 2);
	deliver((struct update){ .kind = UPDATE_PAUSE });
	assert_int_equal(timeline_shown(&screen->timeline)->number, 4);
}

static void the_threads_stay_on_the_screen_when_a_replay_jumps_and_finds_no_interval(void **state)
{
	start(REPLAY, 0);
	resize_term(24, WIDEST); /* So that the column with the chart is in sight. */
	deliver_tasks("a");
	press("Enter");
	deliver((struct update){ .kind = UPDATE_JUMP });
	assert_true(shows("(all threads)"));
}

static void the_help_opens_at_the_keys_of_the_view_that_the_user_came_from(void **state)
{
	start(LIVE, 0);
	press("? End ?");
	tab_to(&profile_view);
	press("?");
	assert_true(shows(profile_keys.title));
	press("Esc");
	assert_ptr_equal(top()->type, &profile_view);
	press("w ?");
	assert_true(shows("go to the culprit"));
	press("? Esc");
	assert_ptr_equal(top()->type, &profile_view);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(the_selection_follows_its_task_once_the_user_has_moved, stop),
		cmocka_unit_test_teardown(hiding_threads_hands_the_selection_to_the_process, stop),
		cmocka_unit_test_teardown(esc_clears_the_filter_and_then_pops_one_view_at_a_time, stop),
		cmocka_unit_test_teardown(an_opened_process_keeps_its_last_figures_even_while_its_tab_is_hidden, stop),
		cmocka_unit_test_teardown(a_signal_goes_to_the_process_that_was_selected_when_the_prompt_opened, stop),
		cmocka_unit_test_teardown(keys_are_refused_by_what_the_source_can_do, stop),
		cmocka_unit_test_teardown(keys_that_act_on_the_present_are_refused_in_the_past_but_not_while_frozen,
		                          stop),
		cmocka_unit_test_teardown(a_peak_is_shown_with_its_task_selected, stop),
		cmocka_unit_test_teardown(the_end_of_a_run_shows_totals_until_the_user_rewinds, stop),
		cmocka_unit_test_teardown(
			the_selection_follows_its_function_and_rewinding_shows_the_profile_of_that_time, stop),
		cmocka_unit_test_teardown(views_of_a_function_close_when_another_profile_replaces_theirs, stop),
		cmocka_unit_test_teardown(leaving_a_profile_ends_the_sampling_of_a_selection_but_not_of_the_target,
		                          stop),
		cmocka_unit_test_teardown(a_refused_sampling_request_gives_way_to_the_one_before, stop),
		cmocka_unit_test_teardown(a_refusal_that_leaves_nothing_sampled_returns_to_the_tasks, stop),
		cmocka_unit_test_teardown(leaving_the_calls_removes_only_probes_that_a_key_placed, stop),
		cmocka_unit_test_teardown(a_replay_steps_within_the_history_and_seeks_beyond_it, stop),
		cmocka_unit_test_teardown(the_threads_stay_on_the_screen_when_a_replay_jumps_and_finds_no_interval,
		                          stop),
		cmocka_unit_test_teardown(the_help_opens_at_the_keys_of_the_view_that_the_user_came_from, stop),
	};

	return cmocka_run_group_tests(tests, unit_curses_open, unit_curses_close);
}
