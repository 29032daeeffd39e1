#include "ui/screen/screen_state.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/footer.h"
#include "ui/screen/header.h"
#include "ui/screen/views/views.h"

static void open_first_view(struct screen *screen, const char *name)
{
	for (const struct view_type *const *type = view_types; *type; type++) {
		if (strcmp((*type)->name, name) != 0)
			continue;
		struct view *view = (*type)->tab ? view_stack_show_tab(&screen->views, *type)
		                                 : view_stack_push(&screen->views, *type);

		if (view->type->menu)
			text_copy_clean(view->filter, sizeof view->filter, screen->setup->words);
		if (view->type == &why_view)
			finding_control_adopt(&screen->findings);
	}
}

struct screen *screen_state_create(const struct screen_setup *setup)
{
	struct screen *screen = alloc_zeroed(1, sizeof *screen);
	struct timeline *timeline = &screen->timeline;

	screen->setup = setup;
	screen->display = (struct display_options){ setup->settings, .preferences = setup->preferences };
	screen->link = (struct source_link){ setup->source, &screen->messages, .is_recorded = setup->recorder != NULL };
	timeline_init(timeline, &screen->link);
	screen->peak_search.timeline = screen->strip.timeline = timeline;
	screen->editor = (struct plan_editor){ timeline, setup, &screen->display.table, .plan = setup->plan };
	screen->sampling = (struct sampling_control){ timeline, setup->resolver, .last_id = setup->sampling.id,
		                                      .query = setup->query };
	screen->calls = (struct call_control){ timeline, .editor = &screen->editor };
	screen->waits = (struct wait_control){ timeline, setup->wait_request, .last_id = setup->wait_request.id };
	screen->findings = (struct finding_control){ &screen->waits, .sampling = &screen->sampling };
	if (setup->finding_origin)
		screen->findings.origin = *setup->finding_origin;
	screen->findings.origin.settings = &screen->display.table;
	screen->sampling.asked =
		(struct sampling_order){ setup->sampling, setup->sampling.id ? SAMPLING_FOR_TARGET : SAMPLING_OFF };
	if (setup->call_request)
		call_control_adopt(&screen->calls, setup->call_request);
	messages_take_notices(&screen->messages, &setup->resolver->notices);
	view_stack_init(&screen->views, screen, view_types);
	if (setup->first_view)
		open_first_view(screen, setup->first_view);
	return screen;
}

void screen_state_free(struct screen *screen)
{
	view_stack_free(&screen->views);
	scrollback_free(&screen->output);
	strip_control_free(&screen->strip);
	finding_control_free(&screen->findings);
	wait_control_free(&screen->waits);
	call_control_free(&screen->calls);
	sampling_control_free(&screen->sampling);
	plan_editor_free(&screen->editor);
	peak_search_end(&screen->peak_search);
	baseline_drop(&screen->baseline);
	group_cache_free(&screen->groups);
	timeline_free(&screen->timeline);
	vector_free_items(&screen->messages.notices);
	free(screen);
}

static void sync_parts(struct screen *screen)
{
	struct display_options *display = &screen->display;

	/* In totals, the past would hardly differ from the end of the run. */
	if (display->shows_final_totals && screen->timeline.is_rewound) {
		display->shows_final_totals = false;
		display->table.mode = MODE_RATE;
	}
	sampling_control_sync(&screen->sampling);
	call_control_sync(&screen->calls);
	view_stack_sync(&screen->views);
}

void screen_state_show_peak(struct screen *screen, const struct peak *peak)
{
	if (!peak)
		return;
	cursor_select_key(&view_stack_top(&screen->views)->cursor, peak->key.row);
	if (screen->display.table.mode == MODE_TOTAL)
		screen->display.table.mode = MODE_RATE;
}

void screen_state_take_update(struct screen *screen, const struct update *update)
{
	source_link_take_update(&screen->link, update);
	screen->timeline.hushes_sampling = finding_control_takes_samples(&screen->findings);
	timeline_take_update(&screen->timeline, update);
	strip_control_take_update(&screen->strip, update, &screen->findings.verdict);
	plan_editor_take_update(&screen->editor, update);
	sampling_control_take_update(&screen->sampling, update);
	call_control_take_update(&screen->calls, update);
	screen_state_show_peak(screen, peak_search_take_update(&screen->peak_search, update));
	if (update->kind == UPDATE_END && !screen->timeline.held) {
		screen->display.shows_final_totals = screen->display.table.mode != MODE_TOTAL;
		screen->display.table.mode = MODE_TOTAL;
	}
	view_stack_take_update(&screen->views, update);
	sync_parts(screen);
}

struct view *screen_state_prepare(struct screen *screen)
{
	group_cache_next_frame(&screen->groups);
	sync_parts(screen);
	struct view *view = view_stack_top(&screen->views);

	finding_control_update(&screen->findings, view->type == &why_view);
	if (screen->timeline.is_rewound)
		strip_control_update(&screen->strip);
	int top = header_height(view);

	screen->body = (struct area){ top, LINES - top > FOOTER_HEIGHT ? LINES - top - FOOTER_HEIGHT : 0 };
	view->type->prepare(view);
	screen->canvas.has_message = *screen->messages.text;
	return view;
}
