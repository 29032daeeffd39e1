#include "events/plan/plan.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/encode.h"
#include "events/plan/hybrid_metrics.h"
#include "events/plan/omissions.h"
#include "events/plan/plan_groups.h"
#include "events/plan/topdown_plan.h"
#include "events/plan/wildcards.h"
#include "events/sets/metric_expansion.h"
#include "events/sets/topdown_set.h"
#include "src/base/alloc.h"
#include "src/base/text.h"

enum {
	MAX_BREAKPOINTS = 4 /* A thread's debug registers, on x86-64 and on most Arm cores. */
};

struct planner {
	struct resolver *resolver;
	const struct event_list *previous;
	struct plan *plan;
	struct event_list *list;
	struct vector omissions;
	const struct set *set; /* The chosen set, or `topdown` in its place; or NULL. */
	struct set topdown; /* Its formulas depend on what the plan is for. Empty unless it is wanted. */
	struct vector set_events; /* The specs of the chosen set, with its patterns expanded. */
	struct widest_pattern widest;
	bool adds_defaults; /* The events being added now were not named by the user. */
};

static struct event *find_event(struct event_list *list, const char *name, int (*compare)(const char *, const char *))
{
	for (size_t i = 0; i < list->count; i++)
		if (compare(list->events[i].name, name) == 0)
			return &list->events[i];
	return NULL;
}

static const struct vector *events_of(const struct planner *planner, const struct set *set)
{
	return set == planner->set ? &planner->set_events : &set->events;
}

/* A pattern with many matches is the likely cause of any lack of room. Returns false. */
static bool blame_pattern(const struct planner *planner, struct error *err)
{
	return planner->widest.matches > 1 && wildcards_refuse(planner->widest.text, planner->widest.matches, err);
}

static bool has_room(const struct planner *planner, const struct event *event, struct error *err)
{
	const struct event_list *list = planner->list;
	size_t breakpoints = 0;

	if (list->count == EVENT_LIMIT)
		return error_usage(err, "too many events; count at most %d at a time", EVENT_LIMIT) ||
		       blame_pattern(planner, err);
	for (size_t i = 0; i < list->count; i++)
		breakpoints += list->events[i].code.type == PERF_TYPE_BREAKPOINT;
	return event->code.type != PERF_TYPE_BREAKPOINT || breakpoints < MAX_BREAKPOINTS ||
	       error_set(err, "a thread has only %d debug registers; drop another mem: event", MAX_BREAKPOINTS);
}

/* The list's event of this name, which is resolved and added if it is not there yet. NULL on failure. */
static struct event *find_or_add_event(struct planner *planner, const char *name, enum event_role role,
                                       struct error *err)
{
	struct event_list *list = planner->list;
	struct event *listed = find_event(list, name, strcmp);
	struct event event = { 0 };

	if (!listed && role == EVENT_FOR_METRIC)
		listed = find_event(list, name, strcasecmp);
	if (listed) {
		listed->role = role < listed->role ? role : listed->role;
		listed->is_default &= planner->adds_defaults;
		return listed;
	}
	for (size_t i = 0; planner->previous && i < event_list_originals(planner->previous); i++)
		if (strcmp(planner->previous->events[i].name, name) == 0)
			event = planner->previous->events[i];
	enum resolve_purpose purpose = planner->adds_defaults ? RESOLVE_DEFAULT : RESOLVE_COUNTED;

	if ((!event.id && !resolver_resolve(planner->resolver, name, purpose, &event, err)) ||
	    !has_room(planner, &event, err))
		return NULL;
	event.role = role;
	event.is_default = planner->adds_defaults;
	event.group = 0;
	const char *figure_title = figure_types[figure_find(name)].title;

	/* An event from the previous plan may carry a set's title. Only one from perf's name= term belongs to the name.
	 */
	if (!strcasestr(name, "name="))
		text_copy_clean(event.title, sizeof event.title, figure_title ? figure_title : "");
	list->events[list->count] = event;
	return &list->events[list->count++];
}

/* The event `name` cannot be counted, for the reason in `err`. Notes that if the spec is optional, and fails if not. */
static bool omit_or_fail(struct planner *planner, const struct spec *spec, const char *name, struct error *err)
{
	bool is_wrong = err->status == STATUS_USAGE;

	if (spec->origin.need == SPEC_OPTIONAL || (spec->origin.need == SPEC_DEFAULT && !is_wrong)) {
		omissions_add(&planner->omissions, name, err->message);
		return true;
	}
	if (!is_wrong)
		return error_set(err, "cannot %s %s: %s", planner->resolver->recorded ? "show" : "count", name,
		                 err->message);
	return spec_prefix_error(&spec->origin, err);
}

static bool is_dropped(const struct planner *planner, const struct set *set, const char *name)
{
	return set != &planner->plan->choice.own && text_is_listed(&planner->plan->choice.dropped, name);
}

static bool is_default_set(const struct planner *planner, const struct set *set)
{
	return planner->set && set == planner->set ? planner->plan->choice.set_need != SPEC_REQUIRED
	                                           : set == &planner->topdown;
}

static bool add_events(struct planner *planner, const struct set *set, enum event_role role, struct error *err)
{
	planner->adds_defaults = is_default_set(planner, set);
	VECTOR_EACH (const struct spec, spec, events_of(planner, set)) {
		/* CPUs have no memory or I/O events; say so only to a user who asked for those. */
		if (is_dropped(planner, set, spec->name) || (planner->adds_defaults && figure_find(spec->name) &&
		                                             planner->resolver->target->kind == TARGET_CPUS))
			continue;
		struct event *event = find_or_add_event(planner, spec->name, role, err);

		if (!event && !omit_or_fail(planner, spec, spec->name, err))
			return false;
		if (event && *spec->title)
			memcpy(event->title, spec->title, sizeof event->title);
	}
	return true;
}

/* A wrong name in a formula may be meant as a column, or as a subtraction. */
static void suggest_for_operand(struct planner *planner, const char *name, struct error *err)
{
	struct encoding encoding;
	struct error ignored;

	if (strcmp(name, "cpu_ns") == 0 || strcmp(name, "cpu_pct") == 0)
		error_usage(
			err,
			"'%s' is a column, and a formula takes only events and metrics; task-clock is CPU time in ns",
			name);
	for (const char *minus = strchr(name, '-'); minus; minus = strchr(minus + 1, '-')) {
		char *left = text_trimmed(name, (size_t)(minus - name));
		const struct vector *pmus = &planner->resolver->pmus;

		if (encode_event(pmus, left, &encoding, &ignored) &&
		    (strchr("0123456789", minus[1]) || encode_event(pmus, minus + 1, &encoding, &ignored)))
			error_usage(err, "unknown event '%s'; a minus sign needs spaces around it, as in %s - %s", name,
			            left, minus + 1);
		free(left);
	}
}

/* Adds the formula's events to the list. If the metric has to be left out, its name is emptied. */
static bool bind_operands(struct planner *planner, const struct set *set, const struct spec *spec,
                          struct metric *metric, struct error *err)
{
	size_t count_before = planner->list->count;

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		const struct formula_operand *operand = &metric->formula.operands[i];
		bool dropped = is_dropped(planner, set, operand->name);
		const struct event *event =
			dropped ? NULL : find_or_add_event(planner, operand->name, EVENT_FOR_METRIC, err);

		if (event) {
			metric->event_ids[i] = event->id;
			continue;
		}
		planner->list->count = count_before;
		*metric->name = '\0';
		if (dropped)
			return true;
		if (err->status == STATUS_USAGE && !planner->resolver->recorded)
			suggest_for_operand(planner, operand->name, err);
		err->column = spec->origin.indent + operand->column;
		return omit_or_fail(planner, spec, set == &planner->topdown ? spec->name : operand->name, err);
	}
	if (hybrid_metrics_check_metric(planner->list, metric, err))
		return true;
	planner->list->count = count_before;
	*metric->name = '\0';
	return omit_or_fail(planner, spec, spec->name, err);
}

/* A formula is written for whole counts, so its title gets :u if an operand has been narrowed to user mode. */
static void label_scope(struct planner *planner, struct metric *metric, bool is_as_recorded)
{
	bool narrowed = false;
	bool whole = false;

	/* For a metric of the recorded run, the recording has that title and the notice already. */
	if (is_as_recorded && strstr(metric->title, ":u"))
		return;
	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		const struct event *event = metric_operand(metric, planner->list, i);

		narrowed |= event_is_narrowed(event);
		whole |= event->scope == SCOPE_BOTH;
	}
	if (narrowed)
		text_append(metric->title, sizeof metric->title, ":u");
	if (narrowed && whole && !is_as_recorded)
		vector_push(
			&planner->plan->notices,
			alloc_format(
				"%s mixes user-mode counts with whole ones, so it misleads for threads that work in "
				"the kernel; run as root",
				metric->name));
}

static bool is_event(const void *context, const char *name)
{
	const struct resolver *resolver = context;
	struct error ignored;

	if (resolver->recorded)
		return replay_plan_resolve(resolver->recorded, name, &(struct event){ 0 }, &ignored);
	return shares_is_input(name) || encode_event(&resolver->pmus, name, &(struct encoding){ 0 }, &ignored);
}

static bool read_formula(struct planner *planner, const struct set *set, const struct spec *spec, struct metric *metric,
                         struct error *err)
{
	struct choice choice = planner->plan->choice;
	struct metric_expansion expansion = { &choice, is_event, planner->resolver };

	choice.set = planner->set;
	if (metric_expansion_parse(&expansion, spec, &metric->formula, metric->text, err))
		return bind_operands(planner, set, spec, metric, err);
	*metric->name = '\0';
	err->column += spec->origin.indent;
	return omit_or_fail(planner, spec, spec->name, err);
}

static bool add_metric(struct planner *planner, const struct set *set, const struct spec *spec, struct error *err)
{
	struct metric *metric = alloc_zeroed(1, sizeof *metric);

	text_copy_clean(metric->name, sizeof metric->name, spec->name);
	text_copy_clean(metric->title, sizeof metric->title, *spec->title ? spec->title : spec->name);
	snprintf(metric->description, sizeof metric->description, "%s", *spec->help ? spec->help : spec->formula);
	bool added = read_formula(planner, set, spec, metric, err);

	if (!added || !*metric->name) {
		free(metric);
		return added;
	}
	label_scope(planner, metric,
	            planner->resolver->recorded && replay_plan_group(planner->resolver->recorded, metric));
	vector_push(&planner->plan->metrics, metric);
	return planner->plan->metrics.count <= METRIC_LIMIT ||
	       error_usage(err, "too many metrics; show at most %d at a time", METRIC_LIMIT);
}

static bool add_metrics(struct planner *planner, const struct set *set, struct error *err)
{
	const struct set *own = &planner->plan->choice.own;

	planner->adds_defaults = is_default_set(planner, set);
	VECTOR_EACH (const struct spec, spec, &set->metrics) {
		bool is_replaced = set != own && spec_find(&own->metrics, spec->name);

		if (!is_replaced && !is_dropped(planner, set, spec->name) && !add_metric(planner, set, spec, err))
			return false;
	}
	return true;
}

static bool is_hardware(const struct event *event, uint64_t config)
{
	return event->code.type == PERF_TYPE_HARDWARE && event->code.config == config;
}

static bool count_the_same_work(const struct event *a, const struct event *b)
{
	return a->scope == b->scope && a->code.exclude_guest == b->code.exclude_guest &&
	       a->code.exclude_host == b->code.exclude_host && a->code.exclude_idle == b->code.exclude_idle &&
	       a->misses_some_cores == b->misses_some_cores && a->missing_cores == b->missing_cores;
}

/* IPC is shown whenever instructions and cycles are both counted. */
static void add_ipc(struct planner *planner)
{
	const struct event *end = planner->list->events + planner->list->count;
	struct spec spec = { IPC_METRIC, "IPC", .help = "instructions per cycle; below 1 suggests stalls" };
	struct plan *plan = planner->plan;
	struct error ignored;

	VECTOR_EACH (const struct metric, metric, &plan->metrics)
		if (strcasecmp(metric->name, spec.name) == 0)
			return;
	for (const struct event *instructions = planner->list->events; instructions < end; instructions++)
		for (const struct event *cycles = planner->list->events; cycles < end && !*spec.formula; cycles++)
			if (is_hardware(instructions, PERF_COUNT_HW_INSTRUCTIONS) &&
			    is_hardware(cycles, PERF_COUNT_HW_CPU_CYCLES) && count_the_same_work(instructions, cycles))
				snprintf(spec.formula, sizeof spec.formula, "{%s} / {%s}", instructions->name,
				         cycles->name);
	if (*spec.formula && plan->metrics.count < METRIC_LIMIT && !text_is_listed(&plan->choice.dropped, spec.name))
		add_metric(planner, &plan->choice.own, &spec, &ignored);
}

static bool form_groups(struct planner *planner, struct error *err)
{
	return plan_groups_form(planner->plan, &planner->set_events, planner->previous, planner->resolver, err) ||
	       (err->status == STATUS_USAGE && blame_pattern(planner, err));
}

/*
 * A metric's name becomes a field in CSV and a column to sort by, so it must differ from the fixed fields of
 * version 1.0. The lists must not grow, or a metric that works would be refused: in CSV, a later field gives way to the
 * metric.
 */
static bool check_names(const struct planner *planner, struct error *err)
{
	const char *fields =
		planner->resolver->target->kind == TARGET_CPUS
			? " type time interval cpu online cpu_pct cpu_ns coverage estimated scope "
			: " type time interval pid tid name user state threads exited cpu_pct wait_pct "
			  "blocked_pct cpu_ns wait_ns blocked_ns coverage estimated scope resident processor ";

	VECTOR_EACH (const struct metric, metric, &planner->plan->metrics) {
		char word[METRIC_NAME_SIZE + 2];

		snprintf(word, sizeof word, " %s ", metric->name);
		if (strstr(fields, word) || find_event(planner->list, metric->name, strcmp))
			return error_usage(err, "another column is named '%s' already; give the metric another name",
			                   metric->name);
	}
	return true;
}

static bool has_anything_of(const struct planner *planner, const struct set *set)
{
	VECTOR_EACH (const struct spec, spec, events_of(planner, set))
		if (find_event(planner->list, spec->name, strcmp))
			return true;
	VECTOR_EACH (const struct metric, metric, &planner->plan->metrics)
		if (spec_find(&set->metrics, metric->name))
			return true;
	return false;
}

/* The user's own patterns are replaced for good, so that each of their events can be dropped by itself. */
static void expand_patterns(struct planner *planner)
{
	struct choice *choice = &planner->plan->choice;
	struct vector own = { 0 };

	if (choice->set)
		wildcards_expand(planner->resolver, &choice->set->events, &planner->set_events, &planner->widest);
	wildcards_expand(planner->resolver, &choice->own.events, &own, &planner->widest);
	vector_free_items(&choice->own.events);
	choice->own.events = own;
}

/* Top-down shares that nobody has asked for are left out in silence where the CPU lacks them. */
static void choose_set(struct planner *planner)
{
	const struct choice *choice = &planner->plan->choice;
	bool is_topdown = topdown_set_is(choice->set);
	struct error why;

	planner->set = is_topdown ? &planner->topdown : choice->set;
	if ((is_topdown || choice->adds_topdown) &&
	    !topdown_plan_make_set(planner->resolver, &planner->topdown, &why) && is_topdown)
		omissions_add(&planner->omissions, "top-down", why.message);
}

static bool fill_plan(struct planner *planner, struct error *err)
{
	const struct choice *choice = &planner->plan->choice;
	const struct set *set = planner->set;

	if ((set && !add_events(planner, set, EVENT_OF_SET, err)) ||
	    !add_events(planner, &choice->own, EVENT_ASKED_FOR, err) || (set && !add_metrics(planner, set, err)) ||
	    (set != &planner->topdown && !add_metrics(planner, &planner->topdown, err)) ||
	    !add_metrics(planner, &choice->own, err))
		return false;
	if (set && choice->set_need == SPEC_REQUIRED && choice->dropped.count == 0 && !has_anything_of(planner, set))
		return error_set(err, "cannot %s the set %s: %s", planner->resolver->recorded ? "show" : "count",
		                 set->name, omissions_first_reason(&planner->omissions));
	planner->adds_defaults = true;
	add_ipc(planner);
	return (planner->resolver->recorded || form_groups(planner, err)) && check_names(planner, err);
}

static struct plan *make_plan(struct resolver *resolver, const struct choice *choice, const struct plan *previous,
                              struct error *err)
{
	struct plan *plan = alloc_zeroed(1, sizeof *plan);
	struct planner planner = { resolver, previous ? previous->events : NULL, plan, .list = event_list_create() };

	choice_copy(&plan->choice, choice);
	plan->events = planner.list;
	choose_set(&planner);
	expand_patterns(&planner);
	bool made = fill_plan(&planner, err);

	if (made) {
		omissions_explain(&planner.omissions, resolver, plan->events, &plan->notices);
		omissions_summarise(&planner.omissions, resolver, plan->events, plan->limits, sizeof plan->limits);
	}
	vector_free_items(&planner.omissions);
	vector_free_items(&planner.set_events);
	set_free(&planner.topdown);
	if (!made) {
		plan_free(plan);
		return NULL;
	}
	resolver->counts_topdown = false;
	VECTOR_EACH (const struct metric, metric, &plan->metrics)
		resolver->counts_topdown |= metric_share(metric) != SHARE_NONE;
	if (previous && event_list_equals(previous->events, plan->events)) {
		event_list_release(plan->events);
		plan->events = event_list_retain(previous->events);
	}
	return plan;
}

struct plan *plan_make(struct resolver *resolver, const struct choice *choice, const struct plan *previous,
                       struct error *err)
{
	struct plan *plan = make_plan(resolver, choice, previous, err);
	struct choice without_topdown = *choice;

	/* Shares that nobody has asked for must not use up the room for what the user has. */
	without_topdown.adds_topdown = false;
	return plan || !choice->adds_topdown ? plan : make_plan(resolver, &without_topdown, previous, err);
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	choice_free(&plan->choice);
	event_list_release(plan->events);
	vector_free_items(&plan->metrics);
	vector_free_items(&plan->notices);
	free(plan);
}

bool plan_try_set(struct resolver *resolver, const struct set *set, struct error *why)
{
	bool counts_topdown = resolver->counts_topdown;
	struct plan *plan = plan_make(resolver, &(struct choice){ .set = set, .set_need = SPEC_REQUIRED }, NULL, why);
	bool works = plan != NULL;

	resolver->counts_topdown = counts_topdown;
	plan_free(plan);
	return works;
}
