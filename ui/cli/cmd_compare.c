/* pfmtop compare: runs commands in turn, and sets each against the first. */
#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/cli/mistakes.h"
#include "ui/cli/repeat.h"
#include "ui/cli/subcommand.h"

static bool apply_gate(struct options *options, const char *argument, struct error *err)
{
	return gate_add(&((struct repeat_options *)options->own)->gates, argument, err);
}

static const struct option_type compare_options[] = {
	{ 0, "repeat", "N", 0, "run each command N times; by default for 3s, and at least 10 times", .prints = true,
	  OPTION_NUMBER(struct repeat_options, rounds, repeat_parse_rounds) },
	{ 0, "duration", "TIME", 0, "go on with the runs for this long in all",
	  OPTION_NUMBER(struct options, timing.duration_ns, parse_duration) },
	{ 0, "warmup", "N", 0, "first run each command N times without counting; 1 by default",
	  OPTION_NUMBER(struct repeat_options, warm_up_rounds, repeat_parse_warm_up) },
	{ 0, "prepare", "COMMAND", 0, "run this before each run, without counting it",
	  OPTION_TEXT(struct repeat_options, prepare) },
	{ 0, "ignore-failure", NULL, 0, "go on after a run whose exit status is not 0",
	  OPTION_FLAG(struct repeat_options, ignores_failure) },
	{ 0, "show-output", NULL, 0, "do not hide what the commands print",
	  OPTION_FLAG(struct repeat_options, shows_output) },
	{ 0, "shell", "SHELL|none", 0, "run the commands with this shell; by default with sh, if one of them needs it",
	  OPTION_TEXT(struct repeat_options, shell) },
	{ 0, "fail-over", "FIGURE=PERCENT", 0,
	  "exit with status 3 if the figure has grown by more, beyond the noise; may be repeated",
	  .apply = apply_gate },
	{ 0, "format", "text|csv|json", 0, "print for people, or for programs", .apply = options_set_format },
	{ 0, "config", "FILE", 0, "read this instead of ~/.config/pfmtop/config.ini",
	  OPTION_TEXT(struct options, config) },
	{ 'b', "batch", NULL, 0, "print, as this command always does", OPTION_FLAG(struct options, batch) },
	{ 0 },
};

static bool take_command(struct options *options, const char *word, struct error *err)
{
	struct repeat_options *own = options->own;

	if (!word[strspn(word, TEXT_SPACE)])
		return error_usage(err, "a command is empty; write each like 'gzip -k FILE'");
	if (own->command_count == REPEAT_COMMAND_LIMIT)
		return error_usage(err, "there are too many commands; compare at most %d", REPEAT_COMMAND_LIMIT);
	own->commands[own->command_count++] = word;
	return true;
}

static void explain_refusal(const struct given_option *option, struct error *err)
{
	if (strcmp(option->type->name, "record") == 0)
		error_usage(err, "a recording holds one run; record each command by itself, and use pfmtop diff");
}

static bool check_compare(struct options *options, struct error *err)
{
	struct repeat_options *own = options->own;

	if (options->target.command)
		return error_usage(err, "compare takes each command in quotes, and none after --; write pfmtop compare "
		                        "'./old ARGUMENT' './new ARGUMENT'");
	if (own->command_count < 2)
		return error_usage(err,
		                   "there are not two commands to compare; give each in quotes, or measure one with "
		                   "pfmtop --repeat 10 -- COMMAND");
	if (mistakes_is_recording(own->commands[0]) && !mistakes_is_program(own->commands[0]) &&
	    mistakes_is_recording(own->commands[1]))
		return error_usage(err, "%s is a recording, and compare runs commands; write diff in place of compare",
		                   own->commands[0]);
	if (own->rounds && options->timing.duration_ns)
		return error_usage(err, "--repeat and --duration both say when to stop; give one of them");
	if (own->rounds == 1 && own->gates.count)
		return error_usage(err,
		                   "one run of each shows no noise, which --fail-over needs; give a larger --repeat");
	if (!options_has(options, "warmup"))
		own->warm_up_rounds = 1;
	return repeat_check_format(options, err);
}

const struct subcommand cmd_compare = {
	.name = "compare",
	.operands = "COMMANDS",
	.summary = "run commands in turn, and say how each differs from the first",
	.examples = { { "Find out whether an option makes a command slower",
	                "pfmtop compare 'gzip -1 <FILE' 'gzip -9 <FILE'" },
	              { "Fail a build if the new program takes 5% more CPU time",
	                "pfmtop compare --fail-over task-clock=5 ./old ./new" } },
	.kinds = FOR_COUNTS,
	.options = compare_options,
	.own_size = sizeof(struct repeat_options),
	.take_word = take_command,
	.explain_refusal = explain_refusal,
	.check = check_compare,
	.run = repeat_run,
};
