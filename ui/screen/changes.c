#include "ui/screen/changes.h"

#include <string.h>

#include "src/base/text.h"

static bool send_events(struct screen *screen, struct event_list *events)
{
	bool sent = state_send(screen,
	                       &(struct command){ .kind = COMMAND_SWITCH_EVENTS, .events = event_list_retain(events) });

	if (!sent)
		event_list_release(events);
	return sent;
}

static void show_plan(struct screen *screen, struct plan *plan)
{
	struct task_settings *settings = &screen->setup.settings;
	struct columns columns;

	screen->setup.plan = plan;
	settings->metrics = &plan->metrics;
	screen->layout.count = 0; /* It points into the plan before. */
	task_list_all_columns(&columns, plan->events, settings);
	if (columns_find(&columns, settings->sort) < 0 && !state_is_replay(screen))
		stpcpy(settings->sort, task_list_default_sort(settings));
}

/* Frees the choice. `done` is what to say if it works. */
static bool adopt(struct screen *screen, struct choice *choice, const char *done, struct error *err)
{
	struct plan *before = screen->setup.plan;
	struct plan *plan = plan_make(screen->setup.resolver, choice, before, err);
	bool switches = plan && plan->events != before->events && !state_is_replay(screen);

	choice_free(choice);
	if (!plan)
		state_say(screen, "%s", err->message);
	else if (switches && screen->is_rewound)
		state_say(screen,
		          "this is the past, and that would change the events of the present; return there first");
	if (!plan || (switches && (screen->is_rewound || !send_events(screen, plan->events)))) {
		plan_free(plan);
		return false;
	}
	size_t known = screen->notices.count;
	const char *news = state_take_notices(screen, &plan->notices);

	if (screen->setup.recorder)
		screen->setup.record_plan(screen->setup.recorder, plan, &screen->notices, known);

	if (plan->choice.set != before->choice.set) /* The header says what a set lacks, and the help says why. */
		news = NULL;
	if (!news && switches && screen->held)
		news = "this interval has the events of its time, so press Space to see it";
	state_say(screen, "%s%s%s", done, news ? "; " : "", news ? news : "");
	show_plan(screen, plan);
	if (switches && !screen->fallback)
		screen->fallback = before;
	else
		plan_free(before);
	return true;
}

void changes_confirm(struct screen *screen, const struct snapshot *snapshot)
{
	if (snapshot->events != screen->setup.plan->events)
		return;
	plan_free(screen->fallback);
	screen->fallback = NULL;
}

void changes_undo(struct screen *screen, const struct update *refusal)
{
	struct plan *refused = screen->setup.plan;

	if (refusal->events != refused->events || !screen->fallback)
		return; /* A later switch is on its way. */
	show_plan(screen, screen->fallback);
	screen->fallback = NULL;
	plan_free(refused);
	send_events(screen, screen->setup.plan->events); /* An earlier switch may have gone through meanwhile. */
	state_say(screen, "the events stay as they were: %s", refusal->message);
}

/* Brings the column into sight once it is there. */
static void select_column(struct screen *screen, const char *name)
{
	snprintf(screen->cursors[screen->task_view].column, COLUMN_TITLE_SIZE, "%s", name);
}

static bool refuse(struct screen *screen, struct choice *choice, const struct error *err)
{
	choice_free(choice);
	state_say(screen, "%s", err->message);
	return false;
}

static bool has_column(const struct screen *screen, const char *name)
{
	const struct event_list *events = screen->setup.plan->events;

	for (const struct event *event = events->events; event < events->events + events->count; event++)
		if (strcmp(event->name, name) == 0)
			return event->role == EVENT_ASKED_FOR ||
			       (event->role == EVENT_OF_SET && event->figure != FIGURE_CPU_NS);
	return false;
}

bool changes_add_events(struct screen *screen, const char *list)
{
	struct choice typed = { 0 };
	struct choice choice;
	struct error err;
	char done[PROMPT_SIZE] = "added";
	char last[EVENT_NAME_SIZE] = "";
	bool is_new = false;

	if (!choice_add_events(&typed, list, &err))
		return refuse(screen, &typed, &err);
	VECTOR_EACH (const struct spec, event, &typed.own.events) {
		text_append(done, sizeof done, "%s %s", event_index ? "," : "", event->name);
		stpcpy(last, event->name);
		is_new |= event->group || !has_column(screen, event->name);
	}
	choice_free(&typed);
	if (is_new) {
		choice_copy(&choice, &screen->setup.plan->choice);
		if (!(choice_add_events(&choice, list, &err) ? adopt(screen, &choice, done, &err)
		                                             : refuse(screen, &choice, &err)))
			return false;
	} else {
		state_say(screen, "%s is being counted already; its column is selected", last);
	}
	select_column(screen, last);
	return true;
}

bool changes_add_metric(struct screen *screen, const char *definition, size_t *fault)
{
	struct choice choice;
	struct error err = { 0 };
	char name[METRIC_NAME_SIZE] = "";
	char done[sizeof name + 8] = "";

	choice_copy(&choice, &screen->setup.plan->choice);
	bool added = choice_add_metric(&choice, definition, "", &err) || refuse(screen, &choice, &err);

	if (added) {
		const struct spec *item = choice.own.metrics.items[choice.own.metrics.count - 1];

		text_copy_clean(name, sizeof name, item->name);
		text_append(done, sizeof done, "added %s", name);
		added = adopt(screen, &choice, done, &err);
	}
	if (added)
		select_column(screen, name);
	*fault = err.column;
	return added;
}

bool changes_use_set(struct screen *screen, const struct set *set)
{
	struct choice choice;
	struct error err;
	char done[SET_NAME_SIZE + SPEC_HELP_SIZE + 8] = "";

	choice_copy(&choice, &screen->setup.plan->choice);
	choice_use_set(&choice, set);
	text_append(done, sizeof done, "set %s%s%s", set->name, *set->description ? ": " : "", set->description);
	if (!adopt(screen, &choice, done, &err))
		return false;
	select_column(screen, "");
	return true;
}

void changes_drop_column(struct screen *screen, int key)
{
	const struct column *column = state_column(screen);
	struct choice choice;
	struct error err;
	char done[PROMPT_SIZE] = "";

	if (!column || (!column->event && !column->metric)) {
		state_say(screen, "only an event or a metric can be dropped; select one with the arrow keys first");
		return;
	}
	if (column->event && state_is_replay(screen)) {
		state_say(screen,
		          "the columns follow the recording; choose among its events with pfmtop replay FILE -e");
		return;
	}
	if (column->event && state_shows_past(screen)) {
		state_refuse_in_past(screen);
		return;
	}
	choice_copy(&choice, &screen->setup.plan->choice);
	choice_drop(&choice, column_name(column));
	text_append(done, sizeof done, "dropped %s", column_name(column));
	VECTOR_EACH (const struct metric, metric, &screen->setup.plan->metrics) {
		if (column->event && metric_uses(metric, column->event->id)) {
			choice_drop(&choice, metric->name);
			text_append(done, sizeof done, ", and with it %s", metric->name);
		}
	}
	adopt(screen, &choice, done, &err);
}

void changes_save(struct screen *screen, int key)
{
	const struct screen_setup *setup = &screen->setup;
	const struct task_settings *settings = &setup->settings;
	struct preferences preferences = setup->preferences;
	struct error err;

	stpcpy(preferences.sort, strcmp(settings->sort, task_list_default_sort(settings)) == 0 ? "" : settings->sort);
	preferences.reversed = settings->reversed;
	preferences.hide_idle = settings->hide_idle;
	if (!screen->has_ended) /* The end of a run turns to the totals by itself. */
		preferences.mode = settings->mode;
	if (settings->nesting != NESTING_THREADS && !settings->of_cpus)
		preferences.threads = settings->nesting == NESTING_TREE;
	if (setup->save(setup->config_path, &setup->plan->choice, &preferences, &err))
		state_say(screen, "saved the set-up in %s", setup->config_path);
	else
		state_say(screen, "%s", err.message);
}
