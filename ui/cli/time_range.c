#include "ui/cli/time_range.h"

#include "src/base/timestamp.h"
#include "src/base/u64.h"
#include "ui/table/number.h"

/* Intervals end a little early or late, so a time that is meant as an interval's end is given this much play. */
static const double jitter_seconds = 0.004;
/* A typed time has whole seconds. */
static const double least_gap_seconds = 1;

static bool find_time(const struct time_range *range, const struct recording_extent *extent, double *time,
                      struct error *err)
{
	const char *from = range->from;
	struct timestamp_context context = { extent->first_time,
		                             from && *from == '+' ? extent->first_time : extent->last_time,
		                             extent->last_time, .is_beginning = true };
	char begin[NUMBER_SIZE];
	char span[NUMBER_SIZE];

	*time = extent->first_time + (double)range->timing.start_after_ns / NS_PER_SECOND + jitter_seconds;
	if (from && !timestamp_parse(from, &context, time, err))
		return error_prefix(err, "%s", range->option);
	number_format_moment(begin, extent->first_time);
	number_format_duration(span, extent->last_time - extent->first_time);
	return *time <= extent->last_time ||
	       error_set(err, "the recording begins at %s and lasts %s; give an earlier moment", begin, span);
}

/* For a time that lies before the beginning of the first interval. */
static void describe_lack(const struct time_range *range, const struct replay_setup *replay, double time,
                          double begin_time, struct error *lack)
{
	char moments[2][NUMBER_SIZE];

	number_format_moment(moments[0], time);
	number_format_moment(moments[1], begin_time);
	if (time < replay->recording->extent.first_time)
		error_set(lack, "the recording begins only at %s; check %s", moments[1], range->option);
	else
		error_set(lack, "nothing was recorded at %s, and the recording goes on only at %s; check %s",
		          moments[0], moments[1], range->option);
}

/* The last interval that begins before this time. */
static uint64_t last_before(struct recording *recording, double time)
{
	uint64_t last = recording->reader->interval_at(recording, time - jitter_seconds);

	return recording->is_folder && recording->reader->interval_begin(recording, last) >= time ? last - 1 : last;
}

bool time_range_choose(const struct time_range *range, struct replay_setup *replay, struct error *notice,
                       struct error *err)
{
	struct recording *recording = replay->recording;
	const struct timing *timing = &range->timing;
	double seconds = (double)timing->duration_ns / NS_PER_SECOND;
	double time = 0;

	replay->is_range = range->from || timing->start_after_ns;
	if (replay->is_range && !find_time(range, &recording->extent, &time, err))
		return false;
	replay->first = replay->is_range ? recording->reader->interval_at(recording, time) : 1;
	double begin_time =
		replay->is_range || seconds > 0 ? recording->reader->interval_begin(recording, replay->first) : 0;

	if (replay->is_range && time < begin_time - least_gap_seconds) {
		describe_lack(range, replay, time, begin_time, notice);
		/* What a folder has next may be days away. A file's duration counts from its beginning. */
		if (recording->is_folder && seconds > 0 && time + seconds <= begin_time)
			return error_set(err, "%s", notice->message);
		begin_time = recording->is_folder ? time : begin_time;
	}
	replay->last = timing->intervals ? replay->first + timing->intervals - 1 : recording->extent.intervals;
	if (seconds > 0)
		replay->last = min_u64(replay->last, last_before(recording, begin_time + seconds));
	replay->last = max_u64(replay->first, min_u64(replay->last, recording->extent.intervals));
	return true;
}
