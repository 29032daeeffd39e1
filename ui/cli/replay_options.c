#include "ui/cli/replay_options.h"

#include <stdio.h>
#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"

enum {
	MOST_GROUPS = 10000
};

bool replay_options_record(struct options *options, const char *argument, struct error *err)
{
	options->record = argument;
	return (*argument && *argument != '-') ||
	       error_usage(err, "'%s' does not look like a file of its own; write --record run.db", argument);
}

bool replay_options_from(struct options *options, const char *argument, struct error *err)
{
	options->from = argument;
	return true;
}

bool replay_options_view(struct options *options, const char *argument, struct error *err)
{
	int chosen = parse_choice(argument, run_view_names, RUN_VIEW_COUNT, err);

	options->view = (enum run_view)chosen;
	return chosen >= 0;
}

bool replay_options_groups(struct options *options, const char *argument, struct error *err)
{
	return parse_count(argument, &options->groups, err) &&
	       (options->groups <= MOST_GROUPS ||
	        error_usage(err, "%s groups would swamp Prometheus; give at most %d", argument, MOST_GROUPS));
}

/* The first of these options that was given, or NULL. Each name stands between spaces. */
static const char *given_among(const struct options *options, const char *names)
{
	char word[32];

	for (const struct option_type *type = option_types; type->name; type++) {
		snprintf(word, sizeof word, " %s ", type->name);
		if (options->given >> (type - option_types) & 1 && strstr(names, word))
			return type->name;
	}
	return NULL;
}

static bool check_prometheus(const struct options *options, struct error *err)
{
	const char *stray = given_among(options, " metric threads hide-idle sort ");

	if (options->format != &prometheus_format)
		return !options->groups || error_usage(err, "--groups is for Prometheus; add --format prometheus");
	if (options->profile.is_wanted || options->calls.is_wanted || options->calls.every || options->browses ||
	    options->job == JOB_DOCTOR || (options->view != RUN_TASKS && options->view != RUN_VIEW_COUNT))
		return error_usage(err,
		                   "Prometheus gets only the counts of tasks or CPUs; use another format for this");
	return !stray ||
	       error_usage(err, "Prometheus gets sums by process name, for PromQL to work on; leave out --%s", stray);
}

static bool check_replay(const struct options *options, struct error *err)
{
	const char *stray =
		given_among(options, " follow budget interval record frequency period stacks buffer on-full "
	                             "entries off-cpu until skip limit probe every ");

	if (!options->replay)
		return error_usage(err, "no recording is named; write pfmtop replay FILE");
	if (options->target.kind != TARGET_ALL)
		return error_usage(
			err, "a recording has its own target; leave this one out, and filter with / on the screen");
	if (options->from && options->timing.start_after_ns)
		return error_usage(err, "--from and --start-after both say where to begin; give one of them");
	return !stray || error_usage(err, "--%s says how to measure, which is done; leave it out of a replay", stray);
}

bool replay_options_finish(const struct options *options, struct error *err)
{
	const char *stray = given_among(options, " from view ");

	if (!options->replays && stray)
		return error_usage(err, "--%s is for a recording; write pfmtop replay FILE before it", stray);
	if (options->record && options->job == JOB_DOCTOR)
		return error_usage(err, "doctor measures nothing; leave out --record");
	return check_prometheus(options, err) && (!options->replays || check_replay(options, err));
}
