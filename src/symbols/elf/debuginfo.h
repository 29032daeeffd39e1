/* The files that hold what was stripped from a binary. Only local ones, and only if they prove to be its own. */
#pragma once

#include "src/symbols/elf/elf_file.h"

/* Where the binary is, as its process sees it. */
struct dso_path {
	int root_fd;
	const char *path;
};

/* By build id, or by debug link. */
bool debuginfo_open_debug(const struct elf_file *binary, struct dso_path dso_path, struct elf_file *debug);
/* The compressed table of symbols inside the binary (MiniDebugInfo). */
bool debuginfo_open_mini(const struct elf_file *binary, struct elf_file *mini);
/* Whether its DWARF refers to a file that it shares with other binaries. */
bool debuginfo_needs_shared(const struct elf_file *debug);
bool debuginfo_open_shared(const struct elf_file *debug, struct dso_path dso_path, struct elf_file *shared);
