#include "src/model/notice.h"

#include <fnmatch.h>
#include <string.h>

#include "src/base/alloc.h"

/* The views that show something of each subject, as bits. */
static const unsigned views_of[] = {
	[ABOUT_THE_RUN] = ~0U,
	[ABOUT_COUNTS] = 1 << RUN_TASKS | 1 << RUN_CALLS,
	[ABOUT_COUNTS_OF_TASKS] = 1 << RUN_TASKS,
	[ABOUT_COUNTS_OF_CALLS] = 1 << RUN_CALLS,
	[ABOUT_PROBES] = 1 << RUN_CALLS | 1 << RUN_PROFILE,
	[ABOUT_SAMPLES] = 1 << RUN_PROFILE | 1 << RUN_SYSCALLS | 1 << RUN_WHY,
};

/* The first pattern that matches a notice's cause gives its subject. */
static const struct {
	const char *pattern;
	enum notice_subject subject;
} subjects[] = {
	{ "no process is named *", ABOUT_THE_RUN }, /* The name may have any of the words below. */
	{ "not counting * for single *", ABOUT_COUNTS_OF_CALLS },
	{ "not counting *", ABOUT_COUNTS },
	{ "not trusting *", ABOUT_COUNTS },
	{ "counting *", ABOUT_COUNTS },
	{ "* is not counted on some *", ABOUT_COUNTS },
	{ "* on the counters*", ABOUT_COUNTS },
	{ "counters would slow *", ABOUT_COUNTS_OF_TASKS },
	{ "some threads have no counters*", ABOUT_COUNTS_OF_TASKS },
	{ "*probes*", ABOUT_PROBES },
	{ "*calls of *", ABOUT_PROBES },
	{ "* not measured*", ABOUT_PROBES },
	{ "sampling *", ABOUT_SAMPLES },
	{ "* sampled*", ABOUT_SAMPLES },
	{ "*samples *", ABOUT_SAMPLES },
	{ "some buffers *", ABOUT_SAMPLES },
	{ "the recording has no profile*", ABOUT_SAMPLES },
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

enum notice_subject notice_subject_of(const char *message)
{
	struct error cause;

	error_set(&cause, "%.*s", cause_length(message), message);
	for (size_t i = 0; i < COUNT_OF(subjects); i++)
		if (fnmatch(subjects[i].pattern, cause.message, 0) == 0)
			return subjects[i].subject;
	return ABOUT_THE_RUN;
}

bool notice_concerns(const char *message, enum run_view view)
{
	return views_of[notice_subject_of(message)] >> view & 1;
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
