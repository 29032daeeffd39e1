/* The findings on the seconds up to the shown time, in sentences. */
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/view_common/task_view.h"
#include "ui/screen/views/views.h"
#include "ui/table/findings/verdict_closing.h"

enum {
	INDENT = 3
};

/* One line of the page. */
struct why_line {
	char *text;
	attr_t style;
	size_t finding; /* The position of the finding that it belongs to; beyond the last for the closing lines. */
	bool is_first; /* Of that finding. */
};

struct why_state {
	struct view view;
	ARRAY(struct why_line) lines;
	size_t top; /* The first line in sight. */
	bool shows_selection; /* The selection has moved, so it is to be scrolled into sight. */
};

static struct why_state *state_of(const struct view *view)
{
	return (struct why_state *)view;
}

static const struct vector *findings_of(const struct view *view)
{
	return &view->screen->findings.verdict.findings;
}

static const struct finding *selected(const struct view *view)
{
	return view->cursor.line < findings_of(view)->count ? findings_of(view)->items[view->cursor.line] : NULL;
}

static bool has_tasks(const struct screen *screen)
{
	return screen->setup->target->kind != TARGET_CPUS;
}

void why_open(struct view *view, int key)
{
	struct screen *screen = view->screen;

	if (!has_tasks(screen)) {
		messages_say(&screen->messages, "findings are about threads and not about CPUs; run pfmtop without -C");
		return;
	}
	finding_control_look(&screen->findings);
	view_stack_show_tab(&screen->views, &why_view);
	while (view_stack_top(&screen->views)->below)
		view_stack_pop(&screen->views);
}

static void free_lines(struct view *view)
{
	struct why_state *state = state_of(view);

	for (size_t i = 0; i < state->lines.count; i++)
		free(state->lines.items[i].text);
	free(state->lines.items);
	memset(&state->lines, 0, sizeof state->lines);
}

static void describe(const struct view *view, struct heading *heading)
{
	const struct evidence *evidence = &view->screen->findings.evidence;
	char length[NUMBER_SIZE];

	number_format(length, evidence_ns(evidence), UNIT_TIME);
	*heading->mode = '\0';
	if (evidence->intervals)
		snprintf(heading->mode, HEADING_SIZE, "the last %s", length);
	*heading->note = *heading->limits = *heading->baseline = '\0';
	heading->threads = 0;
}

/* Wraps a paragraph, whose first line begins at `margin` and the others at INDENT. */
static void add_paragraph(struct why_state *state, struct why_line model, int margin, const char *text)
{
	struct vector lines = { 0 };

	canvas_wrap(text, COLS - 2 - margin, INDENT - margin, &lines);
	VECTOR_EACH (const char, line, &lines) {
		model.text = alloc_format("%*s%s", margin, "", line);
		ARRAY_PUSH(&state->lines, model);
		model.is_first = false;
	}
	vector_free_items(&lines);
}

static bool can_sample(const struct screen *screen)
{
	return !timeline_is_past(&screen->timeline) && !screen->link.has_ended;
}

static bool is_about_memory(const struct finding *finding)
{
	return finding->process && finding->kind != FINDING_SHORT_PROCESSES;
}

/* The key that shows more. NULL if the screen has not got it, so that it takes another run of pfmtop. */
static const char *next_key(const struct screen *screen, const struct finding *finding)
{
	if (is_about_memory(finding))
		return can_sample(screen) ? "p profiles its page faults; Enter charts its figures"
		                          : "Enter charts its figures";
	switch (finding->kind) {
	case FINDING_CPU_BOUND:
		if (can_sample(screen) && breakdown_bottleneck(&finding->breakdown) != SHARE_NONE)
			return "p shows its profile, and B profiles it on that bottleneck";
		return finding->frame || can_sample(screen) ? "p shows its profile" : "w shows how its time divides";
	case FINDING_SHORT_PROCESSES:
		return "Enter goes to its row among the tasks, where b sums them by name";
	case FINDING_CPU_CONTENTION:
		if (finding->has_hidden_rivals ||
		    (!finding->culprit.role && !screen->findings.origin.is_whole_machine && can_sample(screen)))
			return NULL;
		return finding->culprit.role ? "w shows the wait, and who runs instead"
		                             : "w shows the wait; the Tasks tab shows who uses the CPUs";
	case FINDING_THROTTLED:
		return "w shows who is held back; in the Tasks tab, b sums by cgroup";
	default:
		return "w shows these waits in full";
	}
}

static void add_next(struct why_state *state, const struct finding *finding, size_t position)
{
	const struct screen *screen = state->view.screen;
	const char *key = next_key(screen, finding);
	char text[4 * FINDING_TEXT_SIZE];

	snprintf(text, sizeof text, key ? "Next: %s" : "Next, in a shell: %s", key ? key : finding->next);
	add_paragraph(state, (struct why_line){ .style = screen->canvas.accent, position }, INDENT, text);
	if (!key || !screen->findings.origin.recording)
		return;
	snprintf(text, sizeof text, "To return: %s", finding->next);
	add_paragraph(state, (struct why_line){ .style = A_DIM, position }, INDENT, text);
}

static void add_finding(struct why_state *state, const struct finding *finding, size_t position)
{
	char text[4 * FINDING_TEXT_SIZE] = "";

	text_append(text, sizeof text, "%u. %s", finding->rank, finding->summary);
	add_paragraph(state, (struct why_line){ NULL, A_BOLD, position, true }, 0, text);
	*text = '\0';
	VECTOR_EACH (const char, sentence, &finding->sentences)
		text_append(text, sizeof text, "%s%s", *text ? " " : "", sentence);
	add_paragraph(state, (struct why_line){ .finding = position }, INDENT, text);
	add_next(state, finding, position);
	ARRAY_PUSH(&state->lines, (struct why_line){ alloc_string(""), .finding = position });
}

static void add_span(struct why_state *state, const struct evidence *evidence)
{
	char length[NUMBER_SIZE];
	char moment[NUMBER_SIZE];

	number_format(length, evidence_ns(evidence), UNIT_TIME);
	number_format_moment(moment, evidence->end_time);
	ARRAY_PUSH(&state->lines,
	           (struct why_line){ alloc_format("In the %s up to %s:", length, moment), .finding = 0 });
}

static void add_progress(struct why_state *state, double look_ns)
{
	char text[FINDING_TEXT_SIZE];

	snprintf(text, sizeof text, "Looking closely: %d of %d s. Until then, nothing is ruled out.",
	         (int)(look_ns / NS_PER_SECOND), (int)(FINDING_SPAN_NS / NS_PER_SECOND));
	add_paragraph(state, (struct why_line){ .style = state->view.screen->canvas.waiting }, 0, text);
}

static void build_lines(struct why_state *state, const struct verdict *verdict)
{
	double look_ns = finding_control_young_look_ns(&state->view.screen->findings);
	bool is_early = look_ns >= 0 && !verdict->absence;
	struct vector paragraphs = { 0 };

	free_lines(&state->view);
	if (is_early)
		add_progress(state, look_ns);
	if (verdict->evidence && timeline_is_past(&state->view.screen->timeline))
		add_span(state, verdict->evidence);
	VECTOR_EACH (const struct finding, finding, &verdict->findings)
		add_finding(state, finding, finding_index);
	if (verdict->evidence && !is_early)
		verdict_closing_tell(verdict, &paragraphs);
	else if (!is_early)
		vector_push(&paragraphs, alloc_string("Measuring..."));
	VECTOR_EACH (const char, paragraph, &paragraphs)
		add_paragraph(state,
		              (struct why_line){ NULL, paragraph_index || verdict->findings.count ? A_NORMAL : A_BOLD,
		                                 .finding = verdict->findings.count },
		              0, paragraph);
	vector_free_items(&paragraphs);
}

static uint64_t key_at(const void *rows, size_t line)
{
	return ((const struct finding *const *)rows)[line]->key;
}

/* Shows the selected finding's first line, and as many of its others as there is room for. */
static void scroll_to_selection(struct why_state *state, size_t height)
{
	for (size_t i = state->lines.count; i-- > 0;) {
		if (state->lines.items[i].finding != state->view.cursor.line)
			continue;
		state->top = i >= state->top + height ? i + 1 - height : state->top;
		state->top = i < state->top && state->lines.items[i].is_first ? (state->view.cursor.line ? i : 0)
		                                                              : state->top;
	}
}

/* The task that the finding is about: a thread, the process of several, or else the whole target. */
static struct task task_of(const struct view *view, const struct finding *finding)
{
	struct finding_subject subject = finding_subject(finding);
	struct row_key key = subject.key;

	VECTOR_EACH (const struct thread_evidence, member, &finding->group.members) {
		if (member->sums->pid != subject.pid)
			return (struct task){ 0 };
		key.row = member == finding->group.lead ? key.row : key.process;
	}
	const struct row *row = snapshot_find(timeline_shown(&view->screen->timeline), key);

	return row ? row->task : (struct task){ 0 };
}

static void prepare(struct view *view)
{
	struct why_state *state = state_of(view);
	struct screen *screen = view->screen;
	const struct vector *findings = findings_of(view);

	build_lines(state, &screen->findings.verdict);
	cursor_follow(&view->cursor, findings->count, key_at, findings->items);
	cursor_scroll(&view->cursor, findings->count, MAX_FINDINGS);
	if (state->shows_selection)
		scroll_to_selection(state, (size_t)screen->body.height);
	state->shows_selection = false;
	size_t last_top = cursor_last_top(state->lines.count, screen->body.height);

	state->top = state->top < last_top ? state->top : last_top;
	view->has_more_below = state->top + (size_t)screen->body.height < state->lines.count;
	screen->selected_task = selected(view) ? task_of(view, selected(view)) : (struct task){ 0 };
}

static void draw(struct view *view)
{
	const struct why_state *state = state_of(view);
	const struct screen *screen = view->screen;
	size_t end = state->top + (size_t)screen->body.height;

	for (size_t i = state->top; i < state->lines.count && i < end; i++) {
		const struct why_line *line = &state->lines.items[i];
		int y = screen->body.top + (int)(i - state->top);
		attr_t style = line->style | (line->is_first && line->finding == view->cursor.line ? A_REVERSE : 0);

		canvas_fill(y, style & A_REVERSE);
		canvas_put_cut(&screen->canvas, y, 1, COLS, style, line->text);
	}
}

/* Up and Down go from finding to finding, and scroll where there is no other. */
static void move_selection(struct view *view, enum motion motion)
{
	struct why_state *state = state_of(view);
	int height = view->screen->body.height;
	size_t before = view->cursor.line;

	if (motion != MOVE_PAGE_UP && motion != MOVE_PAGE_DOWN)
		cursor_move(&view->cursor, findings_of(view)->count, 1, motion);
	state->shows_selection = view->cursor.line != before && motion != MOVE_END;
	if (!state->shows_selection)
		state->top = cursor_step(state->top, cursor_last_top(state->lines.count, height) + 1, height, motion);
}

static bool click(struct view *view, int y, int x)
{
	const struct why_state *state = state_of(view);
	size_t line = state->top + (size_t)(y - view->screen->body.top);

	return y >= view->screen->body.top && line < state->lines.count &&
	       cursor_click(&view->cursor, findings_of(view)->count, (int)state->lines.items[line].finding);
}

/* Esc leads back here from the view that has just been opened. */
static void note_return(struct screen *screen)
{
	view_stack_top(&screen->views)->opener = &why_view;
}

static void open_waits(struct view *view, int key)
{
	struct screen *screen = view->screen;
	const struct finding *finding = selected(view);
	struct task task = screen->selected_task;
	struct row_key subject = finding ? finding_subject(finding).key : (struct row_key){ 0 };
	const struct row *process = task.serial ? snapshot_find(timeline_shown(&screen->timeline),
	                                                        (struct row_key){ subject.process, subject.process })
	                                        : NULL;

	/* The whole process is shown, as the culprit is often another of its threads. */
	waits_open_task(screen, process ? &process->task : &task, finding && !finding->process ? subject.row : 0);
	note_return(screen);
}

static void open_profile_of(struct view *view, const char *event)
{
	struct screen *screen = view->screen;

	if (!sampling_control_select(&screen->sampling, &screen->selected_task, event))
		return;
	view_stack_reopen_tab(&screen->views, &profile_view);
	note_return(screen);
}

static void open_profile(struct view *view, int key)
{
	open_profile_of(view, selected(view) && is_about_memory(selected(view)) && can_sample(view->screen)
	                              ? "page-faults"
	                              : NULL);
}

static void profile_bottleneck(struct view *view, int key)
{
	enum share share = selected(view) ? breakdown_bottleneck(&selected(view)->breakdown) : SHARE_NONE;

	if (share != SHARE_NONE)
		open_profile_of(view, share_types[share].name);
	else if (plan_editor_require_topdown(&view->screen->editor))
		messages_say(&view->screen->messages, "only a CPU-bound finding has a bottleneck; select one");
}

/* The view lies on top of this one, so Esc leads back, and the Tasks tab stays as the user has left it. */
static void open_process(struct screen *screen, const struct finding *finding)
{
	const struct snapshot *shown = timeline_shown(&screen->timeline);
	const struct row *row = snapshot_find(shown, finding_subject(finding).key);

	if (row && is_about_memory(finding))
		task_view_open(screen, &detail_view, &(struct task_line){ shown, row, row },
		               &(struct group_query){ 0 });
	else
		cursor_select_key(&view_stack_push(&screen->views, &tasks_view)->cursor, finding->process->task.serial);
}

static void open_evidence(struct view *view, int key)
{
	const struct finding *finding = selected(view);
	struct screen *screen = view->screen;

	view->cursor.is_pinned = true;
	if (finding && finding->process) {
		open_process(screen, finding);
	} else if (finding && finding->kind == FINDING_CPU_BOUND &&
	           (finding->frame || !timeline_is_past(&screen->timeline))) {
		open_profile(view, key);
	} else {
		open_waits(view, key);
	}
}

static bool is_on(const struct screen *screen)
{
	return finding_control_is_looking(&screen->findings);
}

static void turn_off(struct screen *screen)
{
	finding_control_end_look(&screen->findings);
}

static void end_look(struct view *view, int key)
{
	turn_off(view->screen);
}

static bool go_back(struct view *view)
{
	end_look(view, 0);
	return false;
}

static const struct action actions[] = {
	{ "evidence", "Enter", NEEDS_NOTHING, "go to the figures that the finding rests on", .run = open_evidence },
	{ "waits", "w", NEEDS_NOTHING, "the waits of the finding's threads, and culprits", .run = open_waits },
	{ "profile", "p", NEEDS_NOTHING, "profile the finding's threads", .run = open_profile },
	{ "bottleneck", "B", NEEDS_SAMPLING, "profile the finding on its top-down bottleneck",
	  .run = profile_bottleneck },
	{ "end", "x", NEEDS_COUNTING, "end the close look that y has begun; Esc does too", .run = end_look },
	{ .run = NULL },
};

static const struct key_group keys = { "In the findings", "why", .actions = actions };

const struct view_type why_view = {
	.name = "why",
	.tab = "Why",
	.size = sizeof(struct why_state),
	.keys = { &keys },
	.key_bar = "Enter, w, p, [ ], Esc, Space, x",
	.is_available = has_tasks,
	.is_on = is_on,
	.turn_off = turn_off,
	.close = free_lines,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = click,
	.back = go_back,
};
