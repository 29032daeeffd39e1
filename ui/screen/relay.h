/*
 * A terminal of its own for a started command. A small process passes on what the command writes: to us while we
 * listen, and to the real terminal afterwards. So the command's writes never fail because pfmtop quit or was killed.
 */
#pragma once

#include "src/base/error.h"

struct relay {
	int command_fd; /* For the command to write to. Close it once the command has it. */
	int fd; /* For us to read from, without blocking. The relay ends when all writers have gone. */
};

/* Call before starting any thread. */
bool relay_open(struct relay *relay, struct error *err);
