/*
 * The table that a language's compiler has put into a binary for its runtime, such as Go's, which survives stripping.
 * It belongs to its dso. Zeroed means that there is none, and the functions then find nothing.
 */
#pragma once

#include "src/symbols/runtimes/runtime.h"

struct runtime_binary {
	const struct runtime *runtime;
	void *table;
	struct error remark; /* Why a table that the binary has was not read, or not all of it; or empty. */
};

void runtime_binary_open(struct runtime_binary *binary, const struct elf_file *file);
void runtime_binary_close(struct runtime_binary *binary);

/* These call the operations of the same names in `struct runtime`. */
void runtime_binary_list_functions(const struct runtime_binary *binary, struct symtab *functions);
size_t runtime_binary_find_lines(const struct runtime_binary *binary, uint64_t address,
                                 struct source_location locations[MAX_INLINE_DEPTH]);
bool runtime_binary_find_rule(const struct runtime_binary *binary, uint64_t address, struct runtime_rule *rule);
bool runtime_binary_has_inlined(const struct runtime_binary *binary,
                                bool (*is_wanted)(const char *name, const void *context), const void *context);
