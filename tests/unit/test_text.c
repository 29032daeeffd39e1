#include <string.h>

#include "src/base/alloc.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/os/procfs.h"
#include "tests/unit/unit.h"
#include "ui/screen/terminal/scrollback.h"
#include "ui/table/number.h"

static void cleaning_never_splits_a_character(void **state)
{
	char text[6];

	text_copy_clean(text, sizeof text, "a漢字");
	assert_string_equal(text, "a漢");
	text_copy_clean(text, sizeof text, "\t\xc2\x9b\xff\xed\xa0");
	assert_string_equal(text, "?????");
	assert_int_equal(text_width("a漢字"), 5);
	assert_int_equal(text_fit("a漢字", 4), strlen("a漢"));
}

static void times_are_read_as_people_type_them(void **state)
{
	static const struct {
		const char *text;
		uint64_t ms;
	} good[] = { { "0.5", 500 },    { ".25", 250 },   { "500ms", 500 },
		     { "10 S", 10000 }, { "2m", 120000 }, { "1e1", 10000 } };
	static const char *const bad[] = { "", "s", "-1", "+1", "0x10", "inf", "1,5", "1.2.3", "5 apples" };
	struct error err;
	uint64_t ns = 0;

	for (size_t i = 0; i < COUNT_OF(good); i++) {
		assert_true(parse_duration(good[i].text, &ns, &err));
		assert_int_equal(ns, good[i].ms * 1000000);
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		assert_false(parse_duration(bad[i], &ns, &err));
		assert_int_equal(err.status, STATUS_USAGE);
	}
}

static void numbers_have_three_significant_digits(void **state)
{
	static const struct {
		double number;
		enum unit unit;
		const char *text;
	} cases[] = {
		{ 0, UNIT_COUNT, "0" },           { 11.996, UNIT_COUNT, "12" },
		{ 0.5, UNIT_COUNT, "0.50" },      { 999.6, UNIT_COUNT, "1.00k" },
		{ 18234, UNIT_COUNT, "18.2k" },   { 999999, UNIT_COUNT, "1.00M" },
		{ 98.66, UNIT_PERCENT, "98.7" },  { 99.96, UNIT_PERCENT, "100" },
		{ 4.1e6, UNIT_TIME, "4.10ms" },   { 7.2e12, UNIT_TIME, "120m" },
		{ 1572864, UNIT_BYTES, "1.50M" }, { 123456789, UNIT_INTEGER, "123456789" },
		{ 0.004, UNIT_COUNT, "<0.01" },
	};
	char text[NUMBER_SIZE];

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		number_format(text, cases[i].number, cases[i].unit);
		assert_string_equal(text, cases[i].text);
	}
	number_format_count(text, (struct count){ .number = 1.02, .state = VALUE_ESTIMATED, .may_be_high = true },
	                    UNIT_RATIO);
	assert_string_equal(text, "~1.02");
	number_format_count(text, count_add(count_exact(7, 1), count_unknown(VALUE_DENIED, 1)), UNIT_COUNT);
	assert_string_equal(text, ">7");
	number_format_count(text, count_unknown(VALUE_DENIED, 0), UNIT_COUNT);
	assert_string_equal(text, "-");
}

static void task_name_cannot_pose_as_a_field(void **state)
{
	uint64_t number = 0;

	assert_true(procfs_number("x\nnr_switches:9 (1, #threads: 1)\nnr_switches   :  42\n", "nr_switches", &number));
	assert_int_equal(number, 42);
	assert_false(procfs_number("nonvoluntary_ctxt_switches:\t3\n", "voluntary_ctxt_switches", &number));
}

static void output_loses_its_terminal_controls(void **state)
{
	const char *output = "\033[1;31mred\033[0m\ta\r\n\033]0;title\a10%\r99%\n\033[broken\nope\bn";
	struct scrollback transcript = { 0 };

	for (; *output; output++) /* A sequence may arrive in pieces. */
		scrollback_add(&transcript, output, 1);
	assert_int_equal(scrollback_length(&transcript), 4);
	assert_string_equal(scrollback_line(&transcript, 0), "red     a");
	assert_string_equal(scrollback_line(&transcript, 1), "99%");
	assert_string_equal(scrollback_line(&transcript, 3), "opn");
	scrollback_free(&transcript);
}

static void output_is_bounded(void **state)
{
	struct scrollback transcript = { 0 };

	for (int i = 0; i < 5 * SCROLLBACK_LINES; i++)
		scrollback_add(&transcript, "y\n", 2);
	assert_in_range(scrollback_length(&transcript), SCROLLBACK_LINES, 2 * SCROLLBACK_LINES);
	assert_int_equal(transcript.dropped + scrollback_length(&transcript), 5 * SCROLLBACK_LINES);
	scrollback_free(&transcript);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cleaning_never_splits_a_character),
		cmocka_unit_test(times_are_read_as_people_type_them),
		cmocka_unit_test(numbers_have_three_significant_digits),
		cmocka_unit_test(task_name_cannot_pose_as_a_field),
		cmocka_unit_test(output_loses_its_terminal_controls),
		cmocka_unit_test(output_is_bounded),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
