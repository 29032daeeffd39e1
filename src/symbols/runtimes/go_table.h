/*
 * Reads the table that Go's linker puts into every binary for the runtime's own tracebacks, known as the pclntab, in
 * the formats of Go 1.18 and of Go 1.20 and later. Go's runtime/symtab.go describes it. Addresses are virtual addresses
 * of the file, and strings are valid as long as the table.
 */
#pragma once

#include "src/base/error.h"
#include "src/symbols/elf/elf_file.h"
#include "src/symbols/elf/line_table.h"

struct go_table;

struct go_function {
	const char *name;
	uint64_t address;
	uint32_t size; /* Up to the next function, with the padding. */
	uint32_t record; /* The position of its record in the table. */
	bool is_top_frame, writes_stack_pointer; /* Go's flags TOPFRAME and SPWRITE. */
};

/*
 * NULL, with the remark set, if the table cannot be found or read. With a table, a remark says what it lacks. The file
 * must outlive the table.
 */
struct go_table *go_table_open(const struct elf_file *binary, struct error *remark);
void go_table_close(struct go_table *table);

/* Visits each function with the size of its code alone, and its first source file, which may be NULL. */
void go_table_each(const struct go_table *table,
                   void (*visit)(const struct go_function *function, const char *file, void *context), void *context);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

/* As line_table_find(), but 0 if the function has no line there. */
size_t go_table_lines(const struct go_table *table, const struct go_function *function, uint64_t address,
                      struct source_location locations[MAX_INLINE_DEPTH]);
/* How far the function has lowered the stack pointer at an address. False if the table does not say. */
bool go_table_frame_bytes(const struct go_table *table, const struct go_function *function, uint64_t address,
                          uint32_t *bytes);
bool go_table_has_inlined(const struct go_table *table, bool (*is_wanted)(const char *name, const void *context),
                          const void *context);
