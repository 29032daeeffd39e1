#include "ui/table/profile/profile_cells.h"

#include <math.h>

/* A thread's wall time is known even if its parts are not. */
bool profile_cells_are_estimates(const struct table_column *column)
{
	const struct profile *profile = profile_of(column);
	enum profile_grouping by = context_of(column)->query.by;

	if (!profile->sampling.polls_waits)
		return sampling_is_scaled(&profile->sampling, &profile->status);
	return profile->estimated_ns > 0 && by != BY_THREAD && by != BY_PROCESS;
}

bool profile_cells_rest_on_late_callers(const struct profile_context *context)
{
	enum profile_grouping by = context->query.by;

	return by != BY_THREAD && by != BY_PROCESS && by != BY_DATA && profile_has_late_stacks(context->profile);
}

struct cell profile_cells_read_weight(const struct table_column *column, const void *row)
{
	const struct weights *weights = weights_at(column, row);

	return cell_number(sampling_has_waits(&profile_of(column)->sampling) ? round(weights->total)
	                                                                     : weights->samples);
}

struct cell profile_cells_read_percent(const struct table_column *column, const void *row)
{
	const struct profile_context *context = context_of(column);
	const struct weights *weights = weights_at(column, row);

	return cell_or_null(weights->samples > 0 || (column->options.audience & AUDIENCE_PROGRAMS),
	                    cell_number(profile_query_percent(&context->query, weights, &context->sum)));
}

struct cell profile_cells_read_function(const struct table_column *column, const void *row)
{
	return cell_text(profile_of(column)->symbols.items[context_of(column)->function].name);
}
