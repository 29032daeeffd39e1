#include "ui/screen/profile_page.h"

#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/text.h"
#include "ui/screen/widgets/chart.h"
#include "ui/table/profile/profile_diff.h"
#include "ui/table/profile/profile_summary.h"

enum {
	AMOUNT_WIDTH = 8,
	SHORTEST_WITH_BUFFERS = 12,
};

bool profile_page_must_fold(struct screen *screen, const struct profile_query *query, uint32_t function)
{
	return profiler_must_fold(&screen->profiler, &(struct fold_stamp){ screen->view, *query, function });
}

struct profile_query profile_page_lens(struct screen *screen)
{
	struct profile_query query = screen->profiler.query;

	memcpy(query.filter, state_cursor(screen)->filter, sizeof query.filter);
	return query;
}

/* Draws them from the top of the body if asked, and returns how many lines they take. */
static int flow_summary(const struct screen *screen, bool draws)
{
	const struct profile *profile = screen->profiler.shown;
	struct vector phrases = { 0 };

	profile_summary_samples(profile, &phrases);
	if (screen->body.height >= SHORTEST_WITH_BUFFERS)
		profile_summary_buffers(profile, &phrases);
	return canvas_flow(&screen->canvas, (struct area){ screen->body.top, draws ? screen->body.height : 0 }, A_BOLD,
	                   &phrases);
}

struct area profile_page_area(const struct screen *screen)
{
	int above = 1 + (screen->profiler.shown ? flow_summary(screen, false) : 0);

	return (struct area){ screen->body.top + above, screen->body.height - above };
}

bool profile_page_draw_summary(struct screen *screen)
{
	if (screen->profiler.shown)
		return flow_summary(screen, true) < screen->body.height;
	canvas_put(&screen->canvas, screen->body.top, 1, A_NORMAL,
	           screen->is_rewound || state_is_replay(screen) ? "Nothing had been sampled by then."
	           : screen->has_ended                           ? "Nothing was sampled."
	           : screen->profiler.asked.cause != CAUSE_NONE  ? "Sampling..."
	           : screen->profiler.asked.sampling.focus.serial
	                   ? "Nothing is sampled; r starts again."
	                   : "Nothing is sampled. Select a task and press p, or press r for all of them.");
	return false;
}

static void put_cut(const struct screen *screen, int y, int x, int end, attr_t style, const char *text)
{
	char brief[sizeof(struct caption)];

	function_name_shorten(text, end - x, brief, sizeof brief);
	canvas_put_until(&screen->canvas, y, x, end, style, brief);
	if (text_width(brief) > end - x && end > x)
		canvas_put(&screen->canvas, y, end - 1, style, screen->canvas.unicode ? "…" : "+");
}

void profile_page_draw_caption(const struct screen *screen, int y, attr_t style, const struct caption *caption,
                               double percent)
{
	const struct canvas *canvas = &screen->canvas;
	int bar_width = COLS >= 120 ? 16 : COLS >= 70 ? 8 : 0;
	int x = 2 * SHARE_WIDTH + (COLS >= 60 ? AMOUNT_WIDTH : 0);
	int name_x = x + bar_width + 2;
	int place_x = *caption->place && COLS >= 60 ? COLS - (COLS - name_x) / 3 - 1 : COLS;

	if (style & A_REVERSE)
		canvas_fill(y, style);
	canvas_put_right(canvas, y, SHARE_WIDTH - 1, style, caption->self);
	canvas_put_right(canvas, y, 2 * SHARE_WIDTH - 1, style, caption->total);
	if (COLS >= 60)
		canvas_put_right(canvas, y, x, style, caption->amount);
	if (percent >= 0 && bar_width)
		chart_bar(canvas, (struct chart_box){ y, x + 1, bar_width, 1 }, percent / 100);
	put_cut(screen, y, name_x, place_x - 1, style, caption->name);
	put_cut(screen, y, place_x, COLS, style, caption->place);
}

void profile_page_draw_row(const struct screen *screen, int y, bool is_selected, const struct hotspots *list,
                           const struct hotspot *row)
{
	const struct profiler *profiler = &screen->profiler;
	struct profile_query query = profiler->stamp.query;
	struct caption caption;

	query.is_diff = screen->view == VIEW_PROFILE && profiler->contrast;
	query.by_total |= list != &profiler->list && list != &profiler->relatives.function;
	caption_row(profiler->shown, &query, list, &profiler->touches, row, &caption);
	const struct weights *weights = query.by_total ? &row->total : &row->self;

	double percent = profile_query_percent(&query, weights, &list->sum);

	if (query.is_diff) {
		profile_diff_caption(&profiler->shown->sampling, weights, &caption);
		percent = 100 * profile_query_weight(&query, weights) / fmax(list->sum.total, list->sum.baseline);
	}
	profile_page_draw_caption(screen, y, is_selected ? A_REVERSE : A_NORMAL, &caption, percent);
}

void profile_page_explain(const struct screen *screen, const char *text)
{
	struct vector lines = { 0 };

	canvas_wrap(text, COLS - 2, 2, &lines);
	/* A remedy is worth covering the last rows for, which the selection keeps clear of. */
	size_t count = lines.count < EXPLANATION_LINES ? lines.count : EXPLANATION_LINES;

	for (size_t i = 0; i < count; i++) {
		int y = screen->body.top + screen->body.height + 1 - (int)(count - i);

		canvas_fill(y, A_NORMAL);
		canvas_put(&screen->canvas, y, 1, A_NORMAL, lines.items[i]);
	}
	vector_free_items(&lines);
}

void profile_page_explain_row(const struct screen *screen, const struct hotspot *row)
{
	const struct profiler *profiler = &screen->profiler;
	const struct profile_module *module = &profiler->shown->modules.items[row->module];
	enum symbol_kind kind = row->symbol ? row->symbol->kind : SYMBOL_UNNAMED;
	char text[3 * NAME_SIZE] = "";
	char more[256];

	if (kind == SYMBOL_GAP) {
		text_append(text, sizeof text, "these stacks " PROFILE_SUMMARY_CUT_STACKS);
	} else if (kind == SYMBOL_DATA) {
		profile_summary_datum(profiler->shown, &profiler->query, row, more, sizeof more);
		text_append(text, sizeof text, "%s%s%s%s%s", row->symbol->name, *module->name ? " in " : "",
		            module->name, *more ? ": " : "", more);
	} else if (row->file) {
		text_append(text, sizeof text, "%s:%u in %s", row->file, row->line, module->name);
	} else if (*module->remark && (kind == SYMBOL_UNNAMED || profiler->stamp.query.by == BY_LINE)) {
		text_append(text, sizeof text, "%s: %s", module->name, module->remark);
	} else if (kind == SYMBOL_INLINED && !profiler->query.credits_inlined) {
		text_append(text, sizeof text,
		            "inlined, so its samples count for the function around it; I counts them here");
	} else if (row->symbol && text_width(row->symbol->name) > COLS / 3) {
		text_append(text, sizeof text, "%s", row->symbol->name);
	}
	profile_page_explain(screen, text);
}

void profile_page_move(struct screen *screen, size_t count, enum motion motion)
{
	struct cursor *cursor = state_cursor(screen);

	cursor->line = view_step(cursor->line, count, profile_page_area(screen).height, motion);
	cursor->pinned = true;
}

bool profile_page_click(struct screen *screen, size_t count, int y)
{
	struct cursor *cursor = state_cursor(screen);
	int row = y - profile_page_area(screen).top;
	size_t line = cursor->top + (size_t)row;
	bool again = cursor->pinned && line == cursor->line;

	if (row < 0 || line >= count)
		return false;
	cursor->line = line;
	cursor->pinned = true;
	return again;
}

void profile_page_scroll(struct screen *screen, size_t count)
{
	struct cursor *cursor = state_cursor(screen);

	cursor->line = view_step(cursor->line, count, 0, MOVE_LEFT);
	cursor->top = view_scroll(cursor->top, cursor->line, count,
	                          profile_page_area(screen).height - (EXPLANATION_LINES - 1));
}
