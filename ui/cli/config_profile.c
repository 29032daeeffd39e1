#include "ui/cli/config_profile.h"

#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/cli/config.h"
#include "ui/cli/options.h"

enum {
	MAX_BUFFER_BYTES = 256 << 20
};

bool config_profile_check_buffer(uint64_t bytes, const char *typed, struct error *err)
{
	return bytes <= MAX_BUFFER_BYTES ||
	       error_usage(err, "'%s' is too much locked memory for each thread; give at most 256M", typed);
}

static bool read_event(struct config_profile *profile, const struct inifile_line *line, struct error *err)
{
	struct vector events = { 0 };
	bool is_valid = spec_add_events(&events, line->value, &line->origin, err) &&
	                (events.count == 1 || error_usage(err, "a profile samples one event at a time; name one"));

	if (is_valid)
		text_copy_clean(profile->event, sizeof profile->event, ((const struct spec *)events.items[0])->name);
	profile->event_origin = line->origin;
	vector_free_items(&events);
	return is_valid;
}

static bool check_rate(const struct config_profile *profile, struct error *err)
{
	return !profile->frequency || !profile->period ||
	       error_usage(err, "frequency and period both set how often to sample; give one of them");
}

bool config_profile_read(struct config_profile *profile, const char *key, const struct inifile_line *line,
                         struct error *err)
{
	static const char *const orders[] = { "self", "total" };
	const char *value = line->value;
	int chosen = 0;

	if (strcmp(key, "event") == 0)
		return read_event(profile, line, err);
	if (strcmp(key, "frequency") == 0)
		return parse_frequency(value, &profile->frequency, err) && check_rate(profile, err);
	if (strcmp(key, "period") == 0)
		return parse_count(value, &profile->period, err) && check_rate(profile, err);
	if (strcmp(key, "buffer") == 0)
		return parse_size(value, &profile->buffer_bytes, err) &&
		       config_profile_check_buffer(profile->buffer_bytes, value, err);
	if (strcmp(key, "inlined") == 0 || strcmp(key, "own") == 0)
		return config_read_flag(*key == 'i' ? &profile->credits_inlined : &profile->by_own, value, err);
	if (strcmp(key, "stacks") == 0)
		profile->stacks =
			(enum stack_method)(chosen = parse_choice(value, sampling_stack_names, STACKS_COUNT, err));
	else if (strcmp(key, "by") == 0) /* Rows of data need an event of their own. */
		profile->by = (enum profile_grouping)(
			chosen = parse_choice(value, profile_query_grouping_names, BY_DATA, err));
	else if (strcmp(key, "sort") == 0)
		profile->by_total = (chosen = parse_choice(value, orders, COUNT_OF(orders), err)) == 1;
	else
		return error_usage(
			err,
			"there is no setting '%s' of a profile; use event, frequency, period, stacks, buffer, "
			"by, sort, inlined or own",
			line->key);
	return chosen >= 0;
}

void config_profile_apply(const struct config_profile *profile, const struct options *options,
                          struct sampling *sampling, struct profile_query *query)
{
	const char *event = options->sampled_event;

	/* An event's name can set its rate too. */
	if (!sampling->frequency && !sampling->period && !strcasestr(event, "period=") && !strcasestr(event, "freq="))
		sampling->frequency = profile->frequency;
	if (!options_has(options, "stacks"))
		sampling->stacks = profile->stacks;
	if (!sampling->buffer_bytes)
		sampling->buffer_bytes = profile->buffer_bytes;
	if (options->view != RUN_PROFILE || (!options_has(options, "by") && !options->function))
		query->by = profile->by;
	if (options->view != RUN_PROFILE || !options_has(options, "sort"))
		query->by_total = profile->by_total;
	query->credits_inlined |= profile->credits_inlined;
	query->by_own |= profile->by_own;
}
