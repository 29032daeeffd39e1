#include "src/base/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/parse.h"

/* Intervals end a little early or late, and the times in JSON are rounded. */
static const double jitter_seconds = 0.004, rounding_seconds = 0.0005;
static const double earliest_unix_time = 1e9;

static bool parse_as(const char *text, const char *format, struct tm *local)
{
	const char *rest = strptime(text, format, local);

	local->tm_isdst = -1;
	return rest && !*rest;
}

static double distance(const struct timestamp_context *context, double time)
{
	bool is_inside = time > context->first - 1 && time <= context->last;

	return fabs(time - context->shown) + (is_inside ? 0 : context->last - context->first);
}

/* Chooses the day that puts the time inside the history, and nearest to the moment that is shown. */
static bool parse_time_of_day(const char *text, const struct timestamp_context *context, double *time)
{
	time_t shown = (time_t)context->shown;
	struct tm day = { 0 };

	localtime_r(&shown, &day);
	day.tm_sec = 0;
	if (!parse_as(text, "%H:%M", &day) && !parse_as(text, "%H:%M:%S", &day))
		return false;
	for (int days = -1; days <= 1; days++) {
		struct tm local = day;

		local.tm_mday += days;
		double candidate = (double)mktime(&local);

		if (days == -1 || distance(context, candidate) < distance(context, *time))
			*time = candidate;
	}
	return true;
}

static bool parse_date(const char *text, double *time)
{
	static const char *const formats[] = { "%F %H:%M", "%F %H:%M:%S", "%FT%H:%M", "%FT%H:%M:%S" };

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct tm local = { 0 };

		if (parse_as(text, formats[i], &local)) {
			int day = local.tm_mday;

			*time = (double)mktime(&local);
			return local.tm_mday == day;
		}
	}
	return false;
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

bool timestamp_parse(const char *text, const struct timestamp_context *context, double *time, struct error *err)
{
	char *end = NULL;

	*time = strtod(text, &end) - rounding_seconds;
	if (!*end && *text != '+' && isfinite(*time) && *time >= earliest_unix_time)
		return true;
	*time = strcasecmp(text, "start") == 0 ? context->first : context->last;
	return strcasecmp(text, "start") == 0 || strcasecmp(text, "end") == 0 ||
	       parse_time_of_day(text, context, time) || parse_date(text, time) ||
	       parse_relative(text, context, time) ||
	       error_usage(err, "'%s' is not a moment; write it like 14:02:11, -1m, +30s, 10m, start or end", text);
}
