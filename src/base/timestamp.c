#include "src/base/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/civil_time.h"
#include "src/base/clock.h"
#include "src/base/parse.h"
#include "src/base/text.h"

/* Intervals end a little early or late, and the times in JSON are rounded. */
static const double jitter_seconds = 0.004, rounding_seconds = 0.0005;
static const double earliest_unix_time = 1e9;

static struct tm local_time(double time)
{
	time_t whole = (time_t)floor(time);
	struct tm local = { .tm_zone = "" };

	localtime_r(&whole, &local);
	return local;
}

static void add_offset(char text[TIMESTAMP_SIZE], double time)
{
	long offset = local_time(time).tm_gmtoff;

	text_append(text, TIMESTAMP_SIZE, "%c%02ld:%02ld", offset < 0 ? '-' : '+', labs(offset) / 3600,
	            labs(offset) / 60 % 60);
}

static bool is_inside(const struct timestamp_context *context, double time)
{
	return time > context->first - 1 && time <= context->last;
}

/* Any moment inside the history is nearer than all those outside. */
static double distance(const struct timestamp_context *context, double time)
{
	return fabs(time - context->shown) + (is_inside(context, time) ? 0 : context->last - context->first);
}

static void keep_nearer(const struct timestamp_context *context, struct clock_matches matches,
                        struct clock_matches *best, double *least)
{
	for (int i = 0; i == 0 || i < matches.count; i++) {
		if (distance(context, matches.times[i]) < *least) {
			*least = distance(context, matches.times[i]);
			*best = matches;
		}
	}
}

/* Tries each date that the text can mean. False if there is none, as for February 30. */
static bool choose_date(const struct civil_time *civil, const struct timestamp_context *context,
                        struct clock_matches *best)
{
	bool is_exact = civil->year != NOT_GIVEN || civil->days_ago != NOT_GIVEN;
	int reach = is_exact ? 0 : civil->month == NOT_GIVEN ? 7 : 4; /* In days or in years. */
	struct tm around =
		civil_time_date_of(civil, civil->days_ago == NOT_GIVEN ? context->shown : clock_unix_seconds());
	double least = INFINITY;

	for (int step = -reach; step <= reach; step++) {
		struct tm date = around;

		if (civil->month == NOT_GIVEN)
			date.tm_mday += is_exact ? -civil->days_ago : step;
		else
			date = (struct tm){ .tm_year = is_exact ? civil->year : around.tm_year + step,
				            .tm_mon = civil->month,
				            .tm_mday = civil->day };
		timegm(&date); /* Normalizes it, and sets the weekday. */
		if ((civil->day == NOT_GIVEN || date.tm_mday == civil->day) &&
		    (civil->weekday == NOT_GIVEN || date.tm_wday == civil->weekday))
			keep_nearer(context, civil_time_on(civil, date), best, &least);
	}
	return isfinite(least);
}

/* Only the local zone's abbreviations are known, since most stand for several zones. */
static bool choose_by_zone(const struct civil_time *civil, struct clock_matches matches, double *time,
                           struct error *err)
{
	for (int i = 0; i < matches.count; i++) {
		*time = matches.times[i];
		if (strcasecmp(local_time(*time).tm_zone, civil->zone) == 0)
			return true;
	}
	return error_usage(
		err, "the local zone at that time is %s and not %s; write another zone as its offset, like +02:00",
		local_time(*time).tm_zone, civil->zone);
}

static bool resolve(const char *text, const struct civil_time *civil, const struct timestamp_context *context,
                    double *time, struct error *err)
{
	struct clock_matches matches = { 0 };
	char offsets[2][TIMESTAMP_SIZE] = { "", "" };
	char date[TIMESTAMP_SIZE];

	if (!choose_date(civil, context, &matches))
		return error_usage(err, "'%s' names a day that the calendar lacks; check the date", text);
	struct tm local = local_time(matches.times[0]);

	strftime(date, sizeof date, "%F", &local);
	if (matches.count == 0)
		return error_usage(
			err, "the clocks skipped '%s' on %s, when they went forward; give an hour earlier or later",
			text, date);
	if (*civil->zone)
		return choose_by_zone(civil, matches, time, err);
	bool takes_second = matches.count == 2 && is_inside(context, matches.times[1]);

	*time = matches.times[takes_second];
	if (!takes_second || !is_inside(context, matches.times[0]))
		return true;
	add_offset(offsets[0], matches.times[0]);
	add_offset(offsets[1], matches.times[1]);
	return error_usage(
		err, "'%s' came twice on %s, when the clocks went back; add %s for the first or %s for the second",
		text, date, offsets[0], offsets[1]);
}

static bool parse_relative(const char *text, const struct timestamp_context *context, double *time)
{
	bool has_sign = *text == '-' || *text == '+';
	bool is_back = has_sign ? *text == '-' : context->counts_back;
	double origin = has_sign ? context->shown : context->counts_back ? context->last : context->first;
	uint64_t ns = 0;

	if (!parse_duration(text + has_sign, &ns, &(struct error){ 0 }))
		return false;
	*time = origin + (is_back ? -1 : 1) * (double)ns / NS_PER_SECOND +
	        (context->is_beginning ? 1 : -1) * jitter_seconds;
	return true;
}

static bool parse_trimmed(const char *text, const struct timestamp_context *context, double *time, struct error *err)
{
	struct civil_time civil;
	char *end = NULL;

	*time = strtod(text + (*text == '@'), &end) - rounding_seconds;
	if (!*end && *text != '+' && isfinite(*time) && *time >= earliest_unix_time)
		return true;
	if (civil_time_parse(text, &civil))
		return resolve(text, &civil, context, time, err);
	*time = strcasecmp(text, "start") == 0 ? context->first : context->last;
	return strcasecmp(text, "start") == 0 || strcasecmp(text, "end") == 0 || parse_relative(text, context, time) ||
	       error_usage(err,
	                   "'%s' is not a moment; write it like 14:02:11, yesterday 03:12, 2026-12-26 14:02 UTC, -1m, "
	                   "+30s, 10m, start or end",
	                   text);
}

bool timestamp_parse(const char *text, const struct timestamp_context *context, double *time, struct error *err)
{
	char *trimmed = text_trimmed(text, strlen(text));
	bool is_valid = parse_trimmed(trimmed, context, time, err);

	free(trimmed);
	return is_valid;
}

bool timestamp_lacks_day(const char *text)
{
	struct civil_time civil;

	return civil_time_parse(text, &civil) && !civil_time_has_day(&civil);
}

void timestamp_format_interval(char text[TIMESTAMP_SIZE], double begin_time, double end_time)
{
	bool is_whole = floor(end_time) > begin_time + jitter_seconds;
	double time = is_whole ? floor(end_time) : end_time - rounding_seconds;
	struct tm local = local_time(time);

	*text = '\0';
	strftime(text, TIMESTAMP_SIZE, "%FT%T", &local);
	if (!is_whole)
		text_append(text, TIMESTAMP_SIZE, ".%03d", (int)(1000 * (time - floor(time))));
	if (local.tm_gmtoff)
		add_offset(text, time);
	else
		text_append(text, TIMESTAMP_SIZE, "Z");
}
