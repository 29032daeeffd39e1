/*
 * runtime_table BINARY STEP: prints what a runtime's own table says of every STEPth byte of each function, as
 * "ADDRESS FRAME_BYTES FUNCTION FILE:LINE", with a further "FUNCTION FILE:LINE" for each function that it is inlined
 * into.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/symbols/runtimes/runtime_binary.h"

static void print_address(const struct runtime_binary *binary, const char *function, uint64_t address)
{
	struct source_location locations[MAX_INLINE_DEPTH];
	size_t count = runtime_binary_find_lines(binary, address, locations);
	struct runtime_rule rule;

	if (!runtime_binary_find_rule(binary, address, &rule))
		return;
	printf("%#" PRIx64 "\t%u", address, rule.frame_bytes);
	for (const struct source_location *at = locations; at < locations + count; at++)
		printf("\t%s\t%s:%u", at->inlined ? at->inlined : function, at->file ? at->file : "", at->line);
	putchar('\n');
}

int main(int argc, char **argv)
{
	uint64_t step = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
	struct runtime_binary binary = { 0 };
	struct symtab functions = { 0 };
	struct elf_file file;

	if (!step || !elf_file_open(&file, open(argv[1], O_RDONLY)))
		return 2;
	runtime_binary_open(&binary, &file);
	runtime_binary_list_functions(&binary, &functions);
	for (size_t i = 0; i < functions.symbols.count; i++)
		for (uint64_t offset = 0; offset < functions.symbols.items[i].size; offset += step)
			print_address(&binary, functions.symbols.items[i].name,
			              functions.symbols.items[i].address + offset);
	fputs(binary.remark.message, stderr);
	symtab_free(&functions);
	runtime_binary_close(&binary);
	elf_file_close(&file);
	return 0;
}
