#include "events/sets/set.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/sets/condition.h"
#include "events/sets/topdown_set.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/sysfs.h"

static const struct {
	const char *file, *text;
} built_in[] = {
#include "sets.inc"
};

bool set_is_built_in(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		if (text_after(built_in[i].file, name) && strcmp(built_in[i].file + strlen(name), ".ini") == 0)
			return true;
	return false;
}

void set_free(struct set *set)
{
	vector_free_items(&set->events);
	vector_free_items(&set->metrics);
}

void set_free_all(struct vector *sets)
{
	VECTOR_EACH (struct set, set, sets)
		set_free(set);
	vector_free_items(sets);
}

void set_describe(const struct set *set, struct vector *lines)
{
	char names[EVENT_LIMIT * EVENT_NAME_SIZE] = "events:";
	char clean[sizeof names];

	VECTOR_EACH (const struct spec, event, &set->events)
		text_append(names, sizeof names, "%s %s", event_index ? "," : "", event->name);
	text_copy_clean(clean, sizeof clean, names);
	if (set->events.count)
		vector_push(lines, alloc_string(clean));
	VECTOR_EACH (const struct spec, metric, &set->metrics) {
		text_copy_clean(clean, sizeof clean, metric->formula);
		vector_push(lines, alloc_format("%s = %s", metric->name, clean));
		if (*metric->help)
			vector_push(lines, alloc_format("  %s", metric->help));
	}
}

bool set_contains(const struct set *set, const char *name)
{
	for (size_t list = 0; set && list < 2; list++)
		VECTOR_EACH (const struct spec, spec, list ? &set->metrics : &set->events)
			if (strcasecmp(spec->name, name) == 0)
				return true;
	return false;
}

bool set_matches(const struct set *set, const char *text)
{
	return strcasestr(set->name, text) || strcasestr(set->description, text);
}

static bool read_metric(struct set *set, const char *name, const char *formula, struct spec_origin origin,
                        struct error *err)
{
	char *definition = alloc_format("%s=%s", name, formula);

	origin.indent -= strlen(name) + 1;
	bool added = spec_add_metric(&set->metrics, definition, &origin, err);

	free(definition);
	return added;
}

static bool read_help(struct set *set, const char *name, const char *help, struct error *err)
{
	VECTOR_EACH (struct spec, metric, &set->metrics) {
		if (strcasecmp(metric->name, name) == 0) {
			text_copy_clean(metric->help, sizeof metric->help, help);
			return true;
		}
	}
	return error_usage(err, "there is no metric '%s' above this line; put its help after it", name);
}

bool set_read_spec(struct set *set, const struct inifile_line *line, enum spec_need need, const char *other_keys,
                   struct error *err)
{
	struct spec_origin origin = line->origin;
	const char *metric = inifile_argument(line->key, "metric");
	const char *help = inifile_argument(line->key, "help");

	origin.need = need;
	if (strcasecmp(line->key, "events") == 0) {
		size_t length = strlen(line->value);
		char *list = text_trimmed(line->value, length - (length > 0 && line->value[length - 1] == ','));
		bool added = !*list || spec_add_events(&set->events, list, &origin, err);

		free(list);
		return added;
	}
	if (strcasecmp(line->key, "metric") == 0)
		return error_usage(err, "the metric's name goes before the = sign; write metric NAME = FORMULA");
	if (metric)
		return read_metric(set, metric, line->value, origin, err);
	if (help)
		return read_help(set, help, line->value, err);
	return error_usage(err, "there is no setting '%s' here; use events, metric NAME, help NAME, %s", line->key,
	                   other_keys);
}

static struct set *find(const struct vector *sets, const char *name)
{
	VECTOR_EACH (struct set, set, sets)
		if (strcasecmp(set->name, name) == 0)
			return set;
	return NULL;
}

const struct set *set_find(const struct vector *sets, const char *name, struct error *err)
{
	const struct set *found = find(sets, name);
	char names[sizeof err->message / 2] = "";

	if (found)
		return found;
	VECTOR_EACH (const struct set, set, sets)
		text_append(names, sizeof names, "%s%s", *names ? ", " : "", set->name);
	error_usage(err, "there is no set '%.40s'; use one of %s", name, names);
	return NULL;
}

static bool read_line(struct vector *sets, const char *name, bool is_built_in, const struct inifile_line *line,
                      struct error *err)
{
	char clean[SET_NAME_SIZE];

	text_copy_clean(clean, sizeof clean, name);
	struct set *set = find(sets, clean);

	if (strlen(name) >= SET_NAME_SIZE || strpbrk(name, "\"'"))
		return error_usage(
			err, "the heading above has a name that will not do; use at most %d characters, and no quotes",
			SET_NAME_SIZE - 1);
	if (!set && sets->count >= COUNT_OF(built_in) + SET_LIMIT)
		return error_usage(err, "too many sets; define at most %d", SET_LIMIT);
	if (!set)
		vector_push(sets, set = alloc_zeroed(1, sizeof *set));
	if (!*set->name || set->is_built_in != is_built_in) {
		set_free(set);
		*set = (struct set){ .is_built_in = is_built_in };
		strcpy(set->name, clean);
	}
	if (strcasecmp(line->key, "description") != 0)
		return set_read_spec(set, line, is_built_in ? SPEC_OPTIONAL : SPEC_DEFAULT, "or description", err);
	text_copy_clean(set->description, sizeof set->description, line->value);
	return true;
}

bool set_read_line(struct vector *sets, const char *name, const struct inifile_line *line, struct error *err)
{
	return read_line(sets, name, false, line, err);
}

struct built_in_reader {
	struct vector *sets;
	struct vector pmus;
};

/* For `drop = NAME, ...`, which takes out events and metrics that the CPU has others for. */
static bool drop_specs(struct set *set, const char *list)
{
	struct vector names = { 0 };

	text_split_list(list, &names);
	VECTOR_EACH (const char, name, &names)
		if (!spec_remove(&set->events, name))
			spec_remove(&set->metrics, name);
	vector_free_items(&names);
	return true;
}

/* Lines under [set NAME if CONDITION] amend the set on CPUs where the generic events mean something else. */
static bool visit_built_in(void *context, const struct inifile_line *line, struct error *err)
{
	struct built_in_reader *reader = context;
	const char *heading = inifile_argument(line->section, "set");

	if (!heading)
		return error_usage(err, "this line belongs to no set; put [set NAME] above it");
	const char *condition = strstr(heading, " if ");

	if (condition && !condition_holds(condition + strlen(" if "), &reader->pmus))
		return true;
	char *name = text_trimmed(heading, strcspn(heading, " "));
	bool was_read = strcmp(line->key, "drop") == 0 ? drop_specs(find(reader->sets, name), line->value)
	                                               : read_line(reader->sets, name, true, line, err);

	free(name);
	return was_read;
}

bool set_add_built_in(struct vector *sets, struct error *err)
{
	struct built_in_reader reader = { .sets = sets };
	struct method method;
	bool added = true;

	sysfs_list_pmus(&reader.pmus);
	for (size_t i = 0; added && i < COUNT_OF(built_in); i++)
		added = inifile_parse(built_in[i].text, built_in[i].file, visit_built_in, &reader, err);
	bool has_method = method_choose(&method, method_this_machine(&reader.pmus), &(struct error){ 0 });

	if (added)
		topdown_set_fill(find(sets, TOPDOWN_SET), has_method ? &method : NULL);
	vector_free_items(&reader.pmus);
	return added;
}
