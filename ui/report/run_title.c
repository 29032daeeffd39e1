#include "ui/report/run_title.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"

const char *run_title_target(const struct run_header *header)
{
	const char *command = text_after(header->target, "-- ");

	return command ? command : strcmp(header->target, "all") == 0 ? "the whole machine" : header->target;
}

char *run_title_span(double begin_time, double end_time)
{
	char begin[NUMBER_SIZE];
	char end[NUMBER_SIZE];
	char length[NUMBER_SIZE];

	number_format_moment(begin, begin_time);
	number_format_moment(end, end_time);
	number_format(length, (end_time - begin_time) * NS_PER_SECOND, UNIT_TIME);
	if (strncmp(begin, end, strcspn(begin, " ")) == 0 && strcmp(strrchr(begin, ' '), strrchr(end, ' ')) == 0)
		number_format_clock(end, end_time);
	return alloc_format("%s to %s (%s)", begin, end, length);
}

void run_title_date(char date[2 * NUMBER_SIZE], double unix_seconds)
{
	char moment[NUMBER_SIZE];

	number_format_moment(moment, unix_seconds);
	*date = '\0';
	text_append(date, (size_t)2 * NUMBER_SIZE, "%.*s%s", (int)strcspn(moment, " "), moment, strrchr(moment, ' '));
}
