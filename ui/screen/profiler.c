#include "ui/screen/profiler.h"

#include <stdlib.h>

void profiler_forget(struct profiler *profiler)
{
	hotlist_free(&profiler->list);
	hotlist_free(&profiler->touches);
	hotlist_free_relatives(&profiler->relatives);
	flame_free(&profiler->flame);
	code_free(profiler->code);
	profile_release(profiler->latest);
	profile_release(profiler->shown);
	profiler->annotated.rows.count = profiler->boxes.boxes.count = 0;
	profiler->code = NULL;
	profiler->latest = profiler->shown = NULL;
	profiler->function = profiler->code_symbol = profiler->zoomed = profiler->flame_node = 0;
	profiler->lens.only_module = profiler->lens.only_datum = 0;
	profiler->is_folded = profiler->has_outer_lens = false;
}

void profiler_free(struct profiler *profiler)
{
	profiler_forget(profiler);
	free(profiler->boxes.boxes.items);
	free(profiler->annotated.rows.items);
}

void profiler_catch_up(struct profiler *profiler)
{
	if (profiler->shown == profiler->latest)
		return;
	profile_release(profiler->shown);
	profiler->shown = profile_retain(profiler->latest);
	profiler->is_folded = false;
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
	const struct task *focus = &profiler->asked.sampling.focus;

	if (task->kind == ROW_CPU || focus->kind == ROW_THREAD || focus->kind == ROW_CPU)
		return focus->serial == task->serial;
	return !focus->serial || (focus->pid == task->pid && task->serial);
}
