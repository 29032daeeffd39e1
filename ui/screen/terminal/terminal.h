/* Sets curses up on the terminal, and gives the terminal back to the shell when pfmtop ends or is stopped. */
#pragma once

#include <stdio.h>

#include "src/base/error.h"
#include "ui/screen/widgets/canvas.h"

struct terminal {
	SCREEN *curses;
	FILE *input;
	bool is_taken; /* Curses has the terminal, and not the shell. */
};

/* Whether the terminal can show the screen and supply keys. The check changes nothing. */
bool terminal_check(struct error *err);
/* Takes the terminal. pfmtop must be the foreground job. */
bool terminal_open(struct terminal *terminal, struct canvas *canvas, struct error *err);
void terminal_close(struct terminal *terminal);

/* Takes on the window's present size and repaints everything at the next refresh. */
void terminal_resize(void);
/* Restores the shell's screen and modes. Pass `keeps_modes` if the shell has taken over already and set its own. */
void terminal_give_back(struct terminal *terminal, bool keeps_modes);
/* Takes the terminal again, whose size and modes may have changed meanwhile. */
void terminal_take_back(struct terminal *terminal);
