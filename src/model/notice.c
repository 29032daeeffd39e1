#include "src/model/notice.h"

#include <fnmatch.h>
#include <string.h>

#include "src/base/alloc.h"

enum {
	OF_COUNTS = 1 << RUN_TASKS | 1 << RUN_CALLS,
	OF_SAMPLES = 1 << RUN_PROFILE | 1 << RUN_SYSCALLS | 1 << RUN_WHY,
	OF_PROBES = 1 << RUN_CALLS | 1 << RUN_PROFILE,
};

/* The first pattern that matches a notice's cause gives its views. Any other notice concerns all views. */
static const struct {
	const char *pattern;
	unsigned views;
} subjects[] = {
	{ "not counting * for single *", 1 << RUN_CALLS },
	{ "not counting *", OF_COUNTS },
	{ "not trusting *", OF_COUNTS },
	{ "counting *", OF_COUNTS },
	{ "* is not counted on some *", OF_COUNTS },
	{ "* on the counters*", OF_COUNTS },
	{ "counters would slow *", 1 << RUN_TASKS },
	{ "some threads have no counters*", 1 << RUN_TASKS },
	{ "*probes*", OF_PROBES },
	{ "*calls of *", OF_PROBES },
	{ "* not measured*", OF_PROBES },
	{ "sampling *", OF_SAMPLES },
	{ "* sampled*", OF_SAMPLES },
	{ "*samples *", OF_SAMPLES },
	{ "some buffers *", OF_SAMPLES },
	{ "the recording has no profile*", OF_SAMPLES },
};

static int cause_length(const char *message)
{
	const char *remedy = strstr(message, "; ");

	return (int)(remedy ? (size_t)(remedy - message) : strlen(message));
}

bool notice_is_of_default_events(const char *message)
{
	return fnmatch("not counting cycles, instructions, cache-misses, branch-misses: *(no PMU)*", message, 0) == 0;
}

bool notice_concerns(const char *message, enum run_view view)
{
	struct error cause;

	error_set(&cause, "%.*s", cause_length(message), message);
	for (size_t i = 0; i < COUNT_OF(subjects); i++)
		if (fnmatch(subjects[i].pattern, cause.message, 0) == 0)
			return subjects[i].views >> view & 1;
	return true;
}

struct error notice_from_recording(const char *message)
{
	const char *told = notice_is_of_default_events(message) ? NOTICE_NO_PMU : message;
	struct error notice;

	error_set(&notice, "when recorded: %.*s", cause_length(told), told);
	return notice;
}

struct error notice_for_next_recording(const char *message)
{
	int length = cause_length(message);
	struct error notice;

	if (message[length] && !strstr(message + length, "record"))
		error_set(&notice, "%.*s; when you record again,%s", length, message, message + length + 1);
	else
		error_set(&notice, "%s", message);
	return notice;
}
