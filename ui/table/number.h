/* Numbers as people read them. */
#pragma once

#include <stddef.h>

#include "src/model/count.h"

enum {
	NUMBER_SIZE = 32
};

enum unit {
	UNIT_INTEGER, /* Every digit. */
	UNIT_COUNT, /* Three significant digits, with k, M, G... */
	UNIT_PERCENT,
	UNIT_RATIO,
	UNIT_TIME, /* From nanoseconds. */
	UNIT_MILLISECONDS, /* From nanoseconds, to the microsecond. */
	UNIT_BYTES,
};

void number_format(char text[NUMBER_SIZE], double number, enum unit unit);
/* "-" if it is not known, with "~" in front if it is a guess, and with ">" if it is a lower bound. */
void number_format_count(char text[NUMBER_SIZE], struct count count, enum unit unit);
/* The same with a sign, unless it comes out as 0. */
void number_format_change(char text[NUMBER_SIZE], struct count change, enum unit unit);
/* A length of time, as 0:07, 12:03 or 1:00:00. */
void number_format_duration(char text[NUMBER_SIZE], double seconds);
/* The local date, as 2026-12-26. */
void number_format_date(char text[NUMBER_SIZE], double unix_seconds);
/* The local time of day, as 14:02:11. */
void number_format_clock(char text[NUMBER_SIZE], double unix_seconds);
