/* Restores the terminal when a signal kills pfmtop, as in a crash. Curses' endwin() is not safe in a signal handler. */
#pragma once

/* Call once curses has read the terminal's description, and while the terminal has the modes that it is to get back. */
void crash_handler_install(void);
void crash_handler_disarm(void);
