/*
 * Finds the files that hold the symbols and the DWARF that were stripped from a binary, in the places where gdb looks.
 * Only local files are used, and only if their build id or checksum shows that they belong to the binary.
 */
#pragma once

#include "src/symbols/elf/elf_file.h"

/* Where a binary is, as its process sees it. */
struct dso_path {
	int root_fd;
	const char *path;
};

/* Opens the separate debug file, by build id or by .gnu_debuglink. */
bool debuginfo_open_debug(const struct elf_file *binary, struct dso_path dso_path, struct elf_file *debug);
/* Opens the compressed symbol table inside the binary (MiniDebugInfo, in .gnu_debugdata). */
bool debuginfo_open_mini(const struct elf_file *binary, struct elf_file *mini);
/*
 * The first says whether the DWARF refers to a dwz file that it shares with other binaries. The second opens that file.
 */
bool debuginfo_needs_shared(const struct elf_file *debug);
bool debuginfo_open_shared(const struct elf_file *debug, struct dso_path dso_path, struct elf_file *shared);
