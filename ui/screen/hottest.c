#include "ui/screen/hottest.h"

#include "src/base/text.h"
#include "ui/screen/profile_page.h"
#include "ui/table/profile/profile_summary.h"

enum {
	FEWEST_ROWS = 3 /* That are worth more than their titles. */
};

void hottest_prepare(struct screen *screen)
{
	struct profiler *profiler = &screen->profiler;
	struct profile_query query = { .recent = profiler->query.recent,
		                       .credits_inlined = profiler->query.credits_inlined,
		                       .only_tid = state_line(screen)->row->task.tid };

	if (profile_page_must_fold(screen, &query, 0))
		hotspots_build(&profiler->list, profiler->shown, &query);
}

static const char *why_none(const struct screen *screen)
{
	const struct profiler *profiler = &screen->profiler;
	const struct task *task = &state_line(screen)->row->task;
	bool is_over =
		screen->has_ended || screen->is_rewound || state_is_replay(screen) || task->state == STATE_EXITED;

	if (*profiler->detail_refusal)
		return profiler->detail_refusal;
	if (!profiler_covers(profiler, task) ||
	    (!profiler->shown && (profiler->asked.cause == CAUSE_NONE || screen->is_rewound)))
		return is_over ? "it was not sampled" : "it is not sampled now; p samples it";
	if (!profiler->shown)
		return "sampling...";
	return profiler->list.rows.count ? NULL
	       : is_over                 ? "it has no samples"
	                                 : "no samples yet, as it has hardly run";
}

/* Beside the title, and below it if need be. Returns the first free line. */
static int draw_summary(const struct screen *screen, struct area area, int x)
{
	struct vector phrases = { 0 };
	int y = area.top;

	profile_summary_samples(screen->profiler.shown, &phrases);
	VECTOR_EACH (const char, phrase, &phrases) {
		/* The count is of all threads, and no stacks are shown here. */
		if (phrase_index == 1 || (phrase_index + 1 == phrases.count && screen->profiler.shown->unwound_stacks))
			continue;
		if (x + text_width(phrase) + 2 >= COLS) {
			y++;
			x = -1;
		}
		if (y < area.top + area.height)
			x = canvas_put(&screen->canvas, y, x + 2, A_NORMAL, phrase);
	}
	vector_free_items(&phrases);
	return y + 1;
}

void hottest_draw(struct screen *screen, struct area area)
{
	const struct profiler *profiler = &screen->profiler;
	const char *excuse = why_none(screen);
	struct vector lines = { 0 };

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
	int y = draw_summary(screen, area, x);
	struct caption titles;

	caption_titles(profiler->shown, BY_FUNCTION, &titles);
	if (profiler->query.recent)
		*titles.amount = '\0';
	if (area.top + area.height - y > FEWEST_ROWS)
		profile_page_draw_caption(screen, y++, A_BOLD, &titles, -1);
	for (size_t i = 0; y < area.top + area.height && i < profiler->list.rows.count; i++)
		if (profiler->list.rows.items[i].self.samples > 0)
			profile_page_draw_row(screen, y++, false, &profiler->list, &profiler->list.rows.items[i]);
}
