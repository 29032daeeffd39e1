/*
 * The profile that is being built, with the hash tables that intern its modules, symbols, call-tree nodes and stacks.
 * Each table has a fixed limit, which bounds the memory of a long run. The functions return an index into the profile's
 * table, or 0 if there was no room. It belongs to one thread.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/base/vector.h"
#include "src/model/profile.h"
#include "src/symbols/dso.h"

struct call_tree {
	struct profile *profile;
	struct vector dsos; /* For each of the profile's modules, its dso; NULL for a label. */
	struct key_map modules, symbols_by_name, symbols_by_address, nodes, contexts, stacks, thread_pools;
	/* The first module with each name; and the symbols, made from a name alone, that have been given an address. */
	struct key_map modules_by_name, placed_symbols;
	/* The nodes of the last path that was entered, from the outermost in. The next one mostly begins the same. */
	uint32_t last_path[64];
	/* `dropped` counts the samples that found no room. thread_symbols.c counts the other two against its limits. */
	uint64_t dropped, renames, threads;
};

void call_tree_open(struct call_tree *tree, const struct sampling *sampling);
void call_tree_close(struct call_tree *tree);

uint32_t call_tree_module(struct call_tree *tree, struct dso *dso);
/* Brings the remark, the path and the build id of the dso's module up to date. */
void call_tree_describe_module(struct call_tree *tree, uint32_t index, const struct dso *dso);
/*
 * The first module with this name. If there is none, it adds one, which the first dso of that name takes over. Such a
 * module's named symbols are likewise taken over by call_tree_symbol_at(), if the profile polls waits.
 */
uint32_t call_tree_module_named(struct call_tree *tree, const char *name);
/* Interns a label: a module that is only a name, such as that of a thread's process. */
uint32_t call_tree_label(struct call_tree *tree, const char *name);

/* Adds a symbol without looking for an equal one. */
uint32_t call_tree_add_symbol(struct call_tree *tree, enum symbol_kind kind, const char *name, uint32_t module);
/* Interns a symbol by its kind, name and module. */
uint32_t call_tree_named_symbol(struct call_tree *tree, enum symbol_kind kind, const char *name, uint32_t module);
/* Interns a symbol by its address in a module, under its demangled name, or without one as MODULE+0xOFFSET. */
uint32_t call_tree_symbol_at(struct call_tree *tree, enum symbol_kind kind, const struct elf_symbol *symbol,
                             uint32_t module);

/* Whether the new frames and symbols of another sample would still fit. */
bool call_tree_has_room(const struct call_tree *tree);
uint32_t call_tree_add_frame(struct call_tree *tree, struct frame frame);
/*
 * Interns a stack. `frames` go from the innermost out, and `context` gives the thread, the data symbol and the memory
 * level. When the tables are nearly full, a new stack keeps only its innermost frame, with `gap` as its caller.
 */
uint32_t call_tree_stack(struct call_tree *tree, const uint32_t *frames, size_t depth, uint32_t gap,
                         struct stack context);
/* Interns a copy of a stack with another data symbol. */
uint32_t call_tree_stack_with_data(struct call_tree *tree, uint32_t stack, uint32_t data_symbol);

void call_tree_add_weights(struct call_tree *tree, uint32_t stack, struct weights weights);
/* A hash key for an address in a module. It keeps the lower 48 bits, in which kernel addresses differ too. */
uint64_t call_tree_key(uint32_t module, uint64_t address);
