#include "ui/screen/state/baseline.h"

#include <stdlib.h>

#include "ui/table/profile/profile_diff.h"

/* The newest interval's samples come a moment after its snapshot. Until then, those of the interval before stand in. */
static struct profile_range shown_samples(const struct sampling_control *control)
{
	const struct history *history = &control->timeline->history;
	struct profile_range samples = history_samples(history, timeline_shown(control->timeline));

	if (samples.sampling_id || control->timeline->is_rewound || !control->latest ||
	    !control->latest->status.is_running || !history_at(history, 1))
		return samples;
	return history_samples(history, history_at(history, 1));
}

void baseline_drop(struct baseline *baseline)
{
	snapshot_release(baseline->snapshot);
	free(baseline->samples.delta.stacks.items);
	*baseline = (struct baseline){ .revision = baseline->revision + 1 };
}

void baseline_mark(struct baseline *baseline, const struct sampling_control *control)
{
	if (!timeline_shown(control->timeline))
		return;
	baseline_drop(baseline);
	baseline->snapshot = snapshot_retain(timeline_shown(control->timeline));
	baseline->samples = shown_samples(control);
}

struct profile *baseline_contrast(const struct baseline *baseline, const struct sampling_control *control)
{
	if (!baseline->snapshot || !timeline_shown(control->timeline))
		return NULL;
	struct profile_range samples = shown_samples(control);
	struct profile *contrast = profile_diff_create(control->shown, &samples, &baseline->samples);

	free(samples.delta.stacks.items);
	return contrast;
}
