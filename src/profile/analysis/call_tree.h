/* A profile in the making: each thing is entered once, within fixed limits. Position 0 means that there was no room. */
#pragma once

#include "src/base/key_map.h"
#include "src/base/vector.h"
#include "src/model/profile.h"
#include "src/symbols/dso.h"

struct call_tree {
	struct profile *profile;
	struct vector dsos; /* The module, or NULL, that stands behind each of the profile's. */
	struct key_map modules, symbols_by_name, symbols_by_address, nodes, contexts, stacks, thread_pools;
	uint64_t dropped, renames, threads;
};

void call_tree_open(struct call_tree *tree, const struct sampling *sampling);
void call_tree_close(struct call_tree *tree);

uint32_t call_tree_module(struct call_tree *tree, struct dso *dso);
/* A module that is only a name. */
uint32_t call_tree_label(struct call_tree *tree, const char *name);

/* Always a new one. */
uint32_t call_tree_add_symbol(struct call_tree *tree, enum symbol_kind kind, const char *name, uint32_t module);
/* One for each name in a module. */
uint32_t call_tree_named_symbol(struct call_tree *tree, enum symbol_kind kind, const char *name, uint32_t module);
/* One for each address in a module, under the demangled name. With an empty name, it is called MODULE+0xOFFSET. */
uint32_t call_tree_symbol_at(struct call_tree *tree, enum symbol_kind kind, const struct elf_symbol *symbol,
                             uint32_t module);

/* Whether a sample's new frames and symbols would still fit. */
bool call_tree_has_room(const struct call_tree *tree);
uint32_t call_tree_add_frame(struct call_tree *tree, struct frame frame);
/* `frames` go from the innermost out. When the tables are nearly full, a new stack keeps only its first frame and
 * `gap`. */
uint32_t call_tree_stack(struct call_tree *tree, const uint32_t *frames, size_t depth, uint32_t gap,
                         struct stack context);
/* The same stack with another datum. 0 if there is no room for it. */
uint32_t call_tree_stack_with_data(struct call_tree *tree, uint32_t stack, uint32_t data_symbol);

void call_tree_add_weights(struct call_tree *tree, uint32_t stack, struct weights weights);
/* The key of an address in a module. A kernel's addresses differ in their lower 48 bits too. */
uint64_t call_tree_key(uint32_t module, uint64_t address);
