#include "ui/cli/calls_options.h"

#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"

static struct call_request *given(struct options *options, const char *option, bool needs_function)
{
	const char **first = needs_function ? &options->calls.function_option : &options->calls.listing_option;

	*first = *first ? *first : option;
	return &options->calls.request;
}

bool calls_options_function(struct options *options, const char *argument, struct error *err)
{
	return call_request_add_functions(&options->calls.request, argument, err);
}

bool calls_options_until(struct options *options, const char *argument, struct error *err)
{
	return call_request_copy_name(given(options, "--until", true)->until, argument, err);
}

bool calls_options_skip(struct options *options, const char *argument, struct error *err)
{
	uint64_t *skip = &given(options, "--skip", false)->skip;

	*skip = 0;
	return strcmp(argument, "0") == 0 || parse_count(argument, skip, err);
}

bool calls_options_limit(struct options *options, const char *argument, struct error *err)
{
	return parse_count(argument, &given(options, "--limit", false)->limit, err);
}

bool calls_options_slower_than(struct options *options, const char *argument, struct error *err)
{
	return parse_duration(argument, &given(options, "--slower-than", false)->slower_than_ns, err);
}

bool calls_options_summary(struct options *options, const char *argument, struct error *err)
{
	given(options, "--summary", false);
	options->calls.is_summary = options->batch = true;
	return true;
}

bool calls_options_probe(struct options *options, const char *argument, struct error *err)
{
	int chosen = parse_choice(argument, probe_method_names, PROBE_METHOD_COUNT, err);

	given(options, "--probe", true)->method = (enum probe_method)chosen;
	return chosen >= 0;
}

bool calls_options_every(struct options *options, const char *argument, struct error *err)
{
	if (options->calls.every)
		return error_usage(err, "slices go by one event; give --every once");
	options->calls.every = argument;
	return true;
}

bool calls_options_finish(struct options *options, struct error *err)
{
	const struct calls_options *calls = &options->calls;
	enum target_kind kind = options->target.kind;

	if (!calls->is_wanted && (calls->function_option || (calls->listing_option && !calls->every)))
		return error_usage(err, "%s is for single calls; write pfmtop calls FUNCTION before it",
		                   calls->function_option ? calls->function_option : calls->listing_option);
	if (calls->every &&
	    (calls->is_wanted || options->profile.is_wanted || options->browses || options->job == JOB_DOCTOR))
		return error_usage(
			err,
			"--every is a measurement of its own; write pfmtop --every EVENT=AMOUNT with only a target");
	if (calls->every && kind == TARGET_CPUS)
		return error_usage(err, "slices belong to threads and not to CPUs; use --every without -C");
	if (!calls->is_wanted)
		return true;
	if (calls->request.function_count == 0)
		return error_usage(err,
		                   "no function is named; write pfmtop calls FUNCTION -p PID, or press t in a profile");
	if (kind != TARGET_PROCESSES && kind != TARGET_THREADS && kind != TARGET_COMMAND)
		return error_usage(
			err, "probes slow what they watch, so they need a named target; add -p, -t or -- COMMAND");
	options->calls.request.holds_command = kind == TARGET_COMMAND && !options->names_follow;
	return true;
}
