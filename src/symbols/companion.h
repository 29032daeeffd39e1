/* The files that hold what was stripped from a binary. Only local ones, and only if they prove to be its own. */
#pragma once

#include "src/symbols/binary.h"

/* Where the binary is, as its process sees it. */
struct home {
	int root_fd;
	const char *path;
};

/* By build id, or by debug link. */
bool companion_open_debug(const struct binary *binary, struct home home, struct binary *debug);
/* The compressed table of symbols inside the binary (MiniDebugInfo). */
bool companion_open_mini(const struct binary *binary, struct binary *mini);
/* Whether its DWARF refers to a file that it shares with other binaries. */
bool companion_needs_shared(const struct binary *debug);
bool companion_open_shared(const struct binary *debug, struct home home, struct binary *shared);
