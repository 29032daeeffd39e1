#include "ui/screen/hottest.h"

#include "src/base/text.h"
#include "ui/screen/profile_page.h"
#include "ui/table/summary.h"

void hottest_prepare(struct screen *screen)
{
	struct profiler *profiler = &screen->profiler;
	struct lens lens = { .recent = profiler->lens.recent,
		             .credits_inlined = profiler->lens.credits_inlined,
		             .only_tid = state_line(screen)->row->task.tid };

	if (profile_page_must_fold(screen, &lens, 0))
		hotlist_build(&profiler->list, profiler->shown, &lens);
}

static const char *why_none(const struct screen *screen)
{
	const struct profiler *profiler = &screen->profiler;
	const struct task *task = &state_line(screen)->row->task;
	bool is_over = screen->has_ended || task->state == STATE_EXITED;

	if (*profiler->detail_refusal)
		return profiler->detail_refusal;
	if (!profiler_covers(profiler, task) || (!profiler->shown && profiler->asked.cause == CAUSE_NONE))
		return is_over ? "it was not sampled" : "it is not sampled now; p samples it";
	if (!profiler->shown)
		return "sampling...";
	return profiler->list.rows.count ? NULL
	       : is_over                 ? "it has no samples"
	                                 : "no samples yet, as it has hardly run";
}

void hottest_draw(struct screen *screen, struct area area)
{
	const struct profiler *profiler = &screen->profiler;
	const char *excuse = why_none(screen);
	struct vector lines = { 0 };
	char text[1024] = "";

	if (area.height < 2)
		return;
	int x = canvas_put(&screen->canvas, area.top, 1, A_BOLD, "HOTTEST FUNCTIONS");

	if (excuse) {
		canvas_wrap(excuse, COLS - 2, 0, &lines);
		for (int i = 1; i < area.height && (size_t)i <= lines.count; i++)
			canvas_put(&screen->canvas, area.top + i, 1, A_NORMAL, lines.items[i - 1]);
		vector_free_items(&lines);
		return;
	}
	summary_of_samples(profiler->shown, &lines);
	VECTOR_EACH (const char, phrase, &lines)
		if (phrase_index != 1 &&
		    x + text_width(text) + text_width(phrase) + 2 < COLS) /* The count is of all threads. */
			text_append(text, sizeof text, "  %s", phrase);
	vector_free_items(&lines);
	canvas_put(&screen->canvas, area.top, x, A_NORMAL, text);
	for (int i = 1; i < area.height && (size_t)i <= profiler->list.rows.count; i++)
		if (profiler->list.rows.items[i - 1].self.samples > 0)
			profile_page_draw_row(screen, area.top + i, false, &profiler->list,
			                      &profiler->list.rows.items[i - 1]);
}
