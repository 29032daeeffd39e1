#include "events/plan/wildcards.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/encode.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/tracepoints.h"

bool wildcards_refuse(const char *pattern, size_t matches, struct error *err)
{
	const char *others = matches > EVENT_LIMIT ? "," : ", which with the other events is too many,";

	if (text_after(pattern, "syscalls:"))
		return error_usage(err,
		                   "'%s' matches %zu tracepoints%s and at most %d events count at a time; see all "
		                   "system calls by name with pfmtop syscalls or the S key, or narrow the pattern",
		                   pattern, matches, others, EVENT_LIMIT);
	return error_usage(
		err,
		"'%s' matches %zu tracepoints%s and at most %d events count at a time; narrow the pattern%s, "
		"after listing them with pfmtop events '%.*s'",
		pattern, matches, others, EVENT_LIMIT, matches > EVENT_LIMIT ? "" : " or drop other events",
		(int)encode_base_length(pattern), pattern);
}

static bool match_recorded(const struct recorded_events *recorded, const char *pattern, struct vector *names,
                           struct error *err)
{
	VECTOR_EACH (const struct event, event, recorded->events)
		if (fnmatch(pattern, event->name, FNM_CASEFOLD) == 0)
			vector_push(names, alloc_string(event->name));
	return names->count || replay_plan_resolve(recorded, pattern, &(struct event){ 0 }, err);
}

static bool match_tracepoints(const char *pattern, struct vector *names, struct error *err)
{
	size_t length = encode_base_length(pattern);
	char *base = text_trimmed(pattern, length);
	struct vector found = { 0 };

	tracepoints_match(base, &found);
	VECTOR_EACH (const char, name, &found)
		vector_push(names, alloc_format("%s%s", name, pattern + length));
	vector_free_items(&found);
	free(base);
	return names->count ||
	       (tracepoints_check(err) &&
	        error_usage(err, "'%s' matches no tracepoint; list them with pfmtop events --pmu tracepoint", pattern));
}

bool wildcards_match(const struct resolver *resolver, const char *pattern, struct vector *names, struct error *err)
{
	bool has_any = resolver->recorded ? match_recorded(resolver->recorded, pattern, names, err)
	                                  : match_tracepoints(pattern, names, err);

	return has_any && (names->count <= EVENT_LIMIT || wildcards_refuse(pattern, names->count, err));
}

static void add_matches(const struct spec *pattern, const struct vector *names, struct vector *expanded)
{
	bool has_one_system = strcspn(pattern->name, ":") < strcspn(pattern->name, TRACEPOINT_WILDCARDS);

	VECTOR_EACH (const char, name, names) {
		struct spec spec = *pattern;
		const char *short_name = has_one_system && strchr(name, ':') ? strchr(name, ':') + 1 : "";

		text_copy_clean(spec.name, sizeof spec.name, name);
		/* One title cannot serve several columns. Leaving out the system that all share makes them narrower. */
		if (names->count > 1)
			text_copy_clean(spec.title, sizeof spec.title, short_name);
		if (!spec_find(expanded, spec.name))
			spec_add_copy(expanded, &spec);
	}
}

void wildcards_expand(const struct resolver *resolver, const struct vector *specs, struct vector *expanded,
                      struct widest_pattern *widest)
{
	VECTOR_EACH (const struct spec, spec, specs) {
		struct vector names = { 0 };

		if (encode_is_pattern(spec->name) &&
		    wildcards_match(resolver, spec->name, &names, &(struct error){ 0 }))
			add_matches(spec, &names, expanded);
		else
			spec_add_copy(expanded, spec);
		if (names.count > widest->matches && names.count <= EVENT_LIMIT) {
			memcpy(widest->text, spec->name, sizeof widest->text);
			widest->matches = names.count;
		}
		vector_free_items(&names);
	}
}
