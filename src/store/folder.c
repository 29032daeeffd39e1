#include "src/store/folder.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "src/base/alloc.h"

#define TIME_LAYOUT "pfmtop-%Y%m%dT%H%M%SZ-"

enum {
	FILE_NAME_SIZE = 96
};

static void format_name(const struct segment_name *name, char text[FILE_NAME_SIZE])
{
	time_t time = (time_t)name->time;
	struct tm utc = { 0 };

	gmtime_r(&time, &utc);
	size_t length = strftime(text, FILE_NAME_SIZE, TIME_LAYOUT, &utc);

	snprintf(text + length, FILE_NAME_SIZE - length, "%" PRIu64 "-%" PRIu64 ".db", name->number,
	         name->intervals_before);
}

/* Accepts only what format_name() makes. */
static bool parse_name(const char *text, struct segment_name *name)
{
	const uint64_t largest_number = UINT64_C(1) << 31;
	const uint64_t most_intervals = UINT64_C(1) << 50;
	struct tm utc = { 0 };
	char *rest = strptime(text, TIME_LAYOUT, &utc);
	char again[FILE_NAME_SIZE];

	if (!rest)
		return false;
	name->time = (double)timegm(&utc);
	name->number = strtoull(rest, &rest, 10);
	name->intervals_before = *rest ? strtoull(rest + 1, NULL, 10) : 0;
	format_name(name, again);
	return strcmp(text, again) == 0 && name->number < largest_number && name->intervals_before < most_intervals;
}

static int by_number(const void *a, const void *b)
{
	const struct segment_name *first = a;
	const struct segment_name *second = b;

	return first->number != second->number ? ORDER(first->number, second->number)
	                                       : ORDER(first->time, second->time);
}

bool folder_list(const char *folder, struct segment_names *names)
{
	DIR *listing = opendir(folder);
	struct segment_name name;

	names->all.count = 0;
	if (!listing)
		return false;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (parse_name(entry->d_name, &name))
			ARRAY_PUSH(&names->all, name);
	closedir(listing);
	ARRAY_SORT(&names->all, by_number);
	return true;
}

char *folder_segment_path(const char *folder, const struct segment_name *name)
{
	char text[FILE_NAME_SIZE];

	format_name(name, text);
	return alloc_format("%s/%s", folder, text);
}

unsigned folder_first_id(uint64_t segment_number)
{
	return (unsigned)(segment_number * IDS_PER_SEGMENT & INT32_MAX);
}
