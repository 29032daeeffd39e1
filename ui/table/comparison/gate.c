#include "ui/table/comparison/gate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/table/comparison/comparison_columns.h"

static bool parse_limit(const char *text, double *share)
{
	char *end = NULL;

	text += strspn(text, " ");
	*share = strtod(text, &end) / 100;
	if (end == text || (size_t)(end - text) > strspn(text, "0123456789.+-") || !isfinite(*share))
		return false;
	end += strspn(end, " ");
	end += *end == '%';
	return !end[strspn(end, " ")];
}

bool gate_add(struct gates *gates, const char *text, struct error *err)
{
	const char *equals = strrchr(text, '='); /* An event's name can have one too. */
	struct gate gate;

	if (!equals || !parse_limit(equals + 1, &gate.share))
		return error_usage(err, "'%s' is not a figure with a percentage; write it like wall-time=5 or ipc=-2.5",
		                   text);
	char *figure = text_trimmed(text, (size_t)(equals - text));

	text_copy_clean(gate.figure, sizeof gate.figure, figure);
	free(figure);
	if (!*gate.figure)
		return error_usage(err, "'%s' names no figure; write it like wall-time=5", text);
	if (gates->count == GATE_LIMIT)
		return error_usage(err, "there are too many limits; give at most %d", GATE_LIMIT);
	gates->items[gates->count++] = gate;
	return true;
}

bool gate_refuse(const struct gate *gate, const struct compared_figures *figures, struct error *err)
{
	char names[400] = "";

	for (size_t i = 0; i < figures->count; i++)
		text_append(names, sizeof names, "%s%s", i ? ", " : "", figures->items[i].name);
	return error_usage(err, "--fail-over: there is no figure '%s'; use one of %s", gate->figure, names);
}

enum gate_result gate_check(const struct gate *gate, const struct figure_comparison *comparison, struct error *verdict)
{
	struct change change = comparison->change;
	bool limits_fall = signbit(gate->share);
	bool has_failed = limits_fall ? change.high < gate->share : change.low > gate->share;
	char subject[EVENT_NAME_SIZE + NUMBER_SIZE];
	char described[CHANGE_TEXT_SIZE];

	cell_to_text(compared_figures_title(comparison->figure), subject, sizeof subject);
	if (comparison->command)
		text_append(subject, sizeof subject, " of command %u", comparison->command);
	if (isnan(change.low) || (isnan(change.share) && change.low <= gate->share && gate->share <= change.high)) {
		error_set(verdict, "--fail-over cannot judge %s, as %s", subject,
		          !count_is_known(comparison->old) || !count_is_known(comparison->new)
		                  ? "it is not known for both sides; choose another figure"
		          : isnan(change.share) ? "only a lower bound of it is known; choose another figure"
		                                : "its noise is not known; measure for longer");
		return GATE_UNJUDGED;
	}
	if (!has_failed && !(limits_fall ? change.share < gate->share : change.share > gate->share))
		return GATE_PASSED;
	comparison_columns_describe(comparison, described);
	error_set(verdict, "%s %s, which is %s the limit of %g%%%s", subject, described,
	          has_failed ? "over" : "not surely over", 100 * gate->share,
	          has_failed ? "" : "; measure for longer or on a quieter machine to tell");
	return has_failed ? GATE_FAILED : GATE_DOUBTFUL;
}
