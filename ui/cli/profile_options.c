#include "ui/cli/profile_options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"

#define LARGEST_BUFFER (UINT64_C(256) << 20)

enum {
	MOST_ENTRIES = 1000000
};

static struct profile_options *given(struct options *options, const char *option)
{
	if (!options->profile.first_option)
		options->profile.first_option = option;
	return &options->profile;
}

bool profile_options_frequency(struct options *options, const char *argument, struct error *err)
{
	return parse_frequency(argument, &given(options, "-F")->sampling.frequency, err);
}

bool profile_options_period(struct options *options, const char *argument, struct error *err)
{
	return parse_count(argument, &given(options, "-c")->sampling.period, err);
}

bool profile_options_stacks(struct options *options, const char *argument, struct error *err)
{
	int chosen = parse_choice(argument, sampling_stack_names, STACKS_COUNT, err);

	given(options, "--stacks")->sampling.stacks = (enum stack_method)chosen;
	return chosen >= 0;
}

bool profile_options_by(struct options *options, const char *argument, struct error *err)
{
	int chosen = parse_choice(argument, profile_query_grouping_names, BY_COUNT, err);

	given(options, "--by")->query.by = (enum profile_grouping)chosen;
	options->profile.sampling.with_data = chosen == BY_DATA;
	return chosen >= 0;
}

bool profile_options_buffer(struct options *options, const char *argument, struct error *err)
{
	uint64_t *bytes = &given(options, "--buffer")->sampling.buffer_bytes;

	return parse_size(argument, bytes, err) &&
	       (*bytes <= LARGEST_BUFFER ||
	        error_usage(err, "'%s' is too much locked memory for each thread; give at most 256M", argument));
}

bool profile_options_on_full(struct options *options, const char *argument, struct error *err)
{
	int chosen = parse_choice(argument, sampling_on_full_names, ON_FULL_COUNT, err);

	given(options, "--on-full")->sampling.on_full = (enum on_full)chosen;
	return chosen >= 0;
}

bool profile_options_entries(struct options *options, const char *argument, struct error *err)
{
	uint64_t *entries = &given(options, "--entries")->sampling.entries;

	return parse_count(argument, entries, err) &&
	       (*entries <= MOST_ENTRIES || error_usage(err, "no buffer holds %s samples; give at most 1e6", argument));
}

bool profile_options_off_cpu(struct options *options, const char *argument, struct error *err)
{
	given(options, "--off-cpu")->sampling.off_cpu = true;
	return true;
}

bool profile_options_recent(struct options *options, const char *argument, struct error *err)
{
	given(options, "--recent")->query.recent = true;
	return true;
}

bool profile_options_inlined(struct options *options, const char *argument, struct error *err)
{
	given(options, "--inlined")->query.credits_inlined = true;
	return true;
}

bool profile_options_function(struct options *options, const char *argument, struct error *err)
{
	given(options, "--function")->function = argument;
	options->batch = true;
	return *argument || error_usage(err, "the name is empty; give one as the profile prints it");
}

static bool take_event(struct options *options, struct error *err)
{
	struct vector *events = &options->choice.own.events;

	if (events->count > 1)
		return error_usage(
			err, "a profile samples one event at a time; give -e one, and switch on the screen with e");
	if (events->count == 1)
		strcpy(options->profile.event, ((const struct spec *)events->items[0])->name);
	vector_free_items(events);
	return true;
}

static bool take_order(struct options *options, struct error *err)
{
	static const char *const orders[] = { "self", "total" };
	char order[64];

	snprintf(order, sizeof order, "%s", options->sort ? options->sort : *orders);
	order[strcspn(order, "%")] = '\0'; /* As in the column's title. */
	int chosen = parse_choice(order, orders, 2, err);

	options->profile.query.by_total = chosen == 1;
	options->sort = NULL;
	return chosen >= 0 || error_prefix(err, "--sort");
}

bool profile_options_finish(struct options *options, struct error *err)
{
	const struct profile_options *profile = &options->profile;
	const struct sampling *sampling = &profile->sampling;
	bool is_folded = options->format == &folded_format;

	if (!profile->is_wanted)
		return (!profile->first_option && !is_folded) ||
		       error_usage(err,
		                   options->replays ? "%s is for a profile; give --view profile"
		                                    : "%s is for sampling; write pfmtop profile before it",
		                   is_folded ? "--format folded" : profile->first_option);
	if (!take_event(options, err) || !take_order(options, err))
		return false;
	options->profile.sampling.is_explicit = *profile->event || sampling->frequency || sampling->period;
	if (sampling->frequency && sampling->period)
		return error_usage(err, "-F and -c both set how often to sample; give one of them");
	if (sampling->off_cpu && (*profile->event || sampling->frequency || sampling->period || sampling->with_data ||
	                          sampling->on_full != ON_FULL_DRAIN))
		return error_usage(err, "--off-cpu measures every wait; leave out -e, -F, -c, --by data and --on-full");
	if (is_folded && (profile->query.recent || profile->function))
		return error_usage(err, "folded stacks are printed whole and once; leave out --recent and --function");
	return true;
}
