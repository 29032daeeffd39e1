#include "ui/screen/profiler.h"

#include <stdlib.h>

#include "ui/table/contrast.h"

static void drop_shown(struct profiler *profiler)
{
	hotlist_free(&profiler->list);
	hotlist_free(&profiler->touches);
	hotlist_free_relatives(&profiler->relatives);
	flame_free(&profiler->flame);
	code_release(profiler->code);
	contrast_free(profiler->contrast);
	profile_release(profiler->shown);
	profiler->annotated.rows.count = profiler->boxes.boxes.count = 0;
	profiler->code = NULL;
	profiler->contrast = profiler->shown = NULL;
	profiler->function = profiler->code_symbol = profiler->zoomed = profiler->flame_node = 0;
	profiler->lens.only_module = profiler->lens.only_datum = 0;
	profiler->is_folded = profiler->has_outer_lens = false;
}

void profiler_forget(struct profiler *profiler)
{
	drop_shown(profiler);
	profile_release(profiler->latest);
	profiler->latest = NULL;
}

void profiler_free(struct profiler *profiler)
{
	profiler_forget(profiler);
	free(profiler->boxes.boxes.items);
	free(profiler->annotated.rows.items);
}

bool profiler_show(struct profiler *profiler, struct profile *profile)
{
	const struct profile *shown = profiler->shown;
	/* A replay that comes back to a request has read its names anew. */
	bool goes_on = !shown || (profile && profile->names == shown->names);

	if (profile == shown)
		return true;
	if (!goes_on)
		drop_shown(profiler);
	profile_release(profiler->shown);
	profiler->shown = profile_retain(profile);
	profiler->is_folded = false;
	if (profile && !profile->sampling.with_data && profiler->lens.by == BY_DATA)
		profiler->lens.by = BY_FUNCTION;
	return goes_on;
}

const struct sampling *profiler_sampling(const struct profiler *profiler)
{
	return profiler->shown ? &profiler->shown->sampling : &profiler->asked.sampling;
}

bool profiler_must_fold(struct profiler *profiler, const struct fold_stamp *stamp)
{
	bool is_current = profiler->is_folded && profiler->stamp.view == stamp->view &&
	                  profiler->stamp.function == stamp->function &&
	                  lens_equals(&profiler->stamp.lens, &stamp->lens);

	profiler->stamp = *stamp;
	profiler->is_folded = profiler->shown != NULL;
	return profiler->shown && !is_current;
}

bool profiler_covers(const struct profiler *profiler, const struct task *task)
{
	const struct task *focus = &profiler_sampling(profiler)->focus;

	if (task->kind == ROW_CPU || focus->kind == ROW_THREAD || focus->kind == ROW_CPU)
		return focus->serial == task->serial;
	return !focus->serial || (focus->pid == task->pid && task->serial);
}
