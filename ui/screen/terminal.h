/* Taking the terminal and giving it back. */
#pragma once

#include <stdio.h>

#include "src/base/error.h"
#include "ui/screen/canvas.h"

struct terminal {
	SCREEN *curses;
	FILE *input;
};

/* Whether the screen can work here. Touches nothing. */
bool terminal_check(struct error *err);
bool terminal_open(struct terminal *terminal, struct canvas *canvas, struct error *err);
void terminal_close(struct terminal *terminal);

/* Takes on the window's present size and repaints everything at the next refresh. */
void terminal_resize(void);
/* Gives the terminal back and stops, as Ctrl-Z asks. Returns once continued. */
void terminal_suspend(void);
