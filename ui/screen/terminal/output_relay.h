/*
 * A terminal of its own for a started command. A small process passes on what the command writes: to us while we
 * listen, and to the real terminal afterwards. So the command's writes never fail because pfmtop quit or was killed,
 * and never wait because pfmtop is stopped: the relay keeps the latest output meanwhile.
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
/* Adds some output without blocking. False once nothing more can come. */
bool output_relay_read(int fd, struct scrollback *transcript);
/* Adds all the output until now. What follows goes to the real terminal, once `fd` is closed. */
void output_relay_read_rest(int fd, struct scrollback *transcript);
