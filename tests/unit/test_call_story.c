/* How one call is told: long paths, time that no place accounts for, and what is unknown. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "tests/unit/unit.h"
#include "ui/table/call_story.h"

enum {
	TEXT_SIZE = 4096
};

/* Each line is followed by a bar and its explanation. */
static void tell(const struct call *call, int width, char text[TEXT_SIZE])
{
	struct call_story story = { 0 };

	*text = '\0';
	call_story_tell(&story, &(struct call_request){ .takes_stacks = true }, call, width);
	for (const struct story_line *line = story.lines.items; line < story.lines.items + story.lines.count; line++)
		text_append(text, TEXT_SIZE, "%s|%s\n", line->text, line->more ? line->more : "");
	call_story_free(&story);
}

static void a_long_path_keeps_the_program_s_innermost_function_and_the_rest_is_not_seen(void **state)
{
	static const struct call_frame frames[] = {
		{ "handle", "server", .file = "" },        { "commit", "server", .file = "" },
		{ "write_all", "server", .file = "" },     { "flush_log", "server", "/src/log.c", 7, false },
		{ "usleep", "libc", .file = "" },          { "nanosleep", "libc", .file = "" },
		{ "clock_nanosleep", "libc", .file = "" },
	};
	struct call call = { .amounts = { 100 * NS_PER_MS },
		             .has_off_cpu = true,
		             .blocked_ns = 100 * NS_PER_MS,
		             .detail = call_detail_retain(alloc_zeroed(1, sizeof *call.detail)) };
	char text[TEXT_SIZE];

	call.detail->lacks = CALL_LACKS_PTRACE;
	ARRAY_PUSH(&call.detail->places, (struct call_place){ call_detail_create_stack(frames, COUNT_OF(frames)), true,
	                                                      false, 60 * NS_PER_MS, 2 });
	tell(&call, 200, text);
	assert_non_null(strstr(text,
	                       "60.0%  blocked  commit > write_all > flush_log > usleep > nanosleep > clock_nanosleep|"
	                       "2 times: handle > commit > write_all > flush_log (log.c:7) > usleep"));
	assert_non_null(strstr(text, "40.0%  blocked  (not seen)|the thread may not be traced"));
	tell(&call, 79, text);
	assert_non_null(strstr(text, "blocked  ... > flush_log > usleep > ... > clock_nanosleep|"));
	call_detail_release(call.detail);
}

static void a_split_that_is_unknown_or_in_doubt_is_not_shown_as_exact(void **state)
{
	struct call call = { .amounts = { 100 * NS_PER_MS } };
	char text[TEXT_SIZE];

	tell(&call, 79, text);
	assert_non_null(strstr(text, " -         blocked|it is not known"));
	assert_null(strstr(text, "WHERE THE TIME WENT"));
	call.has_off_cpu = call.is_split_in_doubt = true;
	call.wait_ns = 10 * NS_PER_MS;
	call.blocked_ns = 90 * NS_PER_MS;
	tell(&call, 79, text);
	assert_non_null(strstr(text, ">10.0ms  10.0%  waiting for a CPU|"));
	assert_non_null(strstr(text, "~90.0ms  90.0%  blocked|"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_path_keeps_the_program_s_innermost_function_and_the_rest_is_not_seen),
		cmocka_unit_test(a_split_that_is_unknown_or_in_doubt_is_not_shown_as_exact),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
