#include "ui/screen/widgets/profile_rows.h"

#include <math.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "ui/screen/widgets/chart.h"
#include "ui/table/profile/profile_diff.h"
#include "ui/table/profile/profile_summary.h"

enum {
	AMOUNT_WIDTH = 8
};

static void put_name(const struct canvas *canvas, int y, int x, int end, attr_t style, const char *name)
{
	char shortened[sizeof(struct caption)];

	function_name_shorten(name, end - x, shortened, sizeof shortened);
	canvas_put_cut(canvas, y, x, end, style, shortened);
}

/* `percent` is the length of the bar; below 0 for none. */
static void draw_caption(const struct canvas *canvas, int y, attr_t style, const struct caption *caption,
                         double percent)
{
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
	put_name(canvas, y, name_x, place_x - 1, style, caption->name);
	put_name(canvas, y, place_x, COLS, style, caption->place);
}

void profile_rows_draw_titles(const struct profile_rows *rows, int y)
{
	struct caption titles;

	caption_titles(rows->profile, rows->query.by, &titles);
	if (rows->query.recent)
		*titles.amount = '\0';
	if (rows->query.is_diff)
		profile_diff_caption(&rows->profile->sampling, NULL, &titles);
	draw_caption(rows->canvas, y, A_BOLD, &titles, -1);
}

void profile_rows_draw_heading(const struct profile_rows *rows, int y, const char *title)
{
	struct caption caption = { 0 };

	text_append(caption.name, sizeof caption.name, "%s", title);
	draw_caption(rows->canvas, y, A_BOLD, &caption, -1);
}

void profile_rows_draw(const struct profile_rows *rows, int y, const struct hotspot *row, bool is_selected)
{
	const struct weights *weights = rows->query.by_total ? &row->total : &row->self;
	const struct weights *sum = &rows->list->sum;
	double percent = profile_query_percent(&rows->query, weights, sum);
	struct caption caption;

	caption_row(rows->profile, &rows->query, rows->list, rows->accessors, row, &caption);
	if (rows->query.is_diff) {
		profile_diff_caption(&rows->profile->sampling, weights, &caption);
		percent = 100 * profile_query_weight(&rows->query, weights) / fmax(sum->total, sum->baseline);
	}
	draw_caption(rows->canvas, y, is_selected ? A_REVERSE : A_NORMAL, &caption, percent);
}

void profile_rows_explain(const struct profile_rows *rows, const struct hotspot *row, char *text, size_t size)
{
	const struct profile_module *module = &rows->profile->modules.items[row->module];
	enum symbol_kind kind = row->symbol ? row->symbol->kind : SYMBOL_UNNAMED;
	char more[256];

	if (kind == SYMBOL_GAP) {
		text_append(text, size, "these stacks " PROFILE_SUMMARY_CUT_STACKS);
	} else if (kind == SYMBOL_DATA) {
		profile_summary_datum(rows->profile, &rows->query, row, more, sizeof more);
		text_append(text, size, "%s%s%s%s%s", row->symbol->name, *module->name ? " in " : "", module->name,
		            *more ? ": " : "", more);
	} else if (row->file) {
		text_append(text, size, "%s:%u in %s", row->file, row->line, module->name);
	} else if (*module->remark && (kind == SYMBOL_UNNAMED || rows->query.by == BY_LINE)) {
		text_append(text, size, "%s: %s", module->name, module->remark);
	} else if (kind == SYMBOL_INLINED && !rows->query.credits_inlined) {
		text_append(text, size, "inlined, so its samples count for the function around it; I counts them here");
	} else if (row->symbol && text_width(row->symbol->name) > COLS / 3) {
		text_append(text, size, "%s", row->symbol->name);
	}
}
