#include "ui/table/profile/profile_query.h"

#include <math.h>
#include <string.h>

const char *const profile_query_grouping_names[BY_COUNT] = {
	"function", "module", "line", "thread", "process", "data"
};

static bool is_in_group(const struct profile_query *query, const struct profile *profile, const struct symbol *thread)
{
	const char *name = profile->modules.items[thread->module].name;
	size_t length = strlen(query->only_group);

	if (query->group_pids)
		return id_list_contains(query->group_pids, thread->pid);
	/* Kernel threads are grouped by what precedes a slash. */
	return strncmp(name, query->only_group, length) == 0 && (!name[length] || name[length] == '/');
}

bool profile_query_includes(const struct profile_query *query, const struct profile *profile, const struct stack *stack)
{
	const struct symbol *thread = &profile->symbols.items[stack->thread];

	return stack->weights.samples > 0 && (!query->only_pid || thread->pid == query->only_pid) &&
	       (!query->only_tid || thread->tid == query->only_tid) &&
	       (!*query->only_group || is_in_group(query, profile, thread)) &&
	       (!query->only_datum || stack->data_symbol == query->only_datum);
}

const struct stack *profile_query_next(const struct profile_query *query, const struct profile *profile,
                                       const struct stack *after)
{
	while (++after < profile->stacks.items + profile->stacks.count)
		if (profile_query_includes(query, profile, after))
			return after;
	return NULL;
}

bool profile_query_equals(const struct profile_query *a, const struct profile_query *b)
{
	return a->by == b->by && a->recent == b->recent && a->by_total == b->by_total && a->is_diff == b->is_diff &&
	       a->is_of_amounts == b->is_of_amounts && a->by_self == b->by_self && a->by_own == b->by_own &&
	       a->credits_inlined == b->credits_inlined && a->only_pid == b->only_pid && a->only_tid == b->only_tid &&
	       strcmp(a->only_group, b->only_group) == 0 && a->group_pids == b->group_pids &&
	       a->only_datum == b->only_datum && a->only_module == b->only_module && strcmp(a->filter, b->filter) == 0;
}

bool profile_query_has_own(const struct profile_query *query, const struct profile *profile)
{
	return query->by <= BY_LINE && (query->by_own || sampling_has_waits(&profile->sampling));
}

bool profile_query_is_by_own(const struct profile_query *query, const struct profile *profile)
{
	return !query->by_self && profile_query_has_own(query, profile);
}

bool profile_query_knows_totals(const struct profile_query *query, const struct profile *profile)
{
	return query->by == BY_THREAD || query->by == BY_PROCESS || query->by == BY_DATA ||
	       profile_has_whole_stacks(profile);
}

double profile_query_weight(const struct profile_query *query, const struct weights *weights)
{
	if (query->is_diff)
		return fabs(weights->total - weights->baseline);
	return query->recent ? weights->recent : weights->total;
}

double profile_query_percent(const struct profile_query *query, const struct weights *part, const struct weights *sum)
{
	return profile_query_weight(query, sum) > 0
	               ? 100 * profile_query_weight(query, part) / profile_query_weight(query, sum)
	               : 0;
}
