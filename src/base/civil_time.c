#include "src/base/civil_time.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "src/base/text.h"

enum {
	HOUR = 3600,
	DAY = 24 * HOUR,
};

static void skip_separators(const char **text)
{
	*text += strspn(*text, TEXT_SPACE ",");
}

/* Each of the take functions advances the text past what it has recognized, and otherwise changes nothing. */
static bool take_format(const char **text, const char *format, struct tm *fields)
{
	const char *rest = strptime(*text, format, fields);

	if (!rest || isdigit((unsigned char)*rest))
		return false;
	*text = rest;
	return true;
}

static bool take_word(const char **text, const char *word)
{
	const char *rest = text_after(*text, word);

	if (!rest || isalpha((unsigned char)*rest))
		return false;
	*text = rest;
	return true;
}

static void take_day(const char **text, struct civil_time *civil)
{
	struct tm fields = { 0 };

	civil->days_ago = take_word(text, "today") ? 0 : take_word(text, "yesterday") ? 1 : NOT_GIVEN;
	if (civil->days_ago != NOT_GIVEN)
		return;
	if (take_format(text, "%a", &fields))
		civil->weekday = fields.tm_wday;
	skip_separators(text);
	if (take_format(text, "%Y-%m-%d", &fields) || take_format(text, "%Y/%m/%d", &fields)) {
		civil->year = fields.tm_year;
		*text += toupper((unsigned char)**text) == 'T' && isdigit((unsigned char)(*text)[1]);
	} else if (!take_format(text, "%b %d", &fields)) {
		return;
	}
	civil->month = fields.tm_mon;
	civil->day = fields.tm_mday;
}

static bool take_clock(const char **text, struct civil_time *civil)
{
	struct tm fields = { 0 };
	double fraction = 0;

	if (!take_format(text, "%H:%M", &fields))
		return false;
	if (take_format(text, ":%S", &fields) && (**text == '.' || **text == ',')) {
		for (int place = 1; isdigit((unsigned char)*++*text); place++)
			fraction += (**text - '0') * pow(10, -place);
	}
	skip_separators(text);
	if (fields.tm_hour <= 12 && take_word(text, "am"))
		fields.tm_hour %= 12;
	else if (fields.tm_hour <= 12 && take_word(text, "pm"))
		fields.tm_hour = fields.tm_hour % 12 + 12;
	civil->seconds = fields.tm_hour * HOUR + fields.tm_min * 60 + fields.tm_sec + fraction;
	return true;
}

/* +2, +02, +0200 or +02:00. */
static bool take_offset(const char **text, struct civil_time *civil)
{
	struct tm fields = { 0 };
	const char *rest = *text + 1;

	if ((**text != '+' && **text != '-') ||
	    !(take_format(&rest, "%H:%M", &fields) || take_format(&rest, "%H%M", &fields) ||
	      take_format(&rest, "%H", &fields)))
		return false;
	civil->offset = (**text == '-' ? -1L : 1L) * (fields.tm_hour * HOUR + fields.tm_min * 60);
	*text = rest;
	return true;
}

static void take_zone(const char **text, struct civil_time *civil)
{
	civil->has_offset = take_word(text, "Z") || take_word(text, "UTC") || take_word(text, "GMT");
	civil->has_offset |= take_offset(text, civil);
	skip_separators(text);
	/* An abbreviation after an offset, as Go prints it, adds nothing. */
	for (size_t i = 0; i < ZONE_NAME_SIZE - 1 && isalpha((unsigned char)**text); i++, ++*text)
		civil->zone[i] = (char)(civil->has_offset ? '\0' : toupper((unsigned char)**text));
}

bool civil_time_parse(const char *text, struct civil_time *civil)
{
	struct tm fields = { 0 };

	*civil = (struct civil_time){ NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, .weekday = NOT_GIVEN };
	take_day(&text, civil);
	skip_separators(&text);
	if (!take_clock(&text, civil))
		return civil_time_has_day(civil) && !*text;
	skip_separators(&text);
	take_zone(&text, civil);
	skip_separators(&text);
	if (civil->year == NOT_GIVEN && civil->month != NOT_GIVEN && take_format(&text, "%Y", &fields))
		civil->year = fields.tm_year; /* Where date(1) prints it. */
	return !*text;
}

bool civil_time_has_day(const struct civil_time *civil)
{
	return civil->day != NOT_GIVEN || civil->weekday != NOT_GIVEN || civil->days_ago != NOT_GIVEN;
}

static long local_offset_at(time_t time)
{
	struct tm local = { 0 };

	localtime_r(&time, &local);
	return local.tm_gmtoff;
}

struct tm civil_time_date_of(const struct civil_time *civil, double time)
{
	time_t shifted = (time_t)time + (civil->has_offset ? civil->offset : local_offset_at((time_t)time));
	struct tm date = { 0 };

	gmtime_r(&shifted, &date);
	date.tm_hour = date.tm_min = date.tm_sec = 0;
	return date;
}

struct clock_matches civil_time_on(const struct civil_time *civil, struct tm date)
{
	double as_utc = (double)timegm(&date) + civil->seconds;

	if (civil->has_offset)
		return (struct clock_matches){ 1, { as_utc - (double)civil->offset } };
	const long offsets[] = { local_offset_at((time_t)as_utc - DAY), local_offset_at((time_t)as_utc + DAY) };
	struct clock_matches matches = { 0, { as_utc - (double)offsets[0] } };

	for (int i = 0; i < (offsets[0] == offsets[1] ? 1 : 2); i++)
		if (local_offset_at((time_t)as_utc - offsets[i]) == offsets[i])
			matches.times[matches.count++] = as_utc - (double)offsets[i];
	return matches;
}
