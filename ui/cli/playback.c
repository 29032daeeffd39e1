#include "ui/cli/playback.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/base/timestamp.h"
#include "src/base/u64.h"
#include "ui/cli/profile_options.h"

/* Intervals end a little early or late. */
static const double jitter_seconds = 0.004;

static bool choose_first(struct playback *playback, const struct options *options, struct vector *notices,
                         struct error *err)
{
	const struct recording_extent *extent = &playback->recording.extent;
	struct timestamp_context frame = { extent->first_time,
		                           options->from && *options->from == '+' ? extent->first_time
		                                                                  : extent->last_time,
		                           extent->last_time, .is_beginning = true };
	double time = extent->first_time + (double)options->timing.start_after_ns / NS_PER_SECOND + jitter_seconds;
	char span[NUMBER_SIZE];
	char date[NUMBER_SIZE];
	char clock[NUMBER_SIZE];

	playback->replay.first = 1;
	if (!options->from && !options->timing.start_after_ns)
		return true;
	playback->replay.is_range = true;
	if (options->from && !timestamp_parse(options->from, &frame, &time, err))
		return error_prefix(err, "--from");
	number_format_duration(span, extent->last_time - extent->first_time);
	number_format_date(date, extent->first_time);
	number_format_clock(clock, extent->first_time);
	if (time > extent->last_time)
		return error_set(err, "the recording begins at %s %s and lasts %s; give an earlier moment", date, clock,
		                 span);
	if (time < extent->first_time - 1)
		vector_push(notices, alloc_format("the recording begins only at %s %s; check --from", date, clock));
	playback->replay.first = recording_interval_at(&playback->recording, time);
	return true;
}

static void choose_last(struct playback *playback, const struct timing *timing)
{
	struct recording *recording = &playback->recording;
	const struct recording_extent *extent = &recording->extent;
	struct replay_setup *replay = &playback->replay;

	replay->last = timing->intervals ? replay->first + timing->intervals - 1 : extent->intervals;
	if (timing->duration_ns)
		replay->last =
			min_u64(replay->last,
		                recording_interval_at(recording, recording_interval_begin(recording, replay->first) +
		                                                         (double)timing->duration_ns / NS_PER_SECOND -
		                                                         jitter_seconds));
	replay->last = max_u64(replay->first, min_u64(replay->last, extent->intervals));
}

static enum run_view choose_view(const struct run_info *run, const struct options *options)
{
	if (options->view != RUN_VIEW_COUNT)
		return options->view;
	if (options->profile.first_option || options->format == &folded_format)
		return RUN_PROFILE;
	if (options->calls.listing_option)
		return RUN_CALLS;
	return options->format == &prometheus_format || options->threads ? RUN_TASKS : run->view;
}

static bool choose_lens(const struct run_info *run, struct options *options, struct setup *setup, struct error *err)
{
	struct profile_options *profile = &options->profile;
	int by = parse_choice(run->by, profile_query_grouping_names, BY_COUNT, &(struct error){ 0 });
	bool is_as_run = !profile->first_option && !options->sort && options->format != &folded_format;

	profile->is_wanted = setup->view == RUN_PROFILE;
	if (!profile_options_finish(options, err))
		return false;
	setup->query = profile->query;
	setup->function = profile->function;
	if (!is_as_run)
		return true;
	setup->query = (struct profile_query){ by < 0 ? BY_FUNCTION : (enum profile_grouping)by, run->recent,
		                               run->by_total, .credits_inlined = run->credits_inlined };
	setup->function = *run->function ? run->function : NULL;
	return true;
}

bool playback_is_sound(const struct playback *playback, struct error *err)
{
	const struct recording *recording = &playback->recording;
	const struct error *failure =
		*recording->first_failure.message ? &recording->first_failure : &recording->database.failure;

	if (*failure->message)
		*err = *failure;
	return !*failure->message;
}

static bool refuse_view(const struct playback *playback, const char *what, const char *how, struct error *err)
{
	return playback_is_sound(playback, err) &&
	       error_set(err, "%s has no %s%s; record %s, or give --view tasks", playback->recording.database.name,
	                 what, playback->replay.first > 1 ? " from there on" : "", how);
}

/* What a report begins with. */
static bool find_subject(struct playback *playback, const struct options *options, struct setup *setup,
                         struct error *err)
{
	struct recording *recording = &playback->recording;
	uint64_t before = playback->replay.first - 1;

	if (setup->view == RUN_PROFILE && !recording_sampling(recording, before, &setup->sampling))
		return refuse_view(playback, "profile", "with pfmtop profile --record", err);
	if (setup->view == RUN_PROFILE && setup->query.by == BY_DATA && !setup->sampling.with_data)
		return error_set(err, "the samples have no addresses of data; record again with --by data");
	if (setup->view == RUN_CALLS && !recording_trigger(recording, before, &setup->request))
		return refuse_view(playback, "calls", "with pfmtop calls --record", err);
	setup->request.lists_calls &= !options->calls.is_summary;
	setup->request.slower_than_ns = max_u64(setup->request.slower_than_ns, options->calls.request.slower_than_ns);
	if (setup->view == RUN_TASKS && !setup->selects_events)
		setup->first_events = recording_events(recording, playback->replay.first);
	if (options->format == &csv_format && setup->first_events && recording->lists.events.count > EVENT_LIMIT)
		vector_push(&setup->resolver.notices,
		            alloc_format("CSV has columns for only the first %d events; choose others with -e",
		                         EVENT_LIMIT));
	return playback_is_sound(playback, err);
}

static void take_usual(struct playback *playback, const struct options *options, struct setup *setup)
{
	const struct run_info *run = &playback->recording.run;
	struct preferences *preferences = &playback->usual.preferences;

	playback->recorded = (struct recorded_events){ &playback->recording.lists.events,
		                                       &playback->recording.definitions, run->limits };
	replay_plan_choose(&playback->recorded, options->choice.own.metrics.count, &playback->usual.choice);
	*preferences = (struct preferences){ run->interval_ns, .reversed = run->reversed, .threads = run->threads,
		                             .hide_idle = run->hide_idle };
	text_copy_clean(preferences->sort, sizeof preferences->sort, run->sort);
	setup->section = &playback->usual;
	setup->usual_choice = &playback->usual.choice;
	setup->resolver = (struct resolver){ &options->target, .kernel_mode = true, .recorded = &playback->recorded };
	setup->origin = run->origin;
}

bool playback_open(struct playback *playback, struct options *options, struct setup *setup, bool on_screen,
                   struct error *err)
{
	const struct run_info *run = &playback->recording.run;

	*playback = (struct playback){ .replay = { &playback->recording, .for_screen = on_screen } };
	if (!recording_open(&playback->recording, options->replay, err))
		return false;
	options->target.kind = run->target_kind;
	take_usual(playback, options, setup);
	if (!choose_first(playback, options, &setup->resolver.notices, err))
		return false;
	choose_last(playback, &options->timing);
	playback->replay.view = setup->view = choose_view(run, options);
	/* A profile and the totals of calls are whole only there. */
	if (on_screen && setup->view != RUN_TASKS && !options->from && !options->timing.start_after_ns)
		playback->replay.first = playback->replay.last;
	setup->selects_events = setup_names_events(options);
	if (setup->selects_events && setup->view != RUN_TASKS)
		return error_usage(err,
		                   "-e and -S choose among the counts of tasks; leave them out, or give --view tasks");
	if (on_screen && (options->timing.intervals || options->timing.duration_ns))
		return error_usage(err, "-n and --duration choose a part to print; add -b, or leave them out");
	return choose_lens(run, options, setup, err) && setup_plan(setup, options, err) &&
	       (on_screen || find_subject(playback, options, setup, err));
}

void playback_close(struct playback *playback)
{
	choice_free(&playback->usual.choice);
	recording_close(&playback->recording);
}
