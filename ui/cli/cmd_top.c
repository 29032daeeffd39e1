/* pfmtop without a command: the table of tasks or CPUs, or with --every a row for each slice of a thread's work. */
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/parse.h"
#include "ui/cli/monitor.h"
#include "ui/cli/repeat.h"
#include "ui/cli/subcommand.h"

static bool apply_every(struct options *options, const char *argument, struct error *err)
{
	if (options->every)
		return error_usage(err, "slices go by one event; give --every once");
	options->every = argument;
	return true;
}

static bool apply_by(struct options *options, const char *argument, struct error *err)
{
	int by = parse_choice(argument, group_by_names, GROUP_CHOICES, err);

	if (by < 0 && parse_choice(argument, profile_query_grouping_names, BY_COUNT, &(struct error){ 0 }) >= 0)
		return error_usage(err, "'%s' is for a profile; write pfmtop profile before it", argument);
	options->group_by = by < 0 ? GROUP_NONE : (enum group_by)by;
	return by >= 0;
}

static const struct option_type top_options[] = {
	{ 0, "summary", NULL, 0, "print only the totals of the run, as perf stat does", .prints = true,
	  OPTION_FLAG(struct options, summary), .is_main = true },
	{ 0, "by", "ROW", 0, "sum the processes by: name, user, cgroup or tree", .apply = apply_by, .is_main = true },
	{ 0, "every", "EVENT=N", 0,
	  "show a row each time a thread has used N of the event; takes --skip, --limit, --slower-than and --summary "
	  "as calls does",
	  .apply = apply_every },
	{ 0, "repeat", "N", 0, "run the command N times, and print its totals with their spread", .prints = true,
	  OPTION_NUMBER(struct repeat_options, rounds, repeat_parse_rounds) },
	{ 0, "warmup", "N", 0, "with --repeat: first run the command N times without counting",
	  OPTION_NUMBER(struct repeat_options, warm_up_rounds, repeat_parse_warm_up) },
	{ 0, "prepare", "COMMAND", 0, "with --repeat: run this before each run, without counting it",
	  OPTION_TEXT(struct repeat_options, prepare) },
	{ 0, "ignore-failure", NULL, 0, "with --repeat: go on after a run whose exit status is not 0",
	  OPTION_FLAG(struct repeat_options, ignores_failure) },
	{ 0 },
};

static bool check_repeat(const struct options *options, struct error *err)
{
	static const char *const taken = " repeat warmup prepare ignore-failure event set metric summary batch format "
					 "output config ";
	char word[64];

	if (!options->target.command)
		return error_usage(err, "--repeat needs a command to start; add -- COMMAND");
	VECTOR_EACH (const struct given_option, given, &options->given) {
		snprintf(word, sizeof word, " %s ", given->type->name);
		if (!strstr(taken, word))
			return error_usage(
				err, "%s is for a single run, and --repeat prints only totals; leave out one of them",
				given->spelling);
	}
	return repeat_check_format(options, err);
}

static bool check_top(struct options *options, struct error *err)
{
	const char *calls_option = options_first_of(options, &cmd_calls);

	options->view = options->every ? RUN_CALLS : RUN_TASKS;
	if (options_has(options, "repeat"))
		return check_repeat(options, err);
	if (options_has(options, "warmup") || options_has(options, "prepare") || options_has(options, "ignore-failure"))
		return error_usage(err,
		                   "--warmup, --prepare and --ignore-failure are for repeated runs; add --repeat N");
	if (calls_option && !options->every)
		return error_usage(err, "%s is for single calls; write pfmtop calls FUNCTION before it, or add --every",
		                   calls_option);
	if (options->every && options->group_by)
		return error_usage(err, "slices belong to threads and not to groups; leave out --by, or --every");
	return !options->every || options->target.kind != TARGET_CPUS ||
	       error_usage(err, "slices belong to threads and not to CPUs; use --every without -C");
}

static bool run_top(struct setup *setup, int *exit_status, struct error *err)
{
	if (options_has(setup->options, "repeat"))
		return repeat_run(setup, exit_status, err);
	if (!setup_begin_live(setup, err))
		return false;
	if (setup->on_screen) /* For the profiles that keys start. */
		config_profile_apply(&setup->config.profile, setup->options, &setup->sampling, &setup->options->query);
	return setup_plan(setup, err) && (!setup->options->every || setup_calls(setup, err)) &&
	       monitor_run(setup, exit_status, err);
}

const struct subcommand cmd_top = {
	.name = "",
	.summary = "watch all tasks, or those that the options name",
	.examples = { { "Watch every process of one name", "pfmtop -p nginx" },
	              { "Print a command's page faults and CPU time for each thread",
	                "pfmtop -b -H -e page-faults,task-clock -- xz -T2 -k FILE" } },
	.kinds = FOR_LIVE | FOR_COUNTS | FOR_TASKS | FOR_SLICES | FOR_SCREEN,
	.options = top_options,
	.own_size = sizeof(struct repeat_options),
	.check = check_top,
	.run = run_top,
};
