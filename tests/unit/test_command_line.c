/* Parsing the command line, and the tables of commands and options. Nothing is measured here. */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "tests/unit/unit.h"
#include "ui/cli/command_line.h"
#include "ui/cli/help.h"

static struct options options;
static struct error err;

/* Splits the line at its spaces. The result stays in `options` until the next call. */
static bool parse(const char *line)
{
	static char text[512];
	static char *words[64];
	char *rest = text;
	int count = 0;

	options_free(&options);
	snprintf(text, sizeof text, "pfmtop %s", line);
	while ((words[count] = strtok_r(rest, " ", &rest)))
		count++;
	return command_line_parse(&options, count, words, &err);
}

static void accept_line(const char *line)
{
	if (!parse(line))
		fail_msg("%s: %s", line, err.message);
}

static void refuse_line(const char *line, const char *words)
{
	if (parse(line) || !strstr(err.message, words) || !strstr(err.message, "; "))
		fail_msg("%s: wanted a refusal with '%s', and the last was: %s", line, words, err.message);
	assert_int_equal(err.status, STATUS_USAGE);
}

static void values_reach_their_fields_in_every_spelling(void **state)
{
	accept_line("-bHd250ms --count=3 --duration 2m -p 7,nginx,5 --pid=7 --sort cs");
	assert_ptr_equal(options.command, &cmd_top);
	assert_true(options.batch && options.threads && !options.hide_idle);
	assert_int_equal(options.timing.interval_ns, 250 * NS_PER_MS);
	assert_int_equal(options.timing.intervals, 3);
	assert_int_equal(options.timing.duration_ns, 120 * NS_PER_SECOND);
	assert_int_equal(options.target.ids.count, 2);
	assert_string_equal(options.target.names.items[0], "nginx");
	assert_string_equal(options.sort, "cs");
}

static void options_may_stand_before_the_command(void **state)
{
	accept_line("-F 2kHz -e faults --sort total% profile --by data");
	assert_ptr_equal(options.command, &cmd_profile);
	assert_int_equal(options.sampling.frequency, 2000);
	assert_true(options.sampling.with_data && options.query.by_total);
	assert_string_equal(options.sampled_event, "faults");
	assert_int_equal(options.choice.own.events.count, 0);
	assert_null(options.sort);
}

static void only_the_first_word_names_a_command(void **state)
{
	accept_line("-o profile calls replay doctor -p 1");
	assert_ptr_equal(options.command, &cmd_calls);
	assert_string_equal(options.output, "profile");
	assert_int_equal(options.call_request.function_count, 2);
	refuse_line("doctor profile", "takes no word");
	refuse_line("profile nginx", "-p nginx");
	refuse_line("replay a b", "replay one file");
	refuse_line("stat", "--summary -- COMMAND");
}

static void all_after_two_dashes_is_the_started_command(void **state)
{
	accept_line("-b -- profile -H -- --help");
	assert_ptr_equal(options.command, &cmd_top);
	assert_int_equal(options.target.kind, TARGET_COMMAND);
	assert_string_equal(options.target.command[3], "--help");
	assert_false(options.threads || options.wants_help);
	refuse_line("--", "no command follows");
	refuse_line("-p 1 -- true", "two targets");
}

static void another_command_s_option_is_refused_with_its_owner(void **state)
{
	refuse_line("-F 99", "write pfmtop profile before it");
	refuse_line("--from 1m", "write pfmtop replay FILE|FOLDER before it");
	refuse_line("--all", "write pfmtop events before it");
	refuse_line("--skip 1", "write pfmtop calls FUNCTION");
	refuse_line("--every cs=1 --until f", "write pfmtop calls FUNCTION");
	refuse_line("calls f -p 1 --recent", "calls does not take --recent, an option of profile and replay;");
	refuse_line("profile --every cs=1", "--every, an option of pfmtop itself;");
	refuse_line("replay a --sets", "--sets, an option of events;");
	refuse_line("why --summary", "an option of pfmtop itself, calls, syscalls and replay;");
	refuse_line("waits --by name", "an option of pfmtop itself, profile, replay and diff;");
	accept_line("--every cs=1 --skip 0 --limit 2 --slower-than 1ms --summary");
	assert_int_equal(options.view, RUN_CALLS);
}

static void a_replay_takes_options_for_showing_but_none_for_measuring(void **state)
{
	accept_line("replay a -n 2 -H -e cs --by line --inlined --slower-than 1ms --from end");
	assert_int_equal(options.view, RUN_PROFILE);
	accept_line("replay a -n 2");
	assert_int_equal(options.view, RUN_VIEW_COUNT);
	refuse_line("replay a -d 1", "--interval says how to measure");
	refuse_line("replay a -c 1", "--period says how to measure");
	refuse_line("replay a --limit 1", "--limit says how to measure");
	refuse_line("replay a -t 1", "own target");
	refuse_line("replay a -- true", "own target");
	refuse_line("replay a --from 1m --start-after 1m", "give one of them");
}

static void commands_that_can_switch_to_the_tasks_accept_their_options(void **state)
{
	accept_line("profile -H -i -S sched");
	accept_line("calls f -p 1 -H --sort cs");
	accept_line("events miss -p 1 -d 2 -e cs");
	accept_line("doctor -b --config /dev/null");
}

static void an_option_that_would_do_nothing_is_refused(void **state)
{
	refuse_line("waits --sort wall", "--sort is for the table of tasks");
	refuse_line("why -i", "-i is for the table of tasks");
	refuse_line("syscalls -H", "-H is for the table of tasks");
	accept_line("waits -H");
	accept_line("why --sort rss -o why.html");
	accept_line("profile -b -H --sort total");
	assert_string_equal(options_first_unused(&options), "-H");
	accept_line("profile -b --sort total");
	assert_null(options_first_unused(&options));
}

static void a_stray_word_gets_a_remedy_that_works(void **state)
{
	refuse_line("waits 16", "name a process with -p 16");
	refuse_line("wy", "did you mean why?");
	refuse_line("-p 1 prof", "did you mean profile?");
	refuse_line("-p my server", "-p my,server, or one name in quotes, as in -p 'my server'");
	refuse_line("calls f -p 16 23", "commas, as in -p 16,23");
	refuse_line("-e cs faults", "commas, as in -e cs,faults");
	refuse_line("-e cs /bin/sh", "start it with -- /bin/sh");
	refuse_line("waits $(a)", "-p '$(a)', or see pfmtop help waits");
	refuse_line("-u root /bin/sh", "the target is given already");
	refuse_line("waits why", "both commands");
	refuse_line("diff /bin/sh /bin/sh", "write compare in place of diff");
}

static void the_options_of_other_tools_are_translated(void **state)
{
	refuse_line("profile -g", "--stacks");
	refuse_line("profile -a", "without a target");
	refuse_line("profile -Z", "see pfmtop help profile");
	refuse_line("profile --wal", "did you mean --wall?");
	refuse_line("compare gzip -1 f", "put each command in quotes");
	refuse_line("compare ls -d ls", "put each command in quotes");
	for (const char *const *line =
	             (const char *[]){ "compare --runs 3 a b", "compare -r 3 a b", "compare -n 3 a b", NULL };
	     *line; line++) {
		refuse_line(*line, "--repeat");
		assert_null(strstr(err.message, "quotes"));
	}
}

static void a_profile_is_sorted_by_its_headings(void **state)
{
	accept_line("profile --wall --sort OWN%");
	assert_true(profile_query_is_by_own(&options.query, &(struct profile){ 0 }));
	accept_line("profile --sort SELF%");
	assert_true(options.query.by_self && !options.query.by_total);
	accept_line("profile --wall --sort TIME");
	assert_false(options.query.by_self || options.query.by_total);
	refuse_line("profile --sort mem", "use SELF%, OWN% or TOTAL%");
}

static void a_format_must_suit_the_command(void **state)
{
	accept_line("profile --format folded");
	accept_line("--format PROMETHEUS --groups 9");
	assert_true(options.batch);
	refuse_line("--format folded", "pfmtop profile");
	refuse_line("--groups 9", "--format prometheus");
	refuse_line("--format prometheus -i", "leave out --hide-idle");
	refuse_line("--format prometheus --every cs=1", "Prometheus gets only");
	refuse_line("events --format prometheus", "Prometheus gets only");
	refuse_line("replay a --format prometheus --view calls", "Prometheus gets only");
	refuse_line("replay a --format prometheus --by line", "Prometheus gets only");
	refuse_line("replay a --format prometheus --summary", "leave out --summary");
	refuse_line("doctor --format csv", "text or json");
}

static void an_error_names_the_option_as_it_was_typed(void **state)
{
	refuse_line("-bd soon", "-d: 'soon'");
	refuse_line("--interval=soon", "--interval: 'soon'");
	refuse_line("--inter 1", "unknown option --inter");
	refuse_line("-m a=1+", "column 5");
	assert_non_null(text_after(err.message, "-m 'a=1+', column 5: "));
}

static void a_started_command_waits_for_its_probes_unless_follow_is_given(void **state)
{
	accept_line("calls f -- true");
	assert_true(options.call_request.holds_command);
	accept_line("calls f --follow async -- true");
	assert_false(options.call_request.holds_command);
}

static void an_unfinished_command_line_may_ask_for_help(void **state)
{
	accept_line("-F 99 -h calls");
	assert_true(options.wants_help);
	assert_ptr_equal(options.command, &cmd_calls);
	accept_line("help keys why");
	assert_true(options.wants_help && options.help_topic == HELP_KEYS);
	assert_ptr_equal(options.command, &cmd_why);
	refuse_line("help me", "keys, options or a command");
}

/* The parser looks an option up before it knows the command, and a row's field may be in its owner's own struct. */
static void the_rows_of_all_commands_agree(void **state)
{
	struct given_option a;
	struct given_option b;

	for (size_t i = 0; subcommand_option_at(i, &a); i++) {
		assert_true(a.type->apply || a.type->field != FIELD_NONE);
		assert_true(a.type->field != FIELD_OF_OWN || (a.owner && a.owner->own_size && !a.type->commands));
		for (size_t j = 0; j < i && subcommand_option_at(j, &b); j++) {
			bool have_one_name = strcmp(a.type->name, b.type->name) == 0;

			assert_true(have_one_name || !a.type->letter || a.type->letter != b.type->letter);
			assert_true(!have_one_name || (a.type->letter == b.type->letter && a.owner != b.owner &&
			                               !a.type->argument == !b.type->argument));
		}
	}
}

static char *help_of(const struct subcommand *command, enum help_topic topic)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	help_print(out, command, topic);
	fclose(out);
	return text;
}

static void each_help_lists_its_own_options_in_80_columns(void **state)
{
	for (const struct subcommand *const *command = subcommands; *command; command++) {
		char *help = help_of(*command, HELP_BY_OPTION);
		struct given_option option;

		for (const char *line = help; *line; line = strchr(line, '\n') + 1)
			assert_in_range(strcspn(line, "\n"), 0, 80);
		for (size_t i = 0; subcommand_option_at(i, &option); i++) {
			char *term = alloc_format("--%s %s", option.type->name,
			                          option.type->argument ? option.type->argument : " ");

			if (*command == &cmd_top || subcommand_lists_option(*command, &option))
				assert_non_null(strstr(help, term));
			free(term);
		}
		assert_int_equal(!!strstr(help, "--stacks"), *command == &cmd_top || *command == &cmd_profile);
		assert_int_equal(!!strstr(help, "--hide-idle"), *command == &cmd_top || *command == &cmd_replay);
		assert_int_equal(!!strstr(help, "\nKeys "), *command == &cmd_top);
		assert_non_null(strstr(help, (*command)->examples[0].line));
		free(help);
	}
}

static void the_first_help_is_short_and_leads_to_the_rest(void **state)
{
	char *start = help_of(&cmd_top, HELP_START);
	char *all_options = help_of(&cmd_top, HELP_OPTIONS);
	char *keys = help_of(&cmd_waits, HELP_KEYS);
	size_t lines = 0;

	for (const char *line = start; *line; line = strchr(line, '\n') + 1, lines++)
		assert_in_range(strcspn(line, "\n"), 0, 80);
	assert_in_range(lines, 24, 50);
	assert_true(strstr(start, "--summary") && strstr(start, "pfmtop help keys"));
	assert_true(strstr(all_options, "--stacks") && !strstr(all_options, "\nKeys "));
	assert_true(strstr(keys, "go to the culprit") && !strstr(keys, "Keys in the flame graph"));
	free(start);
	free(all_options);
	free(keys);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_reach_their_fields_in_every_spelling),
		cmocka_unit_test(options_may_stand_before_the_command),
		cmocka_unit_test(only_the_first_word_names_a_command),
		cmocka_unit_test(all_after_two_dashes_is_the_started_command),
		cmocka_unit_test(another_command_s_option_is_refused_with_its_owner),
		cmocka_unit_test(a_replay_takes_options_for_showing_but_none_for_measuring),
		cmocka_unit_test(commands_that_can_switch_to_the_tasks_accept_their_options),
		cmocka_unit_test(an_option_that_would_do_nothing_is_refused),
		cmocka_unit_test(a_stray_word_gets_a_remedy_that_works),
		cmocka_unit_test(the_options_of_other_tools_are_translated),
		cmocka_unit_test(a_profile_is_sorted_by_its_headings),
		cmocka_unit_test(a_format_must_suit_the_command),
		cmocka_unit_test(an_error_names_the_option_as_it_was_typed),
		cmocka_unit_test(a_started_command_waits_for_its_probes_unless_follow_is_given),
		cmocka_unit_test(an_unfinished_command_line_may_ask_for_help),
		cmocka_unit_test(the_rows_of_all_commands_agree),
		cmocka_unit_test(each_help_lists_its_own_options_in_80_columns),
		cmocka_unit_test(the_first_help_is_short_and_leads_to_the_rest),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
