/*
 * Gives a started command a pseudo-terminal of its own. A small relay process passes on what the command writes: to
 * pfmtop's screen while that is open, and to the real terminal afterwards. The command's writes therefore never fail
 * because pfmtop quit or was killed, and never wait because pfmtop is stopped: the relay buffers the latest output.
 */
#pragma once

#include "src/base/error.h"
#include "ui/screen/terminal/scrollback.h"

struct output_relay {
	int command_fd; /* For the command to write to. Close it once the command has it. */
	int fd; /* Readable when there is more for output_relay_read(). The relay ends when all writers have gone. */
};

/* Call before starting any thread. */
bool output_relay_open(struct output_relay *relay, struct error *err);
/* Adds some output to the scrollback without blocking. Returns false once nothing more can come. */
bool output_relay_read(int fd, struct scrollback *scrollback);
/* Adds all the output so far to the scrollback. Later output goes to the real terminal, once `fd` is closed. */
void output_relay_read_rest(int fd, struct scrollback *scrollback);
