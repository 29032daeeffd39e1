/* Numbers, lengths of time and dates as people read them, on the screen and in text reports. */
#pragma once

#include "src/model/count.h"
#include "src/model/event.h"

enum {
	NUMBER_SIZE = 32
};

enum unit {
	UNIT_INTEGER, /* Every digit. */
	UNIT_COUNT, /* Three significant digits, with k, M, G... */
	UNIT_PERCENT,
	UNIT_SHARE, /* A percentage that is known to be above 0, so a tiny one reads "<0.1". */
	UNIT_RATIO, /* Three significant digits of any number, however small or negative. */
	UNIT_TIME, /* Given in nanoseconds. */
	UNIT_MILLISECONDS, /* Given in nanoseconds, and shown to the microsecond. */
	UNIT_BYTES,
	UNIT_TEXT, /* No number: a column of text, which is aligned to the left. */
};

/* How the counts of an event are shown, by the unit that it has. */
enum unit number_unit_of(const struct event *event);

void number_format(char text[NUMBER_SIZE], double number, enum unit unit);
/* Formats a count: "-" if it is unknown, with "~" in front if it may be too high, and ">" if it is a lower bound. */
void number_format_count(char text[NUMBER_SIZE], struct count count, enum unit unit);
/* A difference: with its sign, unless it rounds to 0, and with "~" if it is an estimate. */
void number_format_change(char text[NUMBER_SIZE], struct count change, enum unit unit);
/* As 0:07, 12:03, 1:00:00 or 6d 23:00:00. */
void number_format_duration(char text[NUMBER_SIZE], double seconds);
/* The local date, as 2026-12-26. */
void number_format_date(char text[NUMBER_SIZE], double unix_seconds);
/* The local time of day, as 14:02:11. */
void number_format_clock(char text[NUMBER_SIZE], double unix_seconds);
/* The local date and time with the zone, as 2026-12-26 14:02:11 CET. */
void number_format_moment(char text[NUMBER_SIZE], double unix_seconds);
/* The local day and time without the year, as Dec 26 14:02:11. */
void number_format_day_and_clock(char text[NUMBER_SIZE], double unix_seconds);
/* Likewise, but without the day if it is that of `known_time`. */
void number_format_near(char text[NUMBER_SIZE], double unix_seconds, double known_time);
/* The local zone's abbreviation at that time, as CET. */
void number_format_zone(char text[NUMBER_SIZE], double unix_seconds);
