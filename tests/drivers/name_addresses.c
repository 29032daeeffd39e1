/*
 * FILE ADDRESS...: prints a line for each hexadecimal address of a binary, with the function, the inlined functions and
 * the lines there, from the innermost out and separated by tabs. The last line is the binary's remark.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/symbols/dso_cache.h"
#include "src/symbols/runtimes/demangle.h"
#include "src/symbols/safe_file.h"

static void print_address(struct dso *dso, uint64_t address)
{
	struct source_location locations[MAX_INLINE_DEPTH];
	struct elf_symbol function = { .name = "" };
	size_t count = dso_find_lines(dso, address, locations);
	char name[NAME_SIZE];

	dso_find_function(dso, address, &function);
	for (size_t i = 0; i < count; i++) {
		demangle(locations[i].inlined ? locations[i].inlined : function.name, name);
		printf("%s %s:%u%c", name, locations[i].file && locations[i].line ? basename(locations[i].file) : "",
		       locations[i].line, i + 1 < count ? '\t' : '\n');
	}
}

int main(int argc, char **argv)
{
	struct dso_cache dso_cache = dso_cache_create();
	struct stat status;

	if (argc < 2 || stat(argv[1], &status) < 0)
		return 2;
	struct mapped_file file = { { .inode = status.st_ino }, argv[1], clock_unix_seconds(), .root_fd = HOST_ROOT };
	struct dso *dso = dso_cache_find(&dso_cache, &file);

	dso_cache_load(&dso_cache, dso, HOST_ROOT);
	for (int i = 2; i < argc; i++)
		print_address(dso, strtoull(argv[i], NULL, 16));
	puts(dso->remark.message);
	dso_cache_free(&dso_cache);
	return 0;
}
