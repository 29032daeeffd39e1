/* A profile's stacks, folded into rows and sorted with the hottest first. */
#pragma once

#include "src/base/key_map.h"
#include "ui/table/profile/profile_query.h"

struct hotspot {
	uint64_t key; /* The same in later profiles of the request. */
	const struct symbol *symbol; /* For a line, its function; NULL for a module. */
	uint32_t module;
	const char *file; /* Or NULL. */
	uint32_t line;
	struct weights self, total;
	double sort_weights[2]; /* What the order goes by. */
	const struct stack *last_stack; /* So that recursion counts once. */
};

/* Zeroed means empty. It is valid as long as its profile. */
struct hotspots {
	ARRAY(struct hotspot) rows;
	struct key_map by_key;
	struct weights sum;
};

struct function_hotspots {
	struct hotspots function, callers, callees, lines;
};

void hotspots_build(struct hotspots *list, const struct profile *profile, const struct profile_query *query);
/* A row for each function that touched each datum, for hotspots_find_accessors(). */
void hotspots_build_accessors(struct hotspots *list, const struct profile *profile, const struct profile_query *query);
/* The functions that touched a row's datum, the busiest first. Returns how many; `touches` may be NULL. */
size_t hotspots_find_accessors(const struct hotspots *touches, const struct hotspot *datum,
                               const struct hotspot **first);
void hotspots_free(struct hotspots *list);

/* The totals are the samples that went through both functions. Inlined ones are passed over unless credited. */
void hotspots_build_function(struct function_hotspots *relatives, const struct profile *profile,
                             const struct profile_query *query, uint32_t function);
void hotspots_free_function(struct function_hotspots *relatives);

/* The function, module, FILE:LINE, thread or datum. */
void hotspots_name(const struct profile *profile, const struct hotspot *row, char name[NAME_SIZE]);
/*
 * The symbol of the busiest function with this name, which may lack its scopes, template arguments and parameters, or
 * follow "MODULE:". If there is none, 0 and an error that suggests the nearest name.
 */
uint32_t hotspots_find_function(const struct profile *profile, const char *typed, struct error *err);
