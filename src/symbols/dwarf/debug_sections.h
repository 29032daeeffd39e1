/*
 * The DWARF sections of an ELF file, read into memory and decompressed. pfmtop reads them in place of libdw, so that it
 * can do so on another thread, can leave out those that it has no use for, and knows zstd whichever libelf is
 * installed.
 */
#pragma once

#include <stdatomic.h>

#include "src/base/error.h"
#include "src/symbols/elf/elf_file.h"

enum debug_section {
	SECTION_INFO,
	SECTION_TYPES,
	SECTION_ABBREV,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_CU_INDEX,
	SECTION_LOC,
	SECTION_LOCLISTS,
	SECTION_FRAME,
	SECTION_COUNT,
};

/* Sets of sections, as bits: the unwind rules, the locations of variables, and all that lines and names need. */
enum {
	SECTIONS_OF_FRAMES = 1 << SECTION_FRAME,
	SECTIONS_OF_LOCATIONS = 1 << SECTION_LOC | 1 << SECTION_LOCLISTS,
	SECTIONS_OF_LINES = (1 << SECTION_LOC) - 1,
};

/* The names without ".debug_". */
extern const char *const debug_sections_names[SECTION_COUNT];

struct section_bytes {
	unsigned char *bytes;
	size_t size;
};

/* Where a section is in the file. An object file can have several of one name, which are then joined. */
struct section_part {
	enum debug_section section;
	uint32_t compression; /* As in ch_type; 0 for none. */
	uint64_t offset, stored_size, size;
};

/* Zeroed means empty. */
struct debug_sections {
	int fd; /* That of the ELF file, which must stay open for as long as sections are to be read. */
	GElf_Ehdr header;
	ARRAY(struct section_part) parts;
	uint64_t total_bytes; /* The memory that the listed sections take once they are read. */
	unsigned unread; /* The listed sections that are still to be read, as bits. */
	struct section_bytes sections[SECTION_COUNT]; /* A section that is not read yet holds zeros. */
};

/* Finds the sections of a set. With `is_split` they are those whose names end in ".dwo". */
void debug_sections_list(struct debug_sections *debug, const struct elf_file *binary, unsigned set, bool is_split);
/*
 * Reads those of the listed sections that are in `set`. It calls no libelf, so any one thread may do it. It gives up
 * soon after `*is_cancelled`, which may be NULL, is set. The error continues a sentence about the module.
 */
bool debug_sections_read(struct debug_sections *debug, unsigned set, const atomic_bool *is_cancelled,
                         struct error *why);
void debug_sections_free(struct debug_sections *debug);

/* Sets the error for DWARF that cannot be understood. Returns false. */
bool debug_sections_refuse_damage(struct error *why);
