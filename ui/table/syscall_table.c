#include "ui/table/syscall_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/table/profile/profile_summary.h"

/* With more CPU time after the last window, or more lost samples, a scaled count is only a lower bound. */
static const double max_unscaled_share = 0.2;

static bool is_scaled(const struct profile *profile)
{
	return sampling_is_scaled(&profile->sampling, &profile->status);
}

static bool lacks_last_pause(const struct profile *profile)
{
	return is_scaled(profile) && profile->status.unsampleable.number > max_unscaled_share;
}

/* A number of calls, as an estimate if it was scaled up, and as a lower bound if calls were missed. */
static struct count count_of(const struct profile *profile, double number)
{
	bool has_gaps = profile_lost(profile) || profile->status.counts.skipped || profile->status.counts.throttled ||
	                profile->status.missed_processes;

	return (struct count){ number, .state = is_scaled(profile) || has_gaps ? VALUE_ESTIMATED : VALUE_EXACT,
		               .may_be_high =
		                       is_scaled(profile) && !lacks_last_pause(profile) &&
		                       (double)profile_lost(profile) <= max_unscaled_share * (double)profile->samples };
}

void syscall_table_free(struct syscall_list *list)
{
	for (size_t i = 0; i < list->rows.count; i++)
		free(list->rows.items[i].errors.items);
	free(list->rows.items);
	*list = (struct syscall_list){ 0 };
}

static uint32_t symbol_at(const struct profile *profile, uint32_t node)
{
	return profile->frames.items[profile->nodes.items[node].frame].symbol;
}

static void add_counts(struct syscall_row *row, double in_total, double in_interval, bool has_failed)
{
	row->in_total.calls += in_total;
	row->in_interval.calls += in_interval;
	row->in_total.errors += has_failed ? in_total : 0;
	row->in_interval.errors += has_failed ? in_interval : 0;
}

static void add_error(struct syscall_row *row, const char *name, double in_total, double in_interval)
{
	size_t at = 0;

	while (at < row->errors.count && row->errors.items[at].name != name)
		at++;
	if (at == row->errors.count)
		ARRAY_PUSH(&row->errors, (struct syscall_error){ .name = name });
	row->errors.items[at].in_total += in_total;
	row->errors.items[at].in_interval += in_interval;
}

/* A stack is a call's frame, with that of the error inside it if the call has failed. */
static void add_stack(struct syscall_list *list, struct key_map *by_symbol, const char *filter,
                      const struct stack *stack, double in_interval)
{
	const struct profile *profile = list->profile;
	uint32_t failed_call = profile->nodes.items[stack->node].parent;
	uint32_t symbol = symbol_at(profile, failed_call ? failed_call : stack->node);
	const char *name = profile->symbols.items[symbol].name;
	uint32_t found = key_map_find(by_symbol, symbol);

	add_counts(&list->sum, stack->weights.total, in_interval, failed_call);
	if (!strcasestr(name, filter))
		return;
	if (!found) {
		ARRAY_PUSH(&list->rows, (struct syscall_row){ symbol, .name = name });
		found = key_map_add(by_symbol, symbol, list->rows.count);
	}
	add_counts(&list->rows.items[found - 1], stack->weights.total, in_interval, failed_call);
	if (failed_call)
		add_error(&list->rows.items[found - 1], profile->symbols.items[symbol_at(profile, stack->node)].name,
		          stack->weights.total, in_interval);
}

static int compare_rows(const void *first, const void *second)
{
	const struct syscall_row *a = first;
	const struct syscall_row *b = second;

	if (a->sort_key != b->sort_key)
		return ORDER(b->sort_key, a->sort_key);
	return a->in_total.calls != b->in_total.calls ? ORDER(b->in_total.calls, a->in_total.calls)
	                                              : strcmp(a->name, b->name);
}

static int compare_errors(const void *first, const void *second)
{
	return ORDER(((const struct syscall_error *)second)->in_total, ((const struct syscall_error *)first)->in_total);
}

void syscall_table_build(struct syscall_list *list, const struct profile *profile, const struct profile_query *query,
                         const struct profile_range *interval)
{
	bool has_interval = interval && interval->sampling_id == profile->sampling.id;
	double *gains = alloc_zeroed(profile->stacks.count, sizeof *gains);
	struct key_map by_symbol = { 0 };

	*list = (struct syscall_list){ .profile = profile };
	for (size_t i = 0; has_interval && i < interval->delta.stacks.count; i++)
		if (interval->delta.stacks.items[i].stack < profile->stacks.count)
			gains[interval->delta.stacks.items[i].stack] += interval->delta.stacks.items[i].weights.total;
	/* An interval without a sample may have lain between two windows. */
	if (has_interval && (interval->delta.stacks.count || !is_scaled(profile)))
		list->interval_ns = interval->length_ns;
	else if (!interval)
		list->interval_ns = delta_u64(profile->status.begin_ns, profile->status.end_ns);
	PROFILE_QUERY_EACH_STACK (stack, query, profile)
		add_stack(list, &by_symbol, query->filter, stack,
		          interval ? gains[stack - profile->stacks.items] : stack->weights.total);
	for (size_t i = 0; i < list->rows.count; i++) {
		struct syscall_row *row = &list->rows.items[i];

		row->sort_key = query->by_total ? row->in_total.calls : row->in_interval.calls;
		ARRAY_SORT(&row->errors, compare_errors);
	}
	ARRAY_SORT(&list->rows, compare_rows);
	key_map_free(&by_symbol);
	free(gains);
}

static void add_phrase(struct vector *phrases, const char *format, struct count count, enum unit unit)
{
	char text[NUMBER_SIZE];

	number_format_count(text, count, unit);
	vector_push(phrases, alloc_format(format, text));
}

void syscall_table_summarise(const struct syscall_list *list, struct vector *phrases)
{
	const struct profile *profile = list->profile;
	const struct sampling_status *status = &profile->status;
	struct count coverage = profile_summary_coverage(profile);

	add_phrase(phrases, "%s system calls", count_of(profile, list->sum.in_total.calls), UNIT_COUNT);
	add_phrase(phrases, "%s failed", count_of(profile, list->sum.in_total.errors), UNIT_COUNT);
	add_phrase(phrases, "in %s", count_exact((double)delta_u64(status->begin_ns, status->end_ns), 0), UNIT_TIME);
	if (is_scaled(profile) && count_is_known(coverage))
		add_phrase(phrases, "scaled from windows that cover %s%%", count_scale(coverage, 100), UNIT_PERCENT);
	else if (is_scaled(profile))
		vector_push(phrases, alloc_string("scaled from windows"));
	else if (status->missed_processes)
		vector_push(phrases, alloc_string("some tasks were not seen throughout"));
	if (profile_lost(profile))
		add_phrase(phrases, "%s lost", count_exact((double)profile_lost(profile), 0), UNIT_COUNT);
}

void syscall_table_advise(const struct syscall_list *list, struct vector *advice)
{
	const struct profile *profile = list->profile;
	bool has_32_bit = false;

	for (size_t i = 0; i < list->rows.count; i++)
		has_32_bit |= text_after(list->rows.items[i].name, SYSCALL_32_BIT_PREFIX) != NULL;
	if (has_32_bit)
		vector_push(advice,
		            alloc_string("pfmtop has no names for the calls of 32-bit programs; look their numbers "
		                         "up in that architecture's asm/unistd.h"));
	if (profile_lost(profile))
		vector_push(advice,
		            alloc_format("%" PRIu64 " calls came faster than pfmtop could read them; give it an "
		                         "idle CPU, or give --budget 5",
		                         profile_lost(profile)));
	if (lacks_last_pause(profile))
		vector_push(advice, alloc_format("%.0f%% of the CPU time came after the last window, so the counts are "
		                                 "lower bounds; count every call with --budget off",
		                                 100 * profile->status.unsampleable.number));
	if (!is_scaled(profile) && profile->status.missed_processes)
		vector_push(advice, alloc_string("some tasks could not be followed throughout, so the counts are "
		                                 "lower bounds; start the program under pfmtop with --follow exact"));
}

static const struct syscall_list *list_of(const struct table_column *column)
{
	return column->options.context;
}

/* The number at the column's offset. */
static double number_at(const struct table_column *column, const void *row)
{
	return *(const double *)((const char *)row + column->spec->offset);
}

static bool is_of_interval(const struct table_column *column)
{
	return column->options.variant & SYSCALLS_INTERVAL;
}

static const struct syscall_counts *counts_of(const struct table_column *column, const struct syscall_row *row)
{
	return is_of_interval(column) ? &row->in_interval : &row->in_total;
}

static struct cell read_rate(const struct table_column *column, const void *row)
{
	const struct syscall_list *list = list_of(column);

	return cell_count(list->interval_ns ? count_of(list->profile, number_at(column, row) * NS_PER_SECOND /
	                                                                      (double)list->interval_ns)
	                                    : count_unknown(VALUE_NOT_COUNTED, 0));
}

static struct cell read_share(const struct table_column *column, const void *row)
{
	const struct syscall_list *list = list_of(column);
	double calls = counts_of(column, row)->calls;
	struct count share =
		count_of(list->profile, calls > 0 ? 100 * calls / counts_of(column, &list->sum)->calls : 0);

	share.may_be_high = share.state == VALUE_ESTIMATED;
	return cell_or_null(calls > 0, cell_count(share));
}

static struct cell read_errors(const struct table_column *column, const void *row)
{
	const struct syscall_row *call = row;
	struct cell errors = { .kind = CELL_OBJECT };

	for (size_t i = 0; i < call->errors.count; i++) {
		const struct syscall_error *error = &call->errors.items[i];
		double number = is_of_interval(column) ? error->in_interval : error->in_total;

		cell_add(&errors, error->name, cell_if(number > 0, cell_number(number)));
	}
	return errors;
}

/* The screen, which has both variants, names the errors of the whole time. */
static struct cell read_error_names(const struct table_column *column, const void *row)
{
	const struct syscall_row *call = row;
	char names[NAME_SIZE] = "";

	for (size_t i = 0; i < call->errors.count; i++)
		if ((column->options.variant & SYSCALLS_TOTAL) || call->errors.items[i].in_interval > 0)
			text_append(names, sizeof names, "%s%s", *names ? " " : "", call->errors.items[i].name);
	return cell_format("%s", names);
}

static struct cell read_coverage(const struct table_column *column, const void *row)
{
	const struct profile *profile = list_of(column)->profile;
	struct count coverage = profile_summary_coverage(profile);

	if (count_of(profile, 0).state == VALUE_EXACT)
		return cell_number(1);
	return cell_or_null(count_is_known(coverage), cell_number(coverage.number));
}

COLUMN_READER(read_count, cell_count(count_of(list_of(column)->profile, number_at(column, row))));
COLUMN_READER(read_time, cell_number(list_of(column)->profile->time));
COLUMN_READER(read_interval, cell_number((double)list_of(column)->interval_ns / NS_PER_SECOND));

#define COUNT_AT(member) .offset = offsetof(struct syscall_row, member), .unit = UNIT_COUNT, .width = 8

static const struct column_spec specs[] = {
	{ "type", .constant = "syscall", .variants = SYSCALLS_INTERVAL },
	{ "type", .constant = "syscall_total", .variants = SYSCALLS_TOTAL },
	{ "time", .read = read_time, .decimals = 3 },
	{ "interval", .read = read_interval, .decimals = 6 },
	{ "name", "SYSTEM CALL", COLUMN_MEMBER(struct syscall_row, name), .unit = UNIT_TEXT, .width = 18,
	  .text_width = 22 },
	{ "calls_per_s", "CALLS/s", read_rate, COUNT_AT(in_interval.calls), .decimals = 1 },
	{ NULL, "ERRORS/s", read_rate, COUNT_AT(in_interval.errors), .variants = SYSCALLS_INTERVAL },
	{ NULL, "%", read_share, .unit = UNIT_SHARE, .width = 5, .blank = "" },
	{ .read = read_share, .audiences = AUDIENCE_SCREEN, .width = 8, .drop_order = 1, .drawing = DRAW_BAR },
	{ "calls", NULL, read_count, COUNT_AT(in_interval.calls), .unless = SYSCALLS_TOTAL },
	{ "errors", NULL, read_count, COUNT_AT(in_interval.errors), .unless = SYSCALLS_TOTAL },
	{ "calls", "CALLS", read_count, COUNT_AT(in_total.calls), .variants = SYSCALLS_TOTAL },
	{ "errors", "ERRORS", read_count, COUNT_AT(in_total.errors), .variants = SYSCALLS_TOTAL },
	{ "errors_by_name", .read = read_errors, .audiences = AUDIENCE_JSON },
	{ "error_names", "FAILS WITH", read_error_names, .unit = UNIT_TEXT, .audiences = AUDIENCE_PEOPLE | AUDIENCE_CSV,
	  .width = 10, .indent = 1, .is_optional = true, .stretch = 1 },
	{ "coverage", .read = read_coverage, .decimals = 3 },
	{ "estimated", .lists_estimates = true },
};

const struct table syscall_table = { specs, .count = COUNT_OF(specs) };
