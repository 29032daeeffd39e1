/*
 * What an ELF file tells the dynamic linker: its name, the libraries and symbols that it needs, the versions of
 * symbols, and the slots that are to hold the addresses of functions. The strings stay in the file.
 */
#pragma once

#include "src/base/vector.h"
#include "src/symbols/elf/elf_file.h"

/* A slot of the global offset table. */
struct linkage_slot {
	uint64_t address;
	const char *symbol; /* The function whose address it gets; or NULL, if it gets what `resolver` returns. */
	uint64_t resolver;
	bool is_lazy; /* It is filled only at the first call through it. */
};

struct linkage_slots {
	ARRAY(struct linkage_slot) all;
};

bool linkage_has_segment(const struct elf_file *binary, uint32_t type);
/* Whether the file's addresses are those of every process, as it is not position-independent. */
bool linkage_is_fixed(const struct elf_file *binary);
/* Adds the strings of the dynamic section's entries with a tag, such as DT_NEEDED or DT_SONAME. */
void linkage_list_strings(const struct elf_file *binary, int64_t tag, struct vector *strings);
/* Whether the file needs a symbol from another, of the names in a list that ends with NULL. */
bool linkage_imports_any(const struct elf_file *binary, const char *const *names);
/* Whether the file defines a thread-local variable with this very name. */
bool linkage_has_thread_variable(const struct elf_file *binary, const char *name);
/* The version, such as GLIBC_2.14, of the symbol that is exported at an address or, with 0, imported; or NULL. */
const char *linkage_version(const struct elf_file *binary, const char *name, uint64_t address);
/* For the caller to free. */
struct linkage_slots linkage_list_slots(const struct elf_file *binary);
