#include "ui/screen/baseline.h"

#include <stdlib.h>

#include "ui/table/profile/profile_diff.h"

/* The newest interval's samples come a moment after it. Until then, those of the one before stand in. */
static struct profile_range shown_stretch(const struct screen *screen)
{
	const struct history *history = &screen->history;
	struct profile_range stretch = history_samples(history, state_present(screen));
	const struct profile *latest = screen->profiler.latest;

	if (stretch.sampling_id || screen->is_rewound || !latest || !latest->status.is_running ||
	    !history_at(history, 1))
		return stretch;
	return history_samples(history, history_at(history, 1));
}

void baseline_drop(struct screen *screen, int key)
{
	snapshot_release(screen->baseline.snapshot);
	free(screen->baseline.stretch.delta.stacks.items);
	screen->baseline = (struct baseline){ 0 };
	screen->profiler.is_folded = false;
}

void baseline_mark(struct screen *screen, int key)
{
	if (!state_present(screen))
		return;
	baseline_drop(screen, key);
	screen->baseline = (struct baseline){ snapshot_retain(state_present(screen)), shown_stretch(screen) };
}

struct profile *baseline_contrast(const struct screen *screen)
{
	if (!screen->baseline.snapshot || !state_present(screen))
		return NULL;
	struct profile_range stretch = shown_stretch(screen);
	struct profile *contrast = profile_diff_create(screen->profiler.shown, &stretch, &screen->baseline.stretch);

	free(stretch.delta.stacks.items);
	return contrast;
}
