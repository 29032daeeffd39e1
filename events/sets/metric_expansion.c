#include "events/sets/metric_expansion.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

/* A metric that is being written out, and the one whose formula has led to it. */
struct expansion_step {
	const struct metric_expansion *expansion;
	const struct spec *spec;
	const struct expansion_step *user;
	size_t depth;
};

static const struct spec *find_in(const struct choice *choice, const char *name,
                                  int (*compare)(const char *, const char *))
{
	const struct set *sets[] = { &choice->own, choice->set };

	for (size_t i = 0; i < COUNT_OF(sets) && sets[i]; i++)
		VECTOR_EACH (const struct spec, spec, &sets[i]->metrics)
			if (compare(spec->name, name) == 0)
				return spec;
	return NULL;
}

static const struct spec *find_metric(const struct metric_expansion *expansion, const char *name)
{
	static const struct spec ipc = { IPC_METRIC, .formula = "instructions / cycles" };
	const struct spec *found = find_in(expansion->choice, name, strcmp);

	found = found ? found : find_in(expansion->choice, name, strcasecmp);
	found = found || strcasecmp(name, ipc.name) != 0 ? found : &ipc;
	return found && !expansion->is_event(expansion->context, name) ? found : NULL;
}

/* Lists the metrics from `first` to the step's, each of which uses the next. */
static void describe_chain(const struct expansion_step *step, const struct spec *first, char *text, size_t size)
{
	if (step->spec != first)
		describe_chain(step->user, first, text, size);
	text_append(text, size, "%s%s", step->spec->name, step->spec == first ? " uses " : ", which uses ");
}

static bool replace_metric(const void *context, const char *name, char replacement[FORMULA_SIZE], struct error *err)
{
	const struct expansion_step *step = context;
	const struct spec *used = find_metric(step->expansion, name);
	char chain[400] = "";

	for (const struct expansion_step *earlier = step; used && earlier; earlier = earlier->user) {
		if (earlier->spec != used)
			continue;
		describe_chain(step, used, chain, sizeof chain);
		return error_usage(err, "a metric cannot use itself, but %s%s; write one of them with events alone",
		                   chain, used->name);
	}
	if (used && step->depth == METRIC_LIMIT)
		return error_usage(err, "too many metrics; show at most %d at a time", METRIC_LIMIT);
	return !used || formula_replace(used->formula, replace_metric,
	                                &(struct expansion_step){ step->expansion, used, step, step->depth + 1 },
	                                replacement, err);
}

/* The column of the first operand of `written` that is this event, or that leads to it. */
static size_t find_column(const struct expansion_step *step, const struct formula *written, const char *event)
{
	for (const struct formula_operand *operand = written->operands;
	     operand < written->operands + written->operand_count; operand++) {
		char replacement[FORMULA_SIZE] = "";

		replace_metric(step, operand->name, replacement, &(struct error){ 0 });
		if (*replacement ? strstr(replacement, event) != NULL : strcmp(operand->name, event) == 0)
			return operand->column;
	}
	return 1;
}

bool metric_expansion_parse(const struct metric_expansion *expansion, const struct spec *spec, struct formula *formula,
                            char text[FORMULA_SIZE], struct error *err)
{
	struct expansion_step step = { expansion, .spec = spec };
	struct formula written;

	if (!formula_parse(&written, spec->formula, err) ||
	    !formula_replace(spec->formula, replace_metric, &step, text, err))
		return false;
	if (!formula_parse(formula, text, err)) {
		err->column = 1;
		return false;
	}
	for (size_t i = 0; i < formula->operand_count; i++)
		formula->operands[i].column = find_column(&step, &written, formula->operands[i].name);
	return true;
}

static bool replace_leaving(const void *context, const char *name, char replacement[FORMULA_SIZE], struct error *err)
{
	const struct spec *leaving = context;

	if (strcmp(name, leaving->name) == 0)
		memcpy(replacement, leaving->formula, FORMULA_SIZE);
	return true;
}

void metric_expansion_inline(struct choice *choice, const struct spec *leaving)
{
	char text[FORMULA_SIZE];

	VECTOR_EACH (struct spec, spec, &choice->own.metrics)
		if (spec != leaving &&
		    formula_replace(spec->formula, replace_leaving, leaving, text, &(struct error){ 0 }))
			memcpy(spec->formula, text, FORMULA_SIZE);
}
