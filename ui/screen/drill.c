#include "ui/screen/drill.h"

#include "ui/screen/requests.h"
#include "ui/screen/view.h"

static uint32_t position_of(const struct screen *screen, const struct symbol *symbol)
{
	return (uint32_t)(symbol - screen->profiler.shown->symbols.items);
}

static bool is_code(const struct hotspot *row)
{
	return row->symbol && row->symbol->kind <= SYMBOL_UNNAMED;
}

static void open_anew(struct screen *screen, enum view_id view)
{
	screen->cursors[view] = (struct cursor){ 0 };
	state_show(screen, view);
}

static void open_code(struct screen *screen, const struct hotspot *row)
{
	struct profiler *profiler = &screen->profiler;
	uint32_t function = position_of(screen, row->symbol);

	profiler->sought_file = row->file;
	profiler->sought_line = row->line;
	/* An inlined function's code lies among other code, which may be hotter. */
	hotspots_build_function(&profiler->relatives, profiler->shown, &profiler->query, function);
	if (!row->file && row->symbol->kind == SYMBOL_INLINED && profiler->relatives.lines.rows.count) {
		profiler->sought_file = profiler->relatives.lines.rows.items->file;
		profiler->sought_line = profiler->relatives.lines.rows.items->line;
	}
	annotation_release(profiler->code);
	profiler->code = NULL;
	profiler->is_folded = false;
	profiler->code_symbol = code_listing_outer_function(profiler->shown, &profiler->query, function);
	if (state_is_replay(screen) || profiler->shown->sampling.id == profiler->asked.sampling.id)
		screen->setup.source->send(screen->setup.source,
		                           &(struct command){ COMMAND_READ_CODE, .symbol = profiler->code_symbol,
		                                              .profile = profiler->shown });
	else
		profiler->code = annotation_outline(profiler->shown, profiler->code_symbol,
		                                    "only the latest profile has its source; return to it with Space");
	screen->code_parent = screen->view;
	open_anew(screen, VIEW_CODE);
}

void drill_annotate(struct screen *screen, int key)
{
	struct hotspot row = { 0 };

	if (screen->profiler.shown)
		row = view_of(screen)->selected_row(screen);
	if (is_code(&row))
		open_code(screen, &row);
	else if (screen->profiler.shown)
		state_say(screen, "only a function or a line has code; select one, or open this row with Enter");
	else
		state_say(screen, "there are no samples yet; press a again once they show");
}

void drill_flame(struct screen *screen, int key)
{
	struct hotspot row = screen->profiler.shown ? view_of(screen)->selected_row(screen) : (struct hotspot){ 0 };

	screen->profiler.function = is_code(&row) ? position_of(screen, row.symbol) : 0;
	screen->profiler.zoomed = screen->profiler.flame_node = 0;
	open_anew(screen, VIEW_FLAME);
}

void drill_open_row(struct screen *screen, const struct hotspot *row)
{
	struct profiler *profiler = &screen->profiler;
	struct hotspot kept = *row; /* It may lie in a list that is about to be made anew. */

	if (kept.file) {
		open_code(screen, &kept);
		return;
	}
	if (kept.symbol && kept.symbol->kind <= SYMBOL_GAP) {
		profiler->function = position_of(screen, kept.symbol);
		open_anew(screen, VIEW_FUNCTION);
		return;
	}
	profiler->outer_lens = profiler->query;
	profiler->has_outer_lens = true;
	profiler->query.by = BY_FUNCTION;
	if (!kept.symbol) {
		profiler->query.only_module = kept.module;
	} else if (kept.symbol->kind == SYMBOL_DATA) {
		profiler->query.only_datum = position_of(screen, kept.symbol);
	} else {
		profiler->query.only_pid = kept.symbol->pid;
		profiler->query.only_tid = kept.symbol->tid;
	}
	open_anew(screen, VIEW_PROFILE);
}

void drill_back(struct screen *screen, int key)
{
	struct profiler *profiler = &screen->profiler;
	struct cursor *cursor = state_cursor(screen);

	if (*cursor->filter) {
		*cursor->filter = '\0';
	} else if (screen->view == VIEW_FLAME && profiler->zoomed) {
		profiler->zoomed = 0;
	} else if (screen->view != VIEW_PROFILE) {
		state_show(screen, screen->view == VIEW_CODE ? screen->code_parent : VIEW_PROFILE);
	} else if (profiler->has_outer_lens) {
		profiler->outer_lens.recent = profiler->query.recent;
		profiler->query = profiler->outer_lens;
		profiler->has_outer_lens = false;
		*cursor = (struct cursor){ 0 };
	} else {
		profiler->query.only_pid = profiler->query.only_tid = 0;
		profiler->query.only_module = profiler->query.only_datum = 0;
		requests_leave(screen);
	}
}
