/* The hot functions, modules, lines, threads or data. */
#include "src/base/text.h"
#include "ui/screen/baseline.h"
#include "ui/screen/drill.h"
#include "ui/screen/profile_page.h"
#include "ui/table/profile/profile_diff.h"

static void fold(struct screen *screen, struct profile_query query)
{
	struct profiler *profiler = &screen->profiler;

	profile_diff_free(profiler->contrast);
	profiler->contrast = baseline_contrast(screen);
	query.is_diff = profiler->contrast != NULL;
	hotspots_build(&profiler->list, query.is_diff ? profiler->contrast : profiler->shown, &query);
	if (query.by == BY_DATA)
		hotspots_build_accessors(&profiler->touches, profiler->shown, &query);
}

static void prepare(struct screen *screen)
{
	const struct hotspots *list = &screen->profiler.list;
	struct cursor *cursor = state_cursor(screen);
	struct profile_query query = profile_page_lens(screen);

	if (profile_page_must_fold(screen, &query, 0)) {
		fold(screen, query);
		/* Until the user moves, the selection stays with the top row. */
		cursor->line = cursor->pinned ? cursor->line : 0;
		for (size_t i = 0; cursor->pinned && i < list->rows.count; i++)
			if (list->rows.items[i].key == cursor->profile_key)
				cursor->line = i;
	}
	profile_page_scroll(screen, list->rows.count);
	if (list->rows.count)
		cursor->profile_key = list->rows.items[cursor->line].key;
}

static struct hotspot selected_row(struct screen *screen)
{
	const struct hotspots *list = &screen->profiler.list;

	state_cursor(screen)->pinned = true;
	return list->rows.count ? list->rows.items[state_cursor(screen)->line] : (struct hotspot){ 0 };
}

static const char *why_empty(struct screen *screen)
{
	const struct profile *profile = screen->profiler.shown;

	if (screen->profiler.list.sum.samples > 0)
		return "Nothing matches the filter; Esc clears it.";
	if (screen->profiler.contrast)
		return "No sample was taken in either interval.";
	if (profile->sampling.event.is_clock && !screen->has_ended && !state_is_replay(screen))
		return "No samples yet: it has hardly run. o shows where it waits.";
	return profile->status.is_running ? "No samples yet." : "No sample was taken.";
}

static void draw(struct screen *screen)
{
	const struct profiler *profiler = &screen->profiler;
	const struct hotspots *list = &profiler->list;
	const struct cursor *cursor = state_cursor(screen);
	struct area area = profile_page_area(screen);
	struct caption titles;

	if (!profile_page_draw_summary(screen))
		return;
	caption_titles(profiler->shown, profiler->query.by, &titles);
	if (profiler->query.recent)
		*titles.amount = '\0';
	if (profiler->contrast)
		profile_diff_caption(&profiler->shown->sampling, NULL, &titles);
	profile_page_draw_caption(screen, area.top - 1, A_BOLD, &titles, -1);
	if (!profiler->contrast)
		canvas_put(&screen->canvas, area.top - 1, SHARE_WIDTH * (1 + profiler->query.by_total) - 1, A_BOLD,
		           "v");
	for (int i = 0; i < area.height && cursor->top + (size_t)i < list->rows.count; i++)
		profile_page_draw_row(screen, area.top + i, cursor->top + (size_t)i == cursor->line, list,
		                      &list->rows.items[cursor->top + (size_t)i]);
	if (list->rows.count)
		profile_page_explain_row(screen, &list->rows.items[cursor->line]);
	else if (area.height > 0)
		canvas_put(&screen->canvas, area.top, 1, A_NORMAL, why_empty(screen));
}

static void move_selection(struct screen *screen, enum motion motion)
{
	profile_page_move(screen, screen->profiler.list.rows.count, motion);
}

static bool click(struct screen *screen, int y, int x)
{
	if (y == profile_page_area(screen).top - 1 && x < 2 * SHARE_WIDTH)
		screen->profiler.query.by_total = x >= SHARE_WIDTH;
	return profile_page_click(screen, screen->profiler.list.rows.count, y);
}

static void open_selected(struct screen *screen)
{
	struct hotspot row = selected_row(screen);

	if (screen->profiler.list.rows.count)
		drill_open_row(screen, &row);
}

const struct view profile_view = {
	prepare, draw, move_selection, click, .choose = open_selected, .selected_row = selected_row
};
