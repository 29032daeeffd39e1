/* Restores the terminal when a signal kills pfmtop, as in a crash. Curses' endwin() is not safe in a signal handler. */
#pragma once

/* Call after curses has read the terminal's description, while the terminal still has the modes to restore. */
void crash_handler_install(void);
void crash_handler_disarm(void);
