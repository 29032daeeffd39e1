/* An ELF file with Go's table: its functions, and their lines, inlined calls and unwind rules. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/symbols/runtimes/runtime_binary.h"
#include "tests/fuzz/fuzz.h"

enum {
	MOST_FUNCTIONS = 16,
	MOST_OFFSETS = 64,
};

static bool is_never_wanted(const char *name, const void *size)
{
	REQUIRE(*name && strlen(name) < *(const size_t *)size);
	return false;
}

static void check_address(const struct runtime_binary *binary, uint64_t address, size_t size)
{
	struct source_location locations[MAX_INLINE_DEPTH];
	struct runtime_rule rule;
	size_t count = runtime_binary_find_lines(binary, address, locations);

	REQUIRE(count <= MAX_INLINE_DEPTH);
	for (size_t i = 0; i < count; i++) {
		REQUIRE((locations[i].inlined != NULL) == (i + 1 < count));
		REQUIRE(!locations[i].file || (*locations[i].file && strlen(locations[i].file) < size));
	}
	REQUIRE(!runtime_binary_find_rule(binary, address, &rule) || rule.frame_bytes <= INT32_MAX);
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct runtime_binary binary = { 0 };
	struct symtab functions = { 0 };
	struct elf_file file;

	if (size == 0 || !elf_file_open_image(&file, alloc_copy(data, size), size))
		return;
	runtime_binary_open(&binary, &file);
	if (*binary.remark.message)
		fuzz_require_error(&binary.remark);
	runtime_binary_list_functions(&binary, &functions);
	REQUIRE(functions.symbols.count <= size / 8);
	for (size_t i = 0; i < functions.symbols.count && i < MOST_FUNCTIONS; i++) {
		const struct elf_symbol *function = &functions.symbols.items[i];

		REQUIRE(function->size && *function->name && strlen(function->name) < size);
		for (uint64_t offset = 0; offset <= function->size && offset < MOST_OFFSETS; offset++)
			check_address(&binary, function->address + offset, size);
	}
	REQUIRE(!runtime_binary_has_inlined(&binary, is_never_wanted, &size));
	symtab_free(&functions);
	runtime_binary_close(&binary);
	elf_file_close(&file);
}
