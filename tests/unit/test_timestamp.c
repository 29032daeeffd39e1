/* Moments as people type them, in several zones and at the changes of summer time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/timestamp.h"
#include "ui/table/number.h"

#include "tests/unit/unit.h"

#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define NEW_YORK "EST5EDT,M3.2.0,M11.1.0"
#define HOUR 3600.0
#define DAY (24 * HOUR)

static const double midnight = 1798243200; /* Saturday, 2026-12-26 in UTC. */
static const double autumn_change = 1792890000, spring_change = 1806195600; /* 2026-10-25 and 2027-03-28 in Berlin. */
static struct timestamp_context context;

static void use_zone(const char *zone)
{
	setenv("TZ", zone, 1);
	tzset();
}

static void assert_means(const char *text, double expected)
{
	struct error err = { 0 };
	double time = 0;

	if (!timestamp_parse(text, &context, &time, &err) || fabs(time - expected) > 0.006)
		fail_msg("'%s' is off by %g s. %s", text, time - expected, err.message);
}

static void assert_refused(const char *text, const char *words)
{
	struct error err = { 0 };
	double time = 0;

	if (timestamp_parse(text, &context, &time, &err) || !strstr(err.message, words))
		fail_msg("'%s' gives: %s", text, err.message);
}

static void times_of_day_and_durations(void **state)
{
	const char *const wrong[] = { "",     "noon", "25:00",   "1:2:3:4",   "-",
		                      "--1m", "inf",  "12:00 +", "12:00 +25", "13:00 pm x" };

	use_zone("UTC");
	context = (struct timestamp_context){ midnight - HOUR, midnight + 60, .last = midnight + 600 };
	assert_means("0:02", midnight + 120);
	assert_means(" 00:02:11 ", midnight + 131);
	assert_means("23:30", midnight - 1800);
	assert_means("11:30 PM", midnight - 1800);
	assert_means("12:05am", midnight + 300);
	assert_means("-90s", midnight - 30);
	assert_means("+1m", midnight + 120);
	assert_means("-2d", midnight + 60 - 2 * DAY);
	assert_means("10m", midnight - 3000);
	assert_means("1798243207.5", midnight + 7.5);
	assert_means("@1798243207", midnight + 7);
	assert_means("START", context.first);
	assert_means("end", context.last);
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_refused(wrong[i], "is not a moment");
	context.counts_back = true;
	assert_means("1m", midnight + 540);
}

static void one_moment_in_many_spellings(void **state)
{
	const char *const spellings[] = {
		"2026-12-26 04:12",
		"2026-12-26T04:12:00",
		"2026-12-26 04:12:00 CET",
		"2026-12-26 4:12 cet",
		"2026-12-26T03:12:00Z",
		"2026-12-26t03:12:00.000z",
		"2026-12-26 03:12 UTC",
		"2026-12-26T05:12+02:00",
		"2026-12-26 05:12:00 +0200",
		"2026-12-26 05:12 +02",
		"2026-12-26 05:12 UTC+2",
		"2026-12-25T22:12:00-05:00",
		"2026-12-26 08:42+05:30",
		"2026/12/26 04:12:00",
		"Dec 26 04:12",
		"Sat 04:12",
		"saturday 03:12 GMT",
		"Sat Dec 26 04:12:00 CET 2026",
		"Sat 2026-12-26 04:12:00 CET",
		"2026-12-25 22:12:00 -0500 EST",
		"22:12 -05:00",
	};

	use_zone(BERLIN);
	context = (struct timestamp_context){ midnight - 3 * DAY, midnight, .last = midnight + 3 * DAY };
	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		assert_means(spellings[i], midnight + 3 * HOUR + 720);
	assert_means("2026-12-26", midnight - HOUR);
	assert_means("2026-12-26 01:00:00,25", midnight + 0.25);
	assert_refused("2026-02-30 10:00", "a day that the calendar lacks");
	assert_refused("Mon 2026-12-26 10:00", "a day that the calendar lacks");
	assert_refused("2026-12-26 04:12 EST", "is CET and not EST; write another zone as its offset");
	assert_refused("2026-12-26 04:12 CEST", "is CET and not CEST");
}

static void a_time_without_a_day_is_the_nearest_inside_the_span(void **state)
{
	use_zone("UTC");
	context = (struct timestamp_context){ midnight + 4 * HOUR, midnight + 4 * HOUR, .last = midnight + 7 * DAY };
	assert_means("03:00", midnight + DAY + 3 * HOUR);
	context.shown = midnight + 3 * DAY + 20 * HOUR;
	assert_means("03:00", midnight + 4 * DAY + 3 * HOUR);
	context.shown = context.last;
	assert_means("03:00", midnight + 6 * DAY + 3 * HOUR);
	assert_means("Dec 31 03:00", midnight + 5 * DAY + 3 * HOUR);
	assert_true(timestamp_lacks_day("03:00 UTC"));
	assert_false(timestamp_lacks_day("yesterday 03:00") || timestamp_lacks_day("-1m"));
}

static void yesterday_goes_by_the_clock_and_not_by_what_is_shown(void **state)
{
	double before = floor(clock_unix_seconds() / DAY) * DAY;
	double time = 0;

	use_zone("UTC");
	context = (struct timestamp_context){ 1e9, 1e9, .last = 1e9 + DAY };
	assert_true(timestamp_parse("Yesterday 03:00", &context, &time, &(struct error){ 0 }));
	double today = time + DAY - 3 * HOUR;

	assert_true(today == before || today == floor(clock_unix_seconds() / DAY) * DAY);
}

static void the_hour_that_comes_twice_or_never(void **state)
{
	use_zone(BERLIN);
	context = (struct timestamp_context){ autumn_change - DAY, autumn_change, .last = autumn_change + 2 * HOUR };
	assert_refused("02:30",
	               "came twice on 2026-10-25, when the clocks went back; add +02:00 for the first or +01:00");
	assert_refused("2026-10-25 02:30", "came twice");
	assert_means("02:30 CEST", autumn_change - 1800);
	assert_means("2026-10-25 02:30 CET", autumn_change + 1800);
	assert_means("02:30 +01:00", autumn_change + 1800);
	assert_means("03:00", autumn_change + HOUR);
	context.first = autumn_change;
	assert_means("02:30", autumn_change + 1800);
	context = (struct timestamp_context){ autumn_change - HOUR, autumn_change - 60, .last = autumn_change };
	assert_means("02:30", autumn_change - 1800);
	context = (struct timestamp_context){ spring_change - 2 * DAY, spring_change, .last = spring_change + DAY };
	assert_refused("02:30", "the clocks skipped '02:30' on 2027-03-28");
	assert_means("03:00", spring_change);
	assert_means("01:59", spring_change - 60);
}

static void what_pfmtop_prints_leads_back_to_the_moment(void **state)
{
	const char *const zones[] = { "UTC", BERLIN, NEW_YORK, "<+0545>-5:45", "<-03>3" };
	char text[TIMESTAMP_SIZE];

	context = (struct timestamp_context){ autumn_change - 3 * DAY, autumn_change, .last = autumn_change + 9 * DAY };
	for (size_t i = 0; i < COUNT_OF(zones); i++) {
		for (int halves = -4; halves < 8 * 48; halves++) {
			double time = autumn_change + halves * HOUR / 2;

			use_zone(zones[i]);
			number_format_moment(text, time);
			assert_means(text, time);
			timestamp_format_interval(text, time - 0.3, time + 0.7);
			use_zone(zones[(i + 1) % COUNT_OF(zones)]);
			assert_means(text, time);
			timestamp_format_interval(text, time + 0.6, time + 0.7);
			assert_means(text, time + 0.699);
		}
	}
	use_zone(NEW_YORK);
	timestamp_format_interval(text, midnight - 1, midnight);
	assert_string_equal(text, "2026-12-25T19:00:00-05:00");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_of_day_and_durations),
		cmocka_unit_test(one_moment_in_many_spellings),
		cmocka_unit_test(a_time_without_a_day_is_the_nearest_inside_the_span),
		cmocka_unit_test(yesterday_goes_by_the_clock_and_not_by_what_is_shown),
		cmocka_unit_test(the_hour_that_comes_twice_or_never),
		cmocka_unit_test(what_pfmtop_prints_leads_back_to_the_moment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
