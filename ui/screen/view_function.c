/* One function: its hottest lines, who calls it, and what it calls. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "ui/screen/drill.h"
#include "ui/screen/profile_page.h"

enum {
	SECTIONS = 4,
	LINES_SECTION = 1,
	FEWEST_LINES = 3,
};

/* A line of the view: a row, or without one its section's title. */
struct function_line {
	size_t section;
	const struct hotspots *list;
	const struct hotspot *row;
};

/* Fills in the entry at `index` if there is one, and returns how many there are. */
static size_t find_entry(const struct screen *screen, size_t index, struct function_line *entry)
{
	const struct function_hotspots *relatives = &screen->profiler.relatives;
	const struct hotspots *lists[SECTIONS] = { &relatives->function, &relatives->lines, &relatives->callers,
		                                   &relatives->callees };
	size_t count = 0;

	*entry = (struct function_line){ 0 };
	for (size_t section = 0; section < SECTIONS; section++) {
		size_t rows = lists[section]->rows.count;

		if (section == LINES_SECTION) /* The rest are a key away, and must not hide the callers. */
			rows = min_u64(rows, max_u64(FEWEST_LINES, (uint64_t)LINES / 6));
		size_t titles = section > 0 && rows > 0;

		if (index >= count && index < count + titles + rows)
			*entry = (struct function_line){
				section, lists[section],
				index < count + titles ? NULL : &lists[section]->rows.items[index - count - titles]
			};
		count += titles + rows;
	}
	return count;
}

static uint64_t key_of(const struct function_line *entry)
{
	return entry->row ? entry->row->key * SECTIONS + entry->section : 0;
}

static void prepare(struct screen *screen)
{
	struct profiler *profiler = &screen->profiler;
	struct cursor *cursor = state_cursor(screen);
	struct function_line entry;

	if (profile_page_must_fold(screen, &profiler->query, profiler->function)) {
		hotspots_build_function(&profiler->relatives, profiler->shown, &profiler->query, profiler->function);
		for (size_t i = 0; cursor->pinned && i < find_entry(screen, i, &entry); i++)
			if (key_of(&entry) == cursor->profile_key)
				cursor->line = i;
	}
	size_t count = find_entry(screen, cursor->line, &entry);

	if (entry.list && !entry.row)
		cursor->line++;
	profile_page_scroll(screen, count);
	find_entry(screen, cursor->line, &entry);
	cursor->profile_key = key_of(&entry);
}

static struct hotspot selected_row(struct screen *screen)
{
	struct function_line entry;

	find_entry(screen, state_cursor(screen)->line, &entry);
	return entry.row ? *entry.row : (struct hotspot){ 0 };
}

static void draw(struct screen *screen)
{
	static const char *const names[SECTIONS] = { "FUNCTION", "ITS HOTTEST LINES", "CALLERS", "CALLEES" };
	const struct cursor *cursor = state_cursor(screen);
	struct area area = profile_page_area(screen);
	struct caption titles;
	struct function_line entry;

	if (!profile_page_draw_summary(screen))
		return;
	caption_titles(screen->profiler.shown, BY_FUNCTION, &titles);
	profile_page_draw_caption(screen, area.top - 1, A_BOLD, &titles, -1);
	for (size_t i = cursor->top; (int)(i - cursor->top) < area.height && i < find_entry(screen, i, &entry); i++) {
		int y = area.top + (int)(i - cursor->top);

		titles = (struct caption){ 0 };
		strcpy(titles.name, names[entry.section]);
		if (entry.row)
			profile_page_draw_row(screen, y, i == cursor->line, entry.list, entry.row);
		else
			profile_page_draw_caption(screen, y, A_BOLD, &titles, -1);
	}
	find_entry(screen, cursor->line, &entry);
	if (entry.row)
		profile_page_explain_row(screen, entry.row);
}

static void move_selection(struct screen *screen, enum motion motion)
{
	struct cursor *cursor = state_cursor(screen);
	struct function_line entry;

	profile_page_move(screen, find_entry(screen, 0, &entry), motion);
	find_entry(screen, cursor->line, &entry);
	if (entry.list && !entry.row && motion == MOVE_UP)
		cursor->line--;
}

static bool click(struct screen *screen, int y, int x)
{
	return profile_page_click(screen, find_entry(screen, 0, &(struct function_line){ 0 }), y);
}

static void open_selected(struct screen *screen)
{
	struct hotspot row = selected_row(screen);

	if (row.symbol && state_cursor(screen)->line == 0)
		drill_annotate(screen, 0);
	else if (row.symbol)
		drill_open_row(screen, &row);
}

const struct view function_view = {
	prepare, draw, move_selection, click, .choose = open_selected, .selected_row = selected_row
};
