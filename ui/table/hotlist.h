/* A profile's stacks, folded into rows and sorted with the hottest first. */
#pragma once

#include "src/base/key_map.h"
#include "ui/table/lens.h"

struct hot_row {
	uint64_t key; /* The same in later profiles of the request. */
	const struct symbol *symbol; /* For a line, its function; NULL for a module. */
	uint32_t module;
	const char *file; /* Or NULL. */
	uint32_t line;
	struct weights self, total;
	double heat[2]; /* What the order goes by. */
	const struct stack *last_stack; /* So that recursion counts once. */
};

/* Zeroed means empty. It is valid as long as its profile. */
struct hotlist {
	ARRAY(struct hot_row) rows;
	struct key_map by_key;
	struct weights whole;
};

struct relatives {
	struct hotlist itself, callers, callees, lines;
};

void hotlist_build(struct hotlist *list, const struct profile *profile, const struct lens *lens);
/* A row for each function that touched each datum, for hotlist_find_touches(). */
void hotlist_build_touches(struct hotlist *list, const struct profile *profile, const struct lens *lens);
/* The functions that touched a row's datum, the busiest first. Returns how many; `touches` may be NULL. */
size_t hotlist_find_touches(const struct hotlist *touches, const struct hot_row *datum, const struct hot_row **first);
void hotlist_free(struct hotlist *list);

/* The totals are the samples that went through both functions. Inlined ones are passed over unless credited. */
void hotlist_build_relatives(struct relatives *relatives, const struct profile *profile, const struct lens *lens,
                             uint32_t function);
void hotlist_free_relatives(struct relatives *relatives);

/* The function, module, FILE:LINE, thread or datum. */
void hotlist_name(const struct profile *profile, const struct hot_row *row, char name[NAME_SIZE]);
