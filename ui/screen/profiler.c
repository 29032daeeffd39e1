#include "ui/screen/profiler.h"

#include <stdlib.h>

#include "ui/table/profile/profile_diff.h"

static void drop_shown(struct profiler *profiler)
{
	hotspots_free(&profiler->list);
	hotspots_free(&profiler->touches);
	hotspots_free_function(&profiler->relatives);
	flame_free(&profiler->flame);
	annotation_release(profiler->code);
	profile_diff_free(profiler->contrast);
	profile_release(profiler->shown);
	profiler->annotated.rows.count = profiler->boxes.boxes.count = 0;
	profiler->code = NULL;
	profiler->contrast = profiler->shown = NULL;
	profiler->function = profiler->code_symbol = profiler->zoomed = profiler->flame_node = 0;
	profiler->query.only_module = profiler->query.only_datum = 0;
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
	if (profile && !profile->sampling.with_data && profiler->query.by == BY_DATA)
		profiler->query.by = BY_FUNCTION;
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
	                  profile_query_equals(&profiler->stamp.query, &stamp->query);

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
