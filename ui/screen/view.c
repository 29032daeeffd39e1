#include "ui/screen/view.h"

const struct view *view_of(const struct screen *screen)
{
	static const struct view *const views[VIEW_COUNT] = {
		[VIEW_TASKS] = &table_view,   [VIEW_THREADS] = &table_view,   [VIEW_DETAIL] = &detail_view,
		[VIEW_OUTPUT] = &output_view, [VIEW_HELP] = &help_view,       [VIEW_CPUS] = &table_view,
		[VIEW_SETS] = &sets_view,     [VIEW_EVENTS] = &events_view,   [VIEW_OPTIONS] = &options_view,
		[VIEW_PMUS] = &pmus_view,     [VIEW_PROFILE] = &profile_view, [VIEW_FUNCTION] = &function_view,
		[VIEW_FLAME] = &flame_view,   [VIEW_CODE] = &code_view,       [VIEW_CALLS] = &calls_view,
	};

	return views[screen->view];
}

size_t view_step(size_t position, size_t count, int page, enum motion motion)
{
	size_t distance = (motion == MOVE_PAGE_UP || motion == MOVE_PAGE_DOWN) && page > 1 ? (size_t)page : 1;
	size_t last = count ? count - 1 : 0;

	if (motion == MOVE_HOME || motion == MOVE_END)
		position = motion == MOVE_HOME ? 0 : last;
	else if (motion == MOVE_UP || motion == MOVE_PAGE_UP)
		position -= distance < position ? distance : position;
	else if (motion == MOVE_DOWN || motion == MOVE_PAGE_DOWN)
		position += distance;
	return position < last ? position : last;
}

size_t view_scroll(size_t top, size_t line, size_t count, int height)
{
	size_t shown = height > 1 ? (size_t)height : 1;

	if (top + shown > count)
		top = count > shown ? count - shown : 0;
	if (line < top)
		return line;
	return line >= top + shown ? line - shown + 1 : top;
}
