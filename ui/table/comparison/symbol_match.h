/*
 * Tells which functions of two recordings are the same, although the binaries may have been rebuilt or renamed. It
 * gives both the same symbol in one profile, which is also what a differential flame graph is drawn from.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/model/profile.h"

struct symbol_match {
	struct profile *profile; /* Has the common modules and symbols, and the stacks that were added. */
	struct vector modules; /* Owned: what is known of each name of a module. */
	struct key_map modules_by_name, symbols, frames, nodes, stacks;
	struct key_map found; /* The common symbol for each symbol of the stacks that were added. */
};

/* Both vectors have at least one profile. They must outlive the match. */
void symbol_match_open(struct symbol_match *match, const struct vector *old_profiles,
                       const struct vector *new_profiles);
void symbol_match_close(struct symbol_match *match);

/* The common symbol for a function of one of the profiles, or with a symbol of 0 for a whole module. */
uint32_t symbol_match_find(struct symbol_match *match, const struct profile *profile, uint32_t module, uint32_t symbol);
/* Adds a stack of one of the profiles. Its amount goes to the `baseline` weight if it is old, and else to `total`. */
void symbol_match_add_stack(struct symbol_match *match, const struct profile *profile, const struct stack *stack,
                            double amount, bool is_old);
