#include "ui/screen/state/timeline.h"

#include <math.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/timestamp.h"
#include "src/base/u64.h"
#include "src/model/notice.h"
#include "ui/table/number.h"
#include "ui/table/short_process_sums.h"

enum {
	/* This close to the history's oldest interval the source is asked to seek, so that the charts stay full. */
	CHART_MARGIN = 60
};

static const double slowest_speed = 0.25, fastest_speed = 256;
static const double day_seconds = 24 * 3600;

static bool can_seek(const struct timeline *timeline)
{
	return source_link_can(timeline->link, SOURCE_CAN_SEEK);
}

void timeline_init(struct timeline *timeline, struct source_link *link)
{
	*timeline = (struct timeline){ .link = link, .speed = 1 };
	timeline->sought = can_seek(timeline); /* A replay begins by seeking its first interval. */
}

void timeline_free(struct timeline *timeline)
{
	history_clear(&timeline->history);
	snapshot_release(timeline->held);
}

struct snapshot *timeline_newest(const struct timeline *timeline)
{
	return history_at(&timeline->history, 0);
}

struct snapshot *timeline_shown(const struct timeline *timeline)
{
	return timeline->held ? timeline->held : timeline_newest(timeline);
}

bool timeline_is_past(const struct timeline *timeline)
{
	return timeline->is_rewound || !source_link_can(timeline->link, SOURCE_CAN_COUNT);
}

/* Shows this snapshot, or with NULL the newest from now on. */
static void hold(struct timeline *timeline, struct snapshot *snapshot)
{
	if (snapshot)
		snapshot_retain(snapshot);
	snapshot_release(timeline->held);
	timeline->held = snapshot;
	timeline->is_rewound = snapshot && snapshot != timeline_newest(timeline);
	timeline->moves++;
	if (timeline->is_rewound)
		timeline->inspection = (struct inspection){ 0 };
}

void timeline_resume(struct timeline *timeline)
{
	hold(timeline, NULL);
}

static void send_position(struct timeline *timeline, struct replay_position position)
{
	source_link_send(timeline->link, &(struct command){ COMMAND_SEEK, .position = position });
}

/* The interval that is shown stays on the screen until the source has arrived. */
static void seek(struct timeline *timeline, struct replay_position position)
{
	hold(timeline, timeline_shown(timeline));
	timeline->sought = position.interval;
	send_position(timeline, position);
}

static uint64_t current_number(const struct timeline *timeline)
{
	return timeline->sought ? timeline->sought : timeline_shown(timeline)->number;
}

void timeline_go_to_interval(struct timeline *timeline, uint64_t end_ns, uint64_t number)
{
	const struct history *history = &timeline->history;
	size_t count = history->snapshots.count;

	if (!can_seek(timeline)) {
		hold(timeline, history_at(history, min_u64(history_age(history, end_ns), count - 1)));
		return;
	}
	uint64_t newest = count ? timeline_newest(timeline)->number : 0;
	uint64_t oldest = newest + 1 - count;

	if (timeline->sought || number > newest || number < (oldest > 1 ? oldest + CHART_MARGIN : 1)) {
		seek(timeline, (struct replay_position){ .interval = number });
		return;
	}
	send_position(timeline, (struct replay_position){ .speed = 0 });
	hold(timeline, history_at(history, newest - number));
}

static void say_nothing_is_older(const struct timeline *timeline)
{
	if (can_seek(timeline) || !timeline->history.has_dropped_intervals)
		messages_say(timeline->link->messages, "the %s begins here", can_seek(timeline) ? "recording" : "run");
	else
		messages_say(timeline->link->messages, "this is the oldest interval in memory; %s",
		             timeline->link->is_recorded ? "pfmtop replay shows them all"
		                                         : "--record FILE keeps them all");
}

static void depart(struct timeline *timeline, double aim, bool must_go_back)
{
	const struct snapshot *shown = timeline_shown(timeline);

	timeline->move = (struct time_move){ true, shown->time, shown->end_ns, aim, must_go_back };
}

static void arrive(struct timeline *timeline)
{
	struct time_move move = timeline->move;
	const struct snapshot *shown = timeline_shown(timeline);

	timeline->move = (struct time_move){ 0 };
	if (!move.is_pending || !shown)
		return;
	if (!move.must_go_back || shown->end_ns < move.from_ns)
		gap_notice_give(timeline->link->messages, &timeline->history, &move, shown);
	else if (move.aim > 0)
		timeline_step(timeline, -1);
	else
		say_nothing_is_older(timeline); /* A folder's first interval need not be number 1. */
}

void timeline_step(struct timeline *timeline, long steps)
{
	const struct history *history = &timeline->history;

	if (!timeline_shown(timeline))
		return;
	depart(timeline, 0, steps < 0);
	if (can_seek(timeline)) {
		long number = (long)current_number(timeline) + steps;

		if (number < 1)
			say_nothing_is_older(timeline);
		timeline_go_to_interval(timeline, 0, number < 1 ? 1 : (uint64_t)number);
		if (!timeline->sought)
			arrive(timeline);
		return;
	}
	long age = (long)history_age(history, timeline_shown(timeline)->end_ns) - steps;

	if (age >= (long)history->snapshots.count)
		say_nothing_is_older(timeline);
	hold(timeline, age <= 0 ? NULL : history_at(history, min_u64((size_t)age, history->snapshots.count - 1)));
	arrive(timeline);
}

void timeline_go_to_moment(struct timeline *timeline, double time, bool must_go_back)
{
	const struct history *history = &timeline->history;
	size_t age = 0;

	depart(timeline, time, must_go_back);
	if (can_seek(timeline)) {
		seek(timeline, (struct replay_position){ .time = time });
		return;
	}
	while (history_at(history, age + 1) && history_at(history, age + 1)->time >= time)
		age++;
	hold(timeline, age ? history_at(history, age) : NULL);
	arrive(timeline);
}

double timeline_destination(const struct timeline *timeline)
{
	return timeline->move.aim > 0 ? timeline->move.aim : timeline_shown(timeline)->time;
}

void timeline_go_to_end(struct timeline *timeline)
{
	if (can_seek(timeline))
		seek(timeline, (struct replay_position){ .time = INFINITY });
	else
		timeline_resume(timeline);
}

void timeline_go_to_time(struct timeline *timeline, const char *text)
{
	const struct recording_extent *extent = can_seek(timeline) ? timeline->link->source->extent : NULL;
	const struct history *history = &timeline->history;
	struct error err;
	double time = 0;
	char moment[NUMBER_SIZE];

	if (!*text || !timeline_newest(timeline))
		return;
	const struct snapshot *oldest = history->snapshots.items[0];
	struct timestamp_context frame = { extent ? extent->first_time : oldest->time - snapshot_seconds(oldest),
		                           timeline_shown(timeline)->time,
		                           extent ? extent->last_time : timeline_newest(timeline)->time,
		                           .counts_back = !extent };

	if (!timestamp_parse(text, &frame, &time, &err)) {
		messages_say(timeline->link->messages, "%s", err.message);
		return;
	}
	number_format_moment(moment, time);
	if (time < frame.first - 1)
		say_nothing_is_older(timeline);
	else if (time > frame.last)
		messages_say(timeline->link->messages, "%s",
		             extent ? "the recording ends before that" : "that is still to come");
	else if (timestamp_lacks_day(text) && frame.last - frame.first > day_seconds)
		messages_say(timeline->link->messages, "took the nearest, %s; for another day, put a date first",
		             moment);
	timeline_go_to_moment(timeline, time, false);
}

/* Plays on from the shown interval, or from the start if that is the recording's last. */
static void play(struct timeline *timeline)
{
	const struct recording_extent *extent = timeline->link->source->extent;
	uint64_t from = current_number(timeline);

	send_position(timeline, (struct replay_position){ extent->is_finished && from >= extent->intervals ? 1 : from,
	                                                  .speed = timeline->speed });
	timeline->sought = 0;
	timeline->move = (struct time_move){ 0 };
}

void timeline_toggle_pause(struct timeline *timeline)
{
	if (!timeline_shown(timeline))
		return;
	if (can_seek(timeline) && timeline->held)
		play(timeline);
	else if (can_seek(timeline))
		send_position(timeline, (struct replay_position){ .speed = 0 });
	hold(timeline, timeline->held ? NULL : timeline_newest(timeline));
}

void timeline_change_speed(struct timeline *timeline, double factor)
{
	timeline->speed = fmin(fmax(timeline->speed * factor, slowest_speed), fastest_speed);
	if (timeline->held)
		messages_say(timeline->link->messages, "Space plays at %gx", timeline->speed);
	else
		send_position(timeline, (struct replay_position){ .speed = timeline->speed });
}

/* Seeking passes the same notices again and again. Each is listed once, and announced only while playing. */
static void take_notice(struct timeline *timeline, const struct update *update)
{
	struct error recorded = notice_from_recording(update->message);
	const char *notice = update->is_recorded ? recorded.message : update->message;
	struct messages *messages = timeline->link->messages;

	if (can_seek(timeline) && text_is_listed(&messages->notices, notice))
		return;
	vector_push(&messages->notices, alloc_string(notice));
	if (timeline->hushes_sampling && notice_subject_of(update->message) == ABOUT_SAMPLES)
		return;
	if (!can_seek(timeline) || (!timeline->held && !timeline->sought))
		messages_say(messages, "%s", notice);
}

static void keep_snapshot(struct timeline *timeline, struct snapshot *snapshot)
{
	struct snapshot *shrunk = short_process_sums_make(snapshot);

	history_push(&timeline->history, shrunk);
	snapshot_release(shrunk);
}

void timeline_take_update(struct timeline *timeline, const struct update *update)
{
	switch (update->kind) {
	case UPDATE_SNAPSHOT:
		keep_snapshot(timeline, update->snapshot);
		break;
	case UPDATE_PROFILE:
		history_push_profile(&timeline->history, update->profile);
		break;
	case UPDATE_CALL_STATS:
		history_push_calls(&timeline->history, update->call_stats);
		break;
	case UPDATE_NOTICE:
		take_notice(timeline, update);
		break;
	case UPDATE_INSPECTION:
		if (!timeline->held)
			timeline->inspection = *update->inspection;
		break;
	case UPDATE_JUMP:
		history_clear(&timeline->history);
		if (!timeline->held)
			timeline_resume(timeline);
		break;
	case UPDATE_PAUSE:
		timeline->sought = 0;
		if (timeline_newest(timeline)) /* A seek can meet damage in the file before it has read an interval. */
			hold(timeline, timeline_newest(timeline));
		arrive(timeline);
		break;
	default:
		break;
	}
}
