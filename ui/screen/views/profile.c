/* The first view of a profile: the list of its hottest functions, modules, lines, threads or data. */
#include <string.h>

#include "events/plan/sample_plan.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/screen/view_common/profile_page.h"
#include "ui/screen/widgets/profile_rows.h"
#include "ui/table/profile/profile_diff.h"

struct profile_state {
	struct profile_page page;
	struct hotspots list, accessors;
	struct table_widget widget; /* As it was last drawn. */
	struct profile *diff; /* The comparison with the baseline that `list` was built from; or NULL. */
	unsigned baseline_revision;
	uint64_t compared_ns; /* The end of the interval that was compared with the baseline. */
	struct profile_query outer_query; /* From before a module, a thread or a datum was opened. */
	bool has_outer_query;
};

static struct profile_state *state_of(const struct view *view)
{
	return (struct profile_state *)view;
}

static void free_rows(struct view *view)
{
	hotspots_free(&state_of(view)->list);
	hotspots_free(&state_of(view)->accessors);
	profile_diff_free(state_of(view)->diff);
	state_of(view)->diff = NULL;
}

static bool is_on(const struct screen *screen)
{
	return screen->sampling.asked.purpose != SAMPLING_OFF && !screen->sampling.asked.sampling.of_syscalls &&
	       source_link_can(&screen->link, SOURCE_CAN_SAMPLE);
}

static void turn_off(struct screen *screen)
{
	sampling_control_stop(&screen->sampling);
}

/* A refused request that leaves nothing sampled sends the user back to the tasks. */
static void take_update(struct view *view, const struct update *update)
{
	struct screen *screen = view->screen;

	if (update->kind == UPDATE_SAMPLING_REFUSED && update->request_id == screen->sampling.last_id &&
	    screen->sampling.asked.purpose == SAMPLING_OFF && view_stack_root(view_stack_top(&screen->views)) == view)
		view_stack_show_tab(&screen->views, NULL);
}

static bool follow_profile(struct view *view)
{
	if (!profile_page_sync(view)) {
		profile_page_open(view);
		free_rows(view);
		state_of(view)->has_outer_query = view->cursor.is_pinned = false;
	}
	return true;
}

static void describe(const struct view *view, struct heading *heading)
{
	const struct screen *screen = view->screen;
	const struct profile *profile = screen->sampling.shown;
	const char *time = heading->baseline_time;
	char unit[EVENT_NAME_SIZE + 8];

	profile_page_describe(view, heading);
	if (!*time || !profile)
		return;
	profile_diff_name_unit(&profile->sampling, unit, sizeof unit);
	if (screen->baseline.samples.sampling_id != profile->sampling.id) {
		snprintf(heading->baseline, HEADING_SIZE,
		         "this profile was not running at the baseline of %s; v marks another", time);
	} else if (!state_of(view)->diff) {
		snprintf(heading->baseline, HEADING_SIZE, "nothing was sampled in this interval to compare with %s",
		         time);
	} else {
		snprintf(heading->baseline, HEADING_SIZE, "CHANGE in %s %s against the baseline of %s; V drops it",
		         screen->sampling.query.by_total                             ? "total"
		         : profile_query_is_by_own(&screen->sampling.query, profile) ? "own"
		                                                                     : "self",
		         unit, time);
		stpcpy(heading->mode, "this interval");
	}
}

static void build_rows(struct profile_state *state, const struct screen *screen)
{
	const struct profile *profile = screen->sampling.shown;
	struct profile_query query = state->page.stamp.query;

	profile_diff_free(state->diff);
	state->diff = baseline_contrast(&screen->baseline, &screen->sampling);
	query.is_diff = state->diff != NULL;
	hotspots_build(&state->list, state->diff ? state->diff : profile, &query);
	if (query.by == BY_DATA)
		hotspots_build_accessors(&state->accessors, profile, &query);
}

static uint64_t key_at(const void *rows, size_t line)
{
	return ((const struct hotspot *)rows)[line].key;
}

static void prepare(struct view *view)
{
	struct profile_state *state = state_of(view);
	const struct screen *screen = view->screen;
	const struct snapshot *compared = screen->baseline.snapshot ? timeline_shown(&screen->timeline) : NULL;
	uint64_t compared_ns = compared ? compared->end_ns : 0;
	struct profile_query query = screen->sampling.query;

	memcpy(query.filter, view->filter, sizeof query.filter);
	state->page.stamp.is_valid &=
		state->baseline_revision == screen->baseline.revision && state->compared_ns == compared_ns;
	state->baseline_revision = screen->baseline.revision;
	state->compared_ns = compared_ns;
	if (profile_page_restamp(&state->page.stamp, &screen->sampling, &query) && screen->sampling.shown)
		build_rows(state, screen);
	cursor_follow(&view->cursor, state->list.rows.count, key_at, state->list.rows.items);
	profile_page_lay_out(&state->page, state->list.rows.count);
	state->page.selected = state->page.count ? state->list.rows.items[view->cursor.line] : (struct hotspot){ 0 };
}

static const char *why_empty(const struct profile_state *state, const struct screen *screen)
{
	const struct profile *profile = screen->sampling.shown;

	if (state->list.sum.samples > 0)
		return "Nothing matches the filter; Esc clears it.";
	if (state->diff)
		return "No sample was taken in either interval.";
	if (*profile->sampling.during && profile->calls == 0)
		return "No such call has ended so far.";
	if (profile->sampling.wall && profile->status.is_running)
		return "The first figures come at the end of the interval.";
	if (!profile->status.is_running || screen->link.has_ended || timeline_is_past(&screen->timeline))
		return profile->status.is_running ? "No samples yet." : "No sample was taken.";
	if (!sampling_measures_time(&profile->sampling) && !sampling_has_waits(&profile->sampling))
		return "No samples of this event yet. For CPU time, press e and choose cpu-clock.";
	return screen->setup->target->kind == TARGET_CPUS || profile->sampling.off_cpu
	               ? "No samples yet."
	               : "No samples yet: it has hardly run. w shows what it waits for.";
}

static void draw(struct view *view)
{
	struct profile_state *state = state_of(view);
	const struct canvas *canvas = &view->screen->canvas;
	struct profile_context context = { view->screen->sampling.shown, state->page.stamp.query, state->list.sum,
		                           .accessors = &state->accessors };
	struct area area = state->page.area;

	if (!profile_page_draw_summary(&state->page))
		return;
	context.query.is_diff = state->diff != NULL;
	profile_rows_lay_out(&state->widget, canvas, &context, context.query.by_total ? "total_pct" : "self_pct");
	table_widget_draw_titles(&state->widget, area.top - 1);
	table_widget_draw_rows(&state->widget, area, TABLE_ROWS(state->list.rows.items, state->page.count),
	                       &view->cursor);
	if (state->page.count)
		profile_rows_explain(canvas, &context, &state->page.selected);
	else if (area.height > 0)
		canvas_put(canvas, area.top, 1, A_NORMAL, why_empty(state, view->screen));
}

/* The first two titles sort by the self weight and by the total. */
static bool click(struct view *view, int y, int x)
{
	int position = table_widget_column_at(&state_of(view)->widget, x);

	if (y == state_of(view)->page.area.top - 1 && (position == 0 || position == 1))
		view->screen->sampling.query.by_total = position == 1;
	return profile_page_click(view, y, x);
}

static bool back(struct view *view)
{
	struct profile_state *state = state_of(view);
	struct sampling_control *sampling = &view->screen->sampling;

	if (!state->has_outer_query) {
		sampling_control_leave(sampling);
		return false;
	}
	state->outer_query.recent = sampling->query.recent;
	sampling->query = state->outer_query;
	state->has_outer_query = false;
	view->cursor = (struct cursor){ 0 };
	return true;
}

/* Lists the functions of a module, a thread, a process or a datum in place of the present rows. */
static void narrow_to_row(struct view *view, const struct hotspot *row)
{
	struct profile_query *query = &view->screen->sampling.query;

	state_of(view)->outer_query = *query;
	state_of(view)->has_outer_query = true;
	query->by = BY_FUNCTION;
	if (row->thread && row->thread->pid) {
		query->only_pid = row->thread->pid;
	} else if (row->thread) { /* Short-lived processes of one name. */
		text_copy_clean(query->only_group, sizeof query->only_group,
		                view->screen->sampling.shown->modules.items[row->module].name);
		query->group_pids = NULL;
	} else if (!row->symbol) {
		query->only_module = row->module;
	} else if (row->symbol->kind == SYMBOL_DATA) {
		query->only_datum = profile_page_position(view, row->symbol);
	} else {
		query->only_pid = row->symbol->pid;
		query->only_tid = row->symbol->tid;
	}
	view->cursor = (struct cursor){ 0 };
	*view->filter = '\0';
}

static void open_selected(struct view *view, int key)
{
	const struct hotspot *row = &state_of(view)->page.selected;

	if (state_of(view)->page.count == 0)
		return;
	view->cursor.is_pinned = true;
	if (row->file)
		code_open(view->screen, row);
	else if (row->symbol && row->symbol->kind <= SYMBOL_GAP)
		function_open(view->screen, profile_page_position(view, row->symbol));
	else
		narrow_to_row(view, row);
}

static void next_grouping(struct view *view, int key)
{
	struct sampling_control *sampling = &view->screen->sampling;

	sampling->query.by =
		(sampling->query.by + 1) % (sampling_control_settings(sampling)->with_data ? BY_COUNT : BY_DATA);
	sampling->query.only_module = 0;
	view->cursor.is_pinned = false;
}

static void choose_order(struct view *view, int key)
{
	view->screen->sampling.query.by_total = key == '>';
	view->cursor.is_pinned = false;
}

/* One of `frequency` and `period` is 0. */
static void set_rate(struct view *view, uint64_t frequency, uint64_t period)
{
	struct sampling sampling = view->screen->sampling.asked.sampling;

	sampling.frequency = frequency;
	sampling.period = period;
	sampling.is_explicit = true;
	if (sampling.off_cpu || sampling.has_no_event)
		messages_say(&view->screen->messages, "%s, so there is no rate; o returns to the time on the CPU",
		             sampling.has_no_event ? "waits are polled" : "every wait is measured");
	else
		profile_page_resample(view, sampling, true);
}

static void set_frequency(struct view *view, const char *text)
{
	uint64_t frequency = 0;
	struct error err;

	if (parse_frequency(text, &frequency, &err))
		set_rate(view, frequency, 0);
	else if (*text)
		messages_say(&view->screen->messages, "%s", err.message);
}

static void set_period(struct view *view, const char *text)
{
	uint64_t period = 0;
	struct error err;

	if (parse_count(text, &period, &err))
		set_rate(view, 0, period);
	else if (*text)
		messages_say(&view->screen->messages, "%s", err.message);
}

static void ask_rate(struct view *view, int key)
{
	struct screen *screen = view->screen;

	if (key == 'F')
		prompt_open(&screen->prompt, set_frequency, "samples a second:");
	else
		prompt_open(&screen->prompt, set_period, "%s between samples:",
		            screen->sampling.asked.sampling.event.is_clock ? "nanoseconds" : "events");
}

/* From the time on a CPU to all wall time, on to the blocked time alone, and back. */
static void next_kind_of_time(struct view *view, int key)
{
	const struct sampling *asked = &view->screen->sampling.asked.sampling;
	struct sampling sampling = sampling_control_plain_settings(&view->screen->sampling, &asked->focus);

	/* Polled waits cannot be told apart by the call that they were in. */
	sampling.wall = !sampling_has_waits(asked) && !*asked->during;
	sampling.off_cpu = !asked->off_cpu && !sampling.wall;
	if (sampling.off_cpu)
		sampling.on_full = ON_FULL_DRAIN;
	profile_page_resample(view, sampling, false);
}

static void toggle_data(struct view *view, int key)
{
	const struct sampling *asked = &view->screen->sampling.asked.sampling;
	struct sampling sampling = sampling_control_plain_settings(&view->screen->sampling, &asked->focus);
	bool keeps_event = !asked->with_data && *asked->event.name && sample_plan_has_addresses(&asked->event);

	sampling.with_data = !asked->with_data;
	sampling.period = keeps_event ? asked->period : 0;
	profile_page_resample(view, sampling, keeps_event);
}

static void next_buffer_policy(struct view *view, int key)
{
	struct sampling sampling = view->screen->sampling.asked.sampling;

	sampling.on_full = (sampling.on_full + 1) % ON_FULL_COUNT;
	if (sampling.has_no_event)
		messages_say(&view->screen->messages,
		             "waits are polled, so there are no buffers; o returns to the time on the CPU");
	else if (sampling.off_cpu)
		messages_say(&view->screen->messages,
		             "every wait is measured, so buffers are always drained; o returns to the time on the CPU");
	else
		profile_page_resample(view, sampling, true);
}

static void end_sampling(struct view *view, int key)
{
	turn_off(view->screen);
}

static const struct action actions[] = {
	{ "open", "Enter", NEEDS_NOTHING, "the function's callers and callees; drill in", .run = open_selected },
	{ "annotate", "a", NEEDS_NOTHING, "annotate the function's source", .run = profile_page_annotate },
	{ "flame", "f", NEEDS_NOTHING, "the flame graph", .run = profile_page_open_flame },
	{ "by", "b", NEEDS_NOTHING, "list by function, module, line, thread or process", .run = next_grouping },
	{ "filter", "/", NEEDS_NOTHING, "filter by name", .run = view_ask_filter },
	{ "sort", "< >", NEEDS_NOTHING, "sort by the self or the total share", .run = choose_order },
	{ "inlined", "I", NEEDS_NOTHING, "count samples for inlined functions", .run = profile_page_toggle_inlined },
	{ "event", "e", NEEDS_SAMPLING, "sample another event, from the catalog", .run = events_open },
	{ "rate", "F P", NEEDS_SAMPLING, "change the frequency, or the period", .run = ask_rate },
	{ "wall time", "o", NEEDS_SAMPLING, "all wall time, then blocked time, then CPU time",
	  .run = next_kind_of_time },
	{ "data", "D", NEEDS_SAMPLING, "which data is touched, or back", .run = toggle_data },
	{ "buffers", "B", NEEDS_SAMPLING, "drain, restart or stop full buffers", .run = next_buffer_policy },
	{ "end", "x", NEEDS_SAMPLING, "end sampling, and keep the figures", .run = end_sampling },
	{ .run = NULL },
};

static const struct key_group keys = { "In a profile's list of functions", "profile", .actions = actions };

static void export_view(const struct view *view, struct page *page)
{
	profile_page_export(view, page);
	memcpy(page->query.filter, view->filter, sizeof page->query.filter);
	page->comparison = state_of(view)->diff;
}

const struct view_type profile_view = {
	.name = "profile",
	.tab = "Profile",
	.size = sizeof(struct profile_state),
	.shows_measurements = true,
	.keys = { &profile_keys, &keys },
	.key_bar = "Enter, a, f, t, b, Esc, w, e, o, /, [ ], m, z, F P, u, D, < >, v",
	.is_on = is_on,
	.turn_off = turn_off,
	.open = profile_page_open,
	.close = free_rows,
	.take_update = take_update,
	.sync = follow_profile,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = profile_page_move,
	.click = click,
	.back = back,
	.export = export_view,
};
