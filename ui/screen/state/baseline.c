#include "ui/screen/state/baseline.h"

#include <stdlib.h>

#include "ui/table/profile/profile_diff.h"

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
	baseline->samples = sampling_control_shown_samples(control);
}

struct profile *baseline_contrast(const struct baseline *baseline, const struct sampling_control *control)
{
	if (!baseline->snapshot || !timeline_shown(control->timeline))
		return NULL;
	struct profile_range samples = sampling_control_shown_samples(control);
	struct profile *contrast = profile_diff_create(control->shown, &samples, &baseline->samples);

	free(samples.delta.stacks.items);
	return contrast;
}
