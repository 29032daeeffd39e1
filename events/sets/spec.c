#include "events/sets/spec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

struct spec *spec_find(const struct vector *specs, const char *name)
{
	VECTOR_EACH (struct spec, spec, specs)
		if (strcmp(spec->name, name) == 0)
			return spec;
	return NULL;
}

unsigned spec_last_group(const struct vector *specs)
{
	unsigned last = 0;

	VECTOR_EACH (const struct spec, spec, specs)
		last = spec->group > last ? spec->group : last;
	return last;
}

bool spec_leads_group(const struct vector *specs, const struct spec *spec)
{
	VECTOR_EACH (const struct spec, other, specs)
		if (other->group == spec->group)
			return other == spec && spec->group;
	return false;
}

bool spec_remove(struct vector *specs, const char *name)
{
	struct spec *spec = spec_find(specs, name);
	bool found = vector_remove(specs, spec);

	free(spec);
	return found;
}

void spec_add_copy(struct vector *specs, const struct spec *spec)
{
	struct spec *earlier = spec_find(specs, spec->name);

	if (earlier)
		*earlier = *spec;
	else
		vector_push(specs, alloc_copy(spec, sizeof *spec));
}

bool spec_prefix_error(const struct spec_origin *origin, struct error *err)
{
	const char *place = origin->place;

	if (err->column)
		return error_prefix(err, "%s%scolumn %zu", place, *place ? ", " : "", err->column);
	return *place && error_prefix(err, "%s", place);
}

/* Reads "NAME" or "NAME as TITLE". False if the name, with `suffix` added, does not fit into `size`. */
static bool read_name_and_title(struct spec *spec, const char *text, size_t length, const char *suffix, size_t size)
{
	char *full_text = text_trimmed(text, length);
	char *as = strcasestr(full_text, " as ");
	char *name = text_trimmed(full_text, as ? (size_t)(as - full_text) : strlen(full_text));
	bool fits = strlen(name) + strlen(suffix) < size;

	if (as)
		text_copy_clean(spec->title, sizeof spec->title, as + strlen(" as") + strspn(as + strlen(" as"), " "));
	snprintf(spec->name, sizeof spec->name, "%s%s", name, *name ? suffix : "");
	free(name);
	free(full_text);
	return fits;
}

/*
 * An event's name runs up to the next comma or brace, except for commas between a PMU's two slashes. A breakpoint's one
 * slash starts no such pair.
 */
static size_t name_length(const char *text)
{
	bool is_breakpoint = text_after(text + strspn(text, TEXT_SPACE), "mem:");
	size_t length = strcspn(text, is_breakpoint ? ",{}" : ",{}/");
	const char *second = text[length] == '/' ? strchr(text + length + 1, '/') : NULL;

	length = second ? (size_t)(second - text) : length;
	return length + strcspn(text + length, ",{}");
}

static bool add_event(struct vector *specs, struct spec spec, const char **text, const char *suffix, struct error *err)
{
	size_t length = name_length(*text);

	if (!read_name_and_title(&spec, *text, length, suffix, EVENT_NAME_SIZE))
		return error_usage(err, "the event name '%.20s...' is too long; use at most %d characters", spec.name,
		                   EVENT_NAME_SIZE - 1);
	if (!*spec.name)
		return error_usage(err, "an event name in the list is empty; write a list as a,b and a group as {a,b}");
	if (specs->count > EVENT_LIMIT)
		return error_usage(err, "too many events; count at most %d at a time", EVENT_LIMIT);
	const struct spec *earlier = spec_find(specs, spec.name);
	unsigned earlier_group = earlier ? earlier->group : 0;

	/* Groups that share an event become one. */
	spec.group = spec.group ? spec.group : earlier_group;
	VECTOR_EACH (struct spec, other, specs)
		other->group = earlier_group && other->group == earlier_group ? spec.group : other->group;
	spec_add_copy(specs, &spec);
	*text += length;
	return true;
}

/* `*text` is at the opening brace. What follows the closing one are modifiers for each member. */
static bool add_group(struct vector *specs, struct spec spec, const char **text, struct error *err)
{
	const char *end = *text + 1 + strcspn(*text + 1, "{}");

	if (*end != '}')
		return error_usage(err, "a group is not closed before the next or the end; write it as {a,b}");
	size_t suffix_length = strcspn(end + 1, ",{}");
	char *suffix = text_trimmed(end + 1, suffix_length);
	bool added = !*suffix || *suffix == ':' ||
	             error_usage(err, "'%s' follows a group; write it as {a,b}, or as {a,b}:u", suffix);

	spec.group = spec_last_group(specs) + 1;
	while (added && *text < end) {
		++*text;
		added = add_event(specs, spec, text, suffix, err);
	}
	free(suffix);
	*text = end + 1 + suffix_length;
	return added;
}

bool spec_add_events(struct vector *specs, const char *list, const struct spec_origin *origin, struct error *err)
{
	struct spec spec = { .origin = *origin };

	do {
		list += strspn(list, TEXT_SPACE);
		if (!(*list == '{' ? add_group(specs, spec, &list, err) : add_event(specs, spec, &list, "", err)))
			return false;
		if (*list && *list != ',')
			return error_usage(err, "'%c' is out of place in the list; write a group as {a,b}", *list);
	} while (*list++);
	return true;
}

static bool is_metric_name(const char *name)
{
	char clean[METRIC_NAME_SIZE];

	text_copy_clean(clean, sizeof clean, name);
	/* These characters would end the name in a list or in the config. */
	return *name && strcmp(clean, name) == 0 && !strpbrk(name, " ,:;#{}");
}

bool spec_add_metric(struct vector *specs, const char *definition, const struct spec_origin *origin, struct error *err)
{
	struct spec spec = { .origin = *origin };
	size_t length = strcspn(definition, "={");

	if (definition[length] != '=')
		return error_usage(err, "the formula has no name; write it as NAME=FORMULA");
	if (!read_name_and_title(&spec, definition, length, "", METRIC_NAME_SIZE) || !is_metric_name(spec.name))
		return error_usage(err,
		                   "'%.*s' will not do as a metric's name; use 1 to %d characters, and no space, "
		                   "comma, colon, semicolon, # or brace",
		                   METRIC_NAME_SIZE, spec.name, METRIC_NAME_SIZE - 1);
	const char *text = definition + length + 1 + strspn(definition + length + 1, TEXT_SPACE);
	struct formula *formula = alloc_zeroed(1, sizeof *formula);
	bool parsed = formula_parse(formula, text, err);

	free(formula);
	spec.origin.indent += (size_t)(text - definition);
	if (!parsed) {
		err->column += spec.origin.indent;
		return false;
	}
	if (specs->count > METRIC_LIMIT)
		return error_usage(err, "too many metrics; show at most %d at a time", METRIC_LIMIT);
	snprintf(spec.formula, sizeof spec.formula, "%s", text);
	for (char *c = spec.formula; (c = strpbrk(c, "\t\r\n"));)
		*c = ' ';
	spec_remove(specs, spec.name); /* The newest metric must always be the last. */
	spec_add_copy(specs, &spec);
	return true;
}
