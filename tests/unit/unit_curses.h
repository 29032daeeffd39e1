/* For tests that draw: curses on a terminal whose output is thrown away. */
#pragma once

#include "src/base/text.h"
#include "ui/screen/widgets/canvas.h"

struct unit_terminal {
	FILE *file;
	SCREEN *curses;
};

/* The setup and the teardown of a group of tests. */
static inline int unit_curses_open(void **state)
{
	static struct unit_terminal terminal;

	text_init();
	terminal.file = fopen("/dev/null", "r+e");
	terminal.curses = newterm("xterm", terminal.file, terminal.file);
	*state = &terminal;
	return !terminal.curses;
}

static inline int unit_curses_close(void **state)
{
	struct unit_terminal *terminal = *state;

	endwin();
	delscreen(terminal->curses);
	return fclose(terminal->file);
}
