/* pfmtop calls: puts probes on functions, and measures each call from its entry to its return. */
#include <string.h>

#include "src/base/parse.h"
#include "ui/cli/mistakes.h"
#include "ui/cli/monitor.h"
#include "ui/cli/subcommand.h"

static bool take_functions(struct options *options, const char *word, struct error *err)
{
	return call_request_add_functions(&options->call_request, word, err);
}

static bool apply_until(struct options *options, const char *argument, struct error *err)
{
	return call_request_copy_name(options->call_request.until, argument, err);
}

static bool parse_count_or_zero(const char *text, uint64_t *count, struct error *err)
{
	*count = 0;
	return strcmp(text, "0") == 0 || parse_count(text, count, err);
}

static const struct option_type calls_options[] = {
	{ 0, "until", "FUNCTION", 0, "end each call at this function's entry instead of at its own return",
	  .apply = apply_until },
	{ 0, "summary", NULL, 0, "print only the totals", .prints = true, OPTION_FLAG(struct options, summary) },
	{ 0, "args", NULL, 0, "show each call's arguments and result, which may be secrets",
	  OPTION_FLAG(struct options, call_request.takes_arguments) },
	{ 0, "no-stacks", NULL, 0, "leave out callers and where the time went, which costs less",
	  OPTION_FLAG(struct options, no_stacks) },
	{ 0, "probe", "HOW", 0, "catch the calls by: auto, breakpoint or uprobe",
	  OPTION_CHOICE(struct options, call_request.method, probe_method_names) },
	{ 0, "skip", "N", FOR_SLICES, "pass over the first N calls of each thread",
	  OPTION_NUMBER(struct options, call_request.skip, parse_count_or_zero) },
	{ 0, "limit", "N", FOR_SLICES, "measure at most N calls in each thread",
	  OPTION_NUMBER(struct options, call_request.limit, parse_count) },
	{ 0, "slower-than", "TIME", FOR_SLICES | FOR_REPLAY, "list only the calls that take at least this long",
	  OPTION_NUMBER(struct options, call_request.slower_than_ns, parse_duration) },
	{ 0 },
};

static bool check_calls(struct options *options, struct error *err)
{
	options->view = RUN_CALLS;
	if (options->call_request.function_count == 0)
		return error_usage(err,
		                   "no function is named; write pfmtop calls FUNCTION -p PID, or press t in a profile");
	if (options->target.kind == TARGET_ALL && mistakes_is_recording(options->call_request.functions[0]))
		return mistakes_refuse_word(options, options->call_request.functions[0], NULL, err);
	return options_check_probe_target(options, err);
}

static bool run_calls(struct setup *setup, int *exit_status, struct error *err)
{
	return setup_begin_live(setup, err) && setup_plan(setup, err) && setup_calls(setup, err) &&
	       monitor_run(setup, exit_status, err);
}

const struct subcommand cmd_calls = {
	.name = "calls",
	.operands = "FUNCTION...",
	.summary = "measure each call of these functions",
	.examples = { { "List the slow calls of a function in a running server",
	                "pfmtop calls handle_request -p PID --slower-than 5ms" },
	              { "Print the totals of two functions of a command",
	                "pfmtop calls parse emit --summary -- ./program" } },
	.kinds = FOR_LIVE | FOR_COUNTS | FOR_SCREEN,
	.accepts_all_shared = true,
	.options = calls_options,
	.take_word = take_functions,
	.check = check_calls,
	.run = run_calls,
};
