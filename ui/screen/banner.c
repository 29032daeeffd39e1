#include "ui/screen/banner.h"

#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/table/profile/profile_diff.h"

static char *of_replay(const struct screen *screen, const struct snapshot *shown)
{
	const struct recording_extent *extent = screen->setup.source->extent;
	bool is_last = shown->number == extent->intervals;
	char place[NUMBER_SIZE];
	char length[NUMBER_SIZE];

	number_format_duration(place, shown->time - extent->first_time);
	number_format_duration(length, extent->last_time - extent->first_time);
	if (!screen->held)
		return alloc_format("REPLAY at %gx, %s of %s%s; Space pauses, + - speed", screen->speed, place, length,
		                    is_last && !extent->is_finished ? ", waiting for more" : "");
	const char *state = !is_last              ? "paused"
	                    : extent->has_end     ? "at the end"
	                    : extent->is_finished ? "cut short"
	                                          : "so far";

	return alloc_format("REPLAY %s, %s of %s; Space plays, [ ] step, g go to%s", state, place, length,
	                    screen->view <= VIEW_DETAIL ? ", ^ peak" : "");
}

static char *of_time(const struct screen *screen)
{
	const struct snapshot *shown = state_present(screen);
	char clock[NUMBER_SIZE];
	char ago[NUMBER_SIZE];

	if (shown && state_is_replay(screen))
		return of_replay(screen, shown);
	if (shown && screen->is_rewound) {
		number_format_clock(clock, shown->time);
		number_format_duration(ago, (double)(history_at(&screen->history, 0)->end_ns - shown->end_ns) /
		                                    NS_PER_SECOND);
		return alloc_format("THE PAST: %s, %s %s; [ ] step, Space returns", clock, ago,
		                    screen->has_ended ? "before the end" : "ago, while measuring goes on");
	}
	if (screen->held)
		return alloc_string("FROZEN while measuring goes on; Space resumes");
	if (screen->has_ended && screen->outcome.exit_status >= 0)
		return alloc_format("%s exited with status %d; these figures are final; q quits",
		                    basename(screen->setup.target->command[0]), screen->outcome.exit_status);
	return screen->has_ended ? alloc_string("the target has exited; these figures are final; q quits") : NULL;
}

static char *of_sampling(const struct screen *screen)
{
	const struct profile *profile = state_is_of_profile(screen->view) ? screen->profiler.latest : NULL;

	if (screen->view == VIEW_CALLS && screen->caller.shown && !screen->caller.is_on &&
	    !*screen->caller.refusal.message)
		return alloc_string("the probes are gone; z begins anew");
	if (profile && !profile->status.is_running)
		return alloc_string("sampling has ended; r starts a new profile");
	if (profile && profile->status.places_stopped)
		return alloc_format("STOPPED: %u of the buffers %s full; r restarts sampling",
		                    profile->status.places_stopped, profile->status.places_stopped == 1 ? "is" : "are");
	if (profile && profile->status.places && !profile->status.places_left)
		return alloc_string("what was sampled has exited; these figures are final");
	return NULL;
}

static char *of_opened_task(const struct screen *screen)
{
	const struct row *row = state_opened(screen, screen->view == VIEW_DETAIL);
	char clock[NUMBER_SIZE];

	if (row && screen->last_sighting != state_present(screen) && (screen->held || state_is_replay(screen))) {
		number_format_clock(clock, screen->last_sighting->time);
		return alloc_format("%s was not there then; these are its figures at %s", row->task.name, clock);
	}
	if (row && row->task.state == STATE_EXITED && !screen->has_ended)
		return alloc_format("%s has exited; these figures are final", row->task.name);
	if (row && screen->last_sighting != state_present(screen) && !screen->has_ended)
		return alloc_format("%s is no longer watched; these are its last figures", row->task.name);
	return NULL;
}

static char *of_baseline(const struct screen *screen)
{
	const struct profiler *profiler = &screen->profiler;
	char clock[NUMBER_SIZE];
	char unit[EVENT_NAME_SIZE + 8];

	if (!screen->baseline.snapshot)
		return NULL;
	number_format_clock(clock, screen->baseline.snapshot->time);
	if (screen->view <= VIEW_THREADS)
		return alloc_format("CHANGE against the baseline of %s; V drops it", clock);
	if (screen->view > VIEW_CALLS)
		return NULL;
	if (screen->view != VIEW_PROFILE || !profiler->shown)
		return alloc_format("only the tables and the list of functions compare with the baseline of %s", clock);
	if (screen->baseline.stretch.sampling_id != profiler->shown->sampling.id)
		return alloc_format("this profile was not running at the baseline of %s; v marks another", clock);
	if (!profiler->contrast)
		return alloc_format("nothing was sampled in this interval to compare with %s", clock);
	profile_diff_name_unit(&profiler->shown->sampling, unit, sizeof unit);
	return alloc_format("CHANGE in %s %s against the baseline of %s; V drops it",
	                    profiler->query.by_total ? "total" : "self", unit, clock);
}

static void add(struct vector *lines, char *line)
{
	if (line)
		vector_push(lines, line);
}

void banner_compose(const struct screen *screen, struct vector *lines)
{
	add(lines, of_time(screen));
	if (lines->count == 0)
		add(lines, of_sampling(screen));
	add(lines, of_opened_task(screen));
	add(lines, of_baseline(screen));
	if (*screen->failure.message)
		canvas_wrap(screen->failure.message, COLS - 2, 2, lines);
}
