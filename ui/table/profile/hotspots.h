/*
 * The rows of a profile, as in `perf report`: its stacks summed by function, module, line, thread, process or datum (a
 * variable or region of memory), and sorted with the hottest first. A row's self weight is of the samples taken in it,
 * and its total includes what it called. In a profile with waits, or on request, a row of code also has an own
 * weight: that of the stacks in which it is the user's own code, as own_code.h finds it.
 */
#pragma once

#include "src/base/key_map.h"
#include "ui/table/profile/profile_query.h"

struct hotspot {
	uint64_t key; /* Identifies the row, also in later profiles of the same sampling. */
	const struct symbol *symbol; /* For a line, its function; NULL for a module or a process. */
	uint32_t module; /* For a process, the pseudo-module with its name. */
	const char *file; /* NULL unless the row is a line. */
	uint32_t line;
	const struct symbol *thread; /* For a process, one of its threads; otherwise NULL. */
	struct weights self, total, own;
	/* What most of the own weight is in: a wait, or the function that was called for it. NULL stands for running.
	 */
	const struct symbol *mostly_in;
	double mostly_weight;
	double sort_weights[2]; /* The first and the second sort key. */
	const struct stack *last_stack; /* The last stack added to the total, so that recursion counts once. */
};

/* Zeroed means empty. Valid as long as its profile. */
struct hotspots {
	ARRAY(struct hotspot) rows;
	struct key_map by_key;
	struct weights sum; /* The sum of all samples that the query includes, whether or not they have a row. */
};

/* One function's own row, and those of its callers, its callees and its lines. */
struct function_hotspots {
	struct hotspots function, callers, callees, lines;
};

void hotspots_build(struct hotspots *list, const struct profile *profile, const struct profile_query *query);
/* Builds a row for each pair of a datum and a function that touched it, for hotspots_find_accessors(). */
void hotspots_build_accessors(struct hotspots *list, const struct profile *profile, const struct profile_query *query);
/* Finds the functions that touched a datum, the busiest first, and returns how many. `accessors` may be NULL. */
size_t hotspots_find_accessors(const struct hotspots *accessors, const struct hotspot *datum,
                               const struct hotspot **first);
void hotspots_free(struct hotspots *list);
/* The row's self weight, or its own weight if the query is by that. */
const struct weights *hotspots_first_weights(const struct profile *profile, const struct profile_query *query,
                                             const struct hotspot *row);

/*
 * Builds the lists of one function. A caller's or callee's total is of the stacks that have both functions. Inlined
 * functions are skipped, unless the query has `credits_inlined`.
 */
void hotspots_build_function(struct function_hotspots *lists, const struct profile *profile,
                             const struct profile_query *query, uint32_t function);
void hotspots_free_function(struct function_hotspots *lists);

/* The name of the row's function, module, thread or datum, or its FILE:LINE. */
void hotspots_name(const struct profile *profile, const struct hotspot *row, char name[NAME_SIZE]);
/*
 * The symbol of the busiest function that a typed name fits best, which may follow "MODULE:". If others fit as well,
 * `err` lists them. If there is none, 0 and an error that suggests the nearest name.
 */
uint32_t hotspots_find_function(const struct profile *profile, const char *typed, struct error *err);
