/* Days, times of day and zones as people write them, and the moments that they can stand for. */
#pragma once

#include <stdbool.h>
#include <time.h>

enum {
	NOT_GIVEN = -1,
	ZONE_NAME_SIZE = 8,
};

/* What a text says. */
struct civil_time {
	int year, month, day, weekday; /* As in `struct tm`, or NOT_GIVEN. */
	int days_ago; /* 0 for "today" and 1 for "yesterday"; or NOT_GIVEN. */
	double seconds; /* After midnight. */
	bool has_offset;
	long offset; /* In seconds east of UTC. */
	char zone[ZONE_NAME_SIZE]; /* An abbreviation such as CET; or empty. */
};

/* The moments at which a clock shows some time. A change of summer time makes that none, or two. */
struct clock_matches {
	int count;
	double times[2]; /* The earlier first. With none, the first is about when the clock skipped. */
};

/* False unless the whole text is a day, a time of day, or both. A zone may follow the time. */
bool civil_time_parse(const char *text, struct civil_time *civil);
bool civil_time_has_day(const struct civil_time *civil);
/* The date that a moment has in the text's zone. */
struct tm civil_time_date_of(const struct civil_time *civil, double time);
/* When the text's time of day is on this date. The text's `zone` is not looked at. */
struct clock_matches civil_time_on(const struct civil_time *civil, struct tm date);
