#include "ui/cli/differences.h"

#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"

static void write_name(FILE *out, const struct spec *spec)
{
	fprintf(out, "%s%s%s", spec->name, *spec->title ? " as " : "", spec->title);
}

static bool is_new(const struct spec *spec, const struct vector *known)
{
	const struct spec *old = spec_find(known, spec->name);

	return !old || strcmp(old->title, spec->title) != 0 || strcmp(old->formula, spec->formula) != 0 ||
	       (spec->group && old->group != spec->group);
}

/* A line for each event or group, so that none grows too long. */
static void write_events(FILE *out, const struct vector *events, const struct vector *known)
{
	VECTOR_EACH (const struct spec, event, events) {
		if (!is_new(event, known) || (event->group && !spec_leads_group(events, event)))
			continue;
		fputs(event->group ? "events = {" : "events = ", out);
		VECTOR_EACH (const struct spec, member, events) {
			if (member == event || (event->group && member->group == event->group)) {
				fputs(member == event ? "" : ", ", out);
				write_name(out, member);
			}
		}
		fputs(event->group ? "}\n" : "\n", out);
	}
}

static void write_removals(FILE *out, const struct choice *choice, const struct vector *had, const struct vector *has)
{
	VECTOR_EACH (const struct spec, spec, had)
		if (!spec_find(has, spec->name) && !set_contains(choice->set, spec->name))
			fprintf(out, "without = %s\n", spec->name);
}

static void write_choice(FILE *out, const struct choice *choice, const struct choice *base)
{
	const char *set_name = choice->set ? choice->set->name : "";
	bool starts_anew = strcmp(set_name, base->set ? base->set->name : "") != 0;

	VECTOR_EACH (const char, name, &base->dropped)
		starts_anew |= !text_is_listed(&choice->dropped, name);
	if (starts_anew)
		fprintf(out, "set =%s%s\n", *set_name ? " " : "", set_name);
	VECTOR_EACH (const char, name, &choice->dropped)
		if (starts_anew || !text_is_listed(&base->dropped, name))
			fprintf(out, "without = %s\n", name);
	write_removals(out, choice, &base->own.events, &choice->own.events);
	write_removals(out, choice, &base->own.metrics, &choice->own.metrics);
	write_events(out, &choice->own.events, &base->own.events);
	VECTOR_EACH (const struct spec, metric, &choice->own.metrics) {
		if (!is_new(metric, &base->own.metrics))
			continue;
		fputs("metric ", out);
		write_name(out, metric);
		fprintf(out, " = %s\n", metric->formula);
		if (*metric->help)
			fprintf(out, "help %s = %s\n", metric->name, metric->help);
	}
}

static void write_preferences(FILE *out, const struct preferences *preferences, const struct config_section *base)
{
	if (preferences->interval_ns != base->preferences.interval_ns)
		fprintf(out, "interval = %.15gs\n", (double)preferences->interval_ns / NS_PER_SECOND);
	if (strcmp(preferences->sort, base->preferences.sort) != 0)
		fprintf(out, "sort = %s\n", preferences->sort);
	if (preferences->mode != base->preferences.mode)
		fprintf(out, "mode = %s\n", config_modes[preferences->mode]);
	for (const struct config_flag *flag = config_flags; flag->key; flag++) {
		bool value = *(const bool *)((const char *)preferences + flag->offset);

		if (value != *(const bool *)((const char *)&base->preferences + flag->offset))
			fprintf(out, "%s = %s\n", flag->key, value ? "yes" : "no");
	}
}

char *differences_write(const struct choice *choice, const struct preferences *preferences,
                        const struct config_section *base)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&text, &size));

	write_choice(out, choice, &base->choice);
	write_preferences(out, preferences, base);
	fclose(out);
	return text;
}
