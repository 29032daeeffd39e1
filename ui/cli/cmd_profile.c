/* pfmtop profile: samples one event, and shows the functions, lines and stacks in which the samples fall. */
#include <stdio.h>
#include <string.h>

#include "events/plan/sample_plan.h"
#include "src/base/parse.h"
#include "ui/cli/monitor.h"
#include "ui/cli/subcommand.h"

enum {
	MAX_ENTRIES = 1000000
};

static bool apply_event(struct options *options, const char *argument, struct error *err)
{
	return choice_add_events(&options->choice, argument, err);
}

static bool check_buffer(struct options *options, const char *argument, struct error *err)
{
	return config_profile_check_buffer(options->sampling.buffer_bytes, argument, err);
}

static bool check_entries(struct options *options, const char *argument, struct error *err)
{
	return options->sampling.entries <= MAX_ENTRIES ||
	       error_usage(err, "no buffer holds %s samples; give at most 1e6", argument);
}

static bool check_function(struct options *options, const char *argument, struct error *err)
{
	return *argument || error_usage(err, "the name is empty; give one as the profile prints it");
}

static bool apply_during(struct options *options, const char *argument, struct error *err)
{
	return call_request_copy_name(options->sampling.during, argument, err);
}

static const struct option_type profile_options[] = {
	{ 'e', "event", "EVENT", 0, "sample this event instead of cycles or the clock", .apply = apply_event },
	{ 'F', "frequency", "HZ", 0, "take this many samples a second; 997 by default",
	  OPTION_NUMBER(struct options, sampling.frequency, parse_frequency) },
	{ 'c', "period", "N", 0, "take a sample every N events, or for a clock every N nanoseconds",
	  OPTION_NUMBER(struct options, sampling.period, parse_count) },
	{ 0, "wall", NULL, 0, "show where all of the wall time goes: running and waiting",
	  OPTION_FLAG(struct options, sampling.wall) },
	{ 0, "off-cpu", NULL, 0, "show only where threads are blocked", OPTION_FLAG(struct options, sampling.off_cpu) },
	{ 0, "during", "FUNCTION", 0, "count only the samples inside this function's calls", .apply = apply_during },
	{ 0, "slower-than", "TIME", 0, "with --during: only the calls that take at least this long",
	  OPTION_NUMBER(struct options, sampling.slower_than_ns, parse_duration) },
	{ 0, "stacks", "HOW", 0, "unwind the stacks by: auto, none, fp (frame pointers) or dwarf",
	  OPTION_CHOICE(struct options, sampling.stacks, sampling_stack_names) },
	{ 0, "buffer", "SIZE", 0, "give each thread a buffer of this size, such as 64K", check_buffer,
	  OPTION_NUMBER(struct options, sampling.buffer_bytes, parse_size) },
	{ 0, "entries", "N", 0, "treat a buffer as full after N samples", check_entries,
	  OPTION_NUMBER(struct options, sampling.entries, parse_count) },
	{ 0, "on-full", "POLICY", 0, "do this with a full buffer: drain, restart or stop",
	  OPTION_CHOICE(struct options, sampling.on_full, sampling_on_full_names) },
	{ 0, "by", "ROW", 0, "show a row for each: function, module, line, thread, process or data (address)",
	  OPTION_CHOICE(struct options, query.by, profile_query_grouping_names) },
	{ 0, "sort", "self|own|total", 0,
	  "sort by the samples in a function itself, with the library code that it calls, or with all its callees",
	  OPTION_TEXT(struct options, sort) },
	{ 0, "recent", NULL, FOR_PROFILE, "show only the last seconds' samples, at each interval",
	  OPTION_FLAG(struct options, query.recent) },
	{ 0, "inlined", NULL, FOR_PROFILE, "give inlined functions rows of their own",
	  OPTION_FLAG(struct options, query.credits_inlined) },
	{ 0, "own", NULL, FOR_PROFILE,
	  "count the time in library code, inlined or called, for your own function or line",
	  OPTION_FLAG(struct options, query.by_own) },
	{ 0, "function", "NAME", FOR_PROFILE, "print this function's callers, callees and code too", check_function,
	  .prints = true, OPTION_TEXT(struct options, function) },
	{ 0 },
};

/* In a profile -e names the event to sample, so take it out of the events to count. */
static bool take_event(struct options *options, struct error *err)
{
	struct vector *events = &options->choice.own.events;

	if (events->count > 1)
		return error_usage(
			err, "a profile samples one event at a time; give -e one, and switch on the screen with e");
	if (events->count == 1)
		strcpy(options->sampled_event, ((const struct spec *)events->items[0])->name);
	vector_free_items(events);
	return true;
}

/* In a profile --sort orders the profile's rows, and leaves the table of tasks alone. */
static bool take_order(struct options *options, struct error *err)
{
	/* The last three are headings of an amount, which is in the order of the first column. */
	static const char *const orders[] = { "self", "own", "total", "samples", "time", "blocked" };
	enum {
		SELF,
		OWN,
		TOTAL,
		SAMPLES
	};
	const char *typed = options->sort;
	char order[64];

	snprintf(order, sizeof order, "%s", typed ? typed : orders[SAMPLES]);
	order[strcspn(order, "%_")] = '\0'; /* As in SELF% and self_pct. */
	int chosen = parse_choice(order, orders, COUNT_OF(orders), err);

	options->query.by_total = chosen == TOTAL;
	options->query.by_self = chosen == SELF;
	options->query.by_own |= chosen == OWN;
	options->sort = NULL;
	return chosen >= 0 ||
	       error_usage(err, "--sort: a profile cannot be sorted by '%s'; use SELF%%, OWN%% or TOTAL%%", typed);
}

/* --during measures the function's calls beside the profile. */
static bool take_during(struct options *options, struct error *err)
{
	const struct sampling *sampling = &options->sampling;
	struct call_request *request = &options->call_request;

	if (!*sampling->during)
		return !sampling->slower_than_ns ||
		       error_usage(err, "--slower-than chooses among calls; add --during FUNCTION");
	if (sampling->with_data)
		return error_usage(err, "--by data does not work with --during; leave out one of them");
	memcpy(request->functions[request->function_count++], sampling->during, sizeof sampling->during);
	request->slower_than_ns = sampling->slower_than_ns;
	return options_check_probe_target(options, err);
}

/* A replay calls this too, once it knows that it will show a profile. */
static bool check_profile(struct options *options, struct error *err)
{
	struct sampling *sampling = &options->sampling;

	options->view = RUN_PROFILE;
	if (!take_event(options, err) || !take_order(options, err))
		return false;
	sampling->with_data = options->query.by == BY_DATA;
	sampling->is_explicit = *options->sampled_event || sampling->frequency || sampling->period;
	if (sampling->frequency && sampling->period)
		return error_usage(err, "-F and -c both set how often to sample; give one of them");
	if (sampling->wall && sampling->off_cpu)
		return error_usage(err, "--wall includes all that --off-cpu shows; give one of them");
	if (sampling->wall && (*options->sampled_event || sampling->with_data))
		return error_usage(err, "--wall measures time; leave out -e and --by data");
	if (sampling->off_cpu && (sampling->is_explicit || sampling->with_data || sampling->on_full != ON_FULL_DRAIN))
		return error_usage(err, "--off-cpu measures every wait; leave out -e, -F, -c, --by data and --on-full");
	if (format_is_only_for_profiles(options->format) && (options->query.recent || options->function))
		return error_usage(err, "%s stacks are printed whole and once; leave out --recent and --function",
		                   options->format->name);
	return take_during(options, err);
}

/*
 * The config's event and period serve where the command line leaves the event open. Like its other settings, they do
 * not lift the budget.
 */
static bool plan_sampling(struct setup *setup, struct error *err)
{
	const struct config_profile *configured = &setup->config.profile;
	struct options *options = setup->options;
	struct sampling *sampling = &setup->sampling;
	struct vector *notices = &setup->resolver.notices;

	*sampling = options->sampling;
	sampling->id = 1;
	config_profile_apply(configured, options, sampling, &options->query);
	if (*options->sampled_event || sampling_has_waits(sampling) || sampling->with_data)
		return sample_plan_resolve(&setup->resolver, *options->sampled_event ? options->sampled_event : NULL,
		                           sampling, notices, err);
	struct sampling without_event = *sampling;

	if (!sampling->frequency && !sampling->period)
		sampling->period = configured->period;
	if (sample_plan_resolve(&setup->resolver, *configured->event ? configured->event : NULL, sampling, notices,
	                        err))
		return true;
	if (!*configured->event)
		return false;
	if (err->status == STATUS_USAGE)
		return spec_prefix_error(&configured->event_origin, err);
	vector_push(notices, alloc_format("using the default event, as pfmtop %s", err->message));
	*sampling = without_event;
	return sample_plan_resolve(&setup->resolver, NULL, sampling, notices, err);
}

static bool run_profile(struct setup *setup, int *exit_status, struct error *err)
{
	const struct options *options = setup->options;

	if (!setup_begin_live(setup, err))
		return false;
	if (!setup->on_screen && (options->set || options->choice.own.metrics.count))
		return error_usage(err, "a printed profile has no counts; leave out -S and -m");
	/* The screen counts events too, for the table of tasks that lies under the profile. */
	return plan_sampling(setup, err) && (!setup->on_screen || setup_plan(setup, err)) &&
	       (!*options->sampling.during || setup_calls(setup, err)) && monitor_run(setup, exit_status, err);
}

const struct subcommand cmd_profile = {
	.name = "profile",
	.summary = "show the functions and lines where the time goes",
	.examples = { { "See where a running process spends its time", "pfmtop profile -p PID" },
	              { "See where it runs and where it waits, in one profile", "pfmtop profile --wall -p PID" },
	              { "Print the lines of a command that cause page faults",
	                "pfmtop profile -b -e page-faults --by line -- ./program" } },
	.kinds = FOR_LIVE | FOR_PROFILE | FOR_SCREEN,
	.accepts_all_shared = true,
	.options = profile_options,
	.check = check_profile,
	.run = run_profile,
};
