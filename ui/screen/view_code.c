/* A function's source or its instructions, each line with its share of the samples. */
#include <inttypes.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/screen/profile_page.h"

enum {
	TEXT_STEP = 8,
	LONGEST_TEXT = 400,
};

static const double hot_percent = 5;

static bool shows_instructions(const struct profiler *profiler)
{
	return profiler->with_instructions || profiler->code->lines.count == 0;
}

/* A line with neither text nor samples says nothing, nor does a file of such lines. */
static void drop_blanks(struct code_listing *annotated)
{
	struct code_listing_row *rows = annotated->rows.items;
	size_t kept = 0;

	for (size_t i = 0; i < annotated->rows.count; i++) {
		kept -= kept && rows[kept - 1].kind == CODE_LISTING_FILE && rows[i].kind == CODE_LISTING_FILE;
		if (rows[i].kind != CODE_LISTING_LINE || rows[i].text || rows[i].total.samples > 0)
			rows[kept++] = rows[i];
	}
	annotated->rows.count = kept - (kept && rows[kept - 1].kind == CODE_LISTING_FILE);
}

static void prepare(struct screen *screen)
{
	struct profiler *profiler = &screen->profiler;
	struct cursor *cursor = state_cursor(screen);
	bool must_fold = profile_page_must_fold(screen, &profiler->query, profiler->with_instructions);

	if (!profiler->code)
		profiler->annotated.rows.count = 0;
	else if (must_fold)
		code_listing_build(&profiler->annotated, profiler->shown, &profiler->query, profiler->code,
		                   shows_instructions(profiler));
	if (profiler->code && must_fold && !shows_instructions(profiler))
		drop_blanks(&profiler->annotated);
	if (profiler->code && !cursor->pinned) {
		cursor->line = profiler->sought_file
		                       ? code_listing_hottest(&profiler->annotated, &profiler->query,
		                                              profiler->sought_file, profiler->sought_line)
		                       : code_listing_hottest_user_line(&profiler->annotated, &profiler->query);
		cursor->top = delta_u64((uint64_t)(LINES / 3), cursor->line);
		cursor->pinned = true;
	}
	profile_page_scroll(screen, profiler->annotated.rows.count);
}

static void draw_row(struct screen *screen, int y, bool is_selected, const struct code_listing_row *row)
{
	const struct profiler *profiler = &screen->profiler;
	const struct canvas *canvas = &screen->canvas;
	bool is_hot = profile_query_percent(&profiler->query, &row->self, &profiler->annotated.sum) >= hot_percent;
	attr_t style = is_selected                                                      ? A_REVERSE
	               : is_hot                                                         ? A_BOLD
	               : row->kind == CODE_LISTING_LINE && shows_instructions(profiler) ? A_DIM
	                                                                                : A_NORMAL;
	const char *text = row->text                                                        ? row->text
	                   : row->kind == CODE_LISTING_LINE && shows_instructions(profiler) ? basename(row->file)
	                                                                                    : "";
	char share[NUMBER_SIZE];
	int x = 2 * SHARE_WIDTH;

	if (is_selected)
		canvas_fill(y, style);
	caption_share(&profiler->query, &row->self, &profiler->annotated.sum, share);
	canvas_put_right(canvas, y, SHARE_WIDTH - 1, style, share);
	caption_share(&profiler->query, &row->total, &profiler->annotated.sum, share);
	canvas_put_right(canvas, y, x - 1, style, share);
	if (row->kind == CODE_LISTING_INSTRUCTION)
		x = canvas_print(canvas, y, x, style, "%10" PRIx64 "  ", row->address);
	else if (row->kind == CODE_LISTING_LINE)
		x = canvas_print(canvas, y, x, style, "%5u  ", row->line);
	else if (row->kind == CODE_LISTING_FILE)
		canvas_put(canvas, y, x, style | A_UNDERLINE,
		           row->file + text_fit(row->file, text_width(row->file) - (COLS - x - 1)));
	else
		canvas_put(canvas, y, x, style, "  ...");
	canvas_put(canvas, y, x, style, text + text_fit(text, state_cursor(screen)->text_offset));
}

static void draw(struct screen *screen)
{
	const struct profiler *profiler = &screen->profiler;
	const struct code_listing *annotated = &profiler->annotated;
	const struct cursor *cursor = state_cursor(screen);
	struct area area = profile_page_area(screen);
	char text[3 * NAME_SIZE] = "";
	char name[NAME_SIZE];

	if (!profile_page_draw_summary(screen))
		return;
	const struct symbol *function = &profiler->shown->symbols.items[profiler->code_symbol];
	const char *module = profiler->shown->modules.items[function->module].name;

	function_name_shorten(function->name, COLS / 2, name, sizeof name);
	canvas_print(&screen->canvas, area.top - 1, 1, A_BOLD, "SELF%% TOTAL%%  %s in %s", name, module);
	for (int i = 0; i < area.height && cursor->top + (size_t)i < annotated->rows.count; i++)
		draw_row(screen, area.top + i, cursor->top + (size_t)i == cursor->line,
		         &annotated->rows.items[cursor->top + (size_t)i]);
	const struct code_listing_row *row = annotated->rows.count ? &annotated->rows.items[cursor->line] : NULL;

	if (!profiler->code)
		text_append(text, sizeof text, "Reading the code...");
	else if (*profiler->code->remark.message)
		text_append(text, sizeof text, "%s: %s", module, profiler->code->remark.message);
	else if (row && row->line)
		text_append(text, sizeof text, "%s:%u", row->file, row->line);
	profile_page_explain(screen, text);
}

static void move_selection(struct screen *screen, enum motion motion)
{
	int *offset = &state_cursor(screen)->text_offset;

	if (motion == MOVE_LEFT && *offset > 0)
		*offset -= TEXT_STEP;
	else if (motion == MOVE_RIGHT && *offset < LONGEST_TEXT)
		*offset += TEXT_STEP;
	else if (screen->profiler.code)
		profile_page_move(screen, screen->profiler.annotated.rows.count, motion);
}

static bool click(struct screen *screen, int y, int x)
{
	return profile_page_click(screen, screen->profiler.annotated.rows.count, y);
}

/* Keeps to the selected line. */
static void toggle_instructions(struct screen *screen)
{
	struct profiler *profiler = &screen->profiler;
	struct cursor *cursor = state_cursor(screen);

	if (profiler->annotated.rows.count == 0)
		return;
	profiler->sought_file = profiler->annotated.rows.items[cursor->line].file;
	profiler->sought_line = profiler->annotated.rows.items[cursor->line].line;
	profiler->with_instructions = !profiler->with_instructions;
	cursor->pinned = false;
}

/* n goes to the next hottest row, and from the coolest to the hottest. */
static bool go_to_next_hottest(struct screen *screen, int key)
{
	const struct code_listing *annotated = &screen->profiler.annotated;
	const struct profile_query *query = &screen->profiler.query;
	struct cursor *cursor = state_cursor(screen);
	size_t next = code_listing_hottest(annotated, query, NULL, 0);
	double best = 0;

	if (key != 'n' || annotated->rows.count == 0)
		return false;
	double present = profile_query_weight(query, &annotated->rows.items[cursor->line].self);

	for (size_t i = 0; i < annotated->rows.count; i++) {
		double weight = profile_query_weight(query, &annotated->rows.items[i].self);

		if (weight > best && (weight < present || (weight == present && i > cursor->line))) {
			best = weight;
			next = i;
		}
	}
	cursor->line = next;
	return true;
}

const struct view code_view = {
	prepare, draw, move_selection, click, .type = go_to_next_hottest, .choose = toggle_instructions
};
