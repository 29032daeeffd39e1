#include "ui/table/number.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const double smallest_share = 0.05;

enum unit number_unit_of(const struct event *event)
{
	if (event->scale > 0) /* As for joules, where a count is a fraction of the unit. */
		return UNIT_RATIO;
	return strcmp(event->unit, "ns") == 0 ? UNIT_TIME : strcmp(event->unit, "bytes") == 0 ? UNIT_BYTES : UNIT_COUNT;
}

static void three_digits(char *text, size_t size, double number, const char *suffix)
{
	int decimals = number < 9.995 ? 2 : number < 99.95 ? 1 : 0;

	snprintf(text, size, "%.*f%s", decimals, number, suffix);
}

/* Divides by `step` for each suffix that it passes. `suffixes` ends with NULL. */
static void scaled(char *text, size_t size, double number, double step, const char *const *suffixes)
{
	for (; number >= 999.5 && suffixes[1]; suffixes++)
		number /= step;
	three_digits(text, size, number, *suffixes);
}

static void format_time(char *text, size_t size, double ns)
{
	static const char *const suffixes[] = { "ns", "us", "ms", "s", NULL };
	double minutes = ns / 60e9;

	if (ns < 999.5)
		snprintf(text, size, "%.0fns", ns);
	else if (ns < 999.5e9)
		scaled(text, size, ns, 1000, suffixes);
	else if (minutes < 999.5)
		three_digits(text, size, minutes, "m");
	else
		three_digits(text, size, minutes / 60, "h");
}

/* A metric's formula can give any number at all. */
static void format_ratio(char *text, size_t size, double number, const char *const *suffixes)
{
	size_t sign = number < 0;

	*text = '-';
	number = fabs(number);
	if (number != 0 && (number < 0.0995 || number >= 1e21))
		snprintf(text + sign, size - sign, number < 0.000995 || number > 1 ? "%.1e" : "%#.2g", number);
	else
		scaled(text + sign, size - sign, number, 1000, suffixes);
}

/* 12 events in 1.0004 s read better as 12 than as 12.0. */
static bool is_nearly_whole(double number)
{
	return number < 999.5 && fabs(number - round(number)) < number / 250;
}

static void format(char *text, size_t size, double number, enum unit unit)
{
	static const char *const counts[] = { "", "k", "M", "G", "T", "P", "E", NULL };
	static const char *const bytes[] = { "B", "K", "M", "G", "T", "P", NULL };

	if (unit == UNIT_BYTES && number < 0) { /* A resident size can shrink. */
		*text++ = '-';
		size--;
		number = -number;
	}
	if (unit == UNIT_SHARE && number < smallest_share)
		snprintf(text, size, "<0.1");
	else if (number == 0 && unit != UNIT_RATIO && unit != UNIT_MILLISECONDS) /* Most cells, and printf is slow. */
		strcpy(text, unit == UNIT_PERCENT ? "0.0" : "0");
	else if (unit == UNIT_PERCENT || unit == UNIT_SHARE)
		snprintf(text, size, number < 99.95 ? "%.1f" : "%.0f", number);
	else if (unit == UNIT_RATIO)
		format_ratio(text, size, number, counts);
	else if (unit == UNIT_MILLISECONDS)
		snprintf(text, size, "%.3fms", number / 1e6);
	else if (unit == UNIT_INTEGER && fabs(number) < 0x1p63) /* Printing a double is several times slower. */
		snprintf(text, size, "%lld", llrint(number));
	else if (unit == UNIT_INTEGER || (unit == UNIT_COUNT && is_nearly_whole(number)))
		snprintf(text, size, "%.0f", number);
	else if (unit == UNIT_COUNT && number < 0.005) /* A rare event must not read as none. */
		snprintf(text, size, "<0.01");
	else if (unit == UNIT_TIME)
		format_time(text, size, number);
	else if (unit == UNIT_BYTES)
		scaled(text, size, number, 1024, bytes);
	else
		scaled(text, size, number, 1000, counts);
}

void number_format(char text[NUMBER_SIZE], double number, enum unit unit)
{
	format(text, NUMBER_SIZE, number, unit);
}

void number_format_count(char text[NUMBER_SIZE], struct count count, enum unit unit)
{
	size_t mark = count.state == VALUE_ESTIMATED && !(unit == UNIT_SHARE && count.number < smallest_share);

	strcpy(text, !mark ? "-" : count.may_be_high ? "~" : ">");
	if (count_is_known(count))
		format(text + mark, NUMBER_SIZE - mark, count.number, unit);
}

void number_format_change(char text[NUMBER_SIZE], struct count change, enum unit unit)
{
	char size[NUMBER_SIZE - 2];

	format(size, sizeof size, fabs(change.number), unit);
	const char *sign = !strpbrk(size, "123456789") || *size == '<' ? "" : change.number < 0 ? "-" : "+";

	if (count_is_known(change))
		snprintf(text, NUMBER_SIZE, "%s%s%s", change.state == VALUE_ESTIMATED ? "~" : "", sign, size);
	else
		strcpy(text, "-");
}

void number_format_duration(char text[NUMBER_SIZE], double seconds)
{
	int whole = (int)round(fmin(fmax(seconds, 0), INT_MAX));

	if (whole < 3600)
		snprintf(text, NUMBER_SIZE, "%d:%02d", whole / 60, whole % 60);
	else if (whole < 2 * 86400)
		snprintf(text, NUMBER_SIZE, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
	else
		snprintf(text, NUMBER_SIZE, "%dd %02d:%02d:%02d", whole / 86400, whole / 3600 % 24, whole / 60 % 60,
		         whole % 60);
}

static void format_moment(char text[NUMBER_SIZE], const char *layout, double unix_seconds)
{
	time_t time = (time_t)unix_seconds;
	struct tm local = { 0 };

	localtime_r(&time, &local);
	strftime(text, NUMBER_SIZE, layout, &local);
}

void number_format_date(char text[NUMBER_SIZE], double unix_seconds)
{
	format_moment(text, "%F", unix_seconds);
}

void number_format_clock(char text[NUMBER_SIZE], double unix_seconds)
{
	format_moment(text, "%H:%M:%S", unix_seconds);
}

void number_format_moment(char text[NUMBER_SIZE], double unix_seconds)
{
	format_moment(text, "%F %H:%M:%S %Z", unix_seconds);
}

void number_format_day_and_clock(char text[NUMBER_SIZE], double unix_seconds)
{
	format_moment(text, "%b %-d %H:%M:%S", unix_seconds);
}

void number_format_near(char text[NUMBER_SIZE], double unix_seconds, double known_time)
{
	char known[NUMBER_SIZE];

	number_format_date(known, known_time);
	number_format_date(text, unix_seconds);
	if (strcmp(text, known) == 0)
		number_format_clock(text, unix_seconds);
	else
		number_format_day_and_clock(text, unix_seconds);
}

void number_format_zone(char text[NUMBER_SIZE], double unix_seconds)
{
	format_moment(text, "%Z", unix_seconds);
}
