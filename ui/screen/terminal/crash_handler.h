/* Gives the terminal back when a signal kills pfmtop, as after a crash. Curses' own way is not safe in a handler. */
#pragma once

/* Call while the terminal has the shell's modes, which are those that it gets back. Needs curses' description of it. */
void crash_handler_install(void);
void crash_handler_disarm(void);
