/* Taking the terminal and giving it back. */
#pragma once

#include <stdio.h>

#include "src/base/error.h"
#include "ui/screen/widgets/canvas.h"

struct terminal {
	SCREEN *curses;
	FILE *input;
	bool is_taken;
};

/* Whether the screen can work here. Touches nothing. */
bool terminal_check(struct error *err);
/* Takes the terminal. pfmtop must be its foreground job. */
bool terminal_open(struct terminal *terminal, struct canvas *canvas, struct error *err);
void terminal_close(struct terminal *terminal);

/* Takes on the window's present size and repaints everything at the next refresh. */
void terminal_resize(void);
/* Leaves the terminal as the shell had it. With `keeps_modes` the shell has it already, and has set its own modes. */
void terminal_give_back(struct terminal *terminal, bool keeps_modes);
/* Takes it again, with all that may have changed meanwhile. */
void terminal_take_back(struct terminal *terminal);
