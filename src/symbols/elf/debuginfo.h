/*
 * Finds the files that hold the symbols and the DWARF that were stripped from a binary, in the places where gdb looks.
 * Only local files are used, among them those in libdebuginfod's cache, and only if their build id or checksum shows
 * that they belong to the binary.
 */
#pragma once

#include "src/symbols/elf/build_id.h"
#include "src/symbols/elf/elf_file.h"

/* Where a binary is, as its process sees it. */
struct dso_path {
	int root_fd;
	const char *path;
};

struct build_id debuginfo_build_id(const struct elf_file *binary);
/* Opens the separate debug file, by build id or by .gnu_debuglink. */
bool debuginfo_open_debug(const struct elf_file *binary, struct dso_path dso_path, struct elf_file *debug);
/* Opens the debug file of a binary that is not at hand. */
bool debuginfo_open_by_id(const struct build_id *id, struct elf_file *debug);
/* Opens the compressed symbol table inside the binary (MiniDebugInfo, in .gnu_debugdata). */
bool debuginfo_open_mini(const struct elf_file *binary, struct elf_file *mini);
/* Whether the DWARF refers to a supplementary file, which dwz has made of what several binaries have in common. */
bool debuginfo_needs_shared(const struct elf_file *debug);
/* Opens that file. If it is not found, `missing` gets its id. */
bool debuginfo_open_shared(const struct elf_file *debug, struct dso_path dso_path, struct elf_file *shared,
                           struct build_id *missing);
/* These open the package of split units (.dwp), and any file of the target's. A split unit has its own id to check. */
bool debuginfo_open_package(const struct elf_file *debug, struct dso_path dso_path, struct elf_file *package);
bool debuginfo_open_path(struct dso_path dso_path, const char *path, struct elf_file *found);
