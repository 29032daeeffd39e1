#include "events/plan/replay_plan.h"

#include <string.h>

#include "events/parse/generic.h"
#include "src/base/text.h"

static int name_match_rank(const struct event *event, const char *name)
{
	struct event_code code = { 0 };

	if (strcasecmp(event->name, name) == 0)
		return strcmp(event->name, name) == 0 ? 3 : 2;
	return event->asked_scope == SCOPE_BOTH && generic_parse(name, &code) && code.type == event->code.type &&
	       code.config == event->code.config;
}

bool replay_plan_resolve(const struct recorded_events *recorded, const char *name, struct event *event,
                         struct error *err)
{
	char names[400] = "";
	int best = 0;

	VECTOR_EACH (const struct event, known, recorded->events) {
		text_append(names, sizeof names, "%s%s", *names ? ", " : "", known->name);
		if (name_match_rank(known, name) > best) {
			best = name_match_rank(known, name);
			*event = *known;
			text_copy_clean(event->name, sizeof event->name, name);
		}
	}
	if (best || !*names)
		return best || error_set(err, "the recording has no counts of events; record again on the screen");
	return error_set(err, "it is not in the recording; use %s, or record again with it", names);
}

static const struct metric_definition *find_definition(const struct recorded_events *recorded, const char *name)
{
	const struct metric_definition *latest = NULL;

	VECTOR_EACH (const struct metric_definition, definition, recorded->definitions)
		latest = strcmp(definition->name, name) == 0 ? definition : latest;
	return latest;
}

struct spec replay_plan_spec(const struct metric_definition *definition)
{
	struct spec spec = { .origin.need = SPEC_OPTIONAL };

	text_copy_clean(spec.name, METRIC_NAME_SIZE, definition->name);
	text_copy_clean(spec.title, sizeof spec.title, definition->title);
	text_copy_clean(spec.help, sizeof spec.help, definition->help);
	text_copy_clean(spec.formula, sizeof spec.formula, definition->formula);
	return spec;
}

void replay_plan_choose(const struct recorded_events *recorded, size_t other_metrics, struct choice *choice)
{
	VECTOR_EACH (const struct event, event, recorded->events) {
		struct spec spec = { .origin.need = SPEC_OPTIONAL };

		memcpy(spec.name, event->name, sizeof spec.name);
		if (event_index < EVENT_LIMIT)
			spec_add_copy(&choice->own.events, &spec);
	}
	VECTOR_EACH (const struct metric_definition, definition, recorded->definitions) {
		struct spec spec = replay_plan_spec(definition);

		spec_add_copy(&choice->own.metrics, &spec);
		if (choice->own.metrics.count + other_metrics > METRIC_LIMIT)
			spec_remove(&choice->own.metrics, ((const struct spec *)choice->own.metrics.items[0])->name);
	}
}

bool replay_plan_group(const struct recorded_events *recorded, struct metric *metric)
{
	const struct metric_definition *definition = find_definition(recorded, metric->name);
	bool is_the_same = definition && strcmp(definition->formula, metric->text) == 0;

	for (size_t i = 0; i < EVENT_LIMIT; i++)
		metric->grouped_ids[i] = is_the_same ? (unsigned)definition->event_ids[i] : metric->event_ids[i];
	return is_the_same;
}

struct metric_definition metric_to_definition(const struct metric *metric)
{
	struct metric_definition definition = { 0 };

	text_copy_clean(definition.name, sizeof definition.name, metric->name);
	text_copy_clean(definition.title, sizeof definition.title, metric->title);
	text_copy_clean(definition.formula, sizeof definition.formula, metric->text);
	if (strcmp(metric->description, metric->text) != 0)
		text_copy_clean(definition.help, sizeof definition.help, metric->description);
	for (size_t i = 0; i < metric->formula.operand_count; i++)
		definition.event_ids[i] = metric->grouped_ids[i];
	return definition;
}
