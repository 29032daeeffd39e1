#include "ui/table/profile/sampling_columns.h"

#include <math.h>

#include "src/base/alloc.h"
#include "ui/table/profile/profile_cells.h"
#include "ui/table/profile/profile_summary.h"

/* The variants: what each sampling event is attached to. */
enum {
	PER_THREAD = 1 << 0,
	PER_CPU = 1 << 1,
};

COLUMN_READER(read_scope, cell_text(event_scope_name(profile_of(column)->sampling.event.scope)));
COLUMN_READER(read_lost, cell_number((double)profile_lost(row)));
COLUMN_READER(read_on_full, cell_text(sampling_on_full_names[profile_of(column)->sampling.on_full]));
COLUMN_READER(read_time_share,
              cell_count(count_scale(*(const struct count *)((const char *)row + column->spec->offset), 100)));
COLUMN_READER(read_scaled, cell_flag(sampling_is_scaled(&profile_of(column)->sampling, &profile_of(column)->status)));
COLUMN_READER(read_too_few, cell_flag(profile_summary_has_too_few(row)));

/* A number of stacks in the profile, by the column's offset, as a share of those whose completeness is known. */
static struct cell read_stack_share(const struct table_column *column, const void *row)
{
	const struct profile *profile = profile_of(column);
	const uint64_t *stacks = (const uint64_t *)((const char *)profile + column->spec->offset);

	return cell_or_null(profile->unwound_stacks,
	                    cell_number(100.0 * (double)*stacks / fmax((double)profile->unwound_stacks, 1)));
}

/* Besides its own estimates, this record names those in the rows of the profile. */
static struct cell read_estimates(const struct table_column *column, const void *row)
{
	const struct profile *profile = row;
	bool knows_totals = profile_query_knows_totals(&context_of(column)->query, profile);
	struct cell names = { .kind = CELL_LIST };

	cell_add(&names, NULL,
	         cell_if(profile->status.unsampleable.state == VALUE_ESTIMATED, cell_text("unsampleable_pct")));
	cell_add(&names, NULL, cell_if(profile->status.missed.state == VALUE_ESTIMATED, cell_text("missed_pct")));
	cell_add(&names, NULL, cell_if(profile_cells_are_estimates(column), cell_text("self")));
	cell_add(&names, NULL,
	         cell_if(profile_cells_are_estimates(column) &&
	                         (sampling_has_waits(&profile->sampling) || context_of(column)->query.by_own),
	                 cell_text("own")));
	cell_add(&names, NULL,
	         cell_if(profile_cells_are_estimates(column) || !knows_totals ||
	                         profile_cells_rest_on_late_callers(context_of(column)),
	                 cell_text("total")));
	return names;
}

static struct cell read_frequency(const struct table_column *column, const void *row)
{
	return cell_number((double)profile_summary_frequency(row));
}

#define MEMBER(member) COLUMN_MEMBER(struct profile, member)

COLUMN_READER(read_calls, cell_or_null(*((const struct profile *)row)->sampling.during,
                                       cell_number((double)((const struct profile *)row)->calls)));

static const struct column_spec sampling_specs[] = {
	{ "type", .constant = "profile" },
	{ "event", MEMBER(sampling.event.name) },
	{ "scope", .read = read_scope },
	{ "frequency", .read = read_frequency, .zero_is_null = true },
	{ "period", MEMBER(sampling.period), .zero_is_null = true },
	{ "off_cpu", MEMBER(sampling.off_cpu) },
	{ "samples", MEMBER(samples) },
	{ "lost", .read = read_lost },
	{ "dropped", MEMBER(status.dropped) },
	{ "skipped", MEMBER(status.counts.skipped) },
	{ "throttled", MEMBER(status.counts.throttled) },
	{ "notifications", MEMBER(status.counts.notifications) },
	{ "restarts", MEMBER(status.counts.restarts) },
	{ "stopped_ns", MEMBER(status.counts.stopped_ns) },
	{ "on_full", .read = read_on_full },
	{ "buffer_bytes", MEMBER(status.largest_buffer), .zero_is_null = true },
	{ "entries", MEMBER(status.entries), .zero_is_null = true },
	{ "smallest_batch", MEMBER(status.counts.smallest_batch), .zero_is_null = true },
	{ "largest_batch", MEMBER(status.counts.largest_batch), .zero_is_null = true },
	{ "overshoot", MEMBER(status.counts.overshoot) },
	{ "threads", MEMBER(status.places), .variants = PER_THREAD },
	{ "threads_sampled", MEMBER(status.places_sampled), .variants = PER_THREAD },
	{ "cpus", MEMBER(status.places), .variants = PER_CPU },
	{ "cpus_sampled", MEMBER(status.places_sampled), .variants = PER_CPU },
	{ "unsampleable_pct", .read = read_time_share, .offset = offsetof(struct profile, status.unsampleable),
	  .decimals = 1 },
	{ "missed_pct", .read = read_time_share, .offset = offsetof(struct profile, status.missed), .decimals = 1 },
	{ "scaled", .read = read_scaled, .audiences = AUDIENCE_JSON },
	{ "during", MEMBER(sampling.during), .zero_is_null = true, .audiences = AUDIENCE_JSON },
	{ "slower_than_ns", MEMBER(sampling.slower_than_ns), .zero_is_null = true, .audiences = AUDIENCE_JSON },
	{ "calls", .read = read_calls, .audiences = AUDIENCE_JSON },
	{ "too_few_samples", .read = read_too_few, .audiences = AUDIENCE_JSON },
	{ "whole_stacks_pct", .read = read_stack_share, .offset = offsetof(struct profile, whole_stacks),
	  .decimals = 1 },
	{ "late_stacks_pct", .read = read_stack_share, .offset = offsetof(struct profile, late_stacks), .decimals = 1,
	  .audiences = AUDIENCE_JSON },
	{ "estimated", .read = read_estimates },
	{ "wall", MEMBER(sampling.wall) },
	{ "polls_waits", MEMBER(sampling.polls_waits) },
};

void sampling_columns_make(struct table_columns *columns, enum audience audience, const struct profile_context *context)
{
	static const struct table sampling_table = { sampling_specs, .count = COUNT_OF(sampling_specs) };
	unsigned variant = !context ? 0 : context->profile->status.per_cpu ? PER_CPU : PER_THREAD;

	table_columns_make(columns, &sampling_table, (struct table_options){ audience, variant, .context = context });
}
