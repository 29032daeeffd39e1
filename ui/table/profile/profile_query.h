/* How a profile is to be shown: what its rows are, which samples count, and which of their weights orders them. */
#pragma once

#include "src/model/profile.h"
#include "ui/table/table.h"

enum profile_grouping {
	BY_FUNCTION,
	BY_MODULE,
	BY_LINE,
	BY_THREAD,
	BY_PROCESS,
	BY_DATA,
	BY_COUNT,
};

/* The values of --by. */
extern const char *const profile_query_grouping_names[BY_COUNT];

/* A filter that is 0 or empty leaves nothing out. */
struct profile_query {
	enum profile_grouping by;
	bool recent; /* Use the weights that decay with time. */
	bool by_total; /* Sort by the total weight, and not by the self weight. */
	bool by_self; /* Even in a profile with waits, go by the self weight and not by the own weight. */
	bool by_own; /* Even in a profile without waits, the rows have own weights. */
	bool is_diff; /* The profile is from profile_diff_create(), and a row weighs as much as it has changed. */
	bool is_of_amounts; /* With `is_diff`: the weights are nanoseconds or events in all, and not rates. */
	bool credits_inlined; /* A sample counts for the inlined function, and not for the one that it is inlined into.
	                       */
	pid_t only_pid, only_tid;
	char only_group[TASK_NAME_SIZE]; /* The name of a group; without `group_pids`, that of its processes. */
	const struct id_list *group_pids; /* Borrowed and sorted; or NULL. */
	uint32_t only_datum;
	uint32_t only_module; /* This and `filter` hide rows, but leave the percentages as they are. */
	char filter[FILTER_SIZE];
};

bool profile_query_includes(const struct profile_query *query, const struct profile *profile,
                            const struct stack *stack);
bool profile_query_equals(const struct profile_query *a, const struct profile_query *b);
/* Whether the rows have an own weight, which hotspots.h explains, and whether that takes the self weight's place. */
bool profile_query_has_own(const struct profile_query *query, const struct profile *profile);
bool profile_query_is_by_own(const struct profile_query *query, const struct profile *profile);
/* False if the rows' totals are only lower bounds, because stacks lack callers. */
bool profile_query_knows_totals(const struct profile_query *query, const struct profile *profile);
double profile_query_weight(const struct profile_query *query, const struct weights *weights);
/* The part's weight as a percentage of the sum's, from 0 to 100. */
double profile_query_percent(const struct profile_query *query, const struct weights *part, const struct weights *sum);

/* Runs the next statement with each stack that has samples and that the query includes. */
#define PROFILE_QUERY_EACH_STACK(stack_, query, profile)                                                               \
	for (const struct stack *stack_ /* NOLINT(bugprone-macro-parentheses) */ =                                     \
	             profile_query_next(query, profile, (profile)->stacks.items);                                      \
	     (stack_); (stack_) = profile_query_next(query, profile, stack_))

const struct stack *profile_query_next(const struct profile_query *query, const struct profile *profile,
                                       const struct stack *after);
