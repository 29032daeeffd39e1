#include "ui/screen/rewind.h"

#include <math.h>

#include "src/base/timestamp.h"
#include "src/base/u64.h"

enum {
	LONG_STEP = 10,
	/* A replay goes back to the file before the charts run short of intervals. */
	CHART_MARGIN = 60,
};

static const double slowest_speed = 0.25, fastest_speed = 256;

/* With NULL, the newest from now on. */
static void hold(struct screen *screen, struct snapshot *snapshot)
{
	const struct history *history = &screen->history;
	bool is_past = snapshot && snapshot != history_at(history, 0);
	struct profile *profile =
		is_past ? history_profile(history, snapshot) : profile_retain(screen->profiler.latest);
	struct call_stats *calls =
		is_past ? history_calls(history, snapshot) : calls_retain_stats(screen->caller.latest);

	if (snapshot)
		snapshot_retain(snapshot);
	snapshot_release(screen->held);
	screen->held = snapshot;
	screen->is_rewound = is_past;
	screen->profiler.is_folded = false;
	if (is_past)
		screen->inspection = (struct inspection){ 0 };
	/* The end of a run turns to the totals, in which the past would hardly differ. */
	if (is_past && screen->shows_final_totals)
		screen->setup.settings.mode = MODE_RATE;
	screen->shows_final_totals &= !is_past;
	state_show_profile(screen, profile);
	state_show_calls(screen, calls);
	state_track_opened(screen);
	profile_release(profile);
	calls_release_stats(calls);
}

void rewind_resume(struct screen *screen)
{
	hold(screen, NULL);
}

static void send_position(struct screen *screen, struct replay_position position)
{
	screen->setup.source->send(screen->setup.source, &(struct command){ COMMAND_SEEK, .position = position });
}

static void seek(struct screen *screen, struct replay_position position)
{
	hold(screen, screen->held ? screen->held : history_at(&screen->history, 0));
	screen->sought = position.interval;
	send_position(screen, position);
}

void rewind_to_interval(struct screen *screen, uint64_t end_ns, uint64_t number)
{
	const struct history *history = &screen->history;
	size_t count = history->snapshots.count;

	if (!state_is_replay(screen)) {
		hold(screen, history_at(history, min_u64(history_age(history, end_ns), count - 1)));
		return;
	}
	uint64_t newest = count ? history_at(history, 0)->number : 0;
	uint64_t oldest = newest + 1 - count;

	if (screen->sought || number > newest || number < (oldest > 1 ? oldest + CHART_MARGIN : 1)) {
		seek(screen, (struct replay_position){ .interval = number });
		return;
	}
	send_position(screen, (struct replay_position){ 0 });
	hold(screen, history_at(history, newest - number));
}

static void say_of_oldest(struct screen *screen)
{
	if (state_is_replay(screen) || !screen->history.has_dropped_intervals)
		state_say(screen, "the %s begins here", state_is_replay(screen) ? "recording" : "run");
	else
		state_say(screen, "this is the oldest interval in memory; %s",
		          screen->setup.recorder ? "pfmtop replay shows them all" : "--record FILE keeps them all");
}

static void step_in_recording(struct screen *screen, long steps)
{
	long from = (long)(screen->sought ? screen->sought : state_present(screen)->number);

	if (from + steps < 1)
		say_of_oldest(screen);
	rewind_to_interval(screen, 0, from + steps < 1 ? 1 : (uint64_t)(from + steps));
}

void rewind_step(struct screen *screen, int key)
{
	const struct history *history = &screen->history;
	long steps = (key == '{' || key == '}' ? LONG_STEP : 1) * (key == '[' || key == '{' ? -1L : 1L);

	if (!state_present(screen))
		return;
	if (state_is_replay(screen)) {
		step_in_recording(screen, steps);
		return;
	}
	long age = (long)history_age(history, state_present(screen)->end_ns) - steps;

	if (age >= (long)history->snapshots.count)
		say_of_oldest(screen);
	hold(screen,
	     age <= 0 && steps > 0 ? NULL : history_at(history, min_u64((size_t)age, history->snapshots.count - 1)));
}

void rewind_to_end(struct screen *screen, int key)
{
	if (state_is_replay(screen))
		seek(screen, (struct replay_position){ .time = INFINITY });
	else
		rewind_resume(screen);
}

static void to_time_in_history(struct screen *screen, double time)
{
	const struct history *history = &screen->history;
	size_t age = 0;

	while (history_at(history, age + 1) && history_at(history, age + 1)->time >= time)
		age++;
	hold(screen, age ? history_at(history, age) : NULL);
}

void rewind_to_time(struct screen *screen, const char *text)
{
	const struct recording_extent *extent = screen->setup.source->extent;
	const struct snapshot *newest = history_at(&screen->history, 0);
	struct error err;
	double time = 0;

	if (!*text || !newest)
		return;
	const struct snapshot *oldest = screen->history.snapshots.items[0];
	struct timestamp_context frame = { extent ? extent->first_time : oldest->time - snapshot_seconds(oldest),
		                           state_present(screen)->time, extent ? extent->last_time : newest->time,
		                           .counts_back = !extent };

	if (!timestamp_parse(text, &frame, &time, &err)) {
		state_say(screen, "%s", err.message);
		return;
	}
	if (time < frame.first - 1)
		say_of_oldest(screen);
	else if (time > frame.last)
		state_say(screen, "%s", extent ? "the recording ends before that" : "that is still to come");
	if (extent)
		seek(screen, (struct replay_position){ .time = time });
	else
		to_time_in_history(screen, time);
}

static void play(struct screen *screen)
{
	const struct recording_extent *extent = screen->setup.source->extent;
	uint64_t from = screen->sought ? screen->sought : state_present(screen)->number;

	send_position(screen, (struct replay_position){ extent->is_finished && from >= extent->intervals ? 1 : from,
	                                                .speed = screen->speed });
	screen->sought = 0;
	rewind_resume(screen);
}

void rewind_freeze(struct screen *screen, int key)
{
	if (!state_present(screen))
		return;
	if (state_is_replay(screen) && screen->held) {
		play(screen);
		return;
	}
	if (state_is_replay(screen))
		send_position(screen, (struct replay_position){ 0 });
	hold(screen, screen->held ? NULL : history_at(&screen->history, 0));
}

void rewind_change_speed(struct screen *screen, int key)
{
	screen->speed = fmin(fmax(screen->speed * (key == '+' ? 2 : 0.5), slowest_speed), fastest_speed);
	if (screen->held)
		state_say(screen, "Space plays at %gx", screen->speed);
	else
		send_position(screen, (struct replay_position){ .speed = screen->speed });
}

void rewind_take_update(struct screen *screen, const struct update *update)
{
	if (update->kind == UPDATE_PAUSE) {
		screen->sought = 0;
		if (history_at(&screen->history, 0)) /* A jump can meet damage before it has any. */
			hold(screen, history_at(&screen->history, 0));
		return;
	}
	history_clear(&screen->history);
	profile_release(screen->profiler.latest);
	calls_release_stats(screen->caller.latest);
	screen->profiler.latest = NULL;
	screen->caller.latest = NULL;
	if (!screen->held)
		rewind_resume(screen);
}
