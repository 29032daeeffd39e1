/* How notices and the header of a profile are put to people. */
#include <string.h>

#include "src/base/text.h"
#include "src/model/notice.h"
#include "tests/unit/unit.h"
#include "ui/table/profile/profile_summary.h"

static void a_recorded_notice_loses_its_remedy_and_keeps_to_its_views(void **state)
{
	const char *windows = "sampling all the time would slow the target; raise --budget, or give --budget off";
	const char *slowed = "measuring has slowed the target by an estimated 9%; give --budget 2 to make that less";
	struct error told = notice_from_recording(windows);

	assert_string_equal(told.message, "when recorded: sampling all the time would slow the target");
	assert_true(notice_concerns(windows, RUN_PROFILE));
	assert_false(notice_concerns(windows, RUN_WAITS));
	assert_false(notice_concerns("counters would slow some threads by over 2%; raise --budget", RUN_WAITS));
	assert_true(notice_concerns(slowed, RUN_WAITS));
	assert_int_equal(notice_subject_of("no process is named 'probes' yet; waiting for one"), ABOUT_THE_RUN);
}

static void assert_header(const struct profile *profile, struct profile_query query, const char *expected)
{
	struct vector phrases = { 0 };
	char line[256] = "";

	profile_summary_header(profile, &query, &phrases);
	VECTOR_EACH (const char, phrase, &phrases)
		text_append(line, sizeof line, "%s%s", phrase_index ? " | " : "", phrase);
	vector_free_items(&phrases);
	assert_string_equal(line, expected);
}

static void a_header_has_what_is_true_of_the_shown_samples_and_what_is_amiss(void **state)
{
	struct symbol threads[] = { { 0 }, { .pid = 1 }, { .pid = 2 } };
	struct stack stacks[] = { { 0 },
		                  { .thread = 1, .weights = { .samples = 500, .total = 500, .recent = 20 } },
		                  { .thread = 2, .weights = { .samples = 37, .total = 37, .recent = 10 } } };
	struct profile profile = {
		.samples = 537,
		.sampling = { .event = { .name = "cpu-clock", .is_clock = true, .scope = SCOPE_BOTH },
		              .frequency = 997 },
		.status = { .places = 10, .places_sampled = 10 }
	};

	profile.symbols.items = threads;
	profile.stacks.items = stacks;
	profile.symbols.count = profile.stacks.count = 3;
	assert_header(&profile, (struct profile_query){ 0 }, "cpu-clock at 997 Hz | 537 samples | 0 lost");
	assert_header(&profile, (struct profile_query){ .recent = true },
	              "cpu-clock at 997 Hz | ~30 samples (too few) | 0 lost");
	profile.status.places_sampled = 9;
	assert_header(&profile, (struct profile_query){ .only_pid = 2 },
	              "cpu-clock at 997 Hz | 37 samples (too few) | 0 lost | overall: 9 of 10 threads");
	profile.sampling.event.scope = profile.sampling.event.asked_scope = SCOPE_USER;
	profile.status = (struct sampling_status){ .counts = { .lost = 4, .notifications = 2 } };
	assert_header(&profile, (struct profile_query){ 0 },
	              "cpu-clock at 997 Hz | 537 samples | 4 lost | kernel not sampled | drain | 2 notifications");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recorded_notice_loses_its_remedy_and_keeps_to_its_views),
		cmocka_unit_test(a_header_has_what_is_true_of_the_shown_samples_and_what_is_amiss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
