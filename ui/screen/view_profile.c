/* The hot functions, modules, lines, threads or data. */
#include "src/base/text.h"
#include "ui/screen/baseline.h"
#include "ui/screen/drill.h"
#include "ui/screen/profile_page.h"
#include "ui/table/contrast.h"

static void fold(struct screen *screen, struct lens lens)
{
	struct profiler *profiler = &screen->profiler;

	contrast_free(profiler->contrast);
	profiler->contrast = baseline_contrast(screen);
	lens.compares = profiler->contrast != NULL;
	hotlist_build(&profiler->list, lens.compares ? profiler->contrast : profiler->shown, &lens);
	if (lens.by == BY_DATA)
		hotlist_build_touches(&profiler->touches, profiler->shown, &lens);
}

static void prepare(struct screen *screen)
{
	const struct hotlist *list = &screen->profiler.list;
	struct cursor *cursor = state_cursor(screen);
	struct lens lens = profile_page_lens(screen);

	if (profile_page_must_fold(screen, &lens, 0)) {
		fold(screen, lens);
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

static struct hot_row selected_row(struct screen *screen)
{
	const struct hotlist *list = &screen->profiler.list;

	state_cursor(screen)->pinned = true;
	return list->rows.count ? list->rows.items[state_cursor(screen)->line] : (struct hot_row){ 0 };
}

static const char *why_empty(struct screen *screen)
{
	const struct profile *profile = screen->profiler.shown;

	if (screen->profiler.list.whole.samples > 0)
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
	const struct hotlist *list = &profiler->list;
	const struct cursor *cursor = state_cursor(screen);
	struct area area = profile_page_area(screen);
	struct caption titles;

	if (!profile_page_draw_summary(screen))
		return;
	caption_titles(profiler->shown, profiler->lens.by, &titles);
	if (profiler->lens.recent)
		*titles.amount = '\0';
	if (profiler->contrast)
		contrast_caption(&profiler->shown->sampling, NULL, &titles);
	profile_page_draw_caption(screen, area.top - 1, A_BOLD, &titles, -1);
	if (!profiler->contrast)
		canvas_put(&screen->canvas, area.top - 1, SHARE_WIDTH * (1 + profiler->lens.by_total) - 1, A_BOLD, "v");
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
		screen->profiler.lens.by_total = x >= SHARE_WIDTH;
	return profile_page_click(screen, screen->profiler.list.rows.count, y);
}

static void open_selected(struct screen *screen)
{
	struct hot_row row = selected_row(screen);

	if (screen->profiler.list.rows.count)
		drill_open_row(screen, &row);
}

const struct view profile_view = {
	prepare, draw, move_selection, click, .choose = open_selected, .selected_row = selected_row
};
