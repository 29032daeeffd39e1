#include "ui/screen/state/plan_editor.h"

#include <string.h>

#include "events/sets/topdown_set.h"
#include "src/base/alloc.h"
#include "src/base/text.h"

enum {
	SUMMARY_SIZE = 1024
};

void plan_editor_free(struct plan_editor *editor)
{
	plan_free(editor->plan);
	plan_free(editor->fallback);
	vector_free_items(&editor->set_refusals);
}

static bool send_events(struct plan_editor *editor, struct event_list *events)
{
	struct command command = { .kind = COMMAND_SWITCH_EVENTS, .events = event_list_retain(events) };
	bool was_sent = source_link_send(editor->timeline->link, &command);

	if (!was_sent)
		event_list_release(events);
	return was_sent;
}

static void set_plan(struct plan_editor *editor, struct plan *plan)
{
	struct task_settings *settings = editor->settings;
	struct table_columns columns;

	editor->plan = plan;
	settings->metrics = &plan->metrics;
	task_list_all_columns(&columns, plan->events, settings);
	/* A recording may have the sort column in other intervals. */
	if (table_columns_find(&columns, settings->sort) < 0 &&
	    source_link_can(editor->timeline->link, SOURCE_CAN_COUNT))
		stpcpy(settings->sort, task_list_default_sort(settings));
}

/* Frees the choice, says why it cannot be had, and returns false. */
static bool refuse(struct plan_editor *editor, struct choice *choice, const char *why)
{
	choice_free(choice);
	messages_say(editor->timeline->link->messages, "%s", why);
	return false;
}

/* Puts the choice into force and frees it. `summary` is the message if that works. */
static bool adopt(struct plan_editor *editor, struct choice *choice, const char *summary, struct error *err)
{
	struct source_link *link = editor->timeline->link;
	struct plan *before = editor->plan;
	struct plan *plan = plan_make(editor->setup->resolver, choice, before, err);

	if (!plan)
		return refuse(editor, choice, err->message);
	bool switches = plan->events != before->events && source_link_can(link, SOURCE_CAN_COUNT);

	choice_free(choice);
	if (switches && editor->timeline->is_rewound)
		messages_say(link->messages,
		             "this is the past, and that would change the events of the present; return there first");
	if (switches && (editor->timeline->is_rewound || !send_events(editor, plan->events))) {
		plan_free(plan);
		return false;
	}
	for (char *doubt; (doubt = vector_shift(&editor->setup->resolver->notices));)
		vector_unshift(&plan->notices, doubt);
	size_t known = link->messages->notices.count;
	const char *notice = messages_take_notices(link->messages, &plan->notices);

	if (editor->setup->recorder)
		editor->setup->record_plan(editor->setup->recorder, plan, &link->messages->notices, known);
	if (plan->choice.set != before->choice.set) /* The header says what a set lacks, and the help says why. */
		notice = NULL;
	if (!notice && switches && editor->timeline->held)
		notice = "this interval has the events of its time, so press Space to see it";
	messages_say(link->messages, "%s%s%s", summary, notice ? "; " : "", notice ? notice : "");
	set_plan(editor, plan);
	if (switches && !editor->fallback)
		editor->fallback = before;
	else
		plan_free(before);
	return true;
}

void plan_editor_take_update(struct plan_editor *editor, const struct update *update)
{
	struct plan *asked = editor->plan;

	if (!editor->fallback)
		return;
	/* An answer about other events is out of date: a later change is on its way. */
	if (update->kind == UPDATE_SNAPSHOT && update->snapshot->events == asked->events) {
		plan_free(editor->fallback);
		editor->fallback = NULL;
	} else if (update->kind == UPDATE_EVENTS_REFUSED && update->events == asked->events) {
		set_plan(editor, editor->fallback);
		editor->fallback = NULL;
		plan_free(asked);
		send_events(editor, editor->plan->events); /* An earlier change may have gone through meanwhile. */
		messages_say(editor->timeline->link->messages, "the events stay as they were: %s", update->message);
	}
}

static bool has_column(const struct event_list *events, const char *name)
{
	for (const struct event *event = events->events; event < events->events + events->count; event++)
		if (strcmp(event->name, name) == 0)
			return event->role == EVENT_ASKED_FOR ||
			       (event->role == EVENT_OF_SET && event->figure != FIGURE_CPU_NS);
	return false;
}

bool plan_editor_add_events(struct plan_editor *editor, const char *list, char column[COLUMN_TITLE_SIZE])
{
	struct choice choice = { 0 };
	struct error err;
	char summary[SUMMARY_SIZE] = "added";
	bool is_new = false;

	*column = '\0';
	if (!choice_add_events(&choice, list, &err))
		return refuse(editor, &choice, err.message);
	VECTOR_EACH (const struct spec, event, &choice.own.events) {
		text_append(summary, sizeof summary, "%s %s", event_index ? "," : "", event->name);
		text_copy_clean(column, COLUMN_TITLE_SIZE, event->name);
		is_new |= event->group || !has_column(editor->plan->events, event->name);
	}
	choice_free(&choice);
	if (!is_new) {
		messages_say(editor->timeline->link->messages, "%s is being counted already; its column is selected",
		             column);
		return true;
	}
	choice_copy(&choice, &editor->plan->choice);
	if (!choice_add_events(&choice, list, &err))
		return refuse(editor, &choice, err.message);
	if (!adopt(editor, &choice, summary, &err))
		return false;
	const struct vector *own = &editor->plan->choice.own.events;

	if (!spec_find(own, column)) /* It was a pattern, which the plan has replaced by its matches. */
		text_copy_clean(column, COLUMN_TITLE_SIZE, ((const struct spec *)own->items[own->count - 1])->name);
	return true;
}

bool plan_editor_add_metric(struct plan_editor *editor, const char *definition, char column[COLUMN_TITLE_SIZE],
                            size_t *fault)
{
	struct choice choice;
	struct error err = { 0 };
	char summary[SUMMARY_SIZE] = "";

	choice_copy(&choice, &editor->plan->choice);
	bool was_added = choice_add_metric(&choice, definition, "", &err) || refuse(editor, &choice, err.message);

	if (was_added) {
		const struct spec *metric = choice.own.metrics.items[choice.own.metrics.count - 1];

		text_copy_clean(column, COLUMN_TITLE_SIZE, metric->name);
		text_append(summary, sizeof summary, "added %s", column);
		was_added = adopt(editor, &choice, summary, &err);
	}
	*fault = err.column;
	return was_added;
}

void plan_editor_drop(struct plan_editor *editor, const struct table_column *column)
{
	const struct event *event = column->event;
	struct choice choice;
	char summary[SUMMARY_SIZE] = "";
	const char *joint = ", and with it";

	if (event && strcmp(column->name, event->name) != 0) {
		messages_say(editor->timeline->link->messages,
		             "%s is the growth of %s, and goes only with it; x on %s drops both", column->title,
		             event->title, event->title);
		return;
	}
	choice_copy(&choice, &editor->plan->choice);
	choice_drop(&choice, column->name);
	text_append(summary, sizeof summary, "dropped %s", column->title);
	if (event && figure_is_level(event->figure) && column->options.mode == MODE_RATE) {
		text_append(summary, sizeof summary, "%s %s/s", joint, column->title);
		joint = ",";
	}
	VECTOR_EACH (const struct metric, metric, &editor->plan->metrics) {
		if (event && metric_uses(metric, event->id)) {
			choice_drop(&choice, metric->name);
			text_append(summary, sizeof summary, "%s %s", joint, metric->title);
			joint = ",";
		}
	}
	adopt(editor, &choice, summary, &(struct error){ 0 });
}

bool plan_editor_use_set(struct plan_editor *editor, const struct set *set)
{
	struct choice choice;
	char summary[SUMMARY_SIZE] = "";

	choice_copy(&choice, &editor->plan->choice);
	choice_use_set(&choice, set);
	text_append(summary, sizeof summary, "set %s%s%s", set->name, *set->description ? ": " : "", set->description);
	return adopt(editor, &choice, summary, &(struct error){ 0 });
}

const char *plan_editor_set_refusal(struct plan_editor *editor, const struct set *wanted)
{
	VECTOR_EACH (const struct set, set, editor->setup->sets) {
		struct error why;

		if (set_index == editor->set_refusals.count)
			vector_push(&editor->set_refusals, plan_try_set(editor->setup->resolver, set, &why)
			                                           ? NULL
			                                           : alloc_string(why.message));
		if (set == wanted)
			return editor->set_refusals.items[set_index];
	}
	return NULL;
}

bool plan_editor_require_topdown(struct plan_editor *editor)
{
	const char *why = "that takes the top-down shares; choose the set topdown with s among the tasks";

	if (breakdown_applies(&editor->plan->metrics, editor->plan->events))
		return true;
	VECTOR_EACH (const struct set, set, editor->setup->sets)
		if (topdown_set_is(set) && plan_editor_set_refusal(editor, set))
			why = plan_editor_set_refusal(editor, set);
	messages_say(editor->timeline->link->messages, "%s", why);
	return false;
}

const struct event_list *plan_editor_shown_events(const struct plan_editor *editor, const struct snapshot *snapshot)
{
	return editor->setup->selects_events ? editor->plan->events : snapshot->events;
}
