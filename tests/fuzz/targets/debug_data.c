/*
 * What pfmtop itself decodes of a binary. The first byte chooses what the rest is: line programs, the index of a DWARF
 * package, a mangled name, an ELF file with a PLT, a link to a dwz file and compressed sections, or abbreviations.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/name_elision.h"
#include "src/symbols/dwarf/dwarf_package.h"
#include "src/symbols/dwarf/line_programs.h"
#include "src/symbols/dwarf/supplementary_forms.h"
#include "src/symbols/elf/debuginfo.h"
#include "src/symbols/elf/plt.h"
#include "src/symbols/lookup/linkage.h"
#include "src/symbols/runtimes/demangle.h"
#include "tests/fuzz/fuzz.h"

enum {
	MOST_EXPANDED = 1 << 20,
	SMALL_NAME = 48,
};

static void try_line_programs(const uint8_t *data, size_t size)
{
	unsigned char *once = alloc_copy(data, size);

	line_programs_move_discarded(once, size);
	unsigned char *twice = alloc_copy(once, size);

	line_programs_move_discarded(twice, size);
	REQUIRE(memcmp(once, twice, size) == 0);
	for (size_t i = 0; i < size; i++)
		REQUIRE(once[i] == data[i] || once[i] == 0xf0);
	free(once);
	free(twice);
}

/* The input is every section of the package at once. */
static void try_package(const uint8_t *data, size_t size)
{
	struct section_bytes package[SECTION_COUNT];
	unsigned char *bytes = alloc_copy(data, size);
	struct packaged_unit unit;

	for (size_t i = 0; i < SECTION_COUNT; i++)
		package[i] = (struct section_bytes){ bytes, size };
	if (dwarf_package_find(package, 7, &unit)) {
		struct section_bytes info = unit.sections[SECTION_INFO];
		struct section_bytes strings = unit.sections[SECTION_STR];

		REQUIRE(info.bytes >= bytes && info.bytes + info.size <= bytes + size);
		REQUIRE(strings.size <= 3 * size + 1 && (!strings.size || !strings.bytes[strings.size - 1]));
	}
	dwarf_package_free_unit(&unit);
	free(bytes);
}

/* The input is both the units and their abbreviations. */
static void try_forms(const uint8_t *data, size_t size)
{
	struct section_bytes info = { alloc_copy(data, size), size };
	struct section_bytes abbrev = { alloc_copy(data, size), size };

	supplementary_forms_replace(info, &abbrev);
	REQUIRE(abbrev.size <= 4 * size);
	free(info.bytes);
	free(abbrev.bytes);
}

static void try_name(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	char *small = alloc_zeroed(SMALL_NAME, 1);
	char name[NAME_SIZE];

	demangle(text, name);
	name_elision_fit(name, small, SMALL_NAME);
	REQUIRE_OF(name, strlen(name) >= SMALL_NAME ? *small == *name : strcmp(small, name) == 0);
	free(small);
	free(text);
}

static void try_linkage(const struct elf_file *binary)
{
	struct linkage_slots slots = linkage_list_slots(binary);
	struct vector needed = { 0 };

	for (size_t i = 0; i < slots.all.count; i++) {
		const struct linkage_slot *slot = &slots.all.items[i];

		REQUIRE(!slot->is_lazy || slot->symbol);
		linkage_version(binary, slot->symbol ? slot->symbol : "", slot->resolver);
	}
	linkage_list_strings(binary, DT_NEEDED, &needed);
	VECTOR_EACH (const char, name, &needed)
		REQUIRE(name != NULL);
	vector_free(&needed);
	free(slots.all.items);
}

static void try_file(const uint8_t *data, size_t size)
{
	struct debug_sections debug;
	struct elf_file binary;
	struct plt plt = { 0 };
	struct error why;

	fuzz_write_file("tmp/binary", "w", data, size);
	if (!elf_file_open(&binary, open("tmp/binary", O_RDONLY)))
		return;
	plt_read(&plt, &binary, &(struct symtab){ 0 });
	for (size_t i = 0; i < plt.stubs.symbols.count; i++) {
		const char *name = plt.stubs.symbols.items[i].name;

		REQUIRE_OF(name, strcmp(name, PLT_REST_NAME) == 0 || strcmp(strchr(name, '@'), "@plt") == 0);
	}
	try_linkage(&binary);
	REQUIRE(debuginfo_build_id(&binary).length <= MAX_BUILD_ID_BYTES);
	debug_sections_list(&debug, &binary, SECTIONS_OF_LINES, false);
	if (debug.total_bytes < MOST_EXPANDED && !debug_sections_read(&debug, SECTIONS_OF_LINES, NULL, &why))
		REQUIRE_OF(why.message, strstr(why.message, "; "));
	debug_sections_free(&debug);
	plt_free(&plt);
	elf_file_close(&binary);
}

void fuzz_one(const uint8_t *data, size_t size)
{
	static void (*const parsers[])(const uint8_t *, size_t) = { try_line_programs, try_package, try_name, try_file,
		                                                    try_forms };

	if (size > 1)
		parsers[*data % COUNT_OF(parsers)](data + 1, size - 1);
}
